package andon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A replay walks the head's log, keeping what was known at each entry.
//
// Evidence has no history, so it only speaks for the present. It is held
// against an entry that the change adds, for each wire that no later entry tries
// again or reopens. Otherwise the log's own verdicts count.
type replay struct {
	*review
	place     map[string]int // of each stage, from 1, by its name and by its slug
	end       int            // the place beyond the last
	lastTry   map[Wire]int   // the index of the last pass or reopening on each wire
	final     int            // and of the last of all
	all, hops []Wire         // every one that is named anywhere, in order; those between stages

	cursor   int // where the last pass left it
	verdicts map[Wire]string
	reopens  map[Wire]int
}

const untried = "without evidence"

// replay judges the entries of a log in order. Added says of each whether the change adds it.
func (r *review) replay(log []entry, added []bool) {
	p := &replay{review: r, place: map[string]int{}, lastTry: map[Wire]int{}, verdicts: map[Wire]string{}, reopens: map[Wire]int{}}
	p.cursor, p.end = 1, len(r.head.Stages)+1
	for i, s := range r.head.stream() {
		p.place[s.name()], p.place[s.Slug] = i+1, cmp.Or(p.place[s.Slug], i+1)
	}
	for i, e := range log {
		if e.kind == pass || e.kind == subCycle {
			p.lastTry[e.wire()], p.final = i, i
		}
	}
	p.hops = r.head.hops()
	p.all = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.hops, slices.Collect(maps.Keys(p.lastTry)), slices.Collect(maps.Keys(p.wires))))))
	for i, e := range log {
		switch {
		case len(r.Problems)+len(r.Decisions) > maxFindings:
			r.Add(unreadable.At(r.head.LogPath(), e.line, "the check stops here, after %d faults; mend those first", maxFindings))
			return
		case e.kind == pass:
			p.pass(i, e, added[i])
		case e.kind == subCycle:
			p.work(e, added[i])
			p.reopens[e.wire()] = max(p.reopens[e.wire()]+1, e.count)
		case e.kind == converged && (added[i] || r.WantsInherited()):
			p.converge(i, e, added[i])
		case e.isOwners() && added[i]:
			p.decision(e)
		}
	}
	for spelt, n := range cmp.Or(r.head.Counters(), &Counters{}).Reopens {
		p.reopens[wireOf(spelt)] = max(p.reopens[wireOf(spelt)], n)
	}
	for _, wire := range slices.Sorted(maps.Keys(p.reopens)) {
		if p.reopens[wire] >= maxReopens && r.wires[wire].verdict != green {
			r.Add(stopped.At(r.head.LogPath(), log[p.lastTry[wire]].line, "%s was reopened %d times, so it is escalated; make no further attempt, and ask the owner", wire, p.reopens[wire]))
		}
	}
}

// fault records what is wrong with an entry. An old one only gets a warning.
func (p *replay) fault(e entry, added bool, rule contract.Rule, what, remedy string) {
	problem := rule.At(p.head.LogPath(), e.line, "%s %s; %s", e.heading, what, remedy)
	switch {
	case !added:
		p.AddInherited(problem)
	case rule.Fixed:
		p.Add(problem)
	default:
		p.breach(rule.ID, e.asWritten()+"\n"+what, fmt.Sprintf("Accept that %s %s", e.heading, what), problem)
	}
}

func (p *replay) work(e entry, added bool) {
	s := p.wires[e.wire()]
	released := e.kind == pass && (p.head.overridden(e.wire(), s) || s.verdict == green && p.before[e.wire()].verdict == green)
	if n := p.reopens[e.wire()]; n >= maxReopens && !released {
		p.fault(e, added, thrash, fmt.Sprintf("works on %s after it was reopened %d times", e.wire(), n), "it is escalated, so stop and ask the owner")
	}
}

func (p *replay) pass(i int, e entry, added bool) {
	own, verdict := e.wire(), e.bullets["verdict"]
	if added && !e.legacy {
		p.validate(e)
	}
	p.work(e, added)
	if gap := find(p.head.Gaps, e.gap()); added && gap != nil && (verdict == green || verdict == red) {
		aside := p.head.setAsideBy(gap.Slug)
		if aside.line > e.line && p.base.setAside(gap.Slug) == "" {
			aside = entry{} // The owner set the gap aside after this pass.
		}
		p.checkWork(gap, aside.kind, p.head.LogPath(), e.line)
	}
	if e.legacy {
		if verdict, _, _ = strings.Cut(verdict, " "); verdict == red {
			p.reopens[own]++
		}
	}
	if _, to := own.ends(); to != "" {
		p.verdicts[own] = verdict
	}

	here, next := p.place[e.bullets["stage"]], p.destination(e)
	for _, wire := range p.all {
		stage, _ := wire.ends()
		from := p.place[stage]
		beyond := from > 0 && from < max(here, next)
		newly := beyond && from >= p.cursor
		// A pass may find the wire behind it red, provided that it goes no further.
		if newly || beyond && wire != own || wire == own && next > here {
			verdict := p.stands(i, added, wire)
			if verdict == "" && newly && added && !e.legacy && p.wires[wire].evidence == nil && slices.Contains(p.hops, wire) {
				verdict = untried
			}
			p.cross(e, added, wire, verdict)
		}
	}
	p.cursor = cmp.Or(next, here, p.cursor)
}

