package andon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A replay walks the head's log, and keeps what was known at each entry.
//
// Evidence files only say how a wire stands now. So an entry is compared with a
// wire's evidence only if the change adds the entry, and no later entry tries or
// reopens that wire. In every other case the verdicts in the log count.
type replay struct {
	*review
	place    map[string]int // the position of each stage, from 1, by its name and by its slug
	end      int            // the position after the last stage
	lastTry  map[Wire]int   // the index of the last pass or reopening on each wire
	lastWork int            // the index of the last pass or reopening on any wire
	hops     []Wire         // the wires between stages
	allWires []Wire         // every wire that is named anywhere, sorted

	cursor   int             // the position at which the last pass left the cursor
	verdicts map[Wire]string // the last verdict that was logged for each wire
	reopens  map[Wire]int
}

// untried stands in for the verdict of a wire that has no evidence.
const untried = "without evidence"

func newReplay(r *review, log []entry) *replay {
	p := &replay{
		review: r, cursor: 1, end: len(r.head.Stages) + 1, hops: r.head.hops(),
		place: map[string]int{}, lastTry: map[Wire]int{}, verdicts: map[Wire]string{}, reopens: map[Wire]int{},
	}
	for i, stage := range r.head.stream() {
		p.place[stage.name()] = i + 1
		if p.place[stage.Slug] == 0 { // Another stage's name comes before this one's slug.
			p.place[stage.Slug] = i + 1
		}
	}
	for i, e := range log {
		if e.kind == pass || e.kind == subCycle {
			p.lastTry[e.wire()], p.lastWork = i, i
		}
	}
	named := slices.Concat(p.hops, slices.Collect(maps.Keys(p.lastTry)), slices.Collect(maps.Keys(r.wires)))
	slices.Sort(named)
	p.allWires = slices.Compact(named)
	return p
}

