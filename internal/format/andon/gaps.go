package andon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

var severalProblems = lazyregexp.New(`(?i)\b([2-9]|[1-9][0-9]+) (contradictions|gaps|issues|errors|problems|bugs|findings)\b`)

// checkGap judges one gap of the head.
func (r *review) checkGap(gap *Record) {
	was := find(r.base.Gaps, gap.Slug) // nil if the change adds it
	if counted := severalProblems.FindString(gap.Fields.Text("title")); counted != "" && !gap.closed() {
		r.Add(multiGap.At(gap.Path, gap.line("title"), "%s counts %s; give each a gap of its own", gap.Slug, counted))
	}
	if was != nil && was.hasRadius() && (!gap.hasRadius() || rank(Radii, gap.radius()) < rank(Radii, was.radius())) {
		r.Decide(Name, gap.Path, gap.line("blast_radius"), contract.Decision{
			Key: "radius of " + gap.Slug, Old: was.radius(), New: gap.radius(), Title: gap.identity().title,
			Summary: fmt.Sprintf("Lower the blast radius of %s from %s to %s", gap.Slug, was.radius(), cmp.Or(gap.radius(), "none")),
		})
	}
	// With no base, the missing evidence is all there is to say of a gap that names none.
	if !gap.closed() || r.Base == nil && !gap.Fields.has("resolved_by") {
		return
	}
	if gap.Fields.has("resolved_by") {
		r.checkResolution(was, gap)
	}
	if was == nil || !was.closed() {
		r.checkWork(gap, r.head.setAside(gap.Slug), gap.Path, gap.line("status"))
	}
}

// checkResolution judges the evidence that a closed gap names. Was is the gap on the base, or nil.
func (r *review) checkResolution(was, gap *Record) {
	slug, line := linked(gap.Fields.Text("resolved_by")), gap.line("resolved_by")
	evidence := find(r.head.Evidence, slug)
	isNew := was == nil || !was.closed() || linked(was.Fields.Text("resolved_by")) != slug
	var why string
	switch {
	case evidence == nil:
		why = "does not exist"
	case evidence.verdict() != green:
		why = "is " + evidence.verdict()
	case !isNew:
	case r.head.verdictOn(evidence, r.Now) != green:
		why = "has expired or is superseded"
	case r.isOld(evidence):
		why = r.whyUnrelated(cmp.Or(was, gap), evidence.wire())
	}
	if why == "" {
		if wire := evidence.wire(); isNew && r.wires[wire].held && r.before[wire].held {
			r.Add(tier1.At(gap.Path, line, "%s is closed on the wire %s, which tier 1 evidence contradicts; reopen it", gap.Slug, wire))
		}
		return
	}
	p := closedUnproven.At(gap.Path, line,
		"%s is closed, but its evidence %.80q %s; file green evidence, or reopen the gap", gap.Slug, slug, why)
	if isNew {
		r.breach("gap "+gap.Slug, slug, fmt.Sprintf("Close %s although its evidence %s", gap.Slug, why), p)
	} else {
		r.AddFault(p, gap.Path)
	}
}

// whyUnrelated says why old evidence on a wire cannot be about a gap, or returns "".
// The base's last pass on the gap counts too, so that logging one more does not make a wire related.
func (r *review) whyUnrelated(gap *Record, wire Wire) string {
	isAttempt := func(e entry) bool { return !e.legacy && e.gap() == gap.Slug }
	lastAttempt := r.head.lastPass(isAttempt)
	for _, attempt := range []entry{lastAttempt, r.base.lastPass(isAttempt)} {
		if attempt.kind == pass && attempt.wire() != wire {
			return fmt.Sprintf("is older, and not about the wire %s of its last pass", attempt.wire())
		}
	}
	from, to := wire.ends()
	stage := gap.Fields.Text("stage")
	ends := []string{r.head.stageName(from), r.head.stageName(to)}
	touchesStage := from == stage || to == stage || r.head.stageName(stage) != "" && slices.Contains(ends, r.head.stageName(stage))
	// A wire inside one stage has other ends than stages, and only a pass can tie it to the gap.
	triedInsideStage := ends[0] == "" && ends[1] == "" && lastAttempt.kind == pass
	if touchesStage || triedInsideStage {
		return ""
	}
	return fmt.Sprintf("is older, and its wire %s does not touch the stage %s", wire, stage)
}

// stageName returns the name of the stage that has some name or slug, or "" if there is none.
func (l *Ledger) stageName(nameOrSlug string) string {
	for _, stage := range l.Stages {
		if stage.name() == nameOrSlug || stage.Slug == nameOrSlug {
			return stage.name()
		}
	}
	return ""
}

// checkWork judges work on a gap, which a line of a file records. Aside is how the gap was set aside at that time, if it was.
func (r *review) checkWork(gap *Record, aside entryKind, file string, line int) {
	if r.workJudged[gap.Slug] {
		return
	}
	why, remedy := r.whyNotAllowed(gap, aside)
	if why == "" {
		return
	}
	// One decision covers all the work on a gap. With no base there are no decisions, and each place is reported.
	r.workJudged[gap.Slug] = r.Base != nil
	r.breach("work on "+gap.Slug, why, fmt.Sprintf("Accept the work on %s although %s", gap.Slug, why),
		unauthorized.At(file, line, "there is work on %s, but %s; %s", gap.Slug, why, remedy))
}

// whyNotAllowed says why a gap may not be worked on and what can be done about that, or returns nothing.
func (r *review) whyNotAllowed(gap *Record, aside entryKind) (why, remedy string) {
	if aside != "" {
		return "the owner has set it aside", askOwner(gapCommand("un"+string(aside), gap.Slug))
	}
	if original := r.originalOf(gap); original.kind != "" {
		why = fmt.Sprintf("it repeats the gap %s, which the owner has set aside", original.subject)
		if find(r.head.Gaps, original.subject) == nil {
			return why, askOwner(authorizeCommand(gap))
		}
		return why, askOwner(gapCommand("un"+string(original.kind), original.subject))
	}
	switch {
	case r.head.authorized(gap, r.level):
		return "", ""
	case !gap.hasRadius():
		return "it has no blast radius", "set its blast_radius to one of " + strings.Join(Radii, ", ")
	}
	return fmt.Sprintf("its blast radius %s is above the level %s", gap.radius(), r.level), askOwner(authorizeCommand(gap))
}

// originalOf returns the skip or deferral of another gap of which this one is a copy. It is zero
// if there is none, or if the owner has decided since then that this one may be worked on.
func (r *review) originalOf(gap *Record) entry {
	versions := gapIdentities(gap.Slug, r.base, r.head)
	allowedAt := r.head.latest(gap.Slug, authorize, resume).line
	for _, slug := range slices.Sorted(maps.Keys(r.head.decided)) {
		e := r.head.setAsideBy(slug)
		if e.kind == "" || slug == gap.Slug || allowedAt > e.line {
			continue
		}
		originals := gapIdentities(slug, r.base, r.head)
		resembles := func(id identity) bool {
			return id.resemblesDigest(e.bullets["digest"]) || slices.ContainsFunc(originals, id.resembles)
		}
		if strings.EqualFold(slug, gap.Slug) || slices.ContainsFunc(versions, resembles) {
			return e
		}
	}
	return entry{}
}

// gapIdentities returns what a gap is in each of some ledgers that has it.
func gapIdentities(slug string, ledgers ...*Ledger) []identity {
	var ids []identity
	for _, l := range ledgers {
		if gap := find(l.Gaps, slug); gap != nil {
			ids = append(ids, gap.identity())
		}
	}
	return ids
}
