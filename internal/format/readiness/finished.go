package readiness

import (
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// isNewly reports whether an item of the head has a status that it lacks on the base.
// Base is nil if the change adds the state. It is false if the base's status cannot be known.
func (r *review) isNewly(status state.Status, base *Document, it state.Item) bool {
	switch {
	case r.Base == nil || it.Status != status:
		return false
	case base == nil:
		return true
	case base.State == nil:
		return false
	}
	was := base.State.Item(it.Finding)
	return was == nil || was.Status != status
}

// checkFinished returns the findings that the change marks as done. It warns if there is no work to show for them.
func (r *review) checkFinished(ctx context.Context, base, head *Document) ([]contract.Work, error) {
	var finished []contract.Work
	var names []string
	pointer := ""
	for i, it := range head.State.Items {
		if !r.isNewly(state.Done, base, it) {
			continue
		}
		work := contract.Work{Name: head.qualify(it.Finding, len(r.heads) > 1), Title: it.Statement, Verification: "There is no verification."}
		if v := it.Verification; v != nil {
			work.Verification = fmt.Sprintf("Ran: %s. Result: %s", v.Command, v.Result)
		}
		if pointer == "" {
			pointer = fmt.Sprintf("/items/%d/status", i)
		}
		finished, names = append(finished, work), append(names, it.Finding)
	}
	if len(finished) == 0 || !r.Proposed {
		return finished, nil
	}
	onlyStates, err := r.touchesOnlyStates(ctx)
	if onlyStates {
		r.Add(head.problem(doneWithoutWork, pointer, "this marks %s as done, but changes nothing apart from the state's own files; "+
			"add the work, or say in the pull request where it was done", contract.Enumerate(names)))
	}
	return finished, err
}

// touchesOnlyStates reports whether the change touches nothing but states, their views and their reports.
func (r *review) touchesOnlyStates(ctx context.Context) (bool, error) {
	var own []string
	for _, doc := range r.heads {
		reports, err := doc.reportFiles(ctx)
		if err != nil {
			return false, err
		}
		own = append(own, doc.Path, doc.ViewPath)
		for _, report := range reports {
			own = append(own, report.path)
		}
	}
	return !slices.ContainsFunc(r.Touched, func(file string) bool { return !slices.Contains(own, file) }), nil
}

// raisesQuestion reports whether an agent blocks an item in this change, or gives its block another reason.
func (r *review) raisesQuestion(base, head *Document, it state.Item) bool {
	if it.Status != state.Blocked || r.Base == nil || base != nil && base.State == nil {
		return false
	}
	isNew := r.isNewly(state.Blocked, base, it) || base.State.Item(it.Finding).Reason != it.Reason
	return isNew && !isBlockedByOwner(&it, head.eventsAbout(state.Subject{Kind: state.AboutFinding, ID: it.Finding}))
}
