package andon

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// An entry is a heading of the log and what stands under it. The first has no heading: it is the preamble.
type entry struct {
	kind    entryKind // empty for one that means nothing to us
	heading string    // without its time
	subject string    // the wire, gap or record that the heading names
	count   int       // a pass's cycle, a converged cycle, or a reopening
	legacy  bool
	bullets map[string]string // with dashes in the keys

	line int
	text string // all of it, as wording gives it
}

type entryKind string

// The kinds of entry, by the names that append-log takes.
const (
	pass      entryKind = "pass"
	converged entryKind = "cycle-converged"
	subCycle  entryKind = "sub-cycle"
	retire    entryKind = "retire"

	authorize entryKind = "authorize"
	override  entryKind = "override"
	deferral  entryKind = "defer"
	skip      entryKind = "skip"
	resume    entryKind = "resume"
)

// decisions gives the heading of each kind of entry that only an owner may add. The plugin ignores them.
var decisions = map[entryKind]string{authorize: "Authorized", override: "Overridden", deferral: "Deferred", skip: "Skipped", resume: "Resumed"}

var (
	headingPattern = regexp.MustCompile(`^(#{2,3}) +(.*?)(?: +(?:--|—|–) +[0-9]{4}-[0-9T:.Z+-]+)?\s*$`)
	headings       = map[entryKind]*regexp.Regexp{
		pass:      regexp.MustCompile(`^Pass [0-9]+ \(cycle ()([0-9]+)\)`),
		converged: regexp.MustCompile(`^Cycle ()([0-9]+) converged after [0-9]+ pass`),
		subCycle:  regexp.MustCompile(`^Sub-cycle: (.+) reopened \(count ([0-9]+)\)`),
		retire:    regexp.MustCompile(`^Retired (\S+)()`),
	}
	decisionHeading = regexp.MustCompile(`^(\w+) by the owner: (.+)$`)
	logBullet       = regexp.MustCompile(`^[-*+] +([a-z_-]+): *(.*?)\s*$`)
	legacyBullet    = regexp.MustCompile(`(?:^|·\s*)(Stage|Wire|Gap|Verdict): ([^·]*)`)
)

func parseLog(text *textfile.Text) []entry {
	entries, start := []entry{{line: 1, bullets: map[string]string{}}}, 0
	for i, line := range text.Prose() {
		if m := headingPattern.FindStringSubmatch(line); m != nil {
			entries[len(entries)-1].text, start = wording(text.Lines[start:i]), i
			entries = append(entries, newEntry(m[2], m[1] == "##", i+1))
			continue
		}
		e := &entries[len(entries)-1]
		if m := logBullet.FindStringSubmatch(line); m != nil {
			e.bullets[strings.ReplaceAll(m[1], "_", "-")] = m[2]
		} else if e.legacy {
			for _, m := range legacyBullet.FindAllStringSubmatch(line, -1) {
				e.bullets[strings.ToLower(m[1])] = strings.TrimSpace(m[2])
			}
		}
	}
	entries[len(entries)-1].text = wording(text.Lines[start:])
	return entries
}

// wording returns what lines say, whatever a formatter has done to their white space and their bullets.
func wording(lines []string) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "+ ") {
			lines[i] = "-" + line[1:]
		}
	}
	return textfile.Squeeze(lines...)
}

func newEntry(heading string, legacy bool, line int) entry {
	e := entry{heading: heading, legacy: legacy, line: line, bullets: map[string]string{}}
	for kind, pattern := range headings {
		if m := pattern.FindStringSubmatch(heading); m != nil && (!legacy || kind == pass || kind == converged) {
			e.kind, e.subject = kind, m[1]
			e.count, _ = strconv.Atoi(m[2]) // 0 if there is none
		}
	}
	if m := decisionHeading.FindStringSubmatch(heading); m != nil {
		for kind, word := range decisions {
			if m[1] == word {
				e.kind, e.subject = kind, m[2]
			}
		}
	}
	return e
}

func (e entry) wire() Wire { return wireOf(cmp.Or(e.subject, e.bullets["wire"])) }

func (e entry) gap() string { return linked(e.bullets["gap"]) }

func (e entry) comment() int64 { return contract.Cited(e.bullets["source"]) }

// gist returns the entry without its time, which identifies it across a rebase.
func (e entry) gist() string {
	_, rest, _ := strings.Cut(e.text, e.heading)
	if i := strings.Index(rest, " - "); i >= 0 {
		return e.heading + rest[i:]
	}
	return e.heading
}

// Counters are what the log says of the loop's progress.
type Counters struct {
	Passes      int            `json:"total_passes"`
	Cycle       int            `json:"current_cycle"`
	PassInCycle int            `json:"pass_in_cycle"`
	Converged   int            `json:"cycles_converged"`
	Reopens     map[string]int `json:"reopen_counts"` // by the wire as it is spelt
	Retired     int            `json:"retired_count,omitzero"`
}

// Counters returns nil if the loop has never run.
func (l *Ledger) Counters() *Counters {
	if l.log == nil {
		return nil
	}
	c := &Counters{Cycle: 1, Reopens: map[string]int{}}
	byCycle := map[int]int{}
	for _, e := range l.log {
		switch e.kind {
		case pass:
			c.Passes, c.Cycle = c.Passes+1, e.count
			byCycle[e.count]++
		case converged:
			if c.Converged++; c.Passes == 0 {
				c.Cycle = e.count + 1
			}
		case subCycle:
			c.Reopens[e.subject] = max(c.Reopens[e.subject], e.count)
		case retire:
			c.Retired++
		}
		// A legacy log has no sub-cycles: each red pass reopens its wire, and the gap keeps a count.
		if wire := e.bullets["wire"]; e.kind == pass && e.legacy && strings.HasPrefix(e.bullets["verdict"], red) {
			c.Reopens[wire]++
		}
	}
	for _, e := range l.log {
		if gap := find(l.Gaps, e.gap()); e.kind == pass && gap != nil && gap.reopens > 0 {
			c.Reopens[e.bullets["wire"]] = max(c.Reopens[e.bullets["wire"]], gap.reopens)
		}
	}
	c.PassInCycle = byCycle[c.Cycle]
	return c
}

// setAside returns how the owner has put a gap aside, or "" if it is to be worked on.
func (l *Ledger) setAside(gap string) entryKind {
	for _, e := range slices.Backward(l.decided[gap]) {
		switch e.kind {
		case skip, deferral:
			return e.kind
		case resume:
			return ""
		}
	}
	return ""
}

// escalated reports whether a wire has been reopened too often for another attempt.
func (c *Counters) escalated(wire Wire) bool {
	for spelt, n := range c.Reopens {
		if wireOf(spelt) == wire && n >= maxReopens {
			return true
		}
	}
	return false
}

// lastPass returns the last pass that matches, which is zero if there is none.
func (l *Ledger) lastPass(matches func(entry) bool) entry {
	for _, e := range slices.Backward(l.log) {
		if e.kind == pass && matches(e) {
			return e
		}
	}
	return entry{}
}