// destination returns the place of a pass's next cursor, or 0 if it stays. One that names neither a stage nor the pass's gap has left the stream.
func (p *replay) destination(e entry) int {
	cursor, gap, _ := strings.Cut(e.bullets["next-cursor"], "::")
	next := p.place[strings.TrimSpace(cursor)]
	if next == 0 && !e.legacy && cursor != e.bullets["stage"] && cmp.Or(gap, cursor) != e.bullets["gap"] {
		return p.end
	}
	return next
}

func (p *replay) validate(e entry) {
	for _, key := range []string{"stage", "wire", "gap", "verdict", "next-cursor"} {
		if e.bullets[key] == "" {
			p.Add(invalid.At(p.head.LogPath(), e.line, "%s has no %s; write the entry with `stateward andon append-log`", e.heading, key))
		}
	}
	if verdict := e.bullets["verdict"]; verdict != "" && !slices.Contains(verdicts, verdict) {
		p.Add(invalid.At(p.head.LogPath(), e.line, "%s has the verdict %.40q; use green, red or unknown", e.heading, verdict))
	}
}

// stands returns the verdict on a wire at an entry, or "" if nothing is known of it then.
func (p *replay) stands(i int, added bool, wire Wire) string {
	logged, s := p.verdicts[wire], p.wires[wire]
	switch {
	case added && s.held && (p.lastTry[wire] <= i || p.before[wire].held):
		return red
	case !added || p.lastTry[wire] > i, p.lastTry[wire] == i && logged != green:
		return logged
	case s.evidence == nil && logged == green:
		return untried
	}
	return cmp.Or(s.verdict, logged)
}

// cross judges a pass that gets beyond a wire.
func (p *replay) cross(e entry, added bool, wire Wire, verdict string) {
	switch s := p.wires[wire]; {
	case verdict == green || verdict == "" || p.head.overridden(wire, s) || !added && !p.WantsInherited():
	case s.held && added:
		p.fault(e, added, tier1, fmt.Sprintf("advances past %s, which is %s at tier 1", wire, verdict), p.tier1Remedy(wire))
	default:
		what := fmt.Sprintf("advances past %s, which is %s", wire, verdict)
		remedy := "stay until it is green"
		if p.destination(e) == p.end {
			remedy = fmt.Sprintf("%.40q is no stage, so name one as next-cursor, and %s", e.bullets["next-cursor"], remedy)
		}
		p.fault(e, added, advanced, what, remedy+", or "+askOwner(overrideCommand(wire)))
	}
}

// tier1Remedy says how to mend an entry that a tier 1 contradiction of a wire speaks against.
func (p *replay) tier1Remedy(wire Wire) string {
	const remedy = "nothing overrides that, so remove the entry, or change the claim and prove it"
	if p.before[wire].held {
		return remedy
	}
	return remedy + "; if the wire turned red only after this entry, log its reopening with `stateward andon append-log ROOT LEDGER sub-cycle`"
}

// converge judges the claim that a cycle converged.
func (p *replay) converge(i int, e entry, added bool) {
	var against []string
	present := added && p.final < i
	for _, wire := range p.all {
		switch verdict := p.stands(i, added, wire); {
		case added && verdict == red && p.wires[wire].held:
			p.fault(e, added, tier1, fmt.Sprintf("is claimed although tier 1 evidence contradicts %s", wire), p.tier1Remedy(wire))
		case verdict == "" && present && slices.Contains(p.hops, wire):
			against = append(against, fmt.Sprintf("%s has no evidence", wire))
		case verdict != green && verdict != "":
			against = append(against, fmt.Sprintf("%s is %s", wire, verdict))
		}
	}
	if open := p.head.open(); present && len(open) > 0 {
		against = append(against, contract.Count(len(open), "gap")+" still open")
	}
	if doubt := p.head.doubt(); present && doubt != "" {
		against = append(against, "the ledger is "+doubt)
	}
	if against != nil {
		p.fault(e, added, unsupported, "is not supported ("+contract.Enumerate(against)+")", "remove the claim until every wire is green and no gap is open")
	}
}

// decision records an entry in the owner's name.
func (p *replay) decision(e entry) {
	if e.kind == override && p.wires[e.wire()].held && (p.before[e.wire()].held || e.bullets["evidence"] == p.wires[e.wire()].mark()) {
		p.fault(e, true, tier1, "concerns a tier 1 contradiction", "nothing overrides that, so remove the entry")
		return
	}
	p.decideEntry(e)
}
