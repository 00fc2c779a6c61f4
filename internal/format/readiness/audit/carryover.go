package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/state"
)

// A second audit numbers its findings anew, but gives the same shortcoming the same key.
// So the owner's decisions pass from one state to the next by key.

// A Continuation is the first state of a later audit, with the owner's earlier decisions in it.
type Continuation struct {
	State     *state.State
	Carried   []Earlier // the skips and deferrals that a finding of the new audit now has
	Unmatched []Earlier // those whose key the new audit lacks, or has rejected
}

// An Earlier is a skip or a deferral from before the new audit.
type Earlier struct {
	Key    string       `json:"key"`
	Status state.Status `json:"status"`
	Reason string       `json:"reason"`
	Was    string       `json:"was"` // the finding's id in the earlier state; empty if an audit before that one found it
	Now    string       `json:"now"` // its id in the new state; empty if there is none

	// Similar are the new audit's queued findings of the same check, if it lacks the key.
	Similar []string `json:"similar"`
}

// maxEvent is the format's limit on a log entry, in characters.
const maxEvent = 500

var rememberedSkip = lazyregexp.New(`(?s)^The skip of (\S+) has no finding in this audit: (.*[^\s\pZ\pC].*)$`)

// Continue returns the first state for the report, and carries over the preferences, skips and deferrals of
// an earlier state, which was made from an earlier report. The result depends on nothing but the arguments,
// so the check can work it out again. If the report allows no state, the error is a [schema.Faults].
func (r *Report) Continue(old *state.State, oldReport *Report, o Origin) (*Continuation, error) {
	s, err := r.Import(o)
	if err != nil {
		return nil, err
	}
	stamp := state.Stamp{By: state.Owner, Date: o.Date, Phase: o.Phase}
	log := func(event string) {
		runes := []rune(event)
		s.Log = append(s.Log, state.LogEntry{Date: o.Date, Phase: o.Phase, Event: string(runes[:min(len(runes), maxEvent)])})
	}
	log(continuedEvent(old))
	for _, p := range old.Preferences {
		if err := s.SetPreference(stamp, p.Key, p.Value, p.Reason); err != nil {
			return nil, err
		}
	}
	s.Preferences = slices.Clone(old.Preferences) // with the dates on which they were set

	c := &Continuation{State: s}
	for _, earlier := range decisionsIn(old, oldReport) {
		i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Key == earlier.Key && f.Disposition != "rejected" })
		if i < 0 {
			c.Unmatched = append(c.Unmatched, earlier)
			continue
		}
		earlier.Now = r.Findings[i].ID
		if err := carry(s, stamp, earlier); err != nil {
			return nil, err
		}
		c.Carried = append(c.Carried, earlier)
	}
	for i, earlier := range c.Unmatched {
		check, _, _ := strings.Cut(earlier.Key, ":")
		for _, it := range s.Items {
			if it.Check == check && it.Status == state.Queued {
				c.Unmatched[i].Similar = append(c.Unmatched[i].Similar, it.Finding)
			}
		}
		if earlier.Status == state.Skipped {
			log(fmt.Sprintf("The skip of %s has no finding in this audit: %s", earlier.Key, earlier.Reason))
		}
	}
	return c, nil
}

// Continues reports whether a state's log says that [Report.Continue] made it, for another report, from a state of old's audit.
func Continues(s, old *state.State) bool {
	return len(s.Log) > 1 && s.Log[1].Event == continuedEvent(old) && s.SourceReports[0].SHA256 != old.SourceReports[0].SHA256
}

func continuedEvent(old *state.State) string {
	return fmt.Sprintf("Continued from the audit with the digest %.12s.", old.SourceReports[0].SHA256)
}

// decisionsIn returns a state's skips and deferrals, and then the skips that its log remembers.
func decisionsIn(s *state.State, report *Report) []Earlier {
	var decisions []Earlier
	for _, f := range report.Findings {
		if it := itemOf(s, &f); it != nil && it.Status.Held() {
			decisions = append(decisions, Earlier{Key: f.Key, Status: it.Status, Reason: string(it.Reason), Was: it.Finding})
		}
	}
	for _, entry := range s.Log {
		skip, found := RememberedSkip(entry)
		if found && !slices.ContainsFunc(decisions, func(e Earlier) bool { return e.Key == skip.Key }) {
			decisions = append(decisions, skip)
		}
	}
	return decisions
}

// RememberedSkip reads a log entry that keeps a skip whose finding an audit lacks, in case a later one has it again.
func RememberedSkip(entry state.LogEntry) (Earlier, bool) {
	m := rememberedSkip.FindStringSubmatch(entry.Event)
	if m == nil {
		return Earlier{}, false
	}
	return Earlier{Key: m[1], Status: state.Skipped, Reason: m[2]}, true
}

// carry gives a finding of a new state the earlier decision. If the new audit has deferred the finding,
// a skip replaces that, since a skipped finding is never proposed again. A deferral leaves the newer reason.
func carry(s *state.State, stamp state.Stamp, earlier Earlier) error {
	isDeferred := s.Item(earlier.Now).Status == state.Deferred
	switch {
	case earlier.Status == state.Deferred && isDeferred:
		return nil
	case earlier.Status == state.Deferred:
		return s.Defer(stamp, earlier.Now, earlier.Reason)
	case isDeferred:
		if err := s.Undefer(stamp, earlier.Now, ""); err != nil {
			return err
		}
	}
	return s.Skip(stamp, earlier.Now, earlier.Reason)
}
