package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

// statusCounts counts the items of each status. The fields are in the order in which the framework's tools print them.
type statusCounts struct {
	Queued     int `json:"queued"`
	InProgress int `json:"in_progress"`
	Done       int `json:"done"`
	Partial    int `json:"partial"`
	Failed     int `json:"failed"`
	Blocked    int `json:"blocked"`
	Deferred   int `json:"deferred"`
	Skipped    int `json:"skipped"`
}

func countStatuses(s *state.State) statusCounts {
	n := state.Count(s.Items)
	return statusCounts{
		Queued: n[state.Queued], InProgress: n[state.InProgress], Done: n[state.Done], Partial: n[state.Partial],
		Failed: n[state.Failed], Blocked: n[state.Blocked], Deferred: n[state.Deferred], Skipped: n[state.Skipped],
	}
}

// writers says which tools have written a state.
type writers struct {
	Created state.Framework `json:"created"`
	Last    state.Tool      `json:"last"`
	Tools   state.Tool      `json:"tools"`
}

func writersOf(s *state.State) writers {
	return writers{s.Framework, s.LastFramework, state.Tool{Release: state.Release}}
}

func (v *invocation) show() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show [FINDING]", Short: "Show the whole state, or one finding with its remedy and evidence",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			co, doc, err := v.document(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) == 1 {
				return v.showFinding(cmd, co, doc, readiness.CanonicalID(args[0]))
			}
			a := answer{lines: overview(doc.State), data: summaryOf(co.Abs(doc.Path), doc.State)}
			if v.json {
				a.data, a.truncated = wholeStateOf(co.Abs(doc.Path), doc.State)
			}
			return v.succeed(cmd, a)
		},
	}
	cmd.Flags().BoolVar(&v.json, "json", false, "print the state itself, in the JSON envelope")
	return v.withLabelFlag(cmd)
}

func (v *invocation) showFinding(cmd *cobra.Command, co *checkout.Checkout, doc *readiness.Document, id string) error {
	finding, err := doc.Finding(cmd.Context(), id)
	if err != nil {
		return err
	}
	trunk, err := readTrunk(cmd.Context(), co, doc)
	if err != nil {
		return err
	}
	if outdated := trunk.CheckMove(doc.State, id); outdated != nil {
		v.warn("%v", outdated)
	}
	return v.succeed(cmd, answer{data: finding, lines: withSections(finding.Summary(), finding.Sections())})
}

func countOpen(items []state.Item) int {
	n := state.Count(items)
	return len(items) - n[state.Done] - n[state.Skipped]
}

// overview lists all that an agent must know before it plans, uncut.
func overview(s *state.State) []string {
	lines := []string{fmt.Sprintf("%s: %d of %d items are open", s.Repo.Label, countOpen(s.Items), len(s.Items))}
	for _, t := range s.Themes {
		items := s.ItemsOf(t.ID)
		if len(items) > 0 {
			lines = append(lines, "", fmt.Sprintf("%s %s (%s)", t.ID, t.Title, t.Status))
		}
		for _, it := range items {
			lines = append(lines, fmt.Sprintf("  %s  %-11s  %-8s  %s", it.Finding, it.Status, it.Severity, it.Statement))
			indent := strings.Repeat(" ", len(it.Finding)+4)
			if it.Reason != "" {
				lines = append(lines, fmt.Sprintf("%sreason: %s", indent, it.Reason))
			}
			for _, d := range it.Debt {
				lines = append(lines, fmt.Sprintf("%sdebt: %s: %d", indent, d.What, d.Count))
			}
		}
	}
	if len(s.Preferences) > 0 {
		lines = append(lines, "", "Preferences")
	}
	for _, p := range s.Preferences {
		lines = append(lines, fmt.Sprintf("  %s = %s (%s)", p.Key, p.Value, p.Reason))
	}
	return lines
}

type stateSummary struct {
	State       string         `json:"state"`
	Label       string         `json:"label"`
	Items       int            `json:"items"`
	Statuses    statusCounts   `json:"statuses"`
	NotQueued   int            `json:"not_queued"`
	Preferences int            `json:"preferences"`
	Themes      []themeSummary `json:"themes"`
	Skipped     []string       `json:"skipped"`
	Debt        int            `json:"debt"`
	LogEntries  int            `json:"log_entries"`
	Versions    writers        `json:"versions"`
}

type themeSummary struct {
	ID     string            `json:"id"`
	Status state.ThemeStatus `json:"status"`
	Items  int               `json:"items"`
	Open   int               `json:"open"`
}

func summaryOf(file string, s *state.State) stateSummary {
	d := stateSummary{
		State: file, Label: s.Repo.Label, Items: len(s.Items), Statuses: countStatuses(s), NotQueued: len(s.NotQueued),
		Preferences: len(s.Preferences), LogEntries: len(s.Log), Versions: writersOf(s),
	}
	for _, t := range s.Themes {
		items := s.ItemsOf(t.ID)
		d.Themes = append(d.Themes, themeSummary{t.ID, t.Status, len(items), countOpen(items)})
	}
	for _, it := range s.Items {
		d.Debt += len(it.Debt)
		if it.Status == state.Skipped {
			d.Skipped = append(d.Skipped, it.Finding)
		}
	}
	return d
}

type wholeState struct {
	StateFile string      `json:"state_file"`
	State     state.State `json:"state"`
	Versions  writers     `json:"versions"`
	Omitted   omissions   `json:"omitted,omitzero"`
}

type omissions struct {
	Items       int `json:"items,omitzero"`
	Preferences int `json:"preferences,omitzero"`
	NotQueued   int `json:"not_queued,omitzero"`
	Log         int `json:"log,omitzero"`
}

// wholeStateOf returns the state with its long lists cut to fit the envelope, and reports whether any was cut. The log
// keeps its newest entries.
func wholeStateOf(file string, s *state.State) (wholeState, bool) {
	w := wholeState{StateFile: file, State: *s, Versions: writersOf(s)}
	w.State.Items, w.Omitted.Items = fit(s.Items, 24<<10)
	w.State.Preferences, w.Omitted.Preferences = fit(s.Preferences, 8<<10)
	w.State.NotQueued, w.Omitted.NotQueued = fit(s.NotQueued, 6<<10)
	newestFirst := slices.Clone(s.Log)
	slices.Reverse(newestFirst)
	_, w.Omitted.Log = fit(newestFirst, 8<<10)
	w.State.Log = s.Log[w.Omitted.Log:]
	return w, w.Omitted != omissions{}
}
