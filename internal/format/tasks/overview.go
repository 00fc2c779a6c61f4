package tasks

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// An Overview says where one list stands. Its texts are plain, and its tasks are in the order of the file.
type Overview struct {
	File    string `json:"file"`
	Kind    string `json:"kind"` // the name of its description, such as "spec-kit"
	Guarded bool   `json:"guarded"`

	// Fault says why no task can be read in the file, and how to mend that. The fields below it are then empty.
	Fault string `json:"fault,omitempty"`

	Progress string `json:"progress,omitempty"` // such as "3 of 8 tasks done, 1 skipped, 4 open"
	Done     int    `json:"done"`
	Open     []Item `json:"open"`
	Deferred []Item `json:"deferred"`
	Skipped  []Item `json:"skipped"`
	Optional []Item `json:"optional"`
}

// An Item is one task in an [Overview].
type Item struct {
	Handle string `json:"handle"` // names the task in a command, as in "001-login:T007"
	Title  string `json:"title"`
	Line   int    `json:"line"`
	Reason string `json:"reason,omitempty"` // why it is skipped or deferred, if the file says
}

// Overviews returns the lists of a snapshot that the settings guard, sorted by path. It leaves out the archived ones.
// It returns nil if the settings guard none.
func Overviews(ctx context.Context, snap contract.Snapshot, settings contract.Settings) ([]Overview, error) {
	descriptions, err := Descriptions(settings)
	if err != nil {
		return nil, err
	}
	finder := list.NewFinder(snap, descriptions, settings)
	files, err := finder.Paths(ctx)
	if err != nil {
		return nil, err
	}
	lists, err := finder.Read(ctx, files...)
	return overviewsOf(lists, true), err
}

// UnguardedOverviews returns the lists of a snapshot that a preset matches, and that the settings do not guard.
func UnguardedOverviews(ctx context.Context, snap contract.Snapshot, settings contract.Settings) ([]Overview, error) {
	descriptions, err := Descriptions(settings)
	if err != nil {
		return nil, err
	}
	guarded := list.NewFinder(snap, descriptions, settings)
	lists, err := list.NewWideFinder(snap, nil, settings).All(ctx)
	return overviewsOf(where(lists, func(l *list.List) bool {
		return !guarded.Matches(l.Path) && (len(l.Tasks) > 0 || l.Fault != nil || l.HasUnreadTasks())
	}), false), err
}

func overviewsOf(lists []*list.List, areGuarded bool) []Overview {
	var all []Overview
	for _, l := range lists {
		o := Overview{File: l.Path, Kind: l.Description.Name, Guarded: areGuarded}
		switch {
		case l.Fault != nil:
			o.Fault = l.Fault.Error()
		case len(l.Tasks) == 0:
			o.Fault = "no task was found: " + l.Expectation()
		default:
			prefix := prefixOf(l, lists)
			o.Progress, o.Done = l.Progress(), len(l.InState(list.Done))
			o.Open, o.Deferred = itemsOf(l, list.Open, prefix), itemsOf(l, list.Deferred, prefix)
			o.Skipped, o.Optional = itemsOf(l, list.Skipped, prefix), itemsOf(l, list.Optional, prefix)
		}
		all = append(all, o)
	}
	return all
}

func itemsOf(l *list.List, state list.State, prefix string) []Item {
	var items []Item
	for _, t := range l.InState(state) {
		items = append(items, Item{Handle: wordOf(prefix + t.Word), Title: t.Title, Line: t.Line, Reason: t.Reason})
	}
	return items
}
