package odd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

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

func (h *history) decide(line int, d contract.Decision) {
	h.Decide(Name+" "+h.now.Path, h.now.Path, line, d)
}

// compare applies the rules that need both versions, and describes what changed.
func (h *history) compare() (changes []string) {
	was, now := h.was, h.now
	h.compareLog()
	h.compareRounds()
	move := fmt.Sprintf("from %s to %s", was.State, now.State)
	if was.State != now.State && was.State != "" {
		changes = append(changes, "The run goes "+move)
	}
	if !was.mayBecome(now.State) {
		h.decide(now.stateLine, contract.Decision{Key: "lifecycle", Old: string(was.State), New: string(now.State), Summary: fmt.Sprintf("Take %q %s", now.Title, move),
			Breaches: []contract.Problem{h.problem(illegalMove, now.stateLine, "no legal moves lead %s; restore the state, and start another run if need be", move)}})
	}
	judged := now.latest().judgment != "" && (now.latest().number != was.latest().number || now.latest().judgment != was.latest().judgment)
	if len(h.added) == 0 && was.text != nil && (was.State != now.State && now.State != "" || judged) {
		h.Problems = append(h.Problems, h.problem(silentWrite, now.logEnd, "the state or the judgment changed, and the change log did not; add an entry"))
	}
	if judged {
		changes = append(changes, fmt.Sprintf("Round %d is judged %s", now.latest().number, now.latest().judgment))
	}
	if was.State == Draft && now.State == Ready && !now.approved() {
		h.Problems = append(h.Problems, h.problem(gateBypass, now.stateLine, "the run became READY, but its log has no approval at the hard gate; put it back, then stop and ask the owner"))
	}
	h.compareGate()
	h.compareSuspension()
	if was.pastGate() {
		changes = append(changes, h.compareApproved()...)
	}
	return changes
}

func (h *history) compareLog() {
	old, now := h.was.entries(), h.now.entries()
	change := kit.CompareLogs(old, now)
	for i, e := range h.now.log {
		if change.Added[i] {
			h.added = append(h.added, e)
		}
	}
	if !change.Rewritten() {
		return
	}
	lost := change.FirstMoved
	what := "its entries change their order"
	if len(change.Lost) > 0 {
		what = fmt.Sprintf("it loses %q", change.Lost)
	}
	at := h.now.logEnd
	if lost < len(h.now.log) {
		at = h.now.log[lost].n
	}
	h.decide(at, contract.Decision{Key: "log", New: what, Summary: fmt.Sprintf("Rewrite the change log of %q: %s", h.now.Title, what),
		Breaches: []contract.Problem{h.problem(logRewritten, at, "the entry %.60q was removed, edited or moved; the log only grows, so restore it", old[lost])}})
}

// compareRounds wants a round that was judged to keep its judgment.
func (h *history) compareRounds() {
	for _, now := range h.now.rounds {
		i := slices.IndexFunc(h.was.rounds, func(r round) bool { return r.number == now.number })
		if i < 0 || h.was.rounds[i].judgment == "" || slices.ContainsFunc(h.was.rounds[i:], func(r round) bool { return r.number == now.number && r.judgment == now.judgment }) {
			continue
		}
		was, at := h.was.rounds[i].judgment, cmp.Or(now.judgeLine, now.line)
		h.decide(at, contract.Decision{
			Key: fmt.Sprint("round ", now.number), Old: was, New: now.judgment, OnlyBreaches: true,
			Summary:  fmt.Sprintf("Change the judgment of round %d of %q from %s to %s", now.number, h.now.Title, was, cmp.Or(now.judgment, "none")),
			Breaches: []contract.Problem{h.problem(logRewritten, at, "round %d was judged %s; restore that, and judge a new round", now.number, was)},
		})
	}
}

// compareGate makes a decision of each new approval, or of getting past the gate without one.
func (h *history) compareGate() {
	now := h.now
	approval := contract.Decision{
		Key: "gate", New: now.Digest(),
		Summary: fmt.Sprintf("Approve %q at the hard gate, with %s, %s and this Goal: %q",
			now.Title, contract.Count(len(now.criteria), "criterion"), contract.Count(len(now.constraints), "constraint"), now.goal),
	}
	approvals := slices.DeleteFunc(slices.Clone(h.added), func(e line) bool { return !isApproval(e) })
	if len(approvals) == 0 && !h.was.pastGate() && now.pastGate() {
		h.decide(now.stateLine, approval)
	}
	for i, e := range approvals {
		d, s := approval, sealOf(e)
		if s.digest != "" {
			d.Key, d.New = "gate "+s.digest, s.digest+s.goal
			d.Summary = fmt.Sprintf("Approve %q at the hard gate, as it stood with the digest %s", now.Title, s.digest)
			d.Comment, d.NeedsReply, d.MadeBy = s.comment, true, madeBy(s.comment, "approve")
			if i == len(approvals)-1 {
				h.compareSealed(e, s)
			}
		}
		// An agent's claims all come to the same, and to nothing if that is approved already.
		if s.digest != "" || i == len(approvals)-1 && (!h.was.approved() || h.was.Digest() != now.Digest()) {
			h.decide(e.n, d)
		}
	}
}

