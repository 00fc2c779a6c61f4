package runstate

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/render"
)

// How many states, reviews or manifests a check reads that its change does not touch. Each costs requests to GitHub.
const (
	maxUntouched           = 100
	maxUntouchedInProposal = 10
)

// A checker does the work on one change.
type checker struct {
	*kit.Review
	base, head Store
	settings   Config

	// These count what was read, for the summary.
	states             []*State
	reviews, manifests int
	unread             int

	reported map[contract.Problem]bool
}

// Decisions implements [contract.Format].
func (f Format) Decisions(ctx context.Context, change contract.Change, base, head Store) ([]contract.Decision, error) {
	report, err := f.Check(ctx, change, base, head)
	return report.Decisions, err
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head Store) (contract.Report, error) {
	review, err := kit.StartReview(ctx, change)
	if err != nil {
		return contract.Report{}, err
	}
	c := &checker{Review: review, base: base, head: head, settings: head.Settings, reported: map[contract.Problem]bool{}}
	steps := []func(context.Context) error{
		c.followFolders, c.checkStates, c.checkReviews, c.checkManifests, c.checkRetained, c.checkPlaces,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return contract.Report{}, err
		}
	}
	if len(c.states)+c.reviews+c.manifests+len(c.Problems) == 0 {
		return c.Report, nil
	}
	if c.unread > 0 {
		c.Add(notChecked.At("", 0, "%s that the change does not touch went unread; `stateward run verify` reads every state",
			contract.Count(c.unread, "file")))
	}
	c.Documents = []contract.Document{c.document()}
	return c.Report, nil
}

// choose returns the files to read: those that the change affects, and the last few of the others.
func (c *checker) choose(files []string, affected func(file string) bool) []string {
	room := maxUntouched
	if c.Proposed {
		room = maxUntouchedInProposal
	}
	var chosen []string
	for _, file := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(files)))) {
		switch {
		case c.head.excludes(file):
		case affected(file):
			chosen = append(chosen, file)
		case room > 0:
			room--
			chosen = append(chosen, file)
		default:
			c.unread++
		}
	}
	slices.Reverse(chosen)
	c.head.Expect(chosen...)
	return chosen
}

// touched returns the files of one kind that the change touches, apart from those that are excluded.
func (c *checker) touched(isKind func(file string) bool) contract.Paths {
	return c.Touched.Where(func(file string) bool { return isKind(file) && !c.head.excludes(file) })
}

// altersAny reports whether the change edits or removes a file of one kind that the base has.
func (c *checker) altersAny(ctx context.Context, isKind func(file string) bool) (bool, error) {
	for _, file := range c.Touched.Where(isKind) {
		_, err := contract.Stat(ctx, c.base, file)
		if !contract.IsUnusable(err) {
			return err == nil, err
		}
	}
	return false, nil
}

func (c *checker) folderTouched(file string) bool { return len(c.Touched.Under(path.Dir(file))) > 0 }

// report adds the problems that a verification found. A proposal is not to blame if it leaves all of their files alone.
func (c *checker) report(v *verification) {
	for _, p := range v.problems {
		if !c.reported[p] {
			c.reported[p] = true
			c.AddFault(p, v.files...)
		}
	}
}

// document describes the runs that were read.
func (c *checker) document() contract.Document {
	const maxListed = 10
	counts := make(map[string]int)
	for _, s := range c.states {
		counts[s.Status]++
	}
	var details strings.Builder
	for _, s := range slices.Backward(c.states[max(0, len(c.states)-maxListed):]) {
		fmt.Fprintf(&details, "- `%s`, %s: %s\n", s.ID, render.Text(s.System), render.Text(fmt.Sprintf("%.300s", s.Outcome())))
	}
	progress := fmt.Sprintf("%s: %d running, %d complete, %d failed. %s and %s.",
		contract.Count(len(c.states), "run state"), counts[Running], counts[Complete], counts[Failed],
		contract.Count(c.reviews, "published review"), contract.Count(c.manifests, "manifest"))
	return contract.Document{
		Name: "runs", Path: c.settings.States, ViewPath: c.settings.Published, Progress: progress, Details: details.String(),
	}
}
