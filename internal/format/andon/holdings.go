package andon

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// wholeLedger is the subject of a decision about the ledger as a whole.
var wholeLedger = contract.Subject{Document: Name}

func subjectNamed(name string) contract.Subject { return contract.Subject{Document: Name, Name: name} }

// gapSubject is the subject of skipping, deferring, resuming and retiring a gap.
func gapSubject(slug string) contract.Subject { return subjectNamed("gaps/" + slug) }

// decides returns the subject of an owner's entry.
func (e entry) decides() contract.Subject {
	switch e.kind {
	case authorize:
		return subjectNamed("authorization of " + e.subject)
	case override:
		return subjectNamed("override of " + string(e.wire()))
	}
	return gapSubject(e.subject)
}

// Holdings implements [contract.Format].
func (Format) Holdings(ctx context.Context, stored *Stored, touched contract.Paths) (contract.Holdings, error) {
	l, err := stored.ledger(ctx)
	if err != nil || !l.Exists() {
		return contract.Holdings{}, err
	}
	places, err := stored.placeHoldings(ctx, touched)
	if err != nil {
		return contract.Holdings{}, err
	}
	holdings := contract.Holdings{List: slices.Concat(places, l.stageHoldings(), l.overrideHoldings())}
	for _, gap := range l.Gaps {
		holdings.List = append(holdings.List, l.gapHoldings(gap)...)
	}
	// A change that leaves an unreadable ledger alone is only warned about it.
	if len(l.faults) > 0 && len(touched.Under(l.Dir)) > 0 {
		holdings.Unreadable = []string{Name}
	}
	return holdings, nil
}

// gapHoldings returns the skip or deferral of a gap and its authorization, as far as it has them.
func (l *Ledger) gapHoldings(gap *Record) []contract.Holding {
	var holdings []contract.Holding
	for _, e := range []entry{l.setAsideBy(gap.Slug), l.authorizedBy(gap.Slug)} {
		if e.kind != "" {
			holdings = append(holdings, gapHolding(e, gap))
		}
	}
	return holdings
}

// gapHolding returns what a skip, a deferral or an authorization means for a gap.
func gapHolding(e entry, gap *Record) contract.Holding {
	h := contract.Holding{Subject: e.decides(), File: gap.Path, Line: gap.line("title")}
	decided := "deferred"
	switch e.kind {
	case authorize:
		h.Name, h.AgentMayRemove = "the authorization of the gap "+gap.Slug, gap.closed()
		decided = "authorized up to the blast radius " + e.bullets["blast-radius"]
	case skip:
		h.Name, decided = "the skip of the gap "+gap.Slug, "skipped"
	default:
		h.Name = "the deferral of the gap " + gap.Slug
	}
	id, reason := gap.identity(), e.bullets["reason"]
	h.Value = fmt.Sprintf("%q %q %q %q", decided, id.title, id.proposal, reason)
	h.Text = fmt.Sprintf("%s, is %s: %q", id, decided, reason)
	return h
}

// overrideHoldings returns the last override of each wire for each piece of its evidence.
func (l *Ledger) overrideHoldings() []contract.Holding {
	// An override of a tier 1 contradiction means nothing, and nobody can confirm it.
	contradictions := make(map[string]bool)
	for _, evidence := range l.Evidence {
		if evidence.contradicts() {
			contradictions[standing{evidence: evidence}.mark()] = true
		}
	}
	latest := make(map[string]contract.Holding)
	for _, e := range l.log {
		if e.kind == override && !contradictions[e.bullets["evidence"]] {
			h := l.overrideHolding(e)
			latest[h.Subject.Name+"\n"+h.Aspect] = h
		}
	}
	var holdings []contract.Holding
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		holdings = append(holdings, latest[key])
	}
	return holdings
}

func (l *Ledger) overrideHolding(e entry) contract.Holding {
	text := fmt.Sprintf("its evidence is %s, and the reason is %q", e.bullets["evidence"], e.bullets["reason"])
	return contract.Holding{
		Subject: e.decides(), Aspect: e.bullets["evidence"] + " " + e.bullets["digest"], Value: text,
		Name: "the override of the wire " + string(e.wire()), Text: text, File: l.LogPath(), Line: e.line,
	}
}

// stageHoldings returns the stages of the stream. An agent may put a new one
// between any two, so their order is no fixed value. [review.checkStream] guards it.
func (l *Ledger) stageHoldings() []contract.Holding {
	var holdings []contract.Holding
	seen := make(map[string]bool)
	for _, stage := range l.Stages {
		if !seen[stage.name()] {
			holdings = append(holdings, contract.Holding{
				Subject: subjectNamed("stream"), Aspect: stage.name(), Value: "a stage",
				Name: "the stage " + stage.name(), Text: "a part of the stream", File: stage.Path, AgentMayAdd: true,
			})
		}
		seen[stage.name()] = true
	}
	return holdings
}

// coverageOf says that a decision gives a holding its value.
func coverageOf(h contract.Holding) contract.Coverage {
	return contract.Coverage{Subject: h.Subject, Aspect: h.Aspect, Value: h.Value}
}

// removalOf says that a decision removes a holding.
func removalOf(h contract.Holding) contract.Coverage {
	return contract.Coverage{Subject: h.Subject, Aspect: h.Aspect}
}
