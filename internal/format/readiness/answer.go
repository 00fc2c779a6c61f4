package readiness

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/state"
)

// answerStatus describes findings, each with its part of the log. If the action names none, it shows the view.
func (d *draft) answerStatus(ctx context.Context, a action) error {
	doc := a.doc
	if a.target == (state.Subject{}) && a.group.isZero() {
		d.shown[doc] = true
		return nil
	}
	subjects, err := a.requireSubjects()
	if err != nil {
		return err
	}
	remedies, err := doc.remedies(ctx)
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		var b strings.Builder
		it, rejected := doc.State.Item(subject.ID), doc.State.Rejection(subject.ID)
		switch {
		case rejected != nil:
			fmt.Fprintf(&b, "**%s was rejected in the audit.** %s\n", subject, render.Text(rejected.Note))
		case it == nil:
			return contract.Refuse("the state has no finding %s", subject)
		default:
			fmt.Fprintf(&b, "**%s is %s** (%s, %s, %s): %s\n\n", subject, it.Status, it.Check, it.Severity, it.Theme, render.Text(it.Statement))
			if remedy := remedies[subject.ID]; remedy != "" {
				fmt.Fprintf(&b, "**The report's remedy:** %s\n\n", render.Text(remedy))
			}
			for _, f := range fieldsOf(doc.State, subject).without("status", "by", "date", "check", "severity", "theme", "statement") {
				if f.value != `""` && f.value != "[]" && f.value != "none" {
					fmt.Fprintf(&b, "- %s: %s\n", f.name, render.Text(f.value))
				}
			}
		}
		for _, entry := range doc.entriesAbout(subject) {
			fmt.Fprintf(&b, "- %s: %s\n", entry.Date, render.Text(entry.Event))
		}
		d.answers = append(d.answers, b.String())
	}
	return nil
}

// answerNext gives the plan. Its sections are whole or, if a comment has no room, plainly missing.
func (d *draft) answerNext(ctx context.Context, a action) error {
	doc := a.doc
	plan, err := doc.Next(ctx)
	d.answers = append(d.answers, fmt.Sprintf("**%s.** %s", render.Text(doc.Label), render.Text(plan.Summary)))
	for _, section := range plan.Sections() {
		var b strings.Builder
		fmt.Fprintf(&b, "%s:\n\n", section.Title)
		for _, line := range section.Lines {
			fmt.Fprintf(&b, "- %s\n", render.Text(line))
		}
		d.answers = append(d.answers, b.String())
	}
	return err
}

// answerDrift says what a check would about drift.
func (d *draft) answerDrift(ctx context.Context, a action) error {
	doc := a.doc
	r := &review{Review: &kit.Review{Change: contract.Change{Repo: d.Repo, Head: doc.snap}}}
	drifts, err := r.checkDrift(ctx, doc)
	if err != nil {
		return err
	}
	faults, err := doc.checkSources(ctx)
	var b strings.Builder
	fmt.Fprintf(&b, "**Drift of %s.**", render.Text(doc.Label))
	for _, drift := range drifts {
		b.WriteString(" " + drift.String())
	}
	b.WriteString("\n\n")
	for _, p := range append(faults, r.Problems...) {
		fmt.Fprintf(&b, "- %s\n", render.Text(p.Message))
	}
	d.answers = append(d.answers, b.String())
	return err
}

// alternatives returns commands that come close to a refused action and would work.
func (a action) alternatives(labelled bool) []string {
	id := a.doc.qualify(a.target.ID, labelled)
	it := a.doc.State.Item(a.target.ID)
	switch {
	case a.command.movesTheme:
		return a.themeAlternatives(id)
	case it == nil:
		return []string{"/stateward status"}
	case it.Status == state.Done:
		return []string{"/note " + id + " " + cmp.Or(a.Arg("reason"), "TEXT")}
	}

	goal := a.goal()
	reason := cmp.Or(a.Arg("reason"), "REASON")
	route := it.Status.Route(cmp.Or(goal, state.Queued))
	switch {
	case goal.Held() && goal == it.Status:
		route = []state.Status{state.Queued, goal}
	case goal.Held():
		route = []state.Status{goal} // the command walks the route itself
	case goal == "" && len(route) != 1, len(route) == 0:
		return []string{"/stateward status " + id}
	}
	var commands []string
	from := it.Status
	for _, to := range route {
		commands = append(commands, spellMove(id, from, to, reason))
		from = to
	}
	return []string{strings.Join(commands, "\n")}
}

// goal returns the status that the action asks for, or "" if its command names none.
func (a action) goal() state.Status {
	switch a.Name {
	case "skip":
		return state.Skipped
	case "defer":
		return state.Deferred
	case "block":
		return state.Blocked
	}
	return state.Status(a.status())
}

// spellMove returns the command for a move, with placeholders for what it needs.
func spellMove(id string, from, to state.Status, reason string) string {
	switch to {
	case state.Skipped:
		return "/skip " + id + " " + reason
	case state.Deferred:
		return "/defer " + id + " " + reason
	case state.Queued:
		requeue := map[state.Status]string{state.Skipped: "/unskip ", state.Deferred: "/undefer ", state.Blocked: "/unblock "}
		return requeue[from] + id
	}
	needs := map[state.Status]string{
		state.Done:    ` --clear-debt --verification-command "COMMAND" --verification-result "RESULT"`,
		state.Partial: ` --debt "what=WHAT,count=1"`,
		state.Failed:  " " + reason,
		state.Blocked: " " + reason,
	}
	return fmt.Sprintf("/set-status %s %s%s", id, to, needs[to])
}

func (a action) themeAlternatives(id string) []string {
	t := a.doc.State.Theme(a.target.ID)
	if t == nil || t.Status == state.Merged {
		return []string{"/stateward status"}
	}
	branch := cmp.Or(a.Arg("branch"), string(t.Branch), "BRANCH")
	moves := []string{
		fmt.Sprintf("/theme %s branch_open --branch %s", id, branch),
		fmt.Sprintf("/theme %s pr_open --branch %s --pr NUMBER", id, branch),
		fmt.Sprintf("/theme %s merged --branch %s --pr NUMBER --merged-sha COMMIT", id, branch),
	}
	switch t.Status {
	case state.BranchOpen:
		return moves[1:]
	case state.PROpen:
		return moves[2:]
	}
	return moves
}
