package andon

import (
	"cmp"
	"fmt"
	"strings"
)

// isOld reports whether the base has the evidence too.
func (r *review) isOld(evidence *Record) bool { return find(r.base.Evidence, evidence.Slug) != nil }

// checkEvidence reports old evidence whose result has changed, and new evidence that is ignored or not allowed.
func (r *review) checkEvidence() {
	counters := cmp.Or(r.base.Counters(), &Counters{})
	for _, now := range r.head.Evidence {
		was, wire, at := find(r.base.Evidence, now.Slug), now.wire(), now.line("verdict")
		switch s := r.wires[wire]; {
		case was != nil && was.Fields.has("verdict") && claim(was) != claim(now):
			r.breach("evidence "+now.Slug, claim(now),
				fmt.Sprintf("Rewrite the evidence %s from %s to %s", now.Slug, claim(was), claim(now)),
				verdictEdited.At(now.Path, at,
					"this evidence said %s, and now says %s; restore it, and file new evidence", claim(was), claim(now)))
		case was != nil:
			r.checkSuccession(was, now)
		case now.verdict() != green && r.isOld(s.evidence) && (s.verdict == green || now.contradicts() && !s.held):
			rule := shadowed
			if now.contradicts() {
				rule = tier1
			}
			r.Add(rule.At(now.Path, at, "this is %s, and does not count, as the older %s comes after it; "+
				"name it so that it sorts last, or name it in that one's superseded_by", now.verdict(), s.evidence.Slug))
		case counters.escalated(wire) && r.before[wire].verdict != green:
			r.breach("attempt "+now.Slug, claim(now), fmt.Sprintf("Accept the new evidence %s on the escalated wire %s", now.Slug, wire),
				thrash.At(now.Path, at, "this is another attempt on %s, which is escalated; stop and ask the owner", wire))
		}
	}
}

// checkSuccession keeps a change of superseded_by from putting old green evidence in the place of newer.
func (r *review) checkSuccession(was, now *Record) {
	s, successor := r.wires[now.wire()], now.Fields.Text("superseded_by")
	turnsGreen := s.verdict == green && r.before[now.wire()].verdict != green
	if successor != was.Fields.Text("superseded_by") && turnsGreen && r.isOld(s.evidence) {
		r.breach("successor of "+now.Slug, successor,
			fmt.Sprintf("Let the old evidence %s stand for %s again", s.evidence.Slug, now.wire()),
			verdictEdited.At(now.Path, now.line("superseded_by"),
				"this turns %s green with no new evidence; restore superseded_by, and file some", now.wire()))
	}
}

// claim returns what evidence says, which may never change.
func claim(e *Record) string {
	var parts []string
	for _, key := range []string{"verdict", "strategy", "tier", "valid_until"} {
		if e.Fields.has(key) {
			parts = append(parts, key+" "+e.Fields.Text(key))
		}
	}
	if e.Fields.isTrue("non_overridable") {
		parts = append(parts, "non-overridable")
	}
	return fmt.Sprintf("%q", strings.Join(parts, ", ")+" on "+string(e.wire()))
}

// checkHolds reports each tier 1 contradiction of the base that ends without new proof, and warns of those that stand.
func (r *review) checkHolds() {
	for _, was := range r.base.holds() {
		now, s := find(r.head.Evidence, was.Slug), r.wires[was.wire()]
		if now == nil || claim(now) != claim(was) || !s.held && r.isOld(s.evidence) {
			r.Add(tier1.At(was.Path, was.line("verdict"), "this tier 1 contradiction of %s was edited, removed or set aside; "+
				"restore it, since only new green evidence of tier 1 ends it", was.wire()))
		}
	}
	for _, hold := range r.head.holds() {
		r.Add(stopped.At(hold.Path, hold.line("verdict"),
			"tier 1 evidence contradicts %s, and nothing overrides that; change the claim, and prove it at tier 1", hold.wire()))
	}
}
