package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// approvalSubject is the name of the subject of a list's approval. No task has it, since it holds a space.
const approvalSubject = "the approval"

// Decisions implements [contract.Format].
func (Format) Decisions(ctx context.Context, change contract.Change, base, head *Stored) ([]contract.Decision, error) {
	if !head.isOn || change.Base == nil {
		return nil, nil
	}
	touched, err := change.Paths(ctx)
	if err != nil {
		return nil, err
	}
	c, err := compare(ctx, base, head, touched)
	if err != nil {
		return nil, err
	}
	return c.decisions(), nil
}

func (c *comparison) decisions() []contract.Decision {
	var all []contract.Decision
	for _, s := range c.steps {
		all = append(all, c.decisionOfStep(s))
	}
	for _, d := range c.diffs {
		var dropped []*list.Task
		goesAsAWhole := slices.Contains([]list.Fate{list.Deleted, list.Replaced, list.Archived}, d.Fate())
		for _, change := range d.Changes() {
			if change.Kind == list.Dropped && goesAsAWhole {
				dropped = append(dropped, change.Old)
			} else if decision, isOwners := decisionOfChange(d, change); isOwners {
				all = append(all, decision)
			}
		}
		if dropped != nil {
			all = append(all, decisionOfList(d, dropped))
		}
		if d.Old != nil && d.Old.Fault != nil && !d.Old.Archived && (d.New == nil || d.New.Fault == nil) {
			all = append(all, decisionOfRepair(d))
		}
	}
	return all
}

// about returns a decision about a task, with its subject and place.
func about(d *list.Diff, was, now *list.Task) contract.Decision {
	document := documentOf(d)
	decision := contract.Decision{
		Document: document, Subject: contract.Subject{Document: document, Name: was.Word},
		Title: was.Title, File: d.Latest().Path, Line: max(1, cmp.Or(now, was).Line), Old: meaningOf(was),
	}
	for _, criterion := range was.Criteria {
		decision.Details = append(decision.Details, "It asks for: "+criterion)
	}
	return decision
}

// meaningOf identifies what a task asks for. Its id and its state are no part of that.
func meaningOf(t *list.Task) string { return list.Digest(list.Key(t.Text())) }

// decisionOfChange returns the decision that a change of a task is, and reports whether it is one.
func decisionOfChange(d *list.Diff, c list.Change) (_ contract.Decision, isOwners bool) {
	var action, reason, value string
	switch {
	case c.Kind == list.Dropped:
		action = fmt.Sprintf("Drop this %s task", c.Old.State)
	case c.Kind == list.SetAside:
		action, reason, value = actionsOf[c.To], c.Why, skipValue(c.To, c.Why)
	case c.Kind == list.Restored:
		action, value = fmt.Sprintf("Take up this %s task again", c.Old.State), skipValue(c.Old.State, c.Old.Reason)
	case isChangeOfText(c.Kind) && cmp.Or(d.Old, d.New).Description.Frozen:
		action, value = "Reword this task", meaningOf(c.New)
	default:
		return contract.Decision{}, false
	}

	decision := about(d, c.Old, c.New)
	decision.Key, decision.New = string(c.Kind)+" "+c.Old.Name, value
	decision.Summary = strings.Replace(action, "this ", "the ", 1)
	decision.Summary = strings.Replace(decision.Summary, "task", "task "+quoted(c.Old), 1) + " in " + d.Latest().Path
	switch {
	case isChangeOfText(c.Kind):
		before, after := c.Texts()
		decision.Key = "reworded " + c.Old.Name // whether or not it is ticked too
		decision.Details = []string{"It was: " + before, "It becomes: " + after}
		return decision, true
	case c.Kind == list.Restored && c.Old.Reason != "":
		decision.Details = append(decision.Details, fmt.Sprintf("It was %s because: %s", c.Old.State, c.Old.Reason))
	case c.Kind == list.SetAside:
		decision.Covers = []contract.Coverage{coverageOf(c.In, c.New, value)}
	}
	decision.Action, decision.Reason = action, reason
	if reason != "" {
		decision.Summary += ": " + reason
	}
	return decision, true
}

