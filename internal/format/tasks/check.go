package tasks

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// maxProblems is how many problems of one rule a list gets. One more then counts the rest.
const maxProblems = 50

// A review is the work on one change.
type review struct {
	*kit.Review
	head *Stored
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head *Stored) (contract.Report, error) {
	if !head.isOn {
		return contract.Report{}, nil
	}
	started, err := kit.StartReview(ctx, change)
	if err != nil {
		return contract.Report{}, err
	}
	r := &review{Review: started, head: head}
	c := &comparison{}
	if change.Base != nil {
		if c, err = compare(ctx, base, head, r.Touched); err != nil {
			return contract.Report{}, err
		}
	}
	if c.refusal != nil {
		r.Add(*c.refusal)
		return r.Report, nil
	}
	r.Decisions, r.Completions = c.decisions(), c.completions()
	for _, d := range c.diffs {
		r.checkDiff(d)
	}
	if err := r.checkBranch(ctx, c); err != nil {
		return contract.Report{}, err
	}
	if err := r.checkOtherLists(ctx, c); err != nil {
		return contract.Report{}, err
	}
	if err := r.checkTwins(ctx); err != nil {
		return contract.Report{}, err
	}
	err = r.checkRecords(ctx)
	return r.Report, err
}

// checkFile reports a list that cannot be read, or in which no task can be.
func (r *review) checkFile(l *list.List) {
	const orExclude = "if this is no task list, list it under exclude in the configuration"
	switch {
	case l.Fault != nil:
		r.AddFault(invalid.At(l.Path, l.Fault.Line, "%s (%s)", l.Fault.Message, orExclude), l.Path)
	case len(l.Tasks) == 0 && !l.Archived:
		r.AddFault(noTasks.At(l.Path, 1, "no task can be read here, so none is guarded: %s; %s", l.Expectation(), orExclude), l.Path)
	}
	r.WarnNearLimits(nearLimit, l.Path, []kit.Usage{{
		File: l.Path, Subject: "the list", Unit: "tasks", Used: len(l.Tasks), Limit: list.MaxTasks,
		Remedy: "split it, or clear finished ones",
	}})
}

func (r *review) checkDiff(d *list.Diff) {
	if d.New == nil {
		return
	}
	r.checkFile(d.New)
	doc := documentFor(d.New)
	if isNew(d) && len(d.New.InState(list.Open)) > 0 && !d.New.Archived {
		doc.Details += "\n" + approvalHint(d.New)
	}
	var problems, renumbered []contract.Problem
	counts := map[list.Kind]int{}
	for _, change := range d.Changes() {
		counts[change.Kind]++
		if change.Kind == list.Ticked {
			doc.Finished = append(doc.Finished, contract.Work{Name: change.Old.Word, Title: change.New.Title})
		}
		if _, isOwners := decisionOfChange(d, change); isOwners {
			continue
		}
		p, isProblem := problemOf(change)
		switch {
		case change.Kind == list.Renumbered:
			renumbered = append(renumbered, p)
		case isProblem:
			problems = append(problems, p)
		}
	}
	if len(renumbered) > 1 {
		renumbered[0].Message += fmt.Sprintf("; %d tasks are renumbered in all", len(renumbered))
	}
	problems = append(problems, renumbered[:min(1, len(renumbered))]...)
	r.addSome(append(problems, statusProblems(d)...))
	doc.Changes = summarize(counts)
	r.Documents = append(r.Documents, doc)
}

// problemOf returns the warning or the notice for a change that is no decision, and reports whether there is one.
func problemOf(c list.Change) (contract.Problem, bool) {
	at := func(rule contract.Rule, format string, args ...any) (contract.Problem, bool) {
		return rule.At(c.In.Path, c.New.Line, format, args...), true
	}
	switch c.Kind {
	case list.RewordedAsTicked:
		before, after := c.Texts()
		return at(rewordedAsTicked, `%s changed as it was ticked, from "%s" to "%s"; restore its text, and put any remark after it`,
			named(c.New), before, after)
	case list.TickedAsSkipped:
		return at(tickedAsSkipped, `%s is ticked, but says that it was %s: it was "%s", and now has "%s"; `+
			"if it is not done, untick it and ask the owner", named(c.New), c.To, c.Old.Title, c.Why)
	case list.Reworded:
		before, after := c.Texts()
		return at(changed, `%s is reworded, from "%s" to "%s"`, named(c.New), before, after)
	case list.Renumbered:
		return at(changed, "%s now has the id %q", quoted(c.Old), c.New.FullID())
	case list.Unticked:
		return at(changed, "%s was done, and is %s again", quoted(c.New), c.New.State)
	}
	return contract.Problem{}, false
}

// named names a task in a sentence that quotes its text.
func named(t *list.Task) string {
	if t.ID == "" {
		return "a task"
	}
	return "task " + t.FullID()
}

