package tasks

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/tasks/list"
	"github.com/stateward/stateward/render"
)

// handlers returns every command of the format, in the order of the help.
func handlers() kit.Commands[*draft] {
	var (
		task   = contract.Param{Name: "task", Kind: contract.Word}
		file   = contract.Param{Name: "file", Kind: contract.Word}
		reason = contract.Param{Name: "reason", Kind: contract.Rest}
	)
	approve := kit.OwnerCommand(approveCommand, "Make a new task list the baseline, so that its open tasks are guarded from now on.",
		"specs/001-login/tasks.md", file)
	approve.Prefixed = true
	return kit.Commands[*draft]{{
		Command: kit.Common(kit.OwnerCommand("skip", "Decide that a task will not be done.", "T007 we have no Windows users", task, reason)),
		Run:     (*draft).decide,
	}, {
		Command: kit.Common(kit.OwnerCommand("defer", "Put a task off.", `"load test" after the launch`, task, reason)),
		Run:     (*draft).decide,
	}, {
		Command: kit.OwnerCommand("unskip", "Take up a skipped task again.", "001-login:T007", task, kit.Optional(reason)),
		Run:     (*draft).decide,
	}, {
		Command: kit.OwnerCommand("undefer", "Take up a deferred task again.", "T009", task, kit.Optional(reason)),
		Run:     (*draft).decide,
	}, {
		Command: approve,
		Run:     (*draft).approve,
	}, {
		Command: kit.Query("status", "Show the progress of each task list, and what is open.", ""),
		Run:     (*draft).showAll,
	}}
}

// Commands implements [contract.Format].
func (Format) Commands() []contract.Command { return handlers().Declarations() }

// Present implements [contract.Format].
func (Format) Present(ctx context.Context, s *Stored) (bool, error) {
	files, err := s.lists.Paths(ctx)
	return len(files) > 0, err
}

// Has implements [contract.Format]. A task may be gone, or have another id by now.
// So a word counts too if it looks like a title or like the ids of a list, or if a record has it.
func (Format) Has(ctx context.Context, s *Stored, call contract.Call) (bool, error) {
	lists, err := s.lists.All(ctx)
	if err != nil {
		return false, err
	}
	typed := targetOf(call)
	has := slices.ContainsFunc(lists, func(l *list.List) bool { return isNamed(l, typed) })
	if call.Name != approveCommand {
		has = slices.ContainsFunc(wordsOf(typed), func(word string) bool {
			_, rest := cutList(lists, word)
			return rest != word || strings.Contains(word, " ") || findTasks(lists, word) != nil || looksLikeID(lists, word)
		})
	}
	if has {
		return true, nil
	}
	records, err := s.allRecords(ctx)
	return slices.ContainsFunc(records, func(r *record) bool {
		return slices.ContainsFunc(r.Entries, func(e entry) bool { return e.Command == call.Name && e.Named == typed })
	}), err
}

// Apply implements [contract.Format].
func (Format) Apply(ctx context.Context, s *Stored, req contract.Request) (contract.Outcome, error) {
	d := &draft{Request: req, stored: s}
	outcome, err := handlers().Apply(ctx, d, req.Calls)
	if err != nil || outcome.Recorded {
		return outcome, err
	}
	dropped, err := d.droppedSubjects(ctx)
	outcome.Subjects = append(d.subjects(), dropped...)
	return outcome, err
}

// droppedSubjects returns the tasks that the calls name by words of a title which only the pull request's merge base has.
func (d *draft) droppedSubjects(ctx context.Context) ([]contract.Subject, error) {
	var subjects []contract.Subject
	for _, call := range d.Calls {
		title := call.Arg("task")
		if d.MergeBase == nil || !strings.Contains(title, " ") || findTasks(d.before, title) != nil {
			continue
		}
		finder := d.stored.at(d.MergeBase).lists
		lists, err := finder.Read(ctx, d.Changed.Where(finder.Matches)...)
		if err != nil {
			return nil, err
		}
		for _, t := range findTasks(lists, title) {
			subjects = append(subjects, t.subject())
		}
	}
	return subjects, nil
}

// subjects returns what the calls decide, whether or not they can run.
// An id that no task has may be that of a task which the pull request has dropped.
func (d *draft) subjects() []contract.Subject {
	var subjects []contract.Subject
	for _, call := range d.Calls {
		if call.Name == approveCommand {
			for _, l := range d.listsNamed(targetOf(call)) {
				subjects = append(subjects, contract.Subject{Document: l.Identity(), Name: approvalSubject})
			}
			continue
		}
		for _, word := range wordsOf(targetOf(call)) {
			found := d.candidates(d.before, call, word)
			if len(found) == 1 {
				subjects = append(subjects, found[0].subject())
			}
			lists, id := cutList(d.before, word)
			for _, l := range lists {
				if d.Changed.Has(l.Path) && findTasks([]*list.List{l}, id) == nil {
					subjects = append(subjects, contract.Subject{Document: l.Identity(), Name: id})
					if upper := strings.ToUpper(id); upper != id {
						subjects = append(subjects, contract.Subject{Document: l.Identity(), Name: upper})
					}
				}
			}
		}
	}
	return subjects
}

