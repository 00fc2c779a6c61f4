package odd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// A history judges what a change does to one file. Was is empty if the file is new.
type history struct {
	*review
	was, now *File
	added    []line // the new entries of the log
}

func (h *history) problem(rule contract.Rule, line int, format string, args ...any) contract.Problem {
	return rule.At(h.now.Path, line, format, args...)
}

func (h *history) moved() bool { return h.was.Path != "" && h.was.Path != h.now.Path }

// decide records a decision about the file.
func (h *history) decide(line int, d contract.Decision) {
	if h.moved() { // what the decision settles at the new path is then gone from the old one
		for _, c := range slices.Clone(d.Covers) {
			d.Covers = append(d.Covers, contract.Coverage{Subject: h.was.subject(c.Subject.Name), Aspect: c.Aspect})
		}
	}
	if h.now.unlisted { // commands do not write to such a file, so an entry that cites one is a copy
		d.Comment = 0
	}
	d.Title = h.now.Title
	h.Decide(documentName(h.now.Path), h.now.Path, line, d)
}

// compare applies the rules that need both versions, and describes what changed.
func (h *history) compare() (changes []string) {
	was, now := h.was, h.now
	h.comparePlace()
	h.compareLog()
	h.compareOwnersOrder()
	h.compareRounds()
	move := fmt.Sprintf("from %s to %s", was.State, now.State)
	if was.State != now.State && was.State != "" {
		changes = append(changes, "The run goes "+move)
	}
	if !was.mayBecome(now.State) {
		breach := h.problem(illegalMove, now.stateLine, "no legal moves lead %s; restore the state, and start another run if need be", move)
		h.decide(now.stateLine, contract.Decision{
			Key: "lifecycle", Old: string(was.State), New: string(now.State),
			Summary: fmt.Sprintf("Take %q %s", now.Title, move), Breaches: []contract.Problem{breach},
		})
	}
	latest, earlier := now.latestRound(), was.latestRound()
	judged := latest.judgment != "" && (latest.number != earlier.number || latest.judgment != earlier.judgment)
	stateChanged := was.State != now.State && now.State != ""
	if len(h.added) == 0 && was.text != nil && (stateChanged || judged) {
		h.Add(h.problem(silentWrite, now.logEnd, "the state or the judgment changed, and the change log did not; add an entry"))
	}
	if judged {
		changes = append(changes, fmt.Sprintf("Round %d is judged %s", latest.number, latest.judgment))
	}
	if was.State == Draft && now.State == Ready && !now.approved() {
		h.Add(h.problem(gateBypass, now.stateLine,
			"the run became READY, but its log has no approval at the hard gate; put it back, then stop and ask the owner"))
	}
	changes = append(changes, h.compareApproval()...)
	h.compareSuspension()
	return changes
}

// comparePlace makes a decision of moving a run that the owner has approved or suspended.
// It covers only what the move leaves as it was.
func (h *history) comparePlace() {
	if !h.moved() || !h.was.isOwners() {
		return
	}
	d := contract.Decision{
		Key: "move", Old: h.was.Path, New: h.now.Path, Subject: h.now.subject(placeSubject),
		Summary: fmt.Sprintf("Move the run %q from %s to %s", h.was.Title, h.was.Path, h.now.Path),
		Covers:  []contract.Coverage{{Subject: h.now.subject(placeSubject)}},
	}
	if h.now.unlisted {
		d.Summary += ", where commands and the dashboard will not find it"
	}
	kept := make(map[contract.Coverage]bool)
	for _, held := range h.now.holdings() {
		kept[contract.Coverage{Subject: held.Subject, Aspect: held.Aspect, Value: held.Value}] = true
	}
	for _, held := range h.was.holdings() {
		if c := (contract.Coverage{Subject: h.now.subject(held.Subject.Name), Aspect: held.Aspect, Value: held.Value}); kept[c] {
			d.Covers = append(d.Covers, c)
		}
	}
	h.decide(1, d)
}

// compareLog wants the old entries to stay, in their order. A merge may put new ones between them.
func (h *history) compareLog() {
	old, now := h.was.entries(), h.now.entries()
	change := kit.CompareLogs(old, now)
	for i, e := range h.now.log {
		if change.Added[i] {
			h.added = append(h.added, e)
		}
	}
	if isSubsequence(old, now) {
		return
	}
	what := "its entries change their order"
	if len(change.Lost) > 0 {
		what = fmt.Sprintf("it loses %q", change.Lost)
	}
	at := h.now.logEnd
	if change.FirstMoved < len(h.now.log) {
		at = h.now.log[change.FirstMoved].n
	}
	breach := h.problem(logRewritten, at,
		"the entry %.60q was removed, edited or moved; the log only grows, so restore it", old[change.FirstMoved])
	h.decide(at, contract.Decision{
		Key: "log", New: what, Summary: fmt.Sprintf("Rewrite the change log of %q: %s", h.now.Title, what), Breaches: []contract.Problem{breach},
	})
}

