package odd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// compareApproval finds the decisions about what the owner approves, and describes what changed since the base.
//
// An approval in the log is stamped if a command wrote it, and is otherwise only the agent's claim.
// The head is held to the last stamped approval that the change adds, or else to the base.
func (h *history) compareApproval() (changes []string) {
	was, now := h.was, h.now
	var claim, stamped line // the last of each kind; a stamped approval replaces the claims before it
	for _, e := range h.added {
		switch {
		case isStampedApproval(e):
			claim, stamped = line{}, e
			h.decideStamped(e)
		case isApproval(e):
			claim = e
		}
	}
	approvedAsItIs := was.approved() && was.Digest() == now.Digest()
	if stamped.n > 0 {
		approvedAsItIs = stampOf(stamped).digest == now.Digest()
	}
	switch {
	case claim.n > 0 && !approvedAsItIs:
		h.decideClaim(claim.n)
		stamped = line{}
	case stamped.n == 0 && !was.pastGate() && now.pastGate():
		h.decideClaim(now.stateLine)
	}

	if stamped.n > 0 {
		h.compareWithStamp(stamped)
	} else if was.pastGate() {
		h.compareWithBase()
	}
	if !was.pastGate() {
		return nil
	}
	if now.view().context != was.view().context && !h.calledFor(replans) {
		h.Add(h.problem(reauthoring, now.section(contextSection).heading.n,
			"the Context changed after the gate; put what was learnt under Session Learnings, or log a REPLAN").Inherit())
	}
	if was.view().goal != now.view().goal {
		changes = append(changes, "The Goal is now: "+now.view().goal)
	}
	return slices.Concat(changes, was.view().hardChanges(now.view()), agentsChanges(was, now))
}

// calledFor reports whether a new entry, or the base's latest judgment, calls for a change. Nothing does in a run that is over.
func (h *history) calledFor(judgment *lazyregexp.Regexp) bool {
	return !h.was.State.final() && (logged(h.added, judgment) || judgment.MatchString(h.was.latestRound().judgment))
}

// cover returns the head's values of the Goal, of the hard constraints, or of both.
func (h *history) cover(goal, hard bool) []contract.Coverage {
	subject := h.now.subject(approvalSubject)
	values := make(map[string]string)
	held := h.now.approvedHoldings()
	for _, one := range held {
		values[one.Aspect] = one.Value
	}
	var covers []contract.Coverage
	for _, one := range slices.Concat(held, h.was.approvedHoldings()) {
		c := contract.Coverage{Subject: subject, Aspect: one.Aspect, Value: values[one.Aspect]}
		if isGoal := one.Aspect == goalAspect; isGoal && goal || !isGoal && hard {
			covers = append(covers, c)
		}
	}
	return covers
}

// describeApproved shows in whole what an approval of the head agrees to, and what that takes from the base.
func (h *history) describeApproved() []string {
	lines := h.now.view().describe()
	if h.was.pastGate() {
		lines = appendChange(lines, h.was.view().goal, h.now.view().goal)
		lines = append(lines, h.was.view().hardChanges(h.now.view())...)
	}
	return lines
}

// decideClaim makes a decision of passing the gate on the agent's word.
func (h *history) decideClaim(line int) {
	now := h.now
	h.decide(line, contract.Decision{
		Key: "gate", New: now.Digest(), Subject: now.subject(approvalSubject), Covers: h.cover(true, true),
		Summary: fmt.Sprintf("Approve %q at the hard gate, with %s, %s and this Goal: %q", now.Title,
			contract.Count(len(now.criteria), "criterion"), contract.Count(len(now.constraints), "constraint"), now.view().goal),
		Details: slices.Concat(h.describeApproved()[1:], describeChanges(nil, now.agentsTerms())),
	})
}

