package odd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// A review is the work on one change.
type review struct {
	*kit.Review
	base, head *Stored
}

// Decisions implements [contract.Format].
func (f Format) Decisions(ctx context.Context, change contract.Change, base, head *Stored) ([]contract.Decision, error) {
	report, err := f.Check(ctx, change, base, head)
	return report.Decisions, err
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head *Stored) (contract.Report, error) {
	c := head.config
	listed, err := c.listed(ctx, change.Head)
	if err != nil {
		return contract.Report{}, err
	}
	r := &review{base: base, head: head}
	if r.Review, err = kit.StartReview(ctx, change); err != nil {
		return contract.Report{}, err
	}
	named := slices.DeleteFunc(slices.Clone(r.Touched), func(file string) bool { return !c.declared(file) && !guessed(file) })
	var pairs [][2]*File
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, named, c.strays(r.Touched))))) {
		was, now, err := r.versions(ctx, file, c.declared(file), listed.Has(file) || guessed(file))
		if err != nil {
			return contract.Report{}, err
		}
		if now != nil && !listed.Has(file) {
			r.Problems = append(r.Problems, unlisted.At(file, 1, "commands and the dashboard will not find this state file; end its name in odd-state.md, or list it under odd.files in the configuration"))
		}
		pairs = append(pairs, [2]*File{was, now})
	}
	followRenames(pairs)
	for _, pair := range pairs {
		r.check(pair[0], pair[1])
	}
	return r.Report, nil
}

// versions returns a file in the base and in the head. Either is nil where it is no state file.
func (r *review) versions(ctx context.Context, file string, declared, named bool) (was, now *File, _ error) {
	now, err := r.head.open(ctx, file)
	faults, faulty := errors.AsType[contract.Problems](err)
	if err != nil && !faulty {
		return nil, nil, err
	}
	_, missing := contract.Stat(ctx, r.Head, file)
	if was = now; r.Touched.Has(file) && (now != nil || named || faulty || missing != nil) {
		if was, err = r.base.open(ctx, file); err != nil && !errors.As(err, new(contract.Problems)) {
			return nil, nil, err
		}
	}
	if now == nil && missing == nil && (was != nil || declared && (faulty || strings.HasSuffix(file, "odd-state.md"))) {
		if !faulty {
			faults = contract.Problems{invalid.At(file, 1, "this is not a state file, though it was one or is named as one; give it the sections Lifecycle, Goal and Success Criteria")}
		}
		r.blame(file, faults)
		r.Documents = append(r.Documents, contract.Document{Name: file, Path: file, ViewPath: file})
		return nil, nil, nil
	}
	return was, now, nil
}

// followRenames joins a file that is gone with a new one that has its title, or carries its log on.
func followRenames(pairs [][2]*File) {
	for i, gone := range pairs {
		if gone[0] == nil || gone[1] != nil {
			continue
		}
		j := slices.IndexFunc(pairs, func(p [2]*File) bool {
			if p[0] != nil || p[1] == nil {
				return false
			}
			carriesOn := len(gone[0].log) > 1 && !kit.CompareLogs(gone[0].entries(), p[1].entries()).Rewritten()
			return p[1].Title == gone[0].Title || carriesOn
		})
		if j >= 0 {
			pairs[j][0], pairs[i][0] = gone[0], nil
		}
	}
}

// blame adds a file's problems. A proposal does not answer for one that it leaves alone.
func (r *review) blame(file string, problems contract.Problems) {
	for _, p := range problems {
		r.AddFault(p, file)
	}
}

func (r *review) check(was, now *File) {
	switch {
	case now == nil && was != nil && was.pastGate() && !was.State.final():
		d := removal(was)
		d.Breaches = []contract.Problem{illegalMove.At(was.Path, 1, "the file of a run that is %s is gone; restore it, and end the run as COMPLETED or FAILED", was.State)}
		r.Decide(Name, was.Path, 1, d)
	case now == nil && was != nil && (was.pastGate() || was.suspension().n > 0):
		r.Decide(Name, was.Path, 1, removal(was))
	case now != nil:
		r.blame(now.Path, now.Lint())
		doc := contract.Document{Name: cmp.Or(now.Title, now.Path), Path: now.Path, ViewPath: now.Path, Progress: now.progress(), Details: now.details(), Questions: now.asks()}
		if was != now {
			h := &history{review: r, was: cmp.Or(was, &File{}), now: now}
			doc.Changes = h.compare()
		}
		r.Documents = append(r.Documents, doc)
	}
}

func removal(f *File) contract.Decision {
	return contract.Decision{Key: f.Path, Old: f.Digest(), Summary: fmt.Sprintf("Remove the run %q, which is %s", f.Title, f.State)}
}
