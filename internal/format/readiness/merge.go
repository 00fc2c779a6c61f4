package readiness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/state"
)

// mergeStates is [state.Merge] for the contents of files. A base that is empty or
// cannot be read counts as none, and older versions are upgraded if one side is
// current. If a side cannot be read, the error is a [contract.Problems] for file.
// If the sides are from two audits, it is a [*contract.Refusal].
func mergeStates(file string, base, ours, theirs []byte, keep func(state.Conflict) state.Side) (*state.State, error) {
	var known []state.SourceReport
	for _, data := range [][]byte{ours, theirs} {
		if s, err := state.Parse(data); err == nil {
			known = append(known, s.SourceReports...)
		}
	}
	parse := func(data []byte) (*state.State, error) {
		return state.Upgrade(data, func(report string) (state.Tool, string, error) {
			if i := slices.IndexFunc(known, func(r state.SourceReport) bool { return r.Path == report }); i >= 0 {
				return known[i].Tool, known[i].SHA256, nil
			}
			_, err := state.Parse(data) // which says to upgrade it
			return state.Tool{}, "", err
		})
	}
	explain := func(what string, err error) error {
		faults, err := stateInvalid.ProblemsIn(file, err)
		if faults == nil {
			return err
		}
		faults[0].Message = what + ": " + faults[0].Message
		return faults[:1]
	}

	b, _ := parse(base)
	o, err := parse(ours)
	if err != nil {
		return nil, explain("one side of the merge is not valid", err)
	}
	t, err := parse(theirs)
	if err != nil {
		return nil, explain("the incoming side of the merge is not valid", err)
	}
	if areOfTwoAudits(o, t) {
		return nil, contract.Refuse("the two sides are from different audits, %s and %s, whose findings have other numbers, "+
			"so they cannot be merged; merge the integration branch in git and keep its state, with `%s`; "+
			"then repeat this branch's `stateward init --continue`, or record its work under the new numbers",
			o.SourceReports[0].Path, t.SourceReports[0].Path, restoreCommand("BRANCH", o))
	}
	if b != nil && areOfTwoAudits(b, o) {
		b = nil
	}
	merged, err := state.Merge(b, o, t, keep)
	return merged, explain("the merged state would not be valid", err)
}

// areOfTwoAudits reports whether two states have different reports, and not one report that was moved or saved anew.
func areOfTwoAudits(a, b *state.State) bool {
	return !fromSameAudit(a, b) && a.SourceReports[0].Path != b.SourceReports[0].Path
}

// restoreCommand returns the command that takes a state and its view from a branch.
func restoreCommand(branch string, s *state.State) string {
	return fmt.Sprintf("git checkout %s -- '%s/%s-agentic-readiness-*'", branch, Folder, s.Repo.Label)
}

// Mergeable implements [contract.Format].
func (Format) Mergeable(_ context.Context, states *States) ([]contract.MergeableFile, error) {
	if states.faults != nil {
		return nil, states.faults
	}
	var files []contract.MergeableFile
	for _, d := range states.docs {
		files = append(files, d.mergeable())
	}
	return files, nil
}

func (d *Document) mergeable() contract.MergeableFile {
	return contract.MergeableFile{Name: d.Label, Path: d.Path, MaxSize: state.MaxSize}
}

// MergeFile implements [contract.Format].
func (Format) MergeFile(m contract.FileMerge) (contract.MergedFile, error) {
	if m.Ours == nil || m.Theirs == nil {
		return contract.MergedFile{}, contract.Refuse("%s: one side removed this state and the other changed it; "+
			"ask the owner whether it ends, then `git rm` or `git add` it and its view", m.Path)
	}
	if _, err := state.Parse(m.OnDisk); err == nil {
		m.Ours = m.OnDisk // so that nothing is lost that was done to it since git stopped
	}
	merged, err := mergeStates(m.Path, m.Base, m.Ours, m.Theirs, func(c state.Conflict) state.Side {
		return state.Side(m.Settle(conflictOf(c)))
	})
	if unsettled, ok := errors.AsType[state.Conflicts](err); ok {
		var conflicts contract.Conflicts
		for _, c := range unsettled {
			conflicts = append(conflicts, conflictOf(c))
		}
		return contract.MergedFile{}, conflicts
	}
	if err != nil {
		return contract.MergedFile{}, err
	}
	data, err := merged.Encode()
	return contract.MergedFile{Name: merged.Repo.Label, Data: data}, err
}