// vouchesFor reports whether the head has the Goal, and the hard constraints, that a stamp was made for.
func (h *history) vouchesFor(s stamp) (goal, hard bool) {
	was, now := h.was.view(), h.now.view()
	switch {
	case s.renderedGoal != "":
		return s.renderedGoal == now.goalDigest(h.now.Path), s.renderedHard == now.hardDigest(h.now.Path, s.hardIDs)
	// An older stamp has only digests of lines. What it approved is known if the head or the base still has those.
	case s.digest == h.now.Digest():
		return true, true
	case s.digest == h.was.Digest():
		return was.goal == now.goal, was.hardChanges(now) == nil
	}
	return s.goal == h.now.goalDigest() && h.now.besideGoal == "" && now.matchesLines, false
}

// decideStamped makes a decision of an approval that cites a command.
func (h *history) decideStamped(entry line) {
	s := stampOf(entry)
	goal, hard := h.vouchesFor(s)
	d := contract.Decision{
		Key: "gate " + s.digest, New: s.digest + s.goal + s.renderedGoal + s.renderedHard + strings.Join(s.hardIDs, " "),
		Subject: h.now.subject(approvalSubject), Covers: h.cover(goal, hard),
		Summary: fmt.Sprintf("Approve %q at the hard gate, as it stood with the digest %s", h.now.Title, s.digest),
		Details: h.describeApproved(),
		Comment: s.comment, NeedsReply: true, MadeBy: madeBy(s.comment, "approve"),
	}
	if !goal || !hard {
		// What was approved cannot be shown, so confirming this must not count once the file is changed to match.
		d.New += " outdated " + h.now.Digest()
		d.Summary += "; it has changed since"
	}
	if lifted := h.was.suspension(); lifted.n > 0 && h.was.State == Suspended && h.now.suspension().n == 0 {
		d.Old = meaning(lifted)
		d.Covers = append(d.Covers, contract.Coverage{Subject: h.now.subject(suspensionSubject)})
		d.Details = append(d.Details, "This ends the owner's suspension: "+meaning(lifted))
	}
	h.decide(entry.n, d)
}

// compareWithStamp holds the head to an approval that the same change brings.
func (h *history) compareWithStamp(entry line) {
	now, s := h.now, stampOf(entry)
	later := h.added[slices.Index(h.added, entry)+1:]
	goal, hard := h.vouchesFor(s)
	if !goal {
		from := s.goal
		if h.was.pastGate() && h.was.goal != now.goal {
			from = h.was.goal
		}
		h.decideGoal(from, now.besideGoal == "" && now.view().matchesLines && from == s.goal, logged(later, escalates))
	}
	switch {
	case !hard:
		h.decideOwnersTerms([]string{"the hard constraints may no longer be those that the owner approved"}, logged(later, replans))
	case goal && s.digest != now.Digest() && s.goal == now.goalDigest():
		h.decideAgentsTerms([]string{"the criteria or constraints are no longer those that the owner approved"}, logged(later, replans))
	}
}

// compareWithBase holds the head to what the base had, which was past the gate.
func (h *history) compareWithBase() {
	was, now := h.was, h.now
	owners := was.view().hardChanges(now.view())
	if was.view().goal != now.view().goal {
		matchesLines := was.view().matchesLines && now.view().matchesLines
		if matchesLines && was.goal == now.goal {
			owners = appendChange(owners, was.besideGoal, now.besideGoal)
		} else {
			h.decideGoal(was.goal, matchesLines && was.besideGoal == now.besideGoal, h.calledFor(escalates))
		}
	}
	agents := agentsChanges(was, now)
	if owners != nil {
		h.decideOwnersTerms(append(owners, agents...), h.calledFor(replans))
	} else if agents != nil {
		h.decideAgentsTerms(agents, h.calledFor(replans))
	}
}