// A draft is the lists as one comment changes them. It implements [kit.Draft].
type draft struct {
	contract.Request
	stored *Stored

	before     []*list.List // all that are not archived
	lists      []*list.List // the same, as they now stand
	record     *record
	isRecorded bool // the snapshot has that record already

	concerned []string // the paths of the lists that the reply is about
	notes     []string // for the owner, in plain text
}

func (d *draft) Open(ctx context.Context) (recorded bool, err error) {
	if d.before, err = d.stored.lists.All(ctx); err != nil {
		return false, err
	}
	d.lists = slices.Clone(d.before)
	d.record = &record{Version: recordVersion, path: recordPath(d.Comment), comment: d.Comment}
	existing, err := d.stored.readRecords(ctx, d.record.path)
	switch {
	case err != nil:
		return false, err
	case existing != nil && existing[0].fault == "":
		d.record, d.isRecorded = existing[0], true
		for _, e := range d.record.Entries {
			d.concern(e.List)
		}
	case d.lists == nil:
		return false, contract.Refuse("there is no task list: I looked for the files that tasks names in the configuration")
	}
	return d.isRecorded, nil
}

func (d *draft) Documents() []string { return d.concerned }

func (d *draft) concern(file string) {
	if !slices.Contains(d.concerned, file) {
		d.concerned = append(d.concerned, file)
	}
}

// showAll makes the reply about the lists that the pull request changes, or else about those that are not finished.
func (d *draft) showAll(context.Context, contract.Call) error {
	lists := prefer(d.lists, func(l *list.List) bool { return d.Changed.Has(l.Path) })
	for _, l := range prefer(lists, func(l *list.List) bool { return !isFinished(l) }) {
		d.concern(l.Path)
	}
	return nil
}

// refuse returns an error, and makes the refusal about every list that the call may have been meant for.
func (d *draft) refuse(ctx context.Context, call contract.Call, refusal error) error {
	_ = d.showAll(ctx, call) // it cannot fail
	return refusal
}

