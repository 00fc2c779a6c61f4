package format

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// Apply gives each format the calls that are meant for it.
func (s set) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	routed, err := s.route(ctx, snap, req.Calls)
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		return contract.Outcome{Refusal: refusal}, nil
	}
	if err != nil {
		return contract.Outcome{}, err
	}
	var outcomes []contract.Outcome
	for _, f := range s {
		req.Calls = routed[f]
		if len(req.Calls) == 0 {
			continue
		}
		outcome, err := f.Apply(ctx, snap, req)
		if err != nil {
			return contract.Outcome{}, err
		}
		outcomes = append(outcomes, outcome)
	}
	return joinOutcomes(outcomes), nil
}

// joinOutcomes returns the outcome of a comment, given that of each format's share in it.
func joinOutcomes(outcomes []contract.Outcome) contract.Outcome {
	var sum contract.Outcome
	var fingerprints, scopes, subjects []string
	for _, o := range outcomes {
		sum.Documents = append(sum.Documents, o.Documents...)
		sum.Subjects = append(sum.Subjects, o.Subjects...)
		if sum.Refusal == nil {
			sum.Refusal = o.Refusal
		}
		sum.Recorded = sum.Recorded || o.Recorded
		sum.NeedsReply = sum.NeedsReply || o.NeedsReply
		sum.Edits = append(sum.Edits, o.Edits...)
		sum.Changes = append(sum.Changes, o.Changes...)
		sum.Answers = append(sum.Answers, o.Answers...)
		sum.Views = append(sum.Views, o.Views...)
		if o.Fingerprint != "" {
			fingerprints = append(fingerprints, o.Fingerprint)
		}
		if len(o.Edits) > 0 {
			scopes = append(scopes, o.CommitScope)
			subjects = append(subjects, o.CommitSubject)
		}
	}
	sum.Fingerprint = contract.JoinFingerprints(fingerprints)
	sum.CommitScope = strings.Join(scopes, ",")
	sum.CommitSubject = strings.Join(subjects, "; ")

	switch {
	case sum.Recorded: // a comment takes effect once, even if only a part of that effect is still there
		return contract.Outcome{
			Documents: sum.Documents, Recorded: true, NeedsReply: sum.NeedsReply, Fingerprint: sum.Fingerprint, Views: sum.Views,
		}
	case sum.Refusal != nil:
		return contract.Outcome{Documents: sum.Documents, Subjects: sum.Subjects, Refusal: sum.Refusal}
	}
	return sum
}

// routedCalls is the calls of one comment, by the format that each is meant for.
type routedCalls map[kit.Bound][]contract.Call

// route shares a comment's calls out. If one is for no format, the error is a [*contract.Refusal].
func (s set) route(ctx context.Context, snap contract.Snapshot, calls []contract.Call) (routedCalls, error) {
	routed := routedCalls{}
	for _, call := range calls {
		meant, err := s.choose(ctx, snap, call.Readings())
		if err != nil {
			return nil, err
		}
		for _, reading := range meant {
			if reading.Mistake != nil {
				return nil, reading.Mistake
			}
			f := s.declarer(reading)
			routed[f] = append(routed[f], reading)
		}
	}
	return routed, nil
}

// declarer returns the format that declares a call's command.
func (s set) declarer(call contract.Call) kit.Bound {
	i := slices.IndexFunc(s, func(f kit.Bound) bool { return f.Describe().Name == call.Format })
	return s[max(0, i)]
}

// choose returns the readings of a line that are meant. A line that names
// nothing is for every format that has a document. If no reading fits, it
// returns the likeliest, whose format can best say what is wrong.
func (s set) choose(ctx context.Context, snap contract.Snapshot, readings []contract.Call) ([]contract.Call, error) {
	if len(readings) == 1 {
		return readings, nil
	}
	present, err := filter(readings, func(r contract.Call) (bool, error) { return s.declarer(r).Present(ctx, snap) })
	if err != nil || len(present) == 0 {
		return readings[:1], err
	}
	naming := slices.DeleteFunc(slices.Clone(present), func(r contract.Call) bool { return len(r.Args) == 0 })
	switch len(naming) {
	case 0:
		return s.withoutOptIn(present, func(r contract.Call) bool { return r.Mistake != nil }), nil
	case 1:
		return naming, nil
	}
	having, err := filter(naming, func(r contract.Call) (bool, error) { return s.declarer(r).Has(ctx, snap, r) })
	having = s.withoutOptIn(having, func(contract.Call) bool { return true })
	switch {
	case err != nil || len(having) == 0:
		return naming[:1], err
	case len(having) > 1:
		return nil, contract.Refuse("what /%s names is both in the %s files and in the %s files; write it in full, as `/stateward help` shows",
			having[0].Name, having[0].Format, having[1].Format)
	}
	return having, nil
}

// withoutOptIn leaves out those readings of opt-in formats for which a function is true, unless none would be left.
func (s set) withoutOptIn(readings []contract.Call, givesWay func(contract.Call) bool) []contract.Call {
	rest := slices.DeleteFunc(slices.Clone(readings), func(r contract.Call) bool { return s.declarer(r).Describe().OptIn && givesWay(r) })
	if len(rest) == 0 {
		return readings
	}
	return rest
}

func filter(calls []contract.Call, keep func(contract.Call) (bool, error)) ([]contract.Call, error) {
	var kept []contract.Call
	for _, call := range calls {
		ok, err := keep(call)
		if err != nil {
			return nil, err
		}
		if ok {
			kept = append(kept, call)
		}
	}
	return kept, nil
}

// A citedRouter routes the calls of a comment that a decision cites.
type citedRouter func(comment int64, calls []contract.Call) routedCalls

// citedCalls returns a router that routes each comment once, by what a snapshot holds.
func (s set) citedCalls(ctx context.Context, snap contract.Snapshot) citedRouter {
	known := make(map[int64]routedCalls)
	return func(comment int64, calls []contract.Call) routedCalls {
		if _, ok := known[comment]; !ok {
			known[comment], _ = s.route(ctx, snap, calls) // a comment that cannot be routed proves nothing
		}
		return known[comment]
	}
}

// confine makes a format's decisions see only the calls that are meant for that
// format. Otherwise a /skip for one format could prove a skip in another.
func confine(decisions []contract.Decision, f kit.Bound, route citedRouter) []contract.Decision {
	for i, d := range decisions {
		if d.MadeBy == nil {
			continue
		}
		decisions[i].MadeBy = func(said map[int64][]contract.Call) bool {
			own := make(map[int64][]contract.Call, len(said))
			for comment, calls := range said {
				own[comment] = route(comment, calls)[f]
			}
			return d.MadeBy(own)
		}
	}
	return decisions
}