// conflictOf returns a conflict in the engine's terms. Both packages number the sides alike.
func conflictOf(c state.Conflict) contract.Conflict {
	id := cmp.Or(c.Subject.ID, string(c.Subject.Kind))
	return contract.Conflict{
		Subject: c.Subject.String(), ID: id, Ours: c.Ours, Theirs: c.Theirs, Owners: contract.Side(c.Owners),
		IsNamedBy: func(typed string) bool { return typed == id || CanonicalID(typed) == id },
	}
}

// Rewrite implements [contract.Format]. The generated file is the view.
func (Format) Rewrite(ctx context.Context, states *States, path string) ([]contract.Edit, bool, error) {
	d := states.docs[slices.IndexFunc(states.docs, func(d *Document) bool { return d.Path == path })]
	if err := d.loadOnce(ctx, state.Parse); err != nil {
		return nil, false, err
	}
	if d.State == nil {
		return nil, false, d.faults
	}
	edits, err := d.Edits(ctx)
	if err != nil {
		return nil, false, err
	}
	problems, err := d.checkView(ctx)
	return edits, slices.ContainsFunc(problems, func(p contract.Problem) bool { return p.Severity == contract.Error }), err
}

// checkSync warns of a state that the branch it is meant for has changed too.
func (r *review) checkSync(ctx context.Context, head *Document) error {
	if r.BaseTip == nil || r.BaseTip.Commit() == r.Base.Commit() || !r.Touched.Has(head.Path) {
		return nil
	}
	versions, diverged, err := kit.Diverged(ctx, contract.Merge{Base: r.Base, Trunk: r.BaseTip, Work: r.Head}, head.mergeable())
	if !diverged {
		return err
	}
	message := "the base branch has changed this state too, so the two conflict; comment `/stateward sync` on the pull request, or merge that branch and run `stateward resolve`"
	_, err = mergeStates(head.Path, versions.Base, versions.Ours, versions.Theirs, nil)
	if conflicts, ok := errors.AsType[state.Conflicts](err); ok {
		message += fmt.Sprintf(" (%s must be settled: %s)", contract.Count(len(conflicts), "conflict"), conflicts[0].Describe("there", "here"))
	}
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		message = "the base branch has changed this state too, and " + refusal.Cause
	}
	r.Add(syncNeeded.At(head.Path, 1, "%s", message))
	return nil
}

// Record implements [contract.Format]. The merge is that of each theme with the pull request's branch or number.
func (Format) Record(ctx context.Context, states *States, l contract.MergedPull) (contract.Outcome, error) {
	docs, err := states.copies(ctx)
	if err != nil {
		return contract.Outcome{}, err
	}
	outcome, themes := contract.Outcome{}, []string{}
	stamp := state.Stamp{By: state.Agent, Date: l.At.UTC().Format(time.DateOnly), Phase: "merge"}
	for _, d := range docs {
		if d.State == nil {
			continue // the check tells of that
		}
		before := len(themes)
		for _, t := range d.State.Themes {
			if t.Status == state.Merged || (l.Branch == "" || string(t.Branch) != l.Branch) && (t.PR == nil || *t.PR != l.Pull) {
				continue
			}
			if err := d.State.MoveTheme(stamp, t.ID, state.Merged, state.ThemeUpdate{Branch: l.Branch, PR: l.Pull, MergedSHA: l.Commit}); err != nil {
				return contract.Outcome{}, err
			}
			themes = append(themes, t.ID)
		}
		if len(themes) > before {
			edits, err := d.Edits(ctx)
			if err != nil {
				return contract.Outcome{}, err
			}
			outcome.Edits = append(outcome.Edits, edits...)
		}
	}
	outcome.CommitSubject = "record the merge of " + contract.Enumerate(themes)
	return outcome, nil
}

// isState reports whether a file has the name of a state.
func isState(file string) bool { return strings.HasSuffix(file, stateSuffix) }
