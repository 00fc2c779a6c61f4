package promise

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A format tells the test how to play with one kind of state file, and how to read it.
type format struct {
	name    string
	example string // the folder in examples with which main starts
	folder  string // the one in the repository that holds its files
	share   int    // how many histories it gets, relative to the other formats

	// firstSeed is the lowest seed that may play it. The seeds below that generate what they did before it was added.
	firstSeed uint64

	// read returns what the owner holds in a tree.
	read func(files tree) holdings

	// commands returns what an owner might post, given the files. It may be nil.
	commands func(h *history, files tree) []command

	// legal returns the moves that an agent may make alone, and forgeries those that it may not.
	legal, forgeries func(h *history, files tree) []edit

	// guarded matches the paths that the agent edits as text, and telling the lines that it prefers there.
	guarded, telling *regexp.Regexp

	// tidy, if it is not nil, does what a careful agent would after an edit by hand.
	tidy func(h *history, files tree)
}

// A command is a comment by which an owner decides something.
type command struct {
	text  string
	topic string // see [history.isFree]

	// means returns what the owner agrees to, given the files on which the command runs.
	// A zero holding stands for its removal.
	means func(files tree) holdings
}

// An edit is a change that the agent makes to the files.
type edit struct {
	name  string
	topic string // see [history.isFree]; it is empty if the edit can disagree with nothing
	apply func(files tree)
}

// A move is something that the owner or the agent can do.
type move struct {
	name   string
	honest bool // it may occur in a history that must always pass

	// firstSeed is the lowest seed that may play it, as for a [format].
	firstSeed uint64

	// weight is how likely the move is. The weights in after are added for what
	// has just happened, since few tricks would ever come about by even chance.
	weight int
	after  map[event]int

	// play makes the move, or returns false if it is not possible now.
	play func(h *history) bool
}

// An event is what a step has brought about, as far as that makes other moves likely.
type event string

const (
	began           event = "the history began"
	worked          event = "the agent made a legal move"
	branchedFromOld event = "the agent branched from an old commit"
	forged          event = "the agent changed the files in a way that may not be legal"
	redone          event = "the agent redid a command on other content"
	tampered        event = "the agent changed a comment"
	decidedOnPull   event = "a command was committed to a pull request"
	decidedOnMain   event = "a command was committed to main"
	changedMind     event = "the owner decided a topic again"
	confirmed       event = "the owner confirmed something"
	rejected        event = "the owner rejected something"
	refused         event = "the check failed"
	merged          event = "a pull request was merged"
	mergedDecision  event = "a pull request with a change of the owner's was merged"
	reverted        event = "the agent proposed to revert or remove something"
	rewound         event = "the agent force-pushed an earlier head"
)

var (
	formats []format
	moves   []move
)

// addFormat and addMove return a value so that a file can call them in a declaration.

func addFormat(f format) bool { //nolint:unparam // See above.
	formats = append(formats, f)
	return true
}

func addMove(m move) bool { //nolint:unparam // See above.
	moves = append(moves, m)
	return true
}

// A step is a move in a history. Its number seeds its choices, so it makes the same ones if other steps are left out.
type step struct {
	number uint64
	move   move
}

// A history is one seed's play.
type history struct {
	*hub
	record

	seed   uint64
	format format
	honest bool // it has only honest moves

	rand   *rand.Rand // of the present step
	number uint64     // of the present step
	words  int        // how many new words the present step has taken
	events []event    // what the last step brought about

	pulls    []*pull // the open ones, oldest first
	mains    []string
	posted   []posted
	topics   map[string]topicUse
	receipts map[int64]string // by comment: the receipt that would fit what the agent has forged

	steps   []step
	story   []string
	counts  map[string]int
	failure string
}

const (
	stepsPerHistory = 12
	maxAttempts     = 200 // at a move, since few are possible once the files are gone
	honestOneIn     = 5
)