// statusProblems reports each status that is new and that the list's tool would refuse.
func statusProblems(d *list.Diff) []contract.Problem {
	var problems []contract.Problem
	for _, p := range d.Pairs {
		if p.New == nil || !p.New.Unknown || !p.In.Description.Strict || p.Old != nil && p.Old.Status == p.New.Status {
			continue
		}
		problems = append(problems, unknownStatus.At(p.In.Path, p.New.Line,
			"%s has the status %.60q, which %s would refuse; use one of %s, and ask the owner if the task should be given up",
			quoted(p.New), p.New.Status, p.In.Description.Name, strings.Join(p.In.Description.KnownStatuses(), ", ")))
	}
	return problems
}

// addSome adds the first few problems of each rule, and counts the others.
func (r *review) addSome(problems []contract.Problem) {
	total := map[string]int{}
	for _, p := range problems {
		total[p.Rule]++
	}
	seen := map[string]int{}
	for _, p := range problems {
		seen[p.Rule]++
		if seen[p.Rule] == maxProblems && total[p.Rule] > maxProblems {
			p.Message += fmt.Sprintf(" (and %d more like this)", total[p.Rule]-maxProblems)
		}
		if seen[p.Rule] <= maxProblems {
			r.Add(p)
		}
	}
}

// summarize says in a few words what a change does to a list.
func summarize(counts map[list.Kind]int) []string {
	var lines []string
	for _, kind := range []list.Kind{
		list.Ticked, list.Added, list.Dropped, list.SetAside, list.Restored, list.TickedAsSkipped, list.RewordedAsTicked,
		list.Reworded, list.Unticked, list.Moved, list.Cleared,
	} {
		if counts[kind] > 0 {
			lines = append(lines, fmt.Sprintf("%s %s", contract.Count(counts[kind], "task"), kind))
		}
	}
	return lines
}

// checkOtherLists reports on the lists that the change leaves alone. Finished ones are only named if there is no other.
func (r *review) checkOtherLists(ctx context.Context, c *comparison) error {
	files, err := r.head.lists.Paths(ctx)
	if err != nil {
		return err
	}
	r.checkNamedFiles(files)
	readable, err := r.head.lists.WithinLimits(ctx, files)
	if err != nil {
		return err
	}
	if len(readable) < len(files) {
		r.AddInherited(invalid.At(files[len(readable)], 1, "there are %d task lists, and past %d lists or %d MiB, this and the later ones "+
			"are only read when a change touches them; archive those that are finished", len(files), list.MaxLists, list.MaxTotalSize>>20))
	}
	lists, err := r.head.lists.Read(ctx, readable...)
	var finished []contract.Document
	for _, l := range lists {
		if slices.ContainsFunc(c.diffs, func(d *list.Diff) bool { return d.New == l }) {
			continue
		}
		r.checkFile(l)
		if isFinished(l) {
			finished = append(finished, documentFor(l))
		} else {
			r.Documents = append(r.Documents, documentFor(l))
		}
	}
	if r.Documents == nil {
		r.Documents = finished[:min(len(finished), maxListsShown)]
	}
	return err
}

// checkNamedFiles warns of a path in the configuration at which there is no list, since a mistyped one guards nothing.
// A glob or a preset's own path may well match nothing for a while.
func (r *review) checkNamedFiles(lists contract.Paths) {
	for _, d := range r.head.descriptions {
		preset, _ := list.Preset(d.Preset) // it has no files if there is no preset
		for _, file := range d.Files {
			isOwnPath := !strings.ContainsAny(file, "*?[{") && !preset.Anywhere().Matches(file)
			if file = path.Clean(file); isOwnPath && !lists.Has(file) && !r.Touched.Has(file) && r.head.lists.Matches(file) {
				r.AddInherited(noTasks.At(file, 1, "the configuration names this task list, but there is no such file; "+
					"correct or remove the path under tasks"))
			}
		}
	}
}

func isFinished(l *list.List) bool {
	return len(l.Tasks) > 0 && len(l.InState(list.Open))+len(l.InState(list.Deferred)) == 0
}

// checkTwins reports a file that takes a list's place on a system that ignores letter case.
func (r *review) checkTwins(ctx context.Context) error {
	twins, err := r.head.twinsAmong(ctx, r.Touched)
	if err != nil {
		return err
	}
	for _, file := range r.Touched.Where(func(file string) bool { return twins[file] != "" }) {
		_, err := contract.Stat(ctx, r.Head, file)
		if err == nil {
			r.Add(invalid.At(file, 1, "this file can replace %s on a system that ignores letter case; remove or rename it", twins[file]))
		} else if !contract.IsUnusable(err) {
			return err
		}
	}
	return nil
}

// checkRecords reports the records of the change that cannot be read.
func (r *review) checkRecords(ctx context.Context) error {
	records, err := r.head.readRecords(ctx, r.Touched...)
	for _, rec := range records {
		if rec.fault != "" {
			r.Add(invalid.At(rec.path, 1, "this record of a decision %s; restore it, or remove it if stateward did not write it", rec.fault))
		}
	}
	return err
}
