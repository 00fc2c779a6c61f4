package odd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
)

// A Status says where a run stands, and where a new session takes it up.
type Status struct {
	File     string `json:"file"`
	Title    string `json:"title"`
	State    State  `json:"lifecycle"`
	Approved bool   `json:"approved"` // as its log claims
	Digest   string `json:"digest"`

	Criteria  int     `json:"criteria"`
	WeightSum decimal `json:"weight_sum"`
	Hard      int     `json:"hard_constraints"`
	Soft      int     `json:"soft_constraints"`
	Tasks     int     `json:"tasks"`
	TasksDone int     `json:"tasks_done"`
	Entries   int     `json:"log_entries"`

	Round    int     `json:"round"` // the latest, or 0
	Score    decimal `json:"score"` // recomputed
	Judgment string  `json:"judgment"`

	Node string `json:"resume_at"` // of the process tree; empty if the run is over
	Next string `json:"next"`
}

// Status returns where the run stands.
func (f *File) Status() Status {
	r := f.latestRound()
	s := Status{
		File: f.Path, Title: f.Title, State: f.State, Approved: f.approved(), Digest: f.Digest(),
		Criteria: len(f.criteria), Tasks: len(f.tasks), Entries: len(f.log), Round: r.number, Judgment: r.judgment,
	}
	passed, _ := r.passing(f.criteria)
	s.WeightSum, _ = addUp(f.criteria)
	s.Score, _ = addUp(passed)
	for _, c := range f.constraints {
		if c.under == "soft" {
			s.Soft++
		} else {
			s.Hard++
		}
	}
	for _, t := range f.tasks {
		if t.done {
			s.TasksDone++
		}
	}
	s.Node, s.Next = f.nextStep()
	return s
}

// nextStep returns the node of the process tree at which a session goes on, and what to do there.
func (f *File) nextStep() (node, next string) {
	switch r := f.latestRound(); {
	case f.State == "":
		return "w", "Say in the Lifecycle which state is current."
	case f.State.final():
		return "", "The run is over."
	case f.suspension().n > 0 && f.State == Suspended:
		return "r", "The owner suspended the run; wait until the owner resumes it."
	case (!f.approved() || f.State == Draft) && !f.authored():
		return "a", "Go on writing the Goal, criteria and constraints, until `stateward check` finds nothing amiss."
	case !f.approved() || f.State == Draft:
		return "e", "It waits at the hard gate: stop, and ask the owner to approve it."
	case r.line == 0:
		return "f", "Write a test for each criterion, and see them fail. Do not write the Goal again."
	}
	switch f.latestRound().judgment {
	case "RETRY":
		return "j", "Fix the code, leave the criteria alone, and test again."
	case "REPLAN":
		return "k", "Change the criteria or the structure, and test again."
	case "ESCALATE":
		return "l", "The Goal is in doubt: stop, and ask the owner."
	case "ACCEPT":
		return "m", "Deploy and observe, or scope that out with a reason; then mark the run COMPLETED."
	}
	return "h", "Judge the latest round."
}

// authored reports whether the draft is ready for approval: it has no error, and no criterion is still the template's.
func (f *File) authored() bool {
	for _, p := range f.Lint() {
		if p.Severity == contract.Error && p.Rule != gateBypass.ID && p.Rule != silentWrite.ID {
			return false
		}
	}
	return !slices.ContainsFunc(f.criteria, func(c criterion) bool { return strings.Contains(template, "| "+c.description+" | custom |") })
}

// String sums the status up in plain text, with nothing that a person typed.
func (s Status) String() string {
	line := fmt.Sprintf("%s, with %s and %s.", s.State, contract.Count(s.Criteria, "criterion"), contract.Count(s.Hard+s.Soft, "constraint"))
	if s.Round > 0 {
		line += fmt.Sprintf(" Round %d scores %s: %s.", s.Round, s.Score, cmp.Or(s.Judgment, "not judged"))
	}
	return line + " " + s.Next
}

// progress returns the status as one line. It is empty if the file has no state.
func (f *File) progress() string {
	if f.State == "" {
		return ""
	}
	return f.Status().String()
}

// details shows what an owner approves, unless the run is over.
func (f *File) details() string {
	if f.State.final() || f.State == "" {
		return ""
	}
	var b strings.Builder
	v := f.view()
	fmt.Fprintf(&b, "**Goal** (digest `%s`): %s\n\n", f.Digest(), render.Text(v.goal))
	for _, c := range f.criteria {
		fmt.Fprintf(&b, "- %s\n", render.Text(fmt.Sprintf("%s (%s): %s. Target: %s", c.id, c.weight, strings.TrimSuffix(c.description, "."), c.target)))
	}
	var constraints []string
	for _, id := range v.hardIDs {
		constraints = append(constraints, v.hard[id])
	}
	for _, c := range f.constraints {
		if !strings.HasPrefix(c.id, "H") {
			constraints = append(constraints, cmp.Or(v.soft[c.id], c.text))
		}
	}
	if v.remarks != "" {
		constraints = append(constraints, v.remarks)
	}
	for _, text := range constraints {
		fmt.Fprintf(&b, "- %s\n", render.Text(text))
	}
	if node, _ := f.nextStep(); node == "e" && !f.unlisted {
		fmt.Fprintf(&b, "\nAn owner who approves exactly this posts `/stateward approve %s`.\n", f.Digest())
	}
	return b.String()
}

// questions returns what the run waits for from the owner.
func (f *File) questions() []contract.Question {
	if f.unlisted {
		return nil // no command would find the file
	}
	ask := func(text, command, decline string) []contract.Question {
		return []contract.Question{{Text: f.Path + " " + text + ".", Commands: []string{command}, Decline: decline}}
	}
	suspend := "/stateward suspend " + f.Path + " REASON"
	switch node, _ := f.nextStep(); node {
	case "e":
		return ask("waits at the hard gate", "/stateward approve "+f.Digest(), suspend)
	case "r":
		return ask("is suspended", "/stateward resume "+f.Path, "")
	case "l":
		return ask("has escalated: its Goal is in doubt", suspend, suspend)
	}
	return nil
}
