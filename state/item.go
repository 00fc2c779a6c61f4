package state

import (
	"slices"
	"strings"
)

// An Update is what [State.SetStatus] records along with a status.
type Update struct {
	Reason       string        // needed for failed and blocked; otherwise only logged
	Note         string        // added to the item's notes
	Commits      []string      // added to the item's commits, cut to 12 digits
	Verification *Verification // replaces the item's, if not nil
	ClearDebt    bool          // empties the item's debt before Debt is added
	Debt         []Debt        // each replaces the entries with the same What
}

// SetStatus moves an item one step, between statuses that are not the owner's
// to decide. Given the status that the item has, it adds the update's note
// and commits and ignores the rest.
func (s *State) SetStatus(stamp Stamp, finding string, to Status, u Update) error {
	it, err := s.findItem(finding)
	switch {
	case err != nil:
		return err
	case !slices.Contains(Statuses(), to):
		return refuse("%q is not a status; use one of %s", to, join(Statuses(), ", "))
	case to == it.Status:
		return s.annotate(stamp, it, u)
	case to.Held() || it.Status.Held() || !slices.Contains(moves[it.Status], to):
		return refuseMove(it, to)
	}

	next := it.withNote(u)
	if u.Verification != nil {
		next.Verification = new(*u.Verification)
	}
	next.Debt = updatedDebt(it.Debt, u)
	switch {
	case to == Done && next.Verification == nil:
		return refuseWithout(it, to, NeedVerification)
	case to == Done && len(next.Debt) > 0:
		return refuseWithout(it, to, NeedNoDebt)
	case to == Partial && len(next.Debt) == 0:
		return refuseWithout(it, to, NeedDebt)
	case to.needsReason() && blank(u.Reason):
		return refuseWithout(it, to, NeedReason)
	}
	*it = next
	s.move(stamp, it, to, u.Reason)
	return nil
}

// updatedDebt returns a copy of an item's debt with an update applied.
func updatedDebt(old []Debt, u Update) []Debt {
	var debt []Debt
	if !u.ClearDebt {
		debt = slices.Clone(old)
	}
	for _, added := range u.Debt {
		debt = slices.DeleteFunc(debt, func(d Debt) bool { return d.What == added.What })
		debt = append(debt, added)
	}
	return debt
}

// Skip records the owner's decision that a queued item will never be worked on.
func (s *State) Skip(stamp Stamp, finding, reason string) error {
	return s.decide(stamp, finding, Queued, Skipped, reason)
}

// Defer records the owner's decision that a queued item must wait.
func (s *State) Defer(stamp Stamp, finding, reason string) error {
	return s.decide(stamp, finding, Queued, Deferred, reason)
}

// Unskip returns a skipped item to the queue. The reason is optional and only logged.
func (s *State) Unskip(stamp Stamp, finding, reason string) error {
	return s.decide(stamp, finding, Skipped, Queued, reason)
}

// Undefer returns a deferred item to the queue. The reason is optional and only logged.
func (s *State) Undefer(stamp Stamp, finding, reason string) error {
	return s.decide(stamp, finding, Deferred, Queued, reason)
}

// decide makes one of the moves that are the owner's alone.
func (s *State) decide(stamp Stamp, finding string, from, to Status, reason string) error {
	it, err := s.findItem(finding)
	switch {
	case err != nil:
		return err
	case it.Status == to && to.Held():
		return refuse("%s is already %s; to change the reason, %s it first", finding, to, verb(to, Queued))
	case it.Status != from && from.Held() && !it.Status.Held():
		return refuse("%s is %s, not %s, so there is nothing to %s", finding, it.Status, from, verb(from, to))
	case it.Status != from:
		return refuseMove(it, to)
	case stamp.By != Owner:
		return lacking(NeedOwner, "%s is %s, and only the owner can %s it; stop and ask the owner", finding, from, verb(from, to))
	case to.needsReason() && blank(reason):
		return refuseWithout(it, to, NeedReason)
	}
	s.move(stamp, it, to, reason)
	return nil
}

// findItem returns the item of a finding, or a refusal that says why there is none.
func (s *State) findItem(finding string) (*Item, error) {
	if it := s.Item(finding); it != nil {
		return it, nil
	}
	if s.Rejection(finding) != nil {
		return nil, refuse("%s was rejected during the audit, so it has no status to change", finding)
	}
	if len(s.Items) == 0 {
		return nil, refuse("the state has no finding %s: it has no items at all", finding)
	}
	return nil, refuse("the state has no finding %s; its items run from %s to %s",
		finding, s.Items[0].Finding, s.Items[len(s.Items)-1].Finding)
}

// move logs a move that has been checked, and gives the item its new status.
func (s *State) move(stamp Stamp, it *Item, to Status, reason string) {
	because := ""
	if !blank(reason) {
		because = ": " + brief(reason)
	}
	s.record(stamp, "%s %s to %s by %s%s", it.Finding, it.Status, to, stamp.By, because)
	it.Status, it.By, it.Date, it.Reason = to, stamp.By, stamp.Date, ""
	if to.needsReason() {
		it.Reason = Optional(reason)
	}
}

// annotate adds the update's note and commits to an item without moving it.
func (s *State) annotate(stamp Stamp, it *Item, u Update) error {
	switch {
	case blank(u.Note):
		return lacking(NeedNote, "%s is already %s; give a note to record something without moving it", it.Finding, it.Status)
	case it.Status.Held() && stamp.By != Owner:
		return lacking(NeedOwner, "%s is %s, and only the owner can add a note to it; stop and ask the owner",
			it.Finding, it.Status)
	}
	*it = it.withNote(u)
	it.By, it.Date = stamp.By, stamp.Date
	s.record(stamp, "%s note added by %s: %s", it.Finding, stamp.By, brief(u.Note))
	return nil
}

// withNote returns the item with the update's note and commits added.
func (it Item) withNote(u Update) Item {
	if u.Note != "" {
		it.Notes = strings.TrimFunc(it.Notes+" "+u.Note, isSpace)
	}
	for _, commit := range u.Commits {
		commit = abbreviate(commit)
		if !slices.Contains(it.Commits, commit) {
			it.Commits = append(slices.Clip(it.Commits), commit)
		}
	}
	return it
}

// abbreviate cuts a commit id to the 12 digits that a state keeps.
func abbreviate(commit string) string { return commit[:min(12, len(commit))] }
