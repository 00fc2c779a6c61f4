package odd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// TakeBack implements [contract.Format].
func (Format) TakeBack(ctx context.Context, req contract.TakeBack, base, head *Stored) ([]contract.Edit, error) {
	r := &review{Review: &kit.Review{Change: req.Change}, base: base, head: head}
	affected, _, err := head.affected(ctx, req.Touched)
	if err != nil {
		return nil, err
	}
	runs, err := r.readRuns(ctx, affected)
	if err != nil {
		return nil, err
	}

	var edits []contract.Edit
	var files []string // to restore as they are
	for _, found := range runs {
		decisions := slices.DeleteFunc(slices.Clone(req.Decisions), func(d contract.Decision) bool { return !found.has(d.File) })
		if len(decisions) == 0 {
			continue
		}
		if found.now == nil {
			files = append(files, found.was.Path)
			continue
		}
		u := &undoing{was: cmp.Or(found.was, &File{}), now: found.now, file: Parse(found.now.Path, found.now.text.Clone())}
		u.takeBack(decisions, req.Extent)
		edits = append(edits, u.edits()...)
	}
	for _, d := range req.Decisions {
		if d.Key == "twin" {
			files = append(files, d.File)
		}
	}
	restored, err := req.Restore(ctx, files...)
	return append(edits, restored...), err
}

// has reports whether the run is at a path, before or after the change.
func (r run) has(path string) bool {
	return r.was != nil && r.was.Path == path || r.now != nil && r.now.Path == path
}

// An undoing takes decisions out of a copy of one state file. Was is empty if the file is new.
type undoing struct {
	was, now *File
	file     *File // the copy
}

func (u *undoing) takeBack(decisions []contract.Decision, extent contract.Extent) {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(decisions, func(d contract.Decision) bool {
			kind, _, _ := strings.Cut(d.Key, " ")
			return slices.Contains(keys, kind)
		})
	}
	// An owner's approval is about the text as it stands, and takes the place of an agent's claim to have one.
	keepsText := extent == contract.BeforeCommand
	dropsClaim := !keepsText && slices.ContainsFunc(decisions, func(d contract.Decision) bool { return d.Key == "gate" })
	dropped := u.dropEntries(func(e line) bool {
		isDecision := slices.ContainsFunc(decisions, func(d contract.Decision) bool { return d.MadeBy != nil && d.Line == e.n })
		return isDecision || dropsClaim && isApproval(e) && !isStampedApproval(e)
	})
	if dropped || dropsClaim || has("resumption", "lifecycle") {
		u.setState(u.stateWithout(has("lifecycle")))
	}
	if keepsText {
		return
	}

	// Without its approval, the text that the change has put in place of an approved one cannot stay.
	losesApproval := has("gate") && u.was.pastGate() && u.file.lastApproval().comment == u.was.lastApproval().comment
	if has("goal", "terms", "holding") || losesApproval {
		u.restoreTerms(decisions)
	}
	if u.was.text != nil && has("log", "round", "order") {
		u.file = Parse(u.file.Path, u.was.text.Clone()) // Its history is broken, so no part of it can be told from the rest.
	}
	if u.was.text != nil && has("move") {
		u.file.Path = u.was.Path
	}
}

// dropEntries removes those of the change's own log entries that match, and reports whether there were any.
func (u *undoing) dropEntries(matches func(line) bool) (dropped bool) {
	added := kit.CompareLogs(u.was.entries(), u.now.entries()).Added
	end := u.now.logEnd
	for i, e := range slices.Backward(u.now.log) {
		if added[i] && matches(e) {
			u.file.text.Delete(e.n, end)
			dropped = true
		}
		end = e.n - 1
	}
	u.reread()
	return dropped
}

func (u *undoing) reread() { u.file = cmp.Or(Parse(u.file.Path, u.file.text), u.file) }

// stateWithout returns the state that fits the entries which are left.
func (u *undoing) stateWithout(movedIllegally bool) State {
	wasSuspendedByOwner := u.now.State == Suspended && u.now.suspension().n > 0
	switch {
	case movedIllegally:
		return u.was.State
	case u.file.suspension().n > 0:
		return Suspended
	case !u.file.approved():
		return cmp.Or(u.was.State, Draft)
	case !wasSuspendedByOwner:
		return u.now.State
	case u.was.pastGate() && u.was.suspension().n == 0:
		return u.was.State
	}
	return Active
}

func (u *undoing) setState(to State) {
	if f := u.file; to != f.State && f.stateLine > 0 {
		f.text.Lines[f.stateLine-1] = lifecycleLine(to)
		f.text.Delete(f.stateLine+1, f.stateEnd)
		u.reread()
	}
}

// restoreTerms gives the base's text to the sections that some decisions change.
func (u *undoing) restoreTerms(decisions []contract.Decision) {
	sections := []string{goalSection}
	if slices.ContainsFunc(decisions, func(d contract.Decision) bool { return d.Key != "goal" }) {
		sections = append(sections, constraintsSection)
	}
	coversCriteria := func(d contract.Decision) bool {
		return d.Key == "terms" && d.Breaches != nil || strings.HasPrefix(d.Key, "gate")
	}
	if slices.ContainsFunc(decisions, coversCriteria) {
		sections = append(sections, criteriaSection)
	}
	for _, name := range sections {
		first, last := u.file.extentOf(name)
		oldFirst, oldLast := u.was.extentOf(name)
		if first == 0 || oldFirst == 0 {
			continue
		}
		u.file.text.Delete(first, last)
		u.file.text.Insert(first-1, u.was.text.Lines[oldFirst-1:oldLast]...)
		u.reread()
	}
}

// extentOf returns the first and last line of a section, with its heading. Both are 0 if there is none.
func (f *File) extentOf(name string) (first, last int) {
	i := slices.IndexFunc(f.sections, func(s section) bool { return namesSection(s.name, name) })
	switch {
	case i < 0:
		return 0, 0
	case i == len(f.sections)-1:
		return f.sections[i].heading.n, len(f.text.Lines)
	}
	return f.sections[i].heading.n, f.sections[i+1].heading.n - 1
}

func (u *undoing) edits() []contract.Edit {
	switch {
	case u.file.Path != u.now.Path:
		return []contract.Edit{u.file.Edit(), {Path: u.now.Path, Remove: true}}
	case slices.Equal(u.file.text.Lines, u.now.text.Lines):
		return nil
	}
	return []contract.Edit{u.file.Edit()}
}

// decidedSubjects returns what some calls would decide, whether or not they can run.
func (d *draft) decidedSubjects() []contract.Subject {
	var subjects []contract.Subject
	for _, call := range d.Calls {
		f, err := choose(d.files, call, d.Changed)
		if err != nil || call.Name == "status" {
			continue
		}
		subjects = append(subjects, f.subject(suspensionSubject))
		if call.Name == "approve" {
			subjects = append(subjects, f.subject(approvalSubject))
		}
	}
	return subjects
}

// isMetByTakingBack reports whether a suspension or its end was just taken back, and that has left the file as a call would.
func (d *draft) isMetByTakingBack(f *File, call contract.Call) bool {
	isSuspended := f.State == Suspended
	isMet := call.Name == "resume" && !isSuspended || call.Name == "suspend" && isSuspended && f.suspension().n > 0
	return isMet && slices.Contains(d.TakenBack, f.subject(suspensionSubject))
}
