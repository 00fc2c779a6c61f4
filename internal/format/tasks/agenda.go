package tasks

import (
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// An Agenda is the guarded lists as an agent should plan by them.
type Agenda struct {
	Lists []Overview

	// Unmerged has a sentence for each task that is open in the work tree, but
	// has been skipped or deferred on the integration branch. Lists has them as set aside.
	Unmerged []string
}

// Heed sets aside the open tasks that a branch has skipped or deferred on its way from base to tip.
func (a *Agenda) Heed(branch string, base, tip []Overview) {
	for i := range a.Lists {
		l := &a.Lists[i]
		was, now := overviewOf(base, l.File), overviewOf(tip, l.File)
		setAside := func(verb string, into *[]Item, before, after []Item) {
			for _, decided := range after {
				hasTitle := func(item Item) bool { return item.Title == decided.Title }
				open := slices.IndexFunc(l.Open, hasTitle)
				if open < 0 || slices.ContainsFunc(before, hasTitle) {
					continue
				}
				l.Open, *into = slices.Delete(l.Open, open, open+1), append(*into, decided)
				a.Unmerged = append(a.Unmerged, fmt.Sprintf("On %s the owner %s %s", branch, verb, decided))
			}
		}
		setAside("skipped", &l.Skipped, was.Skipped, now.Skipped)
		setAside("deferred", &l.Deferred, was.Deferred, now.Deferred)
	}
}

// overviewOf returns the overview of a file, or an empty one if there is none.
func overviewOf(lists []Overview, file string) Overview {
	if i := slices.IndexFunc(lists, func(l Overview) bool { return l.File == file }); i >= 0 {
		return lists[i]
	}
	return Overview{}
}

// String returns the task in one line.
func (item Item) String() string {
	line := item.Handle + ": " + item.Title
	if item.Reason != "" {
		line += " (" + item.Reason + ")"
	}
	return line
}

// Summary names the next task. That is the first open one of a list that has been started, or else of any list.
func (a Agenda) Summary() string {
	hasOpen := func(l Overview) bool { return len(l.Open) > 0 }
	i := slices.IndexFunc(a.Lists, func(l Overview) bool { return hasOpen(l) && l.Done > 0 })
	if i < 0 {
		i = slices.IndexFunc(a.Lists, hasOpen)
	}
	switch {
	case i >= 0:
		next := a.Lists[i].Open[0]
		return fmt.Sprintf("Next: %s (%s:%d)", next, a.Lists[i].File, next.Line)
	case !a.Finished():
		return "No task is known to be open, but a list cannot be read."
	}
	return "No task is open."
}

// Finished reports whether every list can be read, and has no open task.
func (a Agenda) Finished() bool {
	return !slices.ContainsFunc(a.Lists, func(l Overview) bool { return len(l.Open) > 0 || l.Fault != "" })
}

// Sections returns every skip and deferral, and the first open tasks of each list.
func (a Agenda) Sections() []contract.Section {
	const glance = 5
	skipped := contract.Section{Title: "Tasks that are skipped for good"}
	deferred := contract.Section{Title: "Tasks that are deferred until the owner says otherwise"}
	var lists []contract.Section
	for _, l := range a.Lists {
		skipped.Lines = append(skipped.Lines, linesOf(l.Skipped)...)
		deferred.Lines = append(deferred.Lines, linesOf(l.Deferred)...)
		if l.Fault != "" {
			lists = append(lists, contract.Section{Title: l.File + " cannot be read", Lines: []string{l.Fault}})
			continue
		}
		open := linesOf(l.Open[:min(glance, len(l.Open))])
		if len(l.Open) > glance {
			open = append(open, fmt.Sprintf("and %d more, which `stateward tasks list` shows", len(l.Open)-glance))
		}
		lists = append(lists, contract.Section{Title: "Open in " + l.File, Lines: open})
	}
	unmerged := contract.Section{Title: "Merge the integration branch before you edit a list", Lines: a.Unmerged}
	return slices.Concat([]contract.Section{unmerged, skipped}, lists, []contract.Section{deferred})
}

func linesOf(items []Item) []string {
	var lines []string
	for _, item := range items {
		lines = append(lines, item.String())
	}
	return lines
}
