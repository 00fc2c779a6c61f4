package odd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// A review is the work on one change.
type review struct {
	*kit.Review
	base, head *Stored
}

// A run is a state file before and after a change. One of the two is nil if the file is new or gone.
type run struct{ was, now *File }

// Decisions implements [contract.Format].
func (f Format) Decisions(ctx context.Context, change contract.Change, base, head *Stored) ([]contract.Decision, error) {
	report, err := f.Check(ctx, change, base, head)
	return report.Decisions, err
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head *Stored) (contract.Report, error) {
	started, err := kit.StartReview(ctx, change)
	if err != nil {
		return contract.Report{}, err
	}
	r := &review{Review: started, base: base, head: head}
	affected, unread, err := head.affected(ctx, r.Touched)
	if err != nil {
		return contract.Report{}, err
	}
	if len(unread) > 0 {
		r.Add(tooMany.At(unread[0], 1, "the change touches %d Markdown files, and only %d can be searched for ODD state files; "+
			"split it, or first list the folders that have none under exclude in the configuration", len(unread), maxTouched))
	}
	r.addFaults(head.tooManyGuesses())

	runs, err := r.readRuns(ctx, sortedSet(slices.Concat(head.index.listed, affected)))
	if err != nil {
		return contract.Report{}, err
	}
	for _, found := range runs {
		if found.now != nil {
			r.check(found)
		} else if found.was != nil {
			r.checkRemoval(found.was)
		}
	}
	return r.Report, nil
}

// readRuns returns the runs that are at some paths, in the base or in the head.
// If those of the head are too large together, it reports that and returns none.
func (r *review) readRuns(ctx context.Context, files []string) ([]run, error) {
	var runs []run
	for _, file := range files {
		found, err := r.read(ctx, file)
		if err != nil {
			return nil, err
		}
		if r.head.isFull() {
			r.AddFault(tooLarge(file), files...)
			return nil, nil
		}
		if found != (run{}) {
			runs = append(runs, found)
		}
	}
	followRenames(runs)
	return runs, nil
}

// read returns the state file at a path in the base and in the head. It reports a file that should be one and is not.
func (r *review) read(ctx context.Context, file string) (run, error) {
	now, err := r.head.open(ctx, file)
	if err != nil {
		return run{}, err
	}
	was := now
	if r.Touched.Has(file) {
		if was, err = r.base.open(ctx, file); err != nil {
			return run{}, err
		}
	}
	if now.exists && !was.exists {
		if err := r.checkTwin(ctx, file); err != nil {
			return run{}, err
		}
	}
	if now.file != nil || !now.exists || was.file == nil && !now.mustBeState {
		return run{was.file, now.file}, nil
	}

	faults := now.faults
	switch {
	case faults != nil:
	case r.head.declared(file):
		faults = contract.Problems{invalid.At(file, 1,
			"this is not a state file, though it is named as one; give it the sections Lifecycle, Goal and Success Criteria")}
	default:
		faults = contract.Problems{invalid.At(file, 1,
			"this is no longer a state file; restore its Lifecycle, Goal, Process Tree and Tasks, or remove the file")}
	}
	r.addFaults(withExcludeHint(faults))
	r.Documents = append(r.Documents, contract.Document{Name: file, Path: file, ViewPath: file})
	if now.mustBeState {
		return run{}, nil // it counts as unreadable, and not as gone
	}
	return run{was: was.file}, nil
}

// checkTwin makes a decision of a new file that takes the place of a guarded one where letter case is ignored.
func (r *review) checkTwin(ctx context.Context, file string) error {
	twin, err := r.head.twinOf(ctx, file)
	if twin != nil {
		r.Decide(documentName(twin.Path), file, 1, contract.Decision{
			Key: "twin", New: file, Subject: twin.subject("twin"),
			Summary: fmt.Sprintf("Add %s, which can replace the run in %s on a system that ignores letter case", file, twin.Path),
		})
	}
	return err
}

// followRenames joins a file that is gone with a new one that has its title, or carries its log on.
func followRenames(runs []run) {
	for i, gone := range runs {
		if gone.was == nil || gone.now != nil {
			continue
		}
		j := slices.IndexFunc(runs, func(other run) bool {
			if other.was != nil || other.now == nil {
				return false
			}
			carriesOn := len(gone.was.log) > 1 && isSubsequence(gone.was.entries(), other.now.entries())
			return other.now.Title == gone.was.Title || carriesOn
		})
		if j >= 0 {
			runs[j].was, runs[i].was = gone.was, nil
		}
	}
}

// addFaults adds problems of the head's files. A proposal is not to blame for a file that it leaves alone.
func (r *review) addFaults(problems contract.Problems) {
	for _, p := range problems {
		r.AddFault(p, p.File)
	}
}

func (r *review) check(found run) {
	now := found.now
	if now.unlisted {
		r.Add(unlisted.At(now.Path, 1, "commands and the dashboard will not find this state file; "+
			"end its name in odd-state.md, or list it under odd.files in the configuration; %s", excludeHint))
	}
	problems := now.Lint()
	for i, p := range problems {
		if p.Rule == invalid.ID {
			problems[i].Message += "; " + excludeHint
		}
	}
	r.addFaults(problems)
	r.WarnNearLimits(nearLimit, now.Path, now.usage())
	doc := contract.Document{
		Name: cmp.Or(now.Title, now.Path), Path: now.Path, ViewPath: now.Path,
		Progress: now.progress(), Details: now.details(), Questions: now.questions(),
	}
	if found.was != now {
		h := &history{review: r, was: cmp.Or(found.was, &File{}), now: now}
		doc.Changes = h.compare()
		if r.Base != nil {
			h.markNews(&doc)
		}
	}
	r.Documents = append(r.Documents, doc)
}

// checkRemoval makes a decision of removing a run that the owner has approved or suspended.
func (r *review) checkRemoval(f *File) {
	if !f.isOwners() {
		return
	}
	d := contract.Decision{
		Key: f.Path, Old: f.linesDigest(), Subject: f.subject(""), Title: f.Title,
		Summary: fmt.Sprintf("Remove the run %q, which is %s", f.Title, f.State), Details: f.view().describe(),
	}
	for _, held := range f.holdings() {
		d.Covers = append(d.Covers, contract.Coverage{Subject: held.Subject, Aspect: held.Aspect})
	}
	if f.pastGate() && !f.State.final() {
		d.Breaches = []contract.Problem{illegalMove.At(f.Path, 1,
			"the file of a run that is %s is gone; restore it, and end the run as COMPLETED or FAILED", f.State)}
	}
	r.Decide(Name, f.Path, 1, d)
}