// decideGoal makes a decision of changing the Goal.
// OnlyParagraph is true if the lines of its first paragraph show the whole change.
func (h *history) decideGoal(from string, onlyParagraph, escalated bool) {
	now := h.now
	at := now.section(goalSection).heading.n
	d := contract.Decision{
		Key: "goal", Old: from, New: now.goal, Subject: now.subject(approvalSubject), Covers: h.cover(true, false),
		Summary: fmt.Sprintf("Change the approved Goal of %q to: %q", now.Title, now.view().goal),
	}
	if !onlyParagraph {
		d.New += "\x00" + now.view().goal
	}
	if h.was.pastGate() && h.was.view().goal != now.view().goal {
		d.Summary = contract.ChangedWords(h.was.view().goal, now.view().goal) + d.Summary
		d.Details = []string{"It was: " + h.was.view().goal}
	}
	if !escalated {
		d.Breaches = []contract.Problem{h.problem(goalMutation, at,
			"the Goal changed after the gate, and the log has no ESCALATE; restore the approved Goal, then stop and ask the owner")}
	}
	h.decide(at, d)
}

func (h *history) termsDecision(changes []string) contract.Decision {
	return contract.Decision{
		Key: "terms", New: h.now.Digest(),
		Summary: fmt.Sprintf("Change what was approved for %q: %s", h.now.Title, strings.Join(changes, "; ")),
	}
}

// decideOwnersTerms makes a decision of changing a hard constraint, or the text beside the Goal or the constraints.
func (h *history) decideOwnersTerms(changes []string, withReplan bool) {
	at := h.now.section(constraintsSection).heading.n
	d := h.termsDecision(changes)
	d.Subject, d.Covers, d.Details = h.now.subject(approvalSubject), h.cover(true, true), h.now.view().describe()
	if !withReplan {
		d.Breaches = []contract.Problem{h.problem(reauthoring, at,
			"this changed after the gate, and only an owner may change it: %.300s; restore it, or stop and ask the owner", strings.Join(changes, "; "))}
	}
	h.decide(at, d)
}

// decideAgentsTerms reports changes that an agent may make with a REPLAN. Without one they are a rewrite.
func (h *history) decideAgentsTerms(changes []string, withReplan bool) {
	at, what := h.now.section(criteriaSection).heading.n, fmt.Sprintf("%.300s", strings.Join(changes, "; "))
	if withReplan {
		h.Add(h.problem(replanned, at, "a REPLAN changed what was approved: %s", what))
		return
	}
	d := h.termsDecision(changes)
	d.Details, d.OnlyBreaches = h.now.view().describe(), true
	d.Breaches = []contract.Problem{h.problem(reauthoring, at,
		"this changed after the gate, and the log has no REPLAN: %s; restore it, or log a REPLAN with its reason", what)}
	h.decide(at, d)
}

// agentsChanges describes the changes to the criteria and the soft constraints, and the hard constraints that are new.
func agentsChanges(was, now *File) []string {
	changes := describeChanges(was.agentsTerms(), now.agentsTerms())
	for _, id := range now.view().hardIDs {
		if was.view().hard[id] == "" {
			changes = append(changes, "New: "+now.view().hard[id])
		}
	}
	return changes
}

// agentsTerms returns the criteria and the soft constraints.
func (f *File) agentsTerms() []namedText {
	var terms []namedText
	for _, c := range f.criteria {
		text := strings.Join(c.cells, " | ")
		terms = append(terms, namedText{cmp.Or(c.id, text), text})
	}
	for _, c := range f.constraints {
		if strings.HasPrefix(c.id, "S") {
			terms = append(terms, namedText{c.id, cmp.Or(f.view().soft[c.id], "(hidden) "+c.text)})
		}
	}
	return terms
}

// A namedText is a criterion or a constraint, with its id.
type namedText struct{ id, text string }

func describeChanges(was, now []namedText) (changes []string) {
	old := make(map[string]string)
	for _, t := range was {
		old[t.id] = t.text
	}
	for _, t := range now {
		changes = appendChange(changes, old[t.id], t.text)
		delete(old, t.id)
	}
	for _, t := range was {
		changes = appendChange(changes, old[t.id], "")
	}
	return changes
}
