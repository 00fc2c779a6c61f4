package readiness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// StatePattern matches the paths of states, as .gitattributes writes it.
const StatePattern = Folder + "/*" + stateSuffix

// LabelOf returns the label of the state that a file is, or is the view of, or "".
func LabelOf(file string) string {
	for _, suffix := range []string{stateSuffix, viewSuffix} {
		if label, ok := strings.CutSuffix(path.Base(file), suffix); ok {
			return label
		}
	}
	return ""
}

// MergeFiles is [state.Merge] for the contents of files. A base that is empty or
// cannot be read counts as none, and older versions are upgraded if one side is
// current. If a side cannot be read, the error is a [contract.Problems] for file.
func MergeFiles(file string, base, ours, theirs []byte, keep func(state.Conflict) state.Side) (*state.State, error) {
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
	merged, err := state.Merge(b, o, t, keep)
	return merged, explain("the merged state would not be valid", err)
}

// Merge implements [contract.Merger].
func (Contract) Merge(ctx context.Context, m contract.Merge) (result contract.Merged, _ error) {
	docs, err := find(ctx, m.Work)
	for _, d := range docs {
		if err := d.merge(ctx, m, &result); err != nil {
			return contract.Merged{}, err
		}
	}
	if result.Conflicts != nil {
		result.Edits = nil
	}
	return result, err
}

// merge adds to a result the merge of a document of the work branch, if both sides changed it.
func (d *Document) merge(ctx context.Context, m contract.Merge, result *contract.Merged) error {
	base, trunk, work, err := d.diverged(ctx, m.Base, m.Trunk)
	if err != nil || trunk == nil {
		return err
	}
	places := map[state.Side]string{state.Ours: "on " + m.TrunkName, state.Theirs: "on this branch"}
	describe := func(c state.Conflict) string {
		return d.Label + ", " + c.Describe(places[state.Ours], places[state.Theirs])
	}
	d.State, err = MergeFiles(d.Path, base, trunk, work, func(c state.Conflict) state.Side {
		if !m.Settle {
			result.Conflicts = append(result.Conflicts, describe(c))
			return state.Neither
		}
		side := max(c.Owners, state.Ours)
		result.Settled = append(result.Settled, fmt.Sprintf("%s; what is %s stands", describe(c), places[side]))
		return side
	})
	if errors.As(err, new(state.Conflicts)) {
		return nil
	}
	if err != nil {
		return err
	}
	edits, err := d.Edits(ctx)
	result.Edits = append(result.Edits, edits...)
	return err
}

// diverged returns the three versions of the state's file, if both the document
// and the trunk have it and have changed it in different ways. Otherwise all are nil.
func (d *Document) diverged(ctx context.Context, baseSnap, trunkSnap contract.Snapshot) (base, trunk, own []byte, err error) {
	var versions [3][]byte
	for i, snap := range []contract.Snapshot{d.snap, baseSnap, trunkSnap} {
		if _, versions[i], err = contract.ReadFile(ctx, snap, d.Path, state.MaxSize); err != nil && !contract.IsUnusable(err) {
			return nil, nil, nil, err
		}
		same := func(earlier []byte) bool { return bytes.Equal(earlier, versions[i]) }
		if slices.ContainsFunc(versions[:i], same) || versions[i] == nil && i != 1 {
			return nil, nil, nil, nil
		}
	}
	return versions[1], versions[2], versions[0], nil
}

// checkSync warns of a state that the branch it is meant for has changed too.
func (r *review) checkSync(ctx context.Context, head *Document) error {
	if r.BaseTip == nil || r.BaseTip.Commit() == r.Base.Commit() || !r.touches(head.Path) {
		return nil
	}
	base, trunk, own, err := head.diverged(ctx, r.Base, r.BaseTip)
	if err != nil || trunk == nil {
		return err
	}
	message := "the base branch has changed this state too, so the two conflict; comment `/stateward sync` on the pull request, or merge that branch and run `stateward resolve`"
	_, err = MergeFiles(head.Path, base, trunk, own, nil)
	if conflicts, ok := errors.AsType[state.Conflicts](err); ok {
		message += fmt.Sprintf(" (%s must be settled: %s)", contract.Count(len(conflicts), "conflict"), conflicts[0].Describe("there", "here"))
	}
	r.add(syncNeeded.At(head.Path, 1, "%s", message))
	return nil
}

// Record implements [contract.Recorder]. The merge is that of each theme with the pull request's branch or number.
func (c Contract) Record(ctx context.Context, snap contract.Snapshot, l contract.MergedPull) (contract.Outcome, error) {
	docs, err := loadAll(ctx, snap)
	if err != nil {
		return contract.Outcome{}, err
	}
	outcome, themes := contract.Outcome{CommitScope: c.Name()}, []string{}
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

// Adopt returns the edits that put a merged state, which is nil if the file holds it already, and its view in place.
func Adopt(ctx context.Context, snap contract.Snapshot, label string, merged *state.State) ([]contract.Edit, error) {
	d, err := open(ctx, snap, label, func(*Document) func([]byte) (*state.State, error) {
		if merged == nil {
			return state.Parse
		}
		return func([]byte) (*state.State, error) { return merged, nil }
	})
	if err != nil {
		return nil, err
	}
	return d.Edits(ctx)
}

// IsState reports whether a file has the name of a state.
func IsState(file string) bool { return strings.HasSuffix(file, stateSuffix) }

// HasStaleView reports whether the state with a label is valid and its view is not.
func HasStaleView(ctx context.Context, snap contract.Snapshot, label string) bool {
	d, err := Open(ctx, snap, label)
	if err != nil {
		return false
	}
	problems, _ := d.checkView(ctx) // a view that cannot be read is not known to be stale
	return slices.ContainsFunc(problems, func(p contract.Problem) bool { return p.Severity == contract.Error })
}