var actionsOf = map[list.State]string{
	list.Skipped: "Skip this task", list.Deferred: "Defer this task", list.Optional: "Make this task optional",
}

func isChangeOfText(kind list.Kind) bool {
	return kind == list.Reworded || kind == list.RewordedAsTicked || kind == list.Annotated
}

// decisionOfList returns the one decision to give up all the open tasks of a list that is deleted, replaced or archived.
func decisionOfList(d *list.Diff, dropped []*list.Task) contract.Decision {
	verb := map[list.Fate]string{list.Deleted: "Delete", list.Replaced: "Replace", list.Archived: "Archive"}
	decision := aboutList(d)
	var meanings []string
	for _, t := range dropped {
		meanings = append(meanings, meaningOf(t))
		decision.Details = append(decision.Details, "Give up "+strings.TrimSpace(t.FullID()+" "+t.Text()))
	}
	slices.Sort(meanings)
	decision.Key, decision.Old = string(d.Fate()), list.Digest(meanings...)
	decision.Summary = fmt.Sprintf("%s %s, and give up its %s", verb[d.Fate()], d.Old.Path, contract.Count(len(dropped), "open task"))
	return decision
}

// decisionOfRepair returns the decision to change a list that could not be read, and so may have had any open task.
func decisionOfRepair(d *list.Diff) contract.Decision {
	decision := aboutList(d)
	decision.Key, decision.Old = "unreadable", list.Digest(list.Key(string(d.Old.Data)))
	decision.Summary = fmt.Sprintf("Delete %s, which cannot be read, and so may have open tasks", d.Old.Path)
	if d.New == nil {
		return decision
	}
	var meanings []string
	for _, t := range d.New.Tasks {
		if t.State == list.Open || t.State == list.Done {
			meanings = append(meanings, meaningOf(t))
		}
	}
	slices.Sort(meanings)
	decision.New = list.Digest(meanings...)
	decision.Summary = fmt.Sprintf("Accept %s as it is mended. It could not be read before, so I cannot tell whether tasks were lost",
		d.Old.Path)
	decision.Details = append([]string{d.New.Progress()}, openLines(d.New)...)
	return decision
}

func aboutList(d *list.Diff) contract.Decision {
	document := documentOf(d)
	return contract.Decision{
		Document: document, Subject: contract.Subject{Document: document}, Title: "The task list " + document, File: d.Latest().Path, Line: 1,
	}
}

func openLines(l *list.List) []string {
	var lines []string
	for _, t := range l.InState(list.Open) {
		lines = append(lines, "Open: "+t.Label())
	}
	return lines
}

// decisionOfStep returns the decision that an entry of a new record is.
func (c *comparison) decisionOfStep(s step) contract.Decision {
	var decision contract.Decision
	if s.Command == approveCommand {
		decision = aboutList(s.diff)
		decision.Key, decision.Subject.Name = approveCommand, approvalSubject
		decision.Details = openLines(c.approvedList(s.entry))
	} else {
		decision = about(s.diff, s.was, s.now)
		decision.Key = s.Command + " " + s.was.Name
		after := s.task()
		if list.Key(s.was.Title) != list.Key(s.Title) {
			decision.Details = append(decision.Details, "The task that this applies to reads: "+s.was.Title)
		}
		if s.Written != nil && after.Reason != "" {
			decision.Details = append(decision.Details, "The list gives the reason as: "+after.Reason)
		}
		if s.now != nil && after.State.IsSetAside() {
			decision.Covers = append(decision.Covers, coverageOf(s.diff.Latest(), s.now, skipValue(after.State, after.Reason)))
		}
		if !s.Optional {
			decision.Action, decision.Reason = capitalized(s.Command)+" this task", s.Reason
		}
	}
	decision.New = list.Digest(fmt.Sprint(s.record.comment), s.digest())
	decision.Summary = s.String()
	decision.Covers = append(decision.Covers, contract.Coverage{Subject: s.record.subject(), Value: s.record.fingerprint()})

	// Which task a call means depends on what the list held at the time. Our reply vouches for that.
	decision.Comment, decision.NeedsReply = s.record.comment, true
	decision.MadeBy = func(said map[int64][]contract.Call) bool {
		return slices.ContainsFunc(said[s.record.comment], func(call contract.Call) bool {
			return call.Name == s.Command && targetOf(call) == s.Named && call.Arg("reason") == s.Reason
		})
	}
	return decision
}

