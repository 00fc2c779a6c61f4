package andon

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// This file has the decisions of the loop that need no file.

// A Cursor is where the loop goes on.
type Cursor struct {
	State string `json:"state"`
	Stage string `json:"stage,omitzero"`
	Gap   string `json:"gap,omitzero"`
}

// Cursor returns the first open gap, by the order of its stage and then by file name.
// If there is none, it says whether the ledger has converged on a day.
func (l *Ledger) Cursor(today time.Time) Cursor {
	order := make(map[string]int)
	for _, s := range l.Stages {
		order[s.name()] = s.Fields.number("order")
	}
	switch open := l.open(); {
	case len(open) > 0:
		gap := slices.MinFunc(open, func(a, b *Record) int {
			return cmp.Compare(order[a.Fields.Text("stage")], order[b.Fields.Text("stage")])
		})
		return Cursor{"open-gap", gap.Fields.Text("stage"), gap.Slug}
	case l.doubt() != "":
		return Cursor{State: l.doubt() + ", no open gaps known"}
	case !l.Started():
		return Cursor{State: "initialized"}
	}
	return Cursor{State: cmp.Or(l.obstacle(today), "converged") + ", no open gaps"}
}

// SelectGap returns the most urgent of some gaps, or nil: one on the constraint, then by kind, then the smallest blast radius.
func SelectGap(gaps []Fields) *Fields {
	if len(gaps) == 0 {
		return nil
	}
	offConstraint := func(f Fields) int { // The plugin takes these values for false.
		if slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(f.get("on_constraint").Value)) {
			return 1
		}
		return 0
	}
	return new(slices.MinFunc(gaps, func(a, b Fields) int {
		return cmp.Or(offConstraint(a)-offConstraint(b), rank(kinds, a.Text("kind"))-rank(kinds, b.Text("kind")),
			rank(Radii, a.Text("blast_radius"))-rank(Radii, b.Text("blast_radius")))
	}))
}

// A Situation is what the stop conditions look at.
type Situation struct {
	Verdict, Radius, Level string
	Tier                   int
	NonOverridable         bool

	OverrideRed, RaiseLevel bool // The check does not believe these, and looks for the owner's entry.
}

// A Stop says whether the loop may go on.
type Stop struct {
	Allowed   bool     `json:"allowed"`
	BlockedBy []string `json:"blocked_by"`
	Reasons   []string `json:"reasons"`
}

// Stop applies the stop conditions. Its error is an [*Error].
func (s Situation) Stop() (Stop, error) {
	switch choices := strings.Join(Radii, ", "); {
	case !slices.Contains(verdicts, s.Verdict):
		return Stop{}, refuse("VERDICT_UNDEFINED", "the verdict is %.40q; use green, red or unknown", s.Verdict)
	case s.Radius == "":
	case !slices.Contains(Radii, s.Radius):
		return Stop{}, refuse("BLAST_RADIUS_UNDEFINED", "the blast radius is %.40q; use one of %s", s.Radius, choices)
	case !slices.Contains(Radii, s.Level):
		return Stop{}, refuse("AUTHZ_LEVEL_UNDEFINED", "the authorization level is %.40q; use one of %s", s.Level, choices)
	}
	var stop Stop
	block := func(holds bool, condition, reason string) {
		if holds {
			stop.BlockedBy, stop.Reasons = append(stop.BlockedBy, condition), append(stop.Reasons, reason)
		}
	}
	block(s.Tier == 1 && s.NonOverridable, "condition_3_tier1_non_overridable",
		"Tier 1 evidence cannot be overridden; change the claim, and prove it.")
	block(s.Verdict == red && !s.OverrideRed, "condition_1_red_verdict", "The verdict is red; stop and ask the owner.")
	block(s.Radius != "" && rank(Radii, s.Radius) > rank(Radii, s.Level) && !s.RaiseLevel, "condition_2_blast_radius",
		"The blast radius is above the level; stop and ask the owner.")
	stop.Allowed = stop.BlockedBy == nil
	return stop, nil
}

// A SubCycle is what comes of reopening a wire.
type SubCycle struct {
	Wire     string `json:"wire"`
	Count    int    `json:"reopen_count"`
	Escalate bool   `json:"escalate"`
	Continue bool   `json:"continue_subcycling"`
	Depth    int    `json:"effective_upstream_depth"`
	Clamped  bool   `json:"depth_was_clamped"`
}

// Reopen returns what reopening a wire once more would mean, going back by some stages.
func (l *Ledger) Reopen(wire string, depth int) SubCycle {
	const deepest = 2
	count := cmp.Or(l.Counters(), &Counters{}).Reopens[wire] + 1
	return SubCycle{wire, count, count >= maxReopens, count < maxReopens, min(depth, deepest), depth > deepest}
}

// A Convergence says whether a pass over the stream ends the cycle.
type Convergence struct {
	Converged bool `json:"converged"`
	AllGreen  bool `json:"all_wires_green"`
	Closed    int  `json:"gaps_closed_this_pass"`
}

// Converges judges a pass by the gaps that it closed and the verdicts on the wires. Its error is an [*Error].
func Converges(closed int, wires []string) (Convergence, error) {
	if closed < 0 {
		return Convergence{}, refuse("CONVERGENCE_BAD_COUNT", "%d gaps cannot have been closed; give 0 or more", closed)
	}
	allGreen := !slices.ContainsFunc(wires, func(verdict string) bool { return verdict != green })
	return Convergence{allGreen && closed == 0, allGreen, closed}, nil
}
