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

// Ledgers are the contents of the two files in which a check remembers the last one. Either may be nil, or garbage.
type Ledgers struct {
	Shared []byte // the ledger that the agentteams project defines; we add no keys of our own to it
	Own    []byte // our ledger, with what the gate needs beyond that
}

// OwnLedger returns the path of our ledger, given that of the shared one.
func OwnLedger(shared string) string { return strings.TrimSuffix(shared, ".json") + ".stateward.json" }

// A Result is what a check found. Its JSON has the keys that the agentteams project uses.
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

// A sharedLedger is the content of [Ledgers.Shared]. It keeps the keys that other programs have put there.
type sharedLedger map[string]json.RawMessage

func (l sharedLedger) ids(key string) (ids []string) {
	_ = json.Unmarshal(l[key], &ids) // A value that is not a list of strings counts as empty.
	return ids
}

func (l sharedLedger) set(key string, value any) {
	l[key], _ = json.Marshal(value) // Encoding strings and numbers cannot fail.
}

// An ownLedger is the content of [Ledgers.Own].
type ownLedger struct {
	gate.Memory
	Signature *string `json:"signature"` // the shared ledger's last_routed_hash when we wrote this one
}

// matches reports whether the shared ledger still has the time and the signature that we left in it.
// If it does not, another program has run a check since, and our ledger is out of date.
func (o ownLedger) matches(checked time.Time, routed *string) bool {
	if !o.Checked.Truncate(time.Second).Equal(checked) {
		return false
	}
	if o.Signature == nil || routed == nil {
		return o.Signature == nil && routed == nil
	}
	return *o.Signature == *routed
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
	decided, after := g.Decide(before, observed)

	r := Result{
		Status: decided.Status, Route: decided.Route, NeedsAction: decided.Open || decided.Route, GeneratedAt: s.GeneratedAt,
	}
	if !before.Checked.IsZero() {
		r.Hours = new(g.Now.Sub(before.Checked).Hours())
	}
	now := g.Now.UTC().Format(time.RFC3339)
	switch r.Status {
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
		if r.Route {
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

// memory returns the gate's memory, put together from both ledgers.
//
// If our ledger is unreadable or out of date, the keys that were told are unknown, since the shared ledger
// has only a signature of them. If that is the signature of the present drift, all its keys count as told.
func (l sharedLedger) memory(own []byte, signature string, observed gate.Observation) gate.Memory {
	routed, checked := stringOrNil(l["last_routed_hash"]), parseTime(l["last_checked"])
	var ours ownLedger
	if json.Unmarshal(own, &ours) != nil || !ours.matches(checked, routed) {
		ours = ownLedger{}
		listsDrift := len(l.ids("drift_frameworks"))+len(l.ids("fetch_issue_frameworks")) > 0
		if listsDrift && routed != nil && *routed == signature {
			ours.Told = observed.Keys
		}
	}
	ours.Checked, ours.Attempted = checked, parseTime(l["last_attempted"])
	return ours.Memory
}

// conclude fills in the result and the shared ledger from a snapshot that is conclusive.
func (r *Result) conclude(s Snapshot, l sharedLedger) {
	r.Drifted, r.Troubled = s.Drifted(), s.Troubled()
	r.Message = "The watched pages have not drifted."
	if r.Status == gate.Drift {
		r.Signature = new(s.Signature())
		r.AlreadyRouted = !r.Route
		r.Message = fmt.Sprintf("Watched words are missing from %s; %s moved or came back empty.",
			contract.Count(len(r.Drifted), "page"), contract.Count(len(r.Troubled), "page"))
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
	// Appending to an empty list makes a nil one come out as [] rather than null.
	l.set("drift_frameworks", append([]string{}, r.Drifted...))
	l.set("fetch_issue_frameworks", append([]string{}, r.Troubled...))
}

func encode(v any) []byte {
	data, _ := json.MarshalIndent(v, "", "  ") // A ledger holds only values that can be encoded.
	return append(data, '\n')
}

// Lines returns the result as text: the message, and then NAME=value lines for a script to read.
func (r Result) Lines(target, procedure string) []string {
	lines := []string{
		r.Message,
		"STATUS=" + string(r.Status),
		fmt.Sprint("NEEDS_AGENT_ACTION=", r.NeedsAction),
		fmt.Sprint("ROUTE=", r.Route),
	}
	if !r.Route {
		return lines
	}
	return append(lines,
		"ROUTE_TARGET="+target,
		"DRIFT_FRAMEWORKS="+strings.Join(r.Drifted, ","),
		"FETCH_ISSUE_FRAMEWORKS="+strings.Join(r.Troubled, ","),
		"PROCEDURE="+procedure,
	)
}
