package odd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// The names of the subjects of a run. The empty name is the whole run.
const (
	approvalSubject   = "approval"
	suspensionSubject = "suspension"
	placeSubject      = "place"
)

// The aspects of an approval. Each hard constraint is one too, under its id.
const (
	goalAspect    = "goal"
	remarksAspect = "remarks"
)

// documentName returns the name by which decisions know the file at a path.
func documentName(path string) string { return Name + " " + path }

func (f *File) subject(name string) contract.Subject {
	return contract.Subject{Document: documentName(f.Path), Name: name}
}

// Holdings implements [contract.Format].
func (Format) Holdings(ctx context.Context, stored *Stored, touched contract.Paths) (contract.Holdings, error) {
	var holdings contract.Holdings
	paths, unread, err := stored.affected(ctx, touched)
	if err != nil {
		return holdings, err
	}
	if len(unread) > 0 {
		holdings.Unreadable = append(holdings.Unreadable, Name)
	}
	for _, path := range paths {
		if _, isRead := stored.opened[path]; !isRead && stored.isFull() { // The check has stopped before this file, and fails.
			holdings.Unreadable = append(holdings.Unreadable, documentName(path))
			continue
		}
		found, err := stored.open(ctx, path)
		switch {
		case err != nil:
			return holdings, err
		case found.file != nil:
			holdings.List = append(holdings.List, found.file.holdings()...)
		case found.mustBeState:
			holdings.Unreadable = append(holdings.Unreadable, documentName(path))
		}
	}
	return holdings, nil
}

// isOwners reports whether the owner has approved or suspended the run, so that the file holds something of the owner's.
func (f *File) isOwners() bool { return f.pastGate() || f.suspension().n > 0 }

func (f *File) holdings() []contract.Holding {
	if !f.isOwners() {
		return nil
	}
	place := f.Path
	if f.unlisted {
		place += ", where commands do not find it"
	}
	// A run only gets a place by another decision: an approval, a suspension or a move.
	list := []contract.Holding{{Subject: f.subject(placeSubject), Value: place, Name: "the place of the run", AgentMayAdd: true}}
	if entry := f.suspension(); entry.n > 0 && f.State == Suspended {
		// A new entry in the owner's name is a decision already, and an agent may stop again under an old one.
		list = append(list, contract.Holding{
			Subject: f.subject(suspensionSubject), Value: meaning(entry), Name: "the owner's suspension", Line: entry.n, AgentMayAdd: true,
		})
	}
	if f.pastGate() {
		list = append(list, f.approvedHoldings()...)
	}
	for i, h := range list {
		list[i].File, list[i].Text, list[i].Name = f.Path, h.Value, h.Name+" in "+f.Path
	}
	return list
}

func (f *File) approvedHoldings() []contract.Holding {
	v, subject := f.view(), f.subject(approvalSubject)
	goalLine, constraintsLine := f.section(goalSection).heading.n, f.section(constraintsSection).heading.n
	list := []contract.Holding{
		{Subject: subject, Aspect: goalAspect, Value: cmp.Or(v.goal, "(empty)"), Name: "the approved Goal", Line: goalLine},
	}
	for _, id := range v.hardIDs {
		list = append(list, contract.Holding{
			Subject: subject, Aspect: id, Value: v.hard[id], Name: "the hard constraint " + id, Line: constraintsLine, AgentMayAdd: true,
		})
	}
	if v.remarks != "" {
		list = append(list, contract.Holding{
			Subject: subject, Aspect: remarksAspect, Value: v.remarks, Name: "the text beside the constraints", Line: constraintsLine,
		})
	}
	return list
}

// Guarded implements [contract.Format].
func (Format) Guarded(ctx context.Context, stored *Stored, paths contract.Paths) (contract.Paths, error) {
	affected, guarded, err := stored.affected(ctx, paths) // a file that is not read could be a state file
	if err != nil {
		return nil, err
	}
	for _, path := range contract.Paths(affected).Where(paths.Has) {
		matters, err := stored.matters(ctx, path)
		if err != nil {
			return nil, err
		}
		if matters {
			guarded = append(guarded, path)
		}
	}
	// A symbolic link in place of a folder decides which file a name under odd.files means.
	guarded = append(guarded, paths.Where(func(path string) bool {
		return slices.ContainsFunc(stored.config.Files, func(name string) bool { return strings.HasPrefix(name, path+"/") })
	})...)
	return sortedSet(guarded), nil
}

// matters reports whether a path is a state file, is named as one, or differs from one only in letter case.
func (s *Stored) matters(ctx context.Context, path string) (bool, error) {
	if s.declared(path) {
		return true, nil
	}
	found, err := s.open(ctx, path)
	if err != nil || found.file != nil {
		return found.file != nil, err
	}
	twin, err := s.twinOf(ctx, path)
	return twin != nil, err
}

// Handle implements [contract.Format]. It is the run's file, whatever the decision is about.
func (Format) Handle(_ *Stored, subject contract.Subject) string { return pathOf(subject) }

// pathOf returns the file that a subject is a part of.
func pathOf(subject contract.Subject) string {
	return strings.TrimPrefix(subject.Document, documentName(""))
}
