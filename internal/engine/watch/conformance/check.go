package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/watch/gate"
)

// Ledgers are the contents of the two files that a check remembers by. Either may be nil, or garbage.
type Ledgers struct {
	Shared []byte // the framework's own ledger, which gains no key of ours
	Own    []byte // what the gate needs beyond that
}

// OwnLedger returns the path of our ledger, given that of the shared one.
func OwnLedger(shared string) string { return strings.TrimSuffix(shared, ".json") + ".stateward.json" }

// A Result is what a check found, under the framework's keys.
type Result struct {
	Status        gate.Status `json:"status"`
	Ran           bool        `json:"ran"`
	NeedsAction   bool        `json:"needs_agent_action"`
	Route         bool        `json:"route"`
	AlreadyRouted bool        `json:"already_routed"`
	Drifted       []string    `json:"drift_frameworks"`
	Troubled      []string    `json:"fetch_issue_frameworks"`
	Signature     *string     `json:"drift_signature"`
	GeneratedAt   *string     `json:"snapshot_generated_at"`
	Hours         *float64    `json:"hours_since_last_check"`
	Message       string      `json:"message"`
}

// A sharedLedger is the shared one. It keeps the keys that others have put there.
type sharedLedger map[string]json.RawMessage

func (l sharedLedger) ids(key string) (ids []string) {
	_ = json.Unmarshal(l[key], &ids) // anything else counts as none
	return ids
}

func (l sharedLedger) set(key string, value any) {
	l[key], _ = json.Marshal(value) // strings and numbers always can be
}

// ownLedger is ours. Its memory counts only while the shared ledger is as we left it.
type ownLedger struct {
	gate.Memory
	Signature *string `json:"signature"`
}

// Check applies the gate to a snapshot. It returns the ledgers to store once
// the result has been delivered, which are nil if they stay as they are.
func Check(g gate.Gate, s Snapshot, stored Ledgers) (Result, Ledgers) {
	var l sharedLedger
	if !utf8.Valid(stored.Shared) || json.Unmarshal(withoutBOM(stored.Shared), &l) != nil || l == nil {
		l = sharedLedger{}
	}
	observed := s.Observe(g)
	before := l.memory(stored.Own, s.Signature(), observed)
	v, after := g.Decide(before, observed)

	r := Result{Status: v.Status, Route: v.Route, NeedsAction: v.Open || v.Route, GeneratedAt: s.GeneratedAt}
	if !before.Checked.IsZero() {
		r.Hours = new(g.Now.Sub(before.Checked).Hours())
	}
	now := g.Now.UTC().Format(time.RFC3339)
	switch v.Status {
	case gate.FreshSkip:
		r.Drifted, r.Troubled = l.ids("drift_frameworks"), l.ids("fetch_issue_frameworks")
		r.Signature, r.GeneratedAt = stringOrNil(l["last_routed_hash"]), stringOrNil(l["snapshot_generated_at"])
		r.NeedsAction = len(r.Drifted)+len(r.Troubled) > 0
		r.Message = fmt.Sprintf("The last check was %.1f hours ago, so this one was skipped; --force runs it.", *r.Hours)
		return r, Ledgers{}
	case gate.Throttled:
		r.Message = "Nothing can be concluded from the snapshot, as within the last hour: " + s.Unusable(g) + "."
		return r, Ledgers{}
	case gate.Stale:
		r.Message = "Nothing can be concluded from the snapshot: " + s.Unusable(g) + ". Run the job that writes it."
		if v.Route {
			r.Message += " This has been so since " + after.SilentSince.Format(time.DateOnly) + "."
		}
		l.set("last_attempted", now)
	default:
		r.conclude(s, l)
		l.set("last_checked", now)
	}
	r.Ran = true
	return r, Ledgers{Shared: encode(l), Own: encode(ownLedger{after, stringOrNil(l["last_routed_hash"])})}
}

// memory returns what the two ledgers say together. Of the keys that were told, the shared one knows only a signature.
func (l sharedLedger) memory(own []byte, signature string, observed gate.Observation) gate.Memory {
	var ours ownLedger
	routed, checked := stringOrNil(l["last_routed_hash"]), parseTime(l["last_checked"])
	if json.Unmarshal(own, &ours) != nil || !ours.Checked.Truncate(time.Second).Equal(checked) || (ours.Signature == nil) != (routed == nil) || routed != nil && *routed != *ours.Signature {
		ours = ownLedger{}
		if routed != nil && *routed == signature && len(l.ids("drift_frameworks"))+len(l.ids("fetch_issue_frameworks")) > 0 {
			ours.Told = observed.Keys
		}
	}
	ours.Checked, ours.Attempted = checked, parseTime(l["last_attempted"])
	return ours.Memory
}

func (r *Result) conclude(s Snapshot, l sharedLedger) {
	r.Drifted, r.Troubled, r.Message = s.Drifted(), s.Troubled(), "The watched pages have not drifted."
	if r.Status == gate.Drift {
		r.Signature, r.AlreadyRouted = new(s.Signature()), !r.Route
		r.Message = fmt.Sprintf("Watched words are missing from %s; %s moved or came back empty.", contract.Count(len(r.Drifted), "page"), contract.Count(len(r.Troubled), "page"))
		l.set("last_routed_hash", r.Signature)
	}
	if r.AlreadyRouted {
		r.Message += " That has been routed already."
	}
	if n := len(s.unfetched); n > 0 {
		r.Message += fmt.Sprintf(" %s could not be fetched, which is no drift.", contract.Count(n, "page"))
	}
	l.set("schema", 1)
	l.set("snapshot_generated_at", s.GeneratedAt)
	l.set("drift_frameworks", append([]string{}, r.Drifted...))
	l.set("fetch_issue_frameworks", append([]string{}, r.Troubled...))
}

func encode(v any) []byte {
	data, _ := json.MarshalIndent(v, "", "  ") // it holds only what was JSON before
	return append(data, '\n')
}

// Lines returns the report: the message, and then the lines that a script reads.
func (r Result) Lines(target, procedure string) []string {
	lines := []string{r.Message, "STATUS=" + string(r.Status), fmt.Sprint("NEEDS_AGENT_ACTION=", r.NeedsAction), fmt.Sprint("ROUTE=", r.Route)}
	if !r.Route {
		return lines
	}
	return append(lines, "ROUTE_TARGET="+target, "DRIFT_FRAMEWORKS="+strings.Join(r.Drifted, ","), "FETCH_ISSUE_FRAMEWORKS="+strings.Join(r.Troubled, ","), "PROCEDURE="+procedure)
}
