package tasks

import (
	"context"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
	"github.com/stateward/stateward/render"
)

// How much a reply or a summary shows.
const (
	maxTasksShown = 20 // of one list
	maxListsShown = 10
)

func documentFor(l *list.List) contract.Document {
	doc := contract.Document{Name: l.ShortName(), Path: l.Path, ViewPath: l.Path}
	if l.Fault == nil {
		doc.Progress = l.Progress() + "."
	}
	if open := openTasks(l); open != "" {
		doc.Details = "Open:\n\n" + open
	}
	return doc
}

// openTasks returns the first open tasks of a list, as Markdown.
func openTasks(l *list.List) string {
	var b strings.Builder
	open := l.InState(list.Open)
	for _, t := range open[:min(len(open), maxTasksShown)] {
		fmt.Fprintf(&b, "- %s %s\n", render.Code(t.Word), render.Text(t.Title))
	}
	if len(open) > maxTasksShown {
		fmt.Fprintf(&b, "- and %d more\n", len(open)-maxTasksShown)
	}
	return b.String()
}

// progressOf returns a list's name, its progress and what is open, as Markdown.
func progressOf(l *list.List) string {
	if l.Fault != nil {
		return fmt.Sprintf("%s cannot be read: %s", render.Code(l.Path), render.Text(l.Fault.Error()))
	}
	text := fmt.Sprintf("%s: %s.", render.Code(l.Path), l.Progress())
	if open := openTasks(l); open != "" {
		text += "\n\n<details><summary>What is open</summary>\n\n" + open + "\n</details>"
	}
	return text
}

func approvalHint(l *list.List) string {
	return "This list is new, so a lost task is only a warning, and a squash hides it. An owner can make it the baseline with " +
		render.Code("/stateward approve "+wordOf(l.Path)) + ".\n"
}

// wordOf returns a name as one argument of a command.
func wordOf(name string) string {
	if strings.Contains(name, " ") {
		return `"` + name + `"`
	}
	return name
}

// Watch implements [contract.Format]. It gives the open work of each list.
func (Format) Watch(ctx context.Context, s *Stored, _ contract.Repository) (contract.WatchReport, error) {
	var report contract.WatchReport
	lists, err := s.lists.All(ctx)
	for _, l := range lists {
		work := contract.OpenWork{Document: l.Path, Noun: "tasks", Examples: []string{"/skip TASK REASON", "/defer TASK REASON"}}
		prefix := prefixOf(l, lists)
		for _, state := range []list.State{list.Open, list.Deferred} {
			group := contract.WorkGroup{Name: string(state)}
			for _, t := range l.InState(state) {
				group.Items = append(group.Items, contract.WorkItem{ID: prefix + t.Word, Statement: t.Title})
			}
			if group.Items != nil {
				work.Groups = append(work.Groups, group)
			}
		}
		if work.Groups != nil {
			report.Work = append(report.Work, work)
		}
	}
	return report, err
}
