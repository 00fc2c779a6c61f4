package andon

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// stream returns the stages in order.
func (l *Ledger) stream() []*Record {
	return slices.SortedStableFunc(slices.Values(l.Stages), func(a, b *Record) int {
		return cmp.Compare(a.Fields.number("order"), b.Fields.number("order"))
	})
}

// hops returns the wires between the stages: those that legacy stages name, or else from each to the next.
func (l *Ledger) hops() (wires []Wire) {
	stream := l.stream()
	for i, s := range stream {
		for _, to := range s.feeds {
			wires = append(wires, Wire(s.name()+"->"+to))
		}
		if !s.legacy && i+1 < len(stream) {
			wires = append(wires, Wire(s.name()+"->"+stream[i+1].name()))
		}
	}
	return wires
}

// A standing is where a wire stands.
type standing struct {
	verdict  string
	evidence *Record // the evidence that gives the verdict, or nil
	held     bool    // true if that evidence is a tier 1 contradiction
}

// standings returns where each wire with evidence stands on a day.
func (l *Ledger) standings(today time.Time) map[Wire]standing {
	wires := make(map[Wire]standing)
	for _, e := range l.Evidence {
		wires[e.wire()] = standing{evidence: e}
	}
	for wire, s := range wires {
		s.evidence, s.verdict = l.follow(s.evidence, today)
		wires[wire] = s
	}
	for _, hold := range l.holds() {
		wires[hold.wire()] = standing{verdict: red, evidence: hold, held: true}
	}
	return wires
}

// follow returns the last of the evidence on a wire that supersedes some, and its verdict on a day.
// That is unknown if a link dangles or loops, or if the evidence has expired.
func (l *Ledger) follow(e *Record, today time.Time) (*Record, string) {
	for range len(l.Evidence) {
		if !e.Fields.has("superseded_by") {
			if until := e.Fields.Text("valid_until"); until != "" && today.UTC().Format(time.DateOnly) > until {
				break
			}
			return e, e.verdict()
		}
		next := find(l.Evidence, e.Fields.Text("superseded_by"))
		if next == nil || next.wire() != e.wire() {
			break
		}
		e = next
	}
	return e, unknown
}

func (l *Ledger) verdictOn(e *Record, today time.Time) string {
	_, verdict := l.follow(e, today)
	return verdict
}

// holds returns the tier 1 contradictions that stand. Only green evidence of
// tier 1 on its wire ends one: that which it names as its successor, or a later one.
func (l *Ledger) holds() (holds []*Record) {
	proves := func(e *Record, wire Wire) bool {
		return e != nil && e.wire() == wire && e.indexed() && e.verdict() == green && len(e.faults) == 0
	}
	proven := make(map[Wire]bool)
	for _, e := range slices.Backward(l.Evidence) {
		switch {
		case proves(e, e.wire()) && !e.Fields.has("superseded_by"):
			proven[e.wire()] = true
		case e.contradicts() && !proven[e.wire()] && !proves(find(l.Evidence, e.Fields.Text("superseded_by")), e.wire()):
			holds = append(holds, e)
		}
	}
	slices.Reverse(holds)
	return holds
}

// mark returns what an override of a wire is bound to: its verdict and the evidence for that.
func (s standing) mark() string {
	if s.evidence == nil {
		return "none"
	}
	return fmt.Sprintf("%s (%s)", s.evidence.Slug, s.evidence.verdict())
}