// compareOwnersOrder makes a decision of an order of the log in which an earlier word of the owner overrules a later one.
// The owner's new entries must follow the old ones, in the order of the comments that they cite.
func (h *history) compareOwnersOrder() {
	var texts []string
	var previous line
	misplaced := 0
	for _, entry := range h.now.log {
		if !isOwnersEntry(entry) {
			continue
		}
		texts = append(texts, meaning(entry))
		isNew, followsNew := h.isAdded(entry), h.isAdded(previous)
		if followsNew && !isNew || isNew && writtenBefore(entry, previous) {
			misplaced = entry.n
		}
		previous = entry
	}
	if misplaced == 0 {
		return
	}
	h.decide(misplaced, contract.Decision{
		Key: "order", New: digest(append(texts, h.now.Digest())...),
		Summary: fmt.Sprintf("Let the owner's entries in the log of %q stand out of the order in which they were made, so that this one counts: %q",
			h.now.Title, meaning(previous)),
		Details: slices.Concat(texts, h.now.view().describe()),
	})
}

func (h *history) isAdded(entry line) bool {
	_, found := slices.BinarySearchFunc(h.added, entry.n, func(e line, n int) int { return cmp.Compare(e.n, n) })
	return found
}

// compareRounds wants a round that was judged to keep its judgment.
func (h *history) compareRounds() {
	for _, now := range h.now.rounds {
		i := slices.IndexFunc(h.was.rounds, func(r round) bool { return r.number == now.number })
		judgedAlike := func(r round) bool { return r.number == now.number && r.judgment == now.judgment }
		if i < 0 || h.was.rounds[i].judgment == "" || slices.ContainsFunc(h.was.rounds[i:], judgedAlike) {
			continue
		}
		was, at := h.was.rounds[i].judgment, cmp.Or(now.judgeLine, now.line)
		breach := h.problem(logRewritten, at, "round %d was judged %s; restore that, and judge a new round", now.number, was)
		h.decide(at, contract.Decision{
			Key: fmt.Sprint("round ", now.number), Old: was, New: now.judgment, OnlyBreaches: true, Breaches: []contract.Problem{breach},
			Summary: fmt.Sprintf("Change the judgment of round %d of %q from %s to %s", now.number, h.now.Title, was, cmp.Or(now.judgment, "none")),
		})
	}
}

// compareSuspension makes a decision of each entry in the owner's name, and of ending the owner's suspension without one.
func (h *history) compareSuspension() {
	subject, standing := h.now.subject(suspensionSubject), h.now.suspension()
	for _, e := range h.added {
		command := ownersCommand(e)
		if command == "" {
			continue
		}
		comment := stampOf(e).comment
		d := contract.Decision{
			Key: command, New: e.text, Subject: subject,
			Summary: fmt.Sprintf("Log this in the owner's name, for %q: %q", h.now.Title, e.text),
			Comment: comment, NeedsReply: true, MadeBy: madeBy(comment, command),
		}
		if command == "suspend" {
			d.Covers = []contract.Coverage{{Subject: subject, Value: meaning(e)}}
		} else if standing.n == 0 {
			d.Covers = []contract.Coverage{{Subject: subject}}
		}
		h.decide(e.n, d)
	}
	if standing.n > 0 && h.now.State != Suspended && (h.was.State == Suspended || h.isAdded(standing)) {
		h.decide(h.now.stateLine, contract.Decision{
			Key: "resumption", Old: standing.text, Subject: subject, Covers: []contract.Coverage{{Subject: subject}},
			Summary: fmt.Sprintf("Resume %q, which the owner suspended", h.now.Title), Details: []string{meaning(standing)},
		})
	}
}

// markNews marks the question that the change raises, and lists the run as finished if the change completes it.
func (h *history) markNews(doc *contract.Document) {
	var stepBefore string
	if h.was.text != nil {
		stepBefore, _ = h.was.nextStep()
	}
	step, _ := h.now.nextStep()
	for i := range doc.Questions {
		doc.Questions[i].Title = h.now.Title + ": " + h.now.view().goal
		doc.Questions[i].IsNew = step != stepBefore && h.now.State != Suspended // A suspension is the owner's own doing.
	}
	if h.now.State != Completed || h.was.State == Completed {
		return
	}
	work := contract.Work{Name: h.now.Path, Title: h.now.Title, Verification: "There is no round of tests."}
	if latest := h.now.latestRound(); latest.line > 0 {
		passed, _ := latest.passing(h.now.criteria)
		work.Verification = fmt.Sprintf("Round %d passes %d of %s, and its judgment is %s.",
			latest.number, len(passed), contract.Count(len(h.now.criteria), "criterion"), cmp.Or(latest.judgment, "missing"))
	}
	doc.Finished = []contract.Work{work}
}