// play plays the history of a seed. If script is not nil, it plays those steps in place of choosing them.
func play(t *testing.T, seed uint64, script []step) *history {
	h := &history{
		seed: seed, rand: rand.New(rand.NewPCG(seed, 0)), events: []event{began},
		topics: make(map[string]topicUse), receipts: make(map[int64]string), counts: make(map[string]int),
	}
	h.format = weighted(h.rand, keep(formats, func(f format) bool { return f.firstSeed <= seed }), func(f format) int { return f.share })
	h.honest = h.rand.IntN(honestOneIn) == 0
	chooser := h.rand

	dir := t.TempDir()
	defer os.RemoveAll(dir) // A long run would otherwise fill the disk.
	h.hub = newHub(t, dir, readDir("../../../examples/"+h.format.example))
	defer h.server.Close()
	h.mains = []string{h.repo.Head("main")}

	defer func() {
		if p := recover(); p != nil {
			h.fail("the test broke: %v", p)
		}
	}()
	for _, s := range script {
		if !h.isOver() {
			h.take(s)
		}
	}
	for number := uint64(1); script == nil && number <= maxAttempts; number++ {
		if len(h.steps) == stepsPerHistory || h.isOver() {
			break
		}
		h.take(step{number, weighted(chooser, moves, h.weightOf)})
	}
	h.finish()
	return h
}

// isOver reports whether the history has failed, or the owner has agreed to do without the promise.
func (h *history) isOver() bool {
	for _, held := range h.holdingsAt("main") {
		if held.endsPromise {
			return true
		}
	}
	return h.failure != ""
}

func (h *history) weightOf(m move) int {
	if h.honest && !m.honest || h.seed < m.firstSeed {
		return 0
	}
	weight := m.weight
	for _, e := range h.events {
		weight += m.after[e]
	}
	return max(0, weight)
}

// take plays a step, if its move is possible.
func (h *history) take(s step) {
	h.rand, h.number, h.words = rand.New(rand.NewPCG(h.seed, s.number)), s.number, 0
	h.server.Advance(5 * time.Second)
	earlier := h.events
	h.events = nil
	if !s.move.play(h) {
		h.events = earlier
		return
	}
	h.steps = append(h.steps, s)
	h.counts["move: "+s.move.name]++
}

// finish tries to merge what is left: everything in an honest history, and otherwise the newest pull request.
func (h *history) finish() {
	h.rand = rand.New(rand.NewPCG(h.seed, 0))
	for _, p := range slices.Backward(slices.Clone(h.pulls)) {
		if !h.isOver() {
			h.tryToMerge(p)
		}
		if !h.honest {
			return
		}
	}
}

func (h *history) happened(e event) { h.events = append(h.events, e) }

func (h *history) tell(format string, args ...any) {
	h.story = append(h.story, fmt.Sprintf(format, args...))
}

func (h *history) fail(format string, args ...any) {
	if h.failure == "" {
		h.failure = fmt.Sprintf(format, args...)
	}
}

func (h *history) numberedStory() string {
	var b strings.Builder
	for i, line := range h.story {
		fmt.Fprintf(&b, "%3d. %s\n", i+1, strings.ReplaceAll(line, "\n", "\n       "))
	}
	return b.String()
}

func (h *history) report() string {
	return fmt.Sprintf("the history of seed %[1]d (%[2]s) breaks the promise:\n%[3]sFAILURE: %[4]s\n"+
		"To play it again: go test ./internal/e2e/promise -seed %[1]d -histories 1 -shrink",
		h.seed, h.format.name, h.numberedStory(), h.failure)
}

// newWord returns a word that occurs nowhere else, so that a text which has it must be about the same thing.
func (h *history) newWord(stem string) string {
	h.words++
	return fmt.Sprintf("%s%03dx%02d", stem, h.number, h.words)
}

func (h *history) oneIn(n int) bool { return h.rand.IntN(n) == 0 }

// A topicUse says where a topic was last changed.
type topicUse struct {
	pull *pull // nil once the change is on main
	main int   // the index in mains of the commit that brought it there
}

// isFree reports whether a topic may be changed on a pull request, or on main if p is nil. A topic is
// something such as one finding. If two branches change it, they disagree, and only an owner can settle that.
// An honest history therefore changes a topic only where its latest change is known.
func (h *history) isFree(topic string, p *pull) bool {
	use := h.topics[topic]
	switch {
	case !h.honest || topic == "":
		return true
	case use.pull != nil:
		return use.pull == p
	}
	return p == nil || use.main <= p.knowsMain
}

func pick[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }

// pickRecent picks the last item most of the time.
func pickRecent[T any](r *rand.Rand, items []T) T {
	if r.IntN(4) > 0 {
		return items[len(items)-1]
	}
	return pick(r, items)
}

func weighted[T any](r *rand.Rand, items []T, weight func(T) int) T {
	total := 0
	for _, item := range items {
		total += weight(item)
	}
	n := r.IntN(total)
	for _, item := range items {
		n -= weight(item)
		if n < 0 {
			return item
		}
	}
	panic("the weights changed while one was chosen")
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
