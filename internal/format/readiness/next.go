package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// A Plan is what to do next, and all that an agent must know before it starts.
type Plan struct {
	Summary     string             `json:"summary"`
	Finished    bool               `json:"finished"` // nothing is left, unless a deferral ends
	Steps       []Step             `json:"steps"`    // in order; the first is the next
	Waiting     []Step             `json:"waiting"`  // what no agent can go on with
	Deferred    []Step             `json:"deferred"`
	Skipped     []Step             `json:"skipped"`
	Preferences []state.Preference `json:"preferences"`
	Answers     []Answer           `json:"answers"`  // to the questions about findings that are still open
	Unmerged    []string           `json:"unmerged"` // what the owner decided on the integration branch, and this branch lacks
}

// A Step is a finding or theme, and what there is to say about it.
type Step struct {
	ID     string `json:"id"`
	Theme  string `json:"theme"`
	Status string `json:"status"`
	Text   string `json:"text"`

	// Brief is given for the first step alone, if that is a finding.
	Brief *Brief `json:"brief,omitzero"`
}

// prerequisites lists the themes that each builds on.
var prerequisites = map[string][]string{"T4": {"T1", "T2"}, "T5": {"T1", "T4"}, "T7": {"T3", "T5", "T6"}, "T8": {"T7"}}

// Next plans the work. The findings' own dependencies, remedies and evidence are known only if the report is usable.
func (d *Document) Next(ctx context.Context) (Plan, error) {
	return d.NextHeeding(ctx, Trunk{})
}

// NextHeeding is like [Document.Next], but plans as if the owner's decisions on the integration branch had been merged.
func (d *Document) NextHeeding(ctx context.Context, trunk Trunk) (Plan, error) {
	findings, err := d.reportedFindings(ctx)
	if err != nil {
		return Plan{}, err
	}
	needs := make(map[string][]string)
	for id, f := range findings {
		needs[id] = f.Remediation.DependsOn
	}
	s, unmerged := trunk.applyTo(d.State)
	p := plan(s, needs)
	p.Answers, p.Unmerged = answersIn(s), unmerged
	if len(p.Steps) > 0 {
		if it := s.Item(p.Steps[0].ID); it != nil {
			p.Steps[0].Brief = new(briefOn(it, findings[it.Finding]))
		}
	}
	return p, nil
}

func plan(s *state.State, needs map[string][]string) Plan {
	p := Plan{Preferences: s.Preferences}
	status := make(map[string]state.Status, len(s.Items))
	for _, it := range s.Items {
		status[it.Finding] = it.Status
	}
	var queued, later []state.Item
	for _, it := range inWorkingOrder(s) {
		switch it.Status {
		case state.InProgress:
			p.Steps = append(p.Steps, stepFor(it, "Go on with it (%s): %s", it.Severity, it.Statement))
		case state.Queued:
			queued = append(queued, it)
		case state.Failed, state.Partial:
			later = append(later, it)
		case state.Blocked:
			p.Waiting = append(p.Waiting, stepFor(it, "It is blocked: %s", it.Reason))
		case state.Deferred:
			p.Deferred = append(p.Deferred, stepFor(it, "%s", it.Reason))
		case state.Skipped:
			p.Skipped = append(p.Skipped, stepFor(it, "%s (It was: %s)", it.Reason, it.Statement))
		}
	}
	for _, t := range s.Themes {
		switch step := (Step{ID: t.ID, Theme: t.ID, Status: string(t.Status)}); {
		case t.Status == state.PROpen:
			step.Text = "Its pull request needs a review and a merge."
			p.Waiting = append(p.Waiting, step)
		case t.Status == state.BranchOpen && !underway(s, t.ID):
			step.Text = fmt.Sprintf("Nothing in it is queued, so open a pull request from %s.", t.Branch)
			p.Steps = append(p.Steps, step)
		}
	}

	// Each round takes the first finding that needs nothing but what is settled, or planned before it.
	planned := make(map[string]bool)
	unmet := func(it state.Item) []string {
		return slices.DeleteFunc(slices.Clone(needs[it.Finding]), func(id string) bool {
			return planned[id] || !slices.Contains([]state.Status{state.Queued, state.Blocked, state.Deferred, state.Failed}, status[id])
		})
	}
	for left := slices.Concat(queued, later); len(left) > 0; {
		i := slices.IndexFunc(left, func(it state.Item) bool { return len(unmet(it)) == 0 })
		if i < 0 {
			for _, it := range left {
				p.Waiting = append(p.Waiting, stepFor(it, "It needs %s first.", contract.Enumerate(unmet(it))))
			}
			break
		}
		p.Steps = append(p.Steps, workOn(left[i]))
		planned[left[i].Finding] = true
		left = slices.Delete(left, i, i+1)
	}
	p.sumUp()
	return p
}

