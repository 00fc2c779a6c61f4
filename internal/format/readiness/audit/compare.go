package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/state"
)

// A Comparison is what changed between two audits, and how far a state explains that.
type Comparison struct {
	Checks   []CheckMove   // by id
	Findings []FindingMove // by key
	Rejected int           // findings that were left out, on both sides

	// What the owner accepted, what was put off, and what has debt, by finding.
	Accepted, Deferred, Indebted []Remainder

	before, after *Report
	hasState      bool // there is a state
}

// A CheckMove is what became of one check.
type CheckMove struct {
	Check  string         `json:"check"`
	Before state.Optional `json:"before"`
	After  state.Optional `json:"after"`
	Move   string         `json:"move"`
	Label  string         `json:"label"`
}

// A FindingMove is what became of the findings with one key. Their ids differ from audit to audit.
type FindingMove struct {
	Key      string          `json:"key"`
	Check    string          `json:"check"`
	Move     string          `json:"move"`
	Before   state.Optional  `json:"before"`
	After    state.Optional  `json:"after"`
	Severity string          `json:"severity"`
	Label    string          `json:"label"`
	State    *state.Optional `json:"state,omitzero"` // of an unchanged one, given a state

	statement string
	status    state.Status
}

// A Remainder is an item that a run ends without having done.
type Remainder struct {
	Finding string         `json:"finding"`
	Key     string         `json:"key"`
	Present bool           `json:"present"` // the later audit still finds it
	Reason  state.Optional `json:"reason"`
	Debt    []state.Debt   `json:"debt"`
}

// Compare compares two audits. The state, which may be nil, is that of the earlier one.
func Compare(before, after *Report, s *state.State) *Comparison {
	c := &Comparison{before: before, after: after, hasState: s != nil}
	was, now := c.byKey(before), c.byKey(after)
	work := make(map[string][]state.Status) // by check
	for _, key := range sortedKeys(was, now) {
		old, current := was[key], now[key]
		var it *state.Item
		if s != nil && old != nil {
			if it = s.Item(old.ID); it != nil && it.Check != old.Check {
				it = nil
			}
		}
		c.Findings = append(c.Findings, c.findingMove(key, old, current, it))
		if it != nil {
			work[it.Check] = append(work[it.Check], it.Status)
			c.addRemainder(it, key, current != nil)
		}
	}
	for _, list := range [][]Remainder{c.Accepted, c.Deferred, c.Indebted} {
		slices.SortFunc(list, func(a, b Remainder) int { return state.CompareFindings(a.Finding, b.Finding) })
	}

	from, to := verdicts(before), verdicts(after)
	for _, id := range sortedKeys(from, to) {
		m := CheckMove{Check: id, Before: from[id], After: to[id], Move: checkMove(from[id], to[id]), Label: "-"}
		switch {
		case s == nil || m.Move == "unchanged":
		case m.Move == "improved":
			m.Label = explain(work[id]...)
		default:
			m.Label = unexplained
		}
		c.Checks = append(c.Checks, m)
	}
	return c
}

func (c *Comparison) byKey(r *Report) map[string]*Finding {
	findings := make(map[string]*Finding)
	for i, f := range r.Findings {
		if f.Disposition == "rejected" {
			c.Rejected++
		} else {
			findings[f.Key] = &r.Findings[i]
		}
	}
	return findings
}

func verdicts(r *Report) map[string]state.Optional {
	byCheck := make(map[string]state.Optional)
	for _, check := range r.Checks {
		byCheck[check.ID] = state.Optional(check.Verdict)
	}
	return byCheck
}

func sortedKeys[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func (c *Comparison) addRemainder(it *state.Item, key string, present bool) {
	r := Remainder{Finding: it.Finding, Key: key, Present: present, Reason: it.Reason, Debt: it.Debt}
	switch it.Status {
	case state.Skipped:
		c.Accepted = append(c.Accepted, r)
	case state.Deferred:
		c.Deferred = append(c.Deferred, r)
	}
	if len(it.Debt) > 0 {
		c.Indebted = append(c.Indebted, r)
	}
}

func (c *Comparison) findingMove(key string, old, current *Finding, it *state.Item) FindingMove {
	latest := cmp.Or(current, old)
	m := FindingMove{Key: key, Check: latest.Check, Severity: string(latest.Severity), statement: latest.Statement}
	if it != nil {
		m.status = it.Status
	}
	if m.Label = explain(m.status); old != nil {
		m.Before = state.Optional(old.ID)
	}
	if current != nil {
		m.After = state.Optional(current.ID)
	}
	switch {
	case old == nil:
		m.Move = "new"
	case current == nil:
		if m.Move = "closed"; m.Label == unexplained && it != nil {
			m.Label += ":" + string(it.Status)
		}
	case old.Severity != current.Severity:
		m.Move, m.Severity = "moved", fmt.Sprintf("%s -> %s", old.Severity, current.Severity)
	default:
		if m.Move, m.Label = "unchanged", "-"; c.hasState {
			m.State = new(state.Optional(m.status))
		}
	}
	if !c.hasState {
		m.Label = "-"
	}
	return m
}

const unexplained = "unexplained"

// explain labels a change with the work that was done on items of these statuses.
func explain(statuses ...state.Status) string {
	var work []string
	for _, status := range []state.Status{state.Done, state.Partial} {
		if slices.Contains(statuses, status) {
			work = append(work, string(status))
		}
	}
	if work == nil {
		return unexplained
	}
	return "explained:" + strings.Join(work, "+")
}

func checkMove(from, to state.Optional) string {
	ranks := []state.Optional{"FAIL", "PARTIAL", "PASS"}
	switch was, now := slices.Index(ranks, from), slices.Index(ranks, to); {
	case from == to:
		return "unchanged"
	case from == "":
		return "added"
	case to == "":
		return "removed"
	case was < 0 || now < 0:
		return "changed"
	case now > was:
		return "improved"
	}
	return "regressed"
}

// Tally counts the moves of the checks and of the findings, and those that the state does not explain.
func (c *Comparison) Tally() (checks, findings map[string]int, unexplainedMoves int) {
	checks, findings = map[string]int{}, map[string]int{}
	count := func(counts map[string]int, move, label string) {
		if counts[move]++; strings.HasPrefix(label, unexplained) {
			unexplainedMoves++
		}
	}
	for _, m := range c.Checks {
		count(checks, m.Move, m.Label)
	}
	for _, m := range c.Findings {
		count(findings, m.Move, m.Label)
	}
	return checks, findings, unexplainedMoves
}

// Score returns the report's own score, and how many blockers it counts.
func (r *Report) Score() string {
	written := string(r.Summary.Score)
	if score, err := strconv.ParseFloat(written, 64); err == nil && strings.Contains(written, ".") {
		if written = strconv.FormatFloat(score, 'f', -1, 64); !strings.Contains(written, ".") {
			written += ".0"
		}
	}
	return fmt.Sprintf("%s (%d blockers)", written, r.Summary.Blockers.Total)
}