func (d *draft) decide(ctx context.Context, call contract.Call) error {
	words := wordsOf(targetOf(call))
	if len(words) == 0 || len(d.record.Entries)+len(words) > maxEntries {
		return d.refuse(ctx, call, contract.Refuse("one comment can decide from 1 to %d tasks; post the others in another", maxEntries))
	}
	for _, word := range words {
		t, err := d.chooseTask(call, word)
		if err != nil {
			return d.refuse(ctx, call, err)
		}
		d.concern(t.list.Path)
		if err := d.decideTask(ctx, call, t); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) decideTask(ctx context.Context, call contract.Call, t target) error {
	if stateAfter[call.Name] == list.Open && !t.task.State.IsSetAside() && slices.Contains(d.TakenBack, t.subject()) {
		return nil // taking back the agent's skip has done what the call asks for
	}
	if why := objection(call.Name, t.task); why != "" {
		return contract.Refuse("%s %s", quoted(t.task), why)
	}
	if err := kit.CheckReason(call.Arg("reason")); err != nil {
		return err
	}
	if err := d.checkReasonStart(call, t.list); err != nil {
		return err
	}
	undo, err := d.undoOf(ctx, t)
	if err != nil {
		return err
	}
	e := entry{
		Command: call.Name, Named: targetOf(call), List: t.list.Path, Reason: call.Arg("reason"),
		ID: t.task.ID, Group: t.task.Group, Section: t.task.Section, Title: t.task.Title,
	}
	edited := list.Edited{List: t.list, Task: t.task}
	if t.task.State.IsSetAside() {
		edited, err = t.list.Reopen(t.task, undo)
	}
	state := stateAfter[call.Name]
	if err == nil && state.IsSetAside() {
		edited, err = edited.List.SetAside(edited.Task, state, e.Reason)
	}
	if err != nil {
		return contract.Refuse("I cannot %s %s in %s: %v; edit the file yourself, and confirm that in the pull request",
			call.Name, quoted(t.task), t.list.Path, err)
	}
	e.Undo, e.Optional = edited.Undo, edited.Task.State == list.Optional
	if state.IsSetAside() {
		if list.Key(edited.Task.Reason) != list.Key(e.Reason) {
			e.Written = &edited.Task.Reason
		}
		d.noteLimits(edited)
	}
	d.lists[slices.Index(d.lists, t.list)] = edited.List
	d.record.Entries = append(d.record.Entries, e)
	return nil
}

// undoOf returns what the latest skip of a task removed from its file.
func (d *draft) undoOf(ctx context.Context, t target) (undo list.Undo, _ error) {
	if !t.task.State.IsSetAside() {
		return undo, nil
	}
	records, err := d.stored.allRecords(ctx)
	for _, r := range append(records, d.record) {
		for _, e := range r.Entries {
			if e.List == t.list.Path && list.Key(e.Title) == list.Key(t.task.Title) && (e.ID == t.task.ID || undo == list.Undo{}) {
				undo = e.Undo
			}
		}
	}
	return undo, err
}

// noteLimits tells the owner what a skip does not do.
func (d *draft) noteLimits(edited list.Edited) {
	notes := []string{edited.List.Description.Skip.Note}
	t := edited.Task
	subtasks := where(edited.List.InState(list.Open), func(other *list.Task) bool {
		return other.Section == t.Title || t.ID != "" && strings.HasPrefix(other.FullID(), t.FullID()+".")
	})
	if subtasks != nil {
		count := contract.Count(len(subtasks), "open subtask")
		notes = append(notes, fmt.Sprintf("%s still has %s. Each needs a command of its own.", quoted(t), count))
	}
	for _, note := range notes {
		if note != "" && !slices.Contains(d.notes, note) {
			d.notes = append(d.notes, note)
		}
	}
}

func (d *draft) approve(ctx context.Context, call contract.Call) error {
	lists := d.listsNamed(targetOf(call))
	if len(lists) != 1 {
		refusal := contract.Refuse("%.80q names %s; give the path of one", targetOf(call), contract.Count(len(lists), "task list"))
		offered := prefer(prefer(d.lists, func(l *list.List) bool { return slices.Contains(lists, l) }),
			func(l *list.List) bool { return d.Changed.Has(l.Path) })
		for _, l := range offered[:min(len(offered), maxSuggestions)] {
			refusal.Try = append(refusal.Try, "/stateward approve "+wordOf(l.Path))
		}
		return d.refuse(ctx, call, refusal)
	}
	l := lists[0]
	d.concern(l.Path)
	switch {
	case l.Fault != nil:
		return contract.Refuse("%s cannot be read: %v", l.Path, l.Fault)
	case len(l.Tasks) == 0:
		return contract.Refuse("no task can be read in %s: %s", l.Path, l.Expectation())
	}
	d.record.Entries = append(d.record.Entries, entry{Command: approveCommand, Named: targetOf(call), List: l.Path, Approved: string(l.Data)})
	d.notes = append(d.notes, "From now on, dropping or skipping an open task of "+l.Path+" needs an owner.")
	return nil
}

func (d *draft) Finish(ctx context.Context) (contract.Outcome, error) {
	var outcome contract.Outcome
	shown := where(d.lists, func(l *list.List) bool { return slices.Contains(d.concerned, l.Path) })
	for _, note := range d.notes {
		outcome.Answers = append(outcome.Answers, render.Text(note))
	}
	for _, l := range shown[:min(len(shown), maxListsShown)] {
		outcome.Answers = append(outcome.Answers, progressOf(l))
	}
	if len(shown) > maxListsShown {
		outcome.Answers = append(outcome.Answers, fmt.Sprintf("`stateward tasks list` shows the other %d.", len(shown)-maxListsShown))
	}
	if len(d.record.Entries) == 0 {
		return outcome, nil
	}
	outcome.NeedsReply, outcome.Fingerprint = true, d.record.fingerprint()
	if d.isRecorded {
		return outcome, nil
	}

	recordEdit := d.record.edit()
	if err := d.checkRoom(ctx, recordEdit); err != nil {
		return contract.Outcome{}, err
	}
	for i, l := range d.lists {
		if !bytes.Equal(l.Data, d.before[i].Data) {
			outcome.Edits = append(outcome.Edits, contract.Edit{Path: l.Path, Data: l.Data})
		}
	}
	outcome.Edits = append(outcome.Edits, recordEdit)
	var verbs []string
	for _, e := range d.record.Entries {
		outcome.Changes = append(outcome.Changes, e.String())
		if !slices.Contains(verbs, e.Command) {
			verbs = append(verbs, e.Command)
		}
	}
	outcome.CommitSubject = contract.Enumerate(verbs) + " tasks"
	return outcome, nil
}

// checkRoom refuses a comment whose record could not be written, or not be read again.
func (d *draft) checkRoom(ctx context.Context, edit contract.Edit) error {
	found, err := contract.Stat(ctx, d.stored.snap, edit.Path)
	switch {
	case err != nil && !contract.IsUnusable(err):
		return err
	case found.Path != edit.Path:
		return contract.Refuse("I keep a record of each decision in %s, which is not a plain folder here; remove what is in its way", RecordDir)
	case len(edit.Data) > maxRecordSize || len(d.record.Entries) > maxEntries:
		return contract.Refuse("this is too much for one record; post the commands in several comments")
	}
	return nil
}