// compareSealed holds the file to an approval that the same change brings.
func (h *history) compareSealed(approval line, s seal) {
	later := h.added[slices.Index(h.added, approval)+1:]
	switch {
	case s.goal != h.now.goalDigest() && (!h.was.pastGate() || h.was.goal == h.now.goal):
		h.changeGoal(s.goal, logged(later, escalates))
	case s.digest != h.now.Digest() && s.goal == h.now.goalDigest():
		h.changeTerms([]string{"the criteria or constraints are no longer those that the owner approved"}, logged(later, replans))
	}
}

// compareApproved holds the file to what the base had, which was past the gate.
func (h *history) compareApproved() (changes []string) {
	was, now := h.was, h.now
	sealed := func(match func(seal) bool) bool {
		return slices.ContainsFunc(h.added, func(e line) bool { return isApproval(e) && match(sealOf(e)) })
	}
	// The judgment that calls for a change may have come before it. Nothing calls for one in a run that is over.
	called := func(by *regexp.Regexp) bool {
		return !was.State.final() && (logged(h.added, by) || by.MatchString(was.latest().judgment))
	}
	if was.goal != now.goal {
		changes = append(changes, "The Goal is now: "+now.goal)
		if !sealed(func(s seal) bool { return s.goal == now.goalDigest() }) {
			h.changeGoal(was.goal, called(escalates))
		}
	}
	terms := diffTerms(was.terms(), now.terms())
	if terms != nil && !sealed(func(s seal) bool { return s.digest == now.Digest() }) {
		h.changeTerms(terms, called(replans))
	}
	if s := now.section(background); s.text() != was.section(background).text() && !called(replans) {
		h.Problems = append(h.Problems, h.problem(reauthoring, s.heading.n, "the Context changed after the gate; put what was learnt under Session Learnings, or log a REPLAN").Inherit())
	}
	return append(changes, terms...)
}

func (h *history) changeGoal(from string, escalated bool) {
	at := h.now.section(goal).heading.n
	d := contract.Decision{Key: "goal", Old: from, New: h.now.goal, Summary: fmt.Sprintf("Change the approved Goal of %q to: %q", h.now.Title, h.now.goal)}
	if !escalated {
		d.Breaches = []contract.Problem{h.problem(goalMutation, at, "the Goal changed after the gate, and the log has no ESCALATE; restore the approved Goal, then stop and ask the owner")}
	}
	h.decide(at, d)
}

func (h *history) changeTerms(changes []string, logged bool) {
	at, what := h.now.section(criteria).heading.n, fmt.Sprintf("%.300s", strings.Join(changes, "; "))
	if logged {
		h.Problems = append(h.Problems, h.problem(replanned, at, "a REPLAN changed what was approved: %s", what))
		return
	}
	h.decide(at, contract.Decision{
		Key: "terms", New: h.now.Digest(), Summary: fmt.Sprintf("Change what was approved for %q: %s", h.now.Title, strings.Join(changes, "; ")), OnlyBreaches: true,
		Breaches: []contract.Problem{h.problem(reauthoring, at, "this changed after the gate, and the log has no REPLAN: %s; restore it, or log a REPLAN with its reason", what)},
	})
}

// diffTerms describes the criteria and constraints that came, went or changed.
func diffTerms(was, now [][2]string) (changes []string) {
	old := make(map[string]string)
	for _, term := range was {
		old[cmp.Or(term[0], term[1])] = term[1]
	}
	for _, term := range now {
		id := cmp.Or(term[0], term[1])
		if before, ok := old[id]; !ok {
			changes = append(changes, "New: "+term[1])
		} else if before != term[1] {
			changes = append(changes, fmt.Sprintf("Changed: %s (was: %s)", term[1], before))
		}
		delete(old, id)
	}
	for _, term := range was {
		if _, gone := old[cmp.Or(term[0], term[1])]; gone {
			changes = append(changes, "Removed: "+term[1])
		}
	}
	return changes
}

// compareSuspension makes a decision of each entry in the owner's name, and of ending the owner's suspension without one.
func (h *history) compareSuspension() {
	for _, e := range h.added {
		if m := ownersMove.FindStringSubmatch(plain(e.text)); m != nil {
			comment, command := sealOf(e).comment, map[string]string{"suspended": "suspend", "resumed": "resume"}[m[1]]
			h.decide(e.n, contract.Decision{
				Key: command, New: e.text, Summary: fmt.Sprintf("Log this in the owner's name, for %q: %q", h.now.Title, e.text),
				Comment: comment, NeedsReply: true, MadeBy: madeBy(comment, command),
			})
		}
	}
	if by := h.now.suspension(); by.n > 0 && h.now.State != Suspended && (h.was.State == Suspended || slices.Contains(h.added, by)) {
		h.decide(h.now.stateLine, contract.Decision{Key: "resumption", Old: by.text, Summary: fmt.Sprintf("Resume %q, which the owner suspended", h.now.Title)})
	}
}

// suspension returns the entry by which the owner suspended the run, unless the owner has since let it go on.
func (f *File) suspension() line {
	for _, e := range slices.Backward(f.log) {
		switch m := ownersMove.FindStringSubmatch(plain(e.text)); {
		case m != nil && m[1] == "suspended":
			return e
		case m != nil || isApproval(e) && sealOf(e).digest != "":
			return line{}
		}
	}
	return line{}
}