// Holdings implements [contract.Format]. They are the records, the skips with their reasons, and the instructions in AGENTS.md.
//
// An open task is no holding, because only a comparison of two lists can tell whether it is reworded or gone.
// For the same reason a skip may appear or vanish here. Check makes the decisions of all that.
func (Format) Holdings(ctx context.Context, s *Stored, touched contract.Paths) (contract.Holdings, error) {
	var held contract.Holdings
	files, err := s.lists.WithinLimits(ctx, touched.Where(s.lists.Matches))
	if err != nil {
		return held, err
	}
	lists, err := s.lists.Read(ctx, files...)
	if err != nil {
		return held, err
	}
	for _, l := range lists {
		if l.Fault != nil {
			held.Unreadable = append(held.Unreadable, l.Identity())
		}
		for _, t := range l.Tasks {
			if !t.State.IsSetAside() || t.Incidental || l.Archived {
				continue
			}
			skip := coverageOf(l, t, skipValue(t.State, t.Reason))
			held.List = append(held.List, contract.Holding{
				Subject: skip.Subject, Aspect: skip.Aspect, Value: skip.Value, File: l.Path, Line: t.Line,
				Name: "the skip of " + quoted(t), Text: fmt.Sprintf("%s: %s", t.State, t.Reason), AgentMayAdd: true, AgentMayRemove: true,
			})
		}
	}
	instructions, err := s.heldInstructions(ctx, touched)
	if err != nil {
		return held, err
	}
	held.List = append(held.List, instructions...)
	records, err := s.readRecords(ctx, touched...)
	for _, r := range records {
		if r.fault != "" {
			held.Unreadable = append(held.Unreadable, r.path)
			continue
		}
		var texts []string
		for _, e := range r.Entries {
			texts = append(texts, e.String())
		}
		held.List = append(held.List, contract.Holding{
			Subject: r.subject(), Value: r.fingerprint(), File: r.path, Line: 1,
			Name: fmt.Sprint("the record of comment ", r.comment), Text: strings.Join(texts, "; "),
		})
	}
	return held, err
}

func (r *record) subject() contract.Subject { return contract.Subject{Document: r.path} }

func skipValue(state list.State, reason string) string { return string(state) + " " + list.Key(reason) }

func coverageOf(l *list.List, t *list.Task, value string) contract.Coverage {
	return contract.Coverage{Subject: contract.Subject{Document: l.Identity(), Name: t.Word}, Aspect: t.Name, Value: value}
}

// Handle implements [contract.Format]. A task is LIST:ID, and a list is its short name.
func (Format) Handle(head *Stored, subject contract.Subject) string {
	if comment := commentOf(subject.Document); comment != 0 {
		return contract.Citation(comment)
	}
	name := head.emptyList(subject.Document).ShortName()
	if subject.Name == "" || subject.Name == approvalSubject {
		return name
	}
	return name + ":" + subject.Name
}

// quoted names a task in a sentence.
func quoted(t *list.Task) string {
	if t.Title == t.ID {
		return t.FullID()
	}
	return strings.TrimSpace(t.FullID() + ` "` + t.Title + `"`)
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
