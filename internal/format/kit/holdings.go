package kit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// A holdingID identifies a holding across snapshots.
type holdingID struct {
	subject contract.Subject
	aspect  string
}

func idOf(h contract.Holding) holdingID { return holdingID{h.Subject, h.Aspect} }

// A difference is a holding before and after a change. One of the two is zero if it appears or vanishes.
type difference struct{ before, after contract.Holding }

// latest returns the holding as the head has it, or as the base had it if it is gone.
func (d difference) latest() contract.Holding { return cmp.Or(d.after, d.before) }

// String says what changes, with the whole of both values.
func (d difference) String() string {
	switch {
	case d.before.Value == "":
		return fmt.Sprintf("Add %s: %s", d.after.Name, d.after.Text)
	case d.after.Value == "":
		return fmt.Sprintf("Remove %s, which was: %s", d.before.Name, d.before.Text)
	}
	return fmt.Sprintf("Change %s to: %s; it was: %s", d.after.Name, d.after.Text, d.before.Text)
}

// decision returns the decision to make exactly this change.
func (d difference) decision() contract.Decision {
	h := d.latest()
	return contract.Decision{
		Document: h.Subject.Document, Key: fmt.Sprintf("holding %q %q", h.Subject.Name, h.Aspect), Old: d.before.Value, New: d.after.Value,
		Subject: h.Subject, IsNote: h.IsNote, Summary: d.String(), File: h.File, Line: max(1, h.Line),
	}
}

// differences returns how the head's holdings differ from the base's, as far as that is the owner's to decide.
func differences(base, head contract.Holdings) []difference {
	before, after := byID(base.List), byID(head.List)
	var found []difference
	seen := make(map[holdingID]bool)
	for _, h := range slices.Concat(head.List, base.List) {
		id := idOf(h)
		d := difference{before[id], after[id]}
		switch {
		case seen[id], d.before.Value == d.after.Value:
		case slices.Contains(head.Unreadable, h.Subject.Document): // the check fails for that alone
		case d.before.Value == "" && d.after.AgentMayAdd:
		case d.after.Value == "" && d.before.AgentMayRemove:
		default:
			found = append(found, d)
		}
		seen[id] = true
	}
	return found
}

// byID indexes holdings. Several with one id become one that has all their
// values, so that a second cannot hide a change to the first.
func byID(holdings []contract.Holding) map[holdingID]contract.Holding {
	index := make(map[holdingID]contract.Holding, len(holdings))
	for _, h := range holdings {
		if first, repeated := index[idOf(h)]; repeated {
			h.Value = first.Value + "\x00" + h.Value
			h.Text = first.Text + "; and also: " + h.Text
			h.AgentMayAdd = h.AgentMayAdd && first.AgentMayAdd
			h.AgentMayRemove = h.AgentMayRemove && first.AgentMayRemove
		}
		index[idOf(h)] = h
	}
	return index
}

// completeDecisions compares what the owner holds before and after a change,
// and returns a format's decisions with whatever they leave unexplained.
//
// A difference is explained if a decision covers exactly the head's value. If
// instead a decision covers its whole document, that decision names it in its
// details. Any other difference becomes a decision of its own.
func completeDecisions(decisions []contract.Decision, base, head contract.Holdings) []contract.Decision {
	covering := make(map[contract.Coverage][]int)
	for i, d := range decisions {
		for _, c := range d.Covers {
			covering[c] = append(covering[c], i)
		}
	}
	decisions = slices.Clone(decisions)
	var unexplained []contract.Decision
	for _, diff := range differences(base, head) {
		h := diff.latest()
		explaining := covering[contract.Coverage{Subject: h.Subject, Aspect: h.Aspect, Value: diff.after.Value}]
		if explaining == nil {
			whole := slices.IndexFunc(decisions, func(d contract.Decision) bool {
				return d.CoversDocument && d.Subject.Document == h.Subject.Document
			})
			if whole < 0 {
				unexplained = append(unexplained, diff.decision())
				continue
			}
			decisions[whole].Details = append(decisions[whole].Details, diff.String())
			explaining = []int{whole}
		}
		for _, i := range explaining {
			decisions[i].OnlyBreaches = false // it changes what is the owner's, so no severity can excuse it
		}
	}
	return append(decisions, unexplained...)
}
