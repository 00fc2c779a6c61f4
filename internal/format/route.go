package format

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Apply implements [contract.Formats].
func (s set) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	routed, err := s.route(ctx, snap, req.Calls)
	if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
		return contract.Outcome{Refusal: refusal}, nil
	} else if err != nil {
		return contract.Outcome{}, err
	}
	var outcomes []contract.Outcome
	for _, m := range able[commander](s) {
		if req.Calls = routed[m.Name()]; len(req.Calls) == 0 {
			continue
		}
		outcome, err := m.Apply(ctx, snap, req)
		if err != nil {
			return contract.Outcome{}, err
		}
		outcomes = append(outcomes, outcome)
	}
	return join(outcomes), nil
}

// join returns the outcome of a comment, given that of each contract's share in it.
func join(outcomes []contract.Outcome) (sum contract.Outcome) {
	var effects, scopes, subjects []string
	for _, o := range outcomes {
		sum.Documents = append(sum.Documents, o.Documents...)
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
			effects = append(effects, o.Fingerprint)
		}
		if len(o.Edits) > 0 {
			scopes, subjects = append(scopes, o.CommitScope), append(subjects, o.CommitSubject)
		}
	}
	sum.Fingerprint, sum.CommitScope, sum.CommitSubject = contract.JoinFingerprints(effects), strings.Join(scopes, ","), strings.Join(subjects, "; ")
	switch {
	case sum.Recorded: // a comment takes effect once, whatever has become of a part of that
		return contract.Outcome{Documents: sum.Documents, Recorded: true, NeedsReply: sum.NeedsReply, Fingerprint: sum.Fingerprint, Views: sum.Views}
	case sum.Refusal != nil:
		return contract.Outcome{Documents: sum.Documents, Refusal: sum.Refusal}
	}
	return sum
}

// route shares calls out, by the member's name. If one is for nobody, the error is a [*contract.Refusal].
func (s set) route(ctx context.Context, snap contract.Snapshot, calls []contract.Call) (map[string][]contract.Call, error) {
	routed := make(map[string][]contract.Call)
	for _, call := range calls {
		meant, err := s.choose(ctx, snap, call.Readings())
		if err != nil {
			return nil, err
		}
		for _, reading := range meant {
			if reading.Mistake != nil {
				return nil, reading.Mistake
			}
			name := s.named(reading.Format).Name()
			routed[name] = append(routed[name], reading)
		}
	}
	return routed, nil
}

// choose returns the readings of a line that are meant. A line that names
// nothing is for every contract that has a document. If no reading fits, it
// returns the likeliest, whose contract can best say what is wrong.
func (s set) choose(ctx context.Context, snap contract.Snapshot, readings []contract.Call) ([]contract.Call, error) {
	if len(readings) == 1 {
		return readings, nil
	}
	present, err := filter(readings, func(r contract.Call) (bool, error) { return s.named(r.Format).Present(ctx, snap) })
	if err != nil || len(present) == 0 {
		return readings[:1], err
	}
	naming := slices.DeleteFunc(slices.Clone(present), func(r contract.Call) bool { return len(r.Args) == 0 })
	switch len(naming) {
	case 0:
		return present, nil
	case 1:
		return naming, nil
	}
	having, err := filter(naming, func(r contract.Call) (bool, error) { return s.named(r.Format).Has(ctx, snap, r) })
	switch {
	case err != nil || len(having) == 0:
		return naming[:1], err
	case len(having) > 1:
		return nil, &contract.Refusal{Cause: fmt.Sprintf("what /%s names is both in the %s files and in the %s files; write it in full, as `/stateward help` shows",
			having[0].Name, having[0].Format, having[1].Format)}
	}
	return having, nil
}

func filter(calls []contract.Call, keep func(contract.Call) (bool, error)) (kept []contract.Call, _ error) {
	for _, call := range calls {
		if ok, err := keep(call); err != nil {
			return nil, err
		} else if ok {
			kept = append(kept, call)
		}
	}
	return kept, nil
}

// A hearing gives the share of one member in a cited comment's calls.
type hearing func(m member, comment int64, calls []contract.Call) []contract.Call

// hear returns the hearing for a snapshot. A comment that cannot be routed says nothing to anyone.
func (s set) hear(ctx context.Context, snap contract.Snapshot) hearing {
	heard := make(map[int64]map[string][]contract.Call)
	return func(m member, comment int64, calls []contract.Call) []contract.Call {
		if _, ok := heard[comment]; !ok {
			heard[comment], _ = s.route(ctx, snap, calls)
		}
		return heard[comment][m.Name()]
	}
}

// confine has a member's decisions hear only the calls that are meant for it.
func (h hearing) confine(m member, decisions []contract.Decision) []contract.Decision {
	for i, d := range decisions {
		if d.MadeBy == nil {
			continue
		}
		decisions[i].MadeBy = func(said map[int64][]contract.Call) bool {
			own := make(map[int64][]contract.Call, len(said))
			for comment, calls := range said {
				own[comment] = h(m, comment, calls)
			}
			return d.MadeBy(own)
		}
	}
	return decisions
}