// replay judges the entries of a log in order. Added says of each whether the change adds it.
func (r *review) replay(log []entry, added []bool) {
	p := newReplay(r, log)
	for i, e := range log {
		switch {
		case len(r.Problems)+len(r.Decisions) > maxReported:
			r.Add(unreadable.At(r.head.LogPath(), e.line, "the check stops here, after %d faults; mend those first", maxReported))
			return
		case e.kind == pass:
			p.checkPass(i, e, added[i])
		case e.kind == subCycle:
			p.checkEscalation(e, added[i])
			p.reopens[e.wire()] = max(p.reopens[e.wire()]+1, e.count)
		case e.kind == converged && (added[i] || r.WantsInherited()):
			p.checkConvergence(i, e, added[i])
		case e.isOwners() && added[i]:
			p.checkOwnersEntry(e)
		}
	}
	for spelt, n := range cmp.Or(r.head.Counters(), &Counters{}).Reopens {
		p.reopens[wireOf(spelt)] = max(p.reopens[wireOf(spelt)], n)
	}
	for _, wire := range slices.Sorted(maps.Keys(p.reopens)) {
		if p.reopens[wire] >= maxReopens && r.wires[wire].verdict != green {
			r.Add(stopped.At(r.head.LogPath(), log[p.lastTry[wire]].line,
				"%s was reopened %d times, so it is escalated; make no further attempt, and ask the owner", wire, p.reopens[wire]))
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

// checkEscalation reports an entry that works on a wire after its third reopening.
func (p *replay) checkEscalation(e entry, added bool) {
	s := p.wires[e.wire()]
	released := e.kind == pass && (p.head.overridden(e.wire(), s) || s.verdict == green && p.before[e.wire()].verdict == green)
	if n := p.reopens[e.wire()]; n >= maxReopens && !released {
		p.fault(e, added, thrash, fmt.Sprintf("works on %s after it was reopened %d times", e.wire(), n),
			"it is escalated, so stop and ask the owner")
	}
}

// checkPass judges the pass at an index of the log, and moves the cursor.
func (p *replay) checkPass(i int, e entry, added bool) {
	own, verdict := e.wire(), e.bullets["verdict"]
	if added && !e.legacy {
		p.validate(e)
	}
	p.checkEscalation(e, added)
	if gap := find(p.head.Gaps, e.gap()); added && gap != nil && (verdict == green || verdict == red) {
		aside := p.head.setAsideBy(gap.Slug)
		if aside.line > e.line && p.base.setAside(gap.Slug) == "" {
			aside = entry{} // The owner set the gap aside after this pass.
		}
		p.checkWork(gap, aside.kind, p.head.LogPath(), e.line)
	}
	if e.legacy {
		verdict, _, _ = strings.Cut(verdict, " ")
		if verdict == red {
			p.reopens[own]++
		}
	}
	if _, to := own.ends(); to != "" {
		p.verdicts[own] = verdict
	}

	here, next := p.place[e.bullets["stage"]], p.destination(e)
	for _, wire := range p.allWires {
		stage, _ := wire.ends()
		from := p.place[stage]
		beyond := from > 0 && from < max(here, next)
		newly := beyond && from >= p.cursor
		// A pass may find the wire behind it red, provided that it goes no further.
		if newly || beyond && wire != own || wire == own && next > here {
			verdict := p.verdictAt(i, added, wire)
			if verdict == "" && newly && added && !e.legacy && p.wires[wire].evidence == nil && slices.Contains(p.hops, wire) {
				verdict = untried
			}
			p.checkCrossing(e, added, wire, verdict)
		}
	}
	p.cursor = cmp.Or(next, here, p.cursor)
}

// destination returns the place of a pass's next cursor, or 0 if it stays.
// A cursor that names neither a stage nor the pass's gap has left the stream.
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

// verdictAt returns the verdict on a wire at an entry, or "" if nothing is known of it then.
func (p *replay) verdictAt(i int, added bool, wire Wire) string {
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

// checkCrossing judges a pass that gets beyond a wire.
func (p *replay) checkCrossing(e entry, added bool, wire Wire, verdict string) {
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
	return remedy + "; if the wire turned red only after this entry, " +
		"log its reopening with `stateward andon append-log ROOT LEDGER sub-cycle`"
}

// checkConvergence judges the claim that a cycle converged.
func (p *replay) checkConvergence(i int, e entry, added bool) {
	var against []string
	isCurrent := added && p.lastWork < i
	for _, wire := range p.allWires {
		switch verdict := p.verdictAt(i, added, wire); {
		case added && verdict == red && p.wires[wire].held:
			p.fault(e, added, tier1, fmt.Sprintf("is claimed although tier 1 evidence contradicts %s", wire), p.tier1Remedy(wire))
		case verdict == "" && isCurrent && slices.Contains(p.hops, wire):
			against = append(against, fmt.Sprintf("%s has no evidence", wire))
		case verdict != green && verdict != "":
			against = append(against, fmt.Sprintf("%s is %s", wire, verdict))
		}
	}
	if open := p.head.open(); isCurrent && len(open) > 0 {
		against = append(against, contract.Count(len(open), "gap")+" still open")
	}
	if doubt := p.head.doubt(); isCurrent && doubt != "" {
		against = append(against, "the ledger is "+doubt)
	}
	if against != nil {
		p.fault(e, added, unsupported, "is not supported ("+contract.Enumerate(against)+")",
			"remove the claim until every wire is green and no gap is open")
	}
}

// checkOwnersEntry judges a new entry in the owner's name.
func (p *replay) checkOwnersEntry(e entry) {
	now, before := p.wires[e.wire()], p.before[e.wire()]
	if e.kind == override && now.held && (before.held || e.bullets["evidence"] == now.mark()) {
		p.fault(e, true, tier1, "concerns a tier 1 contradiction", "nothing overrides that, so remove the entry")
		return
	}
	p.decideEntry(e)
}