// inWorkingOrder sorts the items by theme, and then by severity. Each theme comes
// after those that it builds on, and one whose branch is open comes as early as that allows.
func inWorkingOrder(s *state.State) []state.Item {
	var themes []string
	var place func(id string)
	place = func(id string) {
		if !slices.Contains(themes, id) {
			for _, earlier := range prerequisites[id] {
				place(earlier)
			}
			themes = append(themes, id)
		}
	}
	for _, started := range []bool{true, false} {
		for _, t := range s.Themes {
			if (t.Status == state.BranchOpen || t.Status == state.PROpen) == started {
				place(t.ID)
			}
		}
	}
	severities := []state.Severity{state.Blocker, state.Degrader, state.Cosmetic}
	return slices.SortedFunc(slices.Values(s.Items), func(a, b state.Item) int {
		return cmp.Or(slices.Index(themes, a.Theme)-slices.Index(themes, b.Theme),
			slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity), state.CompareFindings(a.Finding, b.Finding))
	})
}

func underway(s *state.State, theme string) bool {
	return slices.ContainsFunc(s.Items, func(it state.Item) bool {
		return it.Theme == theme && (it.Status == state.Queued || it.Status == state.InProgress)
	})
}

func stepFor(it state.Item, format string, args ...any) Step {
	return Step{ID: it.Finding, Theme: it.Theme, Status: string(it.Status), Text: fmt.Sprintf(format, args...)}
}

func workOn(it state.Item) Step {
	switch it.Status {
	case state.Failed:
		return stepFor(it, "Try it again (%s); it failed: %s", it.Severity, it.Reason)
	case state.Partial:
		return stepFor(it, "Pay off its debt (%s): %s", it.Severity, audit.DescribeDebt(it.Debt))
	}
	return stepFor(it, "Start it (%s): %s", it.Severity, it.Statement)
}

func (p *Plan) sumUp() {
	switch {
	case len(p.Steps) > 0:
		p.Summary = "Next: " + p.Steps[0].String()
	case len(p.Waiting) > 0:
		p.Summary = "There is nothing that an agent can do now; the rest waits."
	case len(p.Deferred) > 0:
		p.Summary, p.Finished = "Nothing is left, apart from what the owner deferred.", true
	default:
		p.Summary, p.Finished = "Nothing is left. Audit again, and close out with `stateward compare`.", true
	}
}

// String returns the step on one line.
func (s Step) String() string {
	if s.ID == s.Theme {
		return fmt.Sprintf("%s. %s", s.ID, s.Text)
	}
	return fmt.Sprintf("%s in %s. %s", s.ID, s.Theme, s.Text)
}

// Sections returns what follows the summary. Preferences and skips are given whole.
func (p Plan) Sections() []contract.Section {
	const glance = 5
	lines := func(steps []Step) (texts []string) {
		for _, s := range steps {
			texts = append(texts, s.String())
		}
		return texts
	}
	var preferences []string
	for _, pref := range p.Preferences {
		preferences = append(preferences, fmt.Sprintf("%s = %s (%s)", pref.Key, pref.Value, pref.Reason))
	}
	then := lines(p.Steps[min(1, len(p.Steps)):])
	if len(then) > glance {
		then = append(then[:glance], fmt.Sprintf("and %d more", len(then)-glance))
	}
	var brief contract.Section
	if len(p.Steps) > 0 && p.Steps[0].Brief != nil {
		brief = contract.Section{Title: "About " + p.Steps[0].ID, Lines: p.Steps[0].Brief.Lines()}
	}
	var answers []string
	for _, answer := range p.Answers {
		answers = append(answers, answer.String())
	}
	return slices.DeleteFunc([]contract.Section{
		brief,
		{Title: "Merge the integration branch before you go on", Lines: p.Unmerged},
		{Title: "The owner has answered", Lines: answers},
		{Title: "Preferences, which bind you", Lines: preferences},
		{Title: "Skipped for good", Lines: lines(p.Skipped)},
		{Title: "After that", Lines: then},
		{Title: "Waiting", Lines: lines(p.Waiting)},
		{Title: "Deferred until the owner says otherwise", Lines: lines(p.Deferred)},
	}, func(s contract.Section) bool { return len(s.Lines) == 0 })
}
