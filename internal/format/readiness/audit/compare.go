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
	Checks   []CheckMove   // sorted by id
	Findings []FindingMove // sorted by key
	Rejected int           // how many findings of both reports are left out because the owner rejected them

	// The state's items that are skipped, that are deferred, and that have debt, each sorted by finding.
	Accepted, Deferred, Indebted []Remainder

	before, after *Report
	hasState      bool // whether Compare was given a state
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
	State    *state.Optional `json:"state,omitzero"` // the item's status; set only if Move is "unchanged" and there is a state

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

// The labels that are not of the form "explained:STATUS". A label says whether the state's work explains a move.
const (
	unexplained = "unexplained"
	noLabel     = "-" // nothing moved, or there is no state
)

// Compare compares two audits. The state, which may be nil, is that of the earlier one.
func Compare(before, after *Report, s *state.State) *Comparison {
	c := &Comparison{before: before, after: after, hasState: s != nil}
	statuses := c.compareFindings(s)
	c.compareChecks(statuses)
	return c
}

// compareFindings fills in the findings and the remainders. It returns the statuses of each check's items.
func (c *Comparison) compareFindings(s *state.State) map[string][]state.Status {
	was, now := c.byKey(c.before), c.byKey(c.after)
	statuses := make(map[string][]state.Status)
	for _, key := range sortedKeys(was, now) {
		old, current := was[key], now[key]
		it := itemOf(s, old)
		c.Findings = append(c.Findings, c.findingMove(key, old, current, it))
		if it != nil {
			statuses[it.Check] = append(statuses[it.Check], it.Status)
			c.addRemainder(it, key, current != nil)
		}
	}
	for _, list := range [][]Remainder{c.Accepted, c.Deferred, c.Indebted} {
		slices.SortFunc(list, func(a, b Remainder) int { return state.CompareFindings(a.Finding, b.Finding) })
	}
	return statuses
}

// itemOf returns the state's item for a finding, or nil. Either argument may be nil.
// An item with the same id but another check is about another finding.
func itemOf(s *state.State, f *Finding) *state.Item {
	if s == nil || f == nil {
		return nil
	}
	it := s.Item(f.ID)
	if it == nil || it.Check != f.Check {
		return nil
	}
	return it
}

// compareChecks fills in the checks, given the statuses of each check's items.
func (c *Comparison) compareChecks(statuses map[string][]state.Status) {
	from, to := verdicts(c.before), verdicts(c.after)
	for _, id := range sortedKeys(from, to) {
		m := CheckMove{Check: id, Before: from[id], After: to[id], Move: checkMove(from[id], to[id])}
		switch {
		case !c.hasState || m.Move == "unchanged":
			m.Label = noLabel
		case m.Move == "improved":
			m.Label = explain(statuses[id]...)
		default:
			m.Label = unexplained
		}
		c.Checks = append(c.Checks, m)
	}
}

// byKey returns a report's findings by key. It leaves out the rejected ones, and counts them in c.Rejected.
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

// sortedKeys returns the keys that either map has, sorted.
func sortedKeys[V any](a, b map[string]V) []string {
	keys := slices.Collect(maps.Keys(a))
	keys = slices.AppendSeq(keys, maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// addRemainder lists an item as accepted, deferred or indebted, if it is any of these.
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

// findingMove says what became of the finding with a key. Old or current is nil if that audit lacks it.
func (c *Comparison) findingMove(key string, old, current *Finding, it *state.Item) FindingMove {
	latest := cmp.Or(current, old)
	m := FindingMove{Key: key, Check: latest.Check, Severity: string(latest.Severity), statement: latest.Statement}
	if it != nil {
		m.status = it.Status
	}
	m.Label = explain(m.status)
	if old != nil {
		m.Before = state.Optional(old.ID)
	}
	if current != nil {
		m.After = state.Optional(current.ID)
	}
	switch {
	case old == nil:
		m.Move = "new"
	case current == nil:
		m.Move = "closed"
		if m.Label == unexplained && it != nil {
			m.Label += ":" + string(it.Status)
		}
	case old.Severity != current.Severity:
		m.Move = "moved"
		m.Severity = fmt.Sprintf("%s -> %s", old.Severity, current.Severity)
	default:
		m.Move = "unchanged"
		m.Label = noLabel
		if c.hasState {
			m.State = new(state.Optional(m.status))
		}
	}
	if !c.hasState {
		m.Label = noLabel
	}
	return m
}

// explain returns the label for a move, given the statuses of the items that it concerns.
// Only an item that is done or partial explains a move.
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

// checkMove names the change from one verdict of a check to another. An empty verdict means that the audit lacks the check.
func checkMove(from, to state.Optional) string {
	ranks := []state.Optional{"FAIL", "PARTIAL", "PASS"}
	was, now := slices.Index(ranks, from), slices.Index(ranks, to)
	switch {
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
		counts[move]++
		if strings.HasPrefix(label, unexplained) {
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
		// A score with a decimal point loses its trailing zeros, but keeps one decimal.
		written = strconv.FormatFloat(score, 'f', -1, 64)
		if !strings.Contains(written, ".") {
			written += ".0"
		}
	}
	return fmt.Sprintf("%s (%d blockers)", written, r.Summary.Blockers.Total)
}
