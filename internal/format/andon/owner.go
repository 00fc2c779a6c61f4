package andon

// This file reads what the owner has decided from the log, and makes a decision of each new entry in the owner's name.

import (
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// latest returns the owner's last entry about a gap that is of one of some kinds. It is zero if there is none.
func (l *Ledger) latest(gap string, kinds ...entryKind) entry {
	for _, e := range slices.Backward(l.decided[gap]) {
		if slices.Contains(kinds, e.kind) {
			return e
		}
	}
	return entry{}
}

// setAsideBy returns the skip or deferral that holds for a gap. It is zero if the gap is to be worked on.
func (l *Ledger) setAsideBy(gap string) entry {
	if e := l.latest(gap, skip, deferral, resume); e.kind != resume {
		return e
	}
	return entry{}
}

// setAside returns how the owner has put a gap aside, or "" if it is to be worked on.
func (l *Ledger) setAside(gap string) entryKind { return l.setAsideBy(gap).kind }

// authorizedBy returns the authorization that holds for a gap. It is zero if there is none.
//
// Its digest need not fit the gap any more. The check makes every change to an authorized gap a decision.
func (l *Ledger) authorizedBy(gap string) entry { return l.latest(gap, authorize) }

// authorized reports whether a gap's blast radius is within a level, or within what the owner has allowed it.
func (l *Ledger) authorized(gap *Record, level string) bool {
	within := func(allowed string) bool {
		return slices.Contains(Radii, allowed) && rank(Radii, gap.radius()) <= rank(Radii, allowed)
	}
	return within(level) || within(l.authorizedBy(gap.Slug).bullets["blast-radius"])
}

// overridden reports whether the owner has overridden a wire as it stands. Other evidence needs another decision.
func (l *Ledger) overridden(wire Wire, s standing) bool {
	return !s.held && slices.ContainsFunc(l.decided[string(wire)], func(e entry) bool {
		digest := e.bullets["digest"]
		sameEvidence := e.bullets["evidence"] == s.mark() && (digest == "" || digest == evidenceDigest(s.evidence))
		return e.kind == override && (sameEvidence || s.verdict == green)
	})
}

// summary says in plain words what an entry in the owner's name decides.
func (e entry) summary() string {
	if reason := e.bullets["reason"]; reason != "" {
		return fmt.Sprintf("%s: %q", e.action(), reason)
	}
	return e.action()
}

// action is [entry.summary] without the reason.
func (e entry) action() string {
	switch e.kind {
	case authorize:
		return fmt.Sprintf("Authorize the gap %s, with the blast radius %s", e.subject, e.bullets["blast-radius"])
	case override:
		return fmt.Sprintf("Override the wire %s, whose evidence is %s", e.subject, e.bullets["evidence"])
	case deferral:
		return "Defer the gap " + e.subject
	case skip:
		return "Skip the gap " + e.subject
	default:
		return "Take up the gap " + e.subject + " again"
	}
}

// ownerKeys are the bullets that mean something in an owner's entry.
var (
	ownerKeys       = []string{"blast-radius", "evidence", "digest", "reason", "source"}
	ownerKeyPattern = lazyregexp.New(` - (?:blast[-_]radius|evidence|digest|reason|source):`)
)

// codeText returns what the code of an owner's entry is a digest of.
//
// That is the entry as we write it. For one with no digest it is the text on one line, as in the codes
// that owners have posted, unless that line could also be read as other bullets than the entry has.
func (e entry) codeText() string {
	keys := 0
	for _, p := range e.parts {
		if slices.Contains(ownerKeys, p.key) {
			keys++
		}
	}
	switch {
	case keys != len(ownerKeyPattern.FindAllString(e.asWritten(), -1)):
		return fmt.Sprintf("%q %q", unescapeName(e.heading), e.parts)
	case e.bullets["digest"] != "":
		return e.asWeWrite()
	}
	return e.asWritten()
}

// decideEntry records the decision that a new entry in the owner's name makes.
func (r *review) decideEntry(e entry) {
	d := contract.Decision{
		Key: string(e.kind) + " " + e.subject, New: e.codeText(), Subject: e.decides(), Summary: e.summary(),
		Action: e.action(), Reason: e.bullets["reason"],
		Comment: e.comment(), NeedsReply: true,
		MadeBy: func(said map[int64][]contract.Call) bool { return r.head.madeBy(e, said[e.comment()]) },
	}
	switch e.kind {
	case override:
		d.Covers = []contract.Coverage{coverageOf(r.head.overrideHolding(e))}
	case resume:
		d.Covers = []contract.Coverage{{Subject: e.decides()}}
		if gap := find(r.head.Gaps, e.subject); gap != nil {
			d.Title = gap.identity().title
		}
	default:
		if gap := r.gapMeantBy(e); gap != nil {
			d.Covers = []contract.Coverage{coverageOf(gapHolding(e, gap))}
			d.Title = gap.identity().title
			if proposal := gap.identity().proposal; proposal != "" {
				d.Details = []string{"The proposal is " + proposal}
			}
		}
	}
	for _, p := range e.parts {
		switch {
		case p.key == "":
			d.Details = append(d.Details, "The entry also says: "+p.value)
		case !slices.Contains(ownerKeys, p.key) || p.value != e.bullets[p.key]:
			d.Details = append(d.Details, "The entry also says: "+p.key+": "+p.value)
		}
	}
	r.Decide(Name, r.head.LogPath(), e.line, d)
}

// gapMeantBy returns the gap as the owner knew it when deciding, or nil if that cannot be told.
// If the head has it otherwise, the check asks the owner about the head's version too.
func (r *review) gapMeantBy(e entry) *Record {
	was, now := find(r.base.Gaps, e.subject), find(r.head.Gaps, e.subject)
	if digest := e.bullets["digest"]; digest != "" {
		for _, gap := range []*Record{now, was} {
			if gap != nil && gap.identity().digest() == digest {
				return gap
			}
		}
		return nil
	}
	// Earlier versions recorded no digest, and their command may have run after the pull request reworded the title.
	if e.comment() != 0 && was != nil && now != nil && !now.closed() {
		if before := was.identity(); before.hasProposal() && before.proposal == now.identity().proposal {
			return now
		}
	}
	return was
}

// madeBy reports whether the calls of the comment that an entry cites make that entry.
// If they decide its subject more than once, the last such entry must be that of the last call.
func (l *Ledger) madeBy(e entry, calls []contract.Call) bool {
	var orders []order
	for _, call := range calls {
		o := orderOf(call)
		if o.kind != "" && o.names(e.subject) && (entry{kind: o.kind, subject: e.subject}).decides() == e.decides() {
			orders = append(orders, o)
		}
	}
	isLast := !slices.ContainsFunc(l.decided[e.subject], func(other entry) bool {
		return other.line > e.line && other.comment() == e.comment() && other.decides() == e.decides()
	})
	if isLast && len(orders) > 1 {
		orders = orders[len(orders)-1:]
	}
	return slices.ContainsFunc(orders, func(o order) bool { return o.kind == e.kind && plainText(o.reason) == e.bullets["reason"] })
}

// checkOrder asks the owner which of several entries about a gap is the last word, unless their comments show that.
// Each entry has its own proof, and none of those says where in the log it stands.
func (r *review) checkOrder(added []bool) {
	var subjects []contract.Subject
	series := make(map[contract.Subject][]entry) // from the first new entry on
	for i, e := range r.head.log {
		subject := e.decides()
		if !e.isOwners() || e.kind == override || !added[i] && series[subject] == nil {
			continue
		}
		if series[subject] == nil {
			subjects = append(subjects, subject)
		}
		series[subject] = append(series[subject], e)
	}
	for _, subject := range subjects {
		entries := series[subject]
		if last := entries[len(entries)-1]; !r.inKnownOrder(entries) {
			r.Decide(Name, r.head.LogPath(), last.line, contract.Decision{
				Key: "last word on " + subject.Name, New: last.codeText(), Subject: subject,
				Summary: fmt.Sprintf("Of %d entries about %s, let this one stand: %s", len(entries), last.subject, last.summary()),
			})
		}
	}
}

// inKnownOrder reports whether the last of some entries about a gap is known to be the owner's last word.
func (r *review) inKnownOrder(entries []entry) bool {
	first, last := entries[0], entries[len(entries)-1]
	switch {
	case len(entries) == 1:
		return true
	case last.comment() == 0:
		return false
	case first.kind == resume && r.base.setAside(first.subject) == "":
		return false // There was nothing to resume yet.
	}
	return !slices.ContainsFunc(entries, func(e entry) bool { return e.comment() > last.comment() })
}
