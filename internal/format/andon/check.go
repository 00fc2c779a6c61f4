package andon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// maxFindings is how many problems and decisions a check reports before it stops, and fails.
const maxFindings = 5000

// A review is the work on one change.
type review struct {
	*kit.Review
	level string // the greatest blast radius that needs no owner

	base, head *Ledger
	wires      map[Wire]standing // of the head
	before     map[Wire]standing // and of the base
}

// startReview reads the ledger on both sides of a change. It returns nil if neither has one.
func startReview(ctx context.Context, change contract.Change, base, head *Stored) (r *review, err error) {
	r = &review{level: head.config.level(), base: &Ledger{}}
	if r.head, err = head.ledger(ctx); err != nil {
		return nil, err
	}
	if base != nil {
		r.base, err = base.ledger(ctx)
		if err == nil && !r.base.Exists() { // git may ignore the plugin's settings, which name the folder
			r.base, err = Load(ctx, change.Base, r.head.Dir)
		}
	}
	if err != nil || !r.head.Exists() && !r.base.Exists() {
		return nil, err
	}
	r.Review, err = kit.StartReview(ctx, change)
	return r, err
}

// Decisions implements [contract.Format].
func (Format) Decisions(ctx context.Context, change contract.Change, base, head *Stored) ([]contract.Decision, error) {
	r, err := startReview(ctx, change, base, head)
	if r == nil || err != nil {
		return nil, err
	}
	err = r.check(ctx)
	return r.Decisions, err
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head *Stored) (contract.Report, error) {
	r, err := startReview(ctx, change, base, head)
	if r == nil || err != nil {
		return contract.Report{}, err
	}
	if err := r.check(ctx); err != nil || !r.head.Exists() {
		return r.Report, err
	}
	board := r.head.Board(change.Now)
	r.Documents = []contract.Document{{
		Name: Name, Path: r.head.LogPath(), ViewPath: r.head.LogPath(), Changes: r.changes(),
		Progress: board.Progress(), Details: board.Markdown(), Questions: r.asks(),
	}}
	return r.Report, nil
}

// check applies every rule.
func (r *review) check(ctx context.Context) error {
	r.wires, r.before = r.head.standings(r.Now), r.base.standings(r.Now)
	r.keepHolds()
	if !r.head.Exists() {
		r.breach("ledger", "", "Remove the andon ledger, with every open gap and red wire in it",
			recordRemoved.At(r.base.LogPath(), 1, "the ledger is gone; restore it, since only an owner can end it"))
		return nil
	}

	r.checkRecords()
	r.checkEvidence()
	r.checkLog()
	r.checkStream()
	return r.checkRemovals(ctx)
}

// breach records an error that an owner can confirm as a rewrite. Key and value go into its code.
func (r *review) breach(key, value, summary string, p contract.Problem) {
	d := contract.Decision{Key: key, New: value, Summary: summary, Breaches: []contract.Problem{p}}
	d.OnlyBreaches = key != "ledger" && key != "log" // those two can lose an owner's entries, whatever the rule's severity
	r.Decide(Name, p.File, p.Line, d)
}

var severalProblems = regexp.MustCompile(`(?i)\b([2-9]|[1-9][0-9]+) (contradictions|gaps|issues|errors|problems|bugs|findings)\b`)

func (r *review) checkRecords() {
	for _, p := range r.head.faults {
		r.AddFault(p, r.head.Dir)
	}
	for _, record := range r.head.records() {
		for _, e := range record.faults {
			r.AddFault(invalid.At(record.Path, e.Line, "%s (%s)", e.Message, e.Code), record.Path)
		}
	}
	for _, gap := range r.head.Gaps {
		r.checkGap(find(r.base.Gaps, gap.Slug), gap)
	}
}

// checkGap judges one gap. Was is nil if the change adds it.
func (r *review) checkGap(was, gap *Record) {
	if title := gap.Fields.Text("title"); !gap.closed() && severalProblems.MatchString(title) {
		r.Add(multiGap.At(gap.Path, gap.line("title"), "%s counts %s; give each a gap of its own", gap.Slug, severalProblems.FindString(title)))
	}
	if was != nil && slices.Contains(Radii, was.radius()) && !slices.Contains(Radii[rank(Radii, was.radius()):], gap.radius()) {
		r.Decide(Name, gap.Path, gap.line("blast_radius"), contract.Decision{
			Key: "radius of " + gap.Slug, Old: was.radius(), New: gap.radius(),
			Summary: fmt.Sprintf("Lower the blast radius of %s from %s to %s", gap.Slug, was.radius(), cmp.Or(gap.radius(), "none")),
		})
	}
	if !gap.closed() || !gap.Fields.has("resolved_by") {
		return
	}
	slug := linked(gap.Fields.Text("resolved_by"))
	evidence, newly := find(r.head.Evidence, slug), was == nil || !was.closed() || linked(was.Fields.Text("resolved_by")) != slug
	why, attempt := "", r.head.lastPass(func(e entry) bool { return !e.legacy && e.gap() == gap.Slug })
	switch {
	case evidence == nil:
		why = "does not exist"
	case evidence.verdict() != green:
		why = "is " + evidence.verdict()
	case !newly:
	case r.head.verdictOn(evidence, r.Now) != green:
		why = "has expired or is superseded"
	case attempt.kind == pass && attempt.wire() != evidence.wire() && r.isOld(evidence):
		why = fmt.Sprintf("is older, and not about the wire %s of its last pass", attempt.wire())
	case r.wires[evidence.wire()].held && r.before[evidence.wire()].held:
		r.Add(tier1.At(gap.Path, gap.line("resolved_by"), "%s is closed on the wire %s, which tier 1 evidence contradicts; reopen it", gap.Slug, evidence.wire()))
	}
	p := closedUnproven.At(gap.Path, gap.line("resolved_by"), "%s is closed, but its evidence %.80q %s; file green evidence, or reopen the gap", gap.Slug, slug, why)
	switch {
	case why != "" && newly:
		r.breach("gap "+gap.Slug, slug, fmt.Sprintf("Close %s although its evidence %s", gap.Slug, why), p)
	case why != "":
		r.AddFault(p, gap.Path)
	}
	if newly && (was == nil || !was.closed()) {
		r.checkWork(gap, gap.Path, gap.line("status"))
	}
}

// checkWork wants the work on a gap, which a line of a file records, to be allowed.
func (r *review) checkWork(gap *Record, file string, line int) {
	var why, remedy string
	switch aside := r.head.setAside(gap.Slug); {
	case slices.ContainsFunc(r.Decisions, func(d contract.Decision) bool { return d.Key == "work on "+gap.Slug }):
		return
	case aside != "" && r.base.setAside(gap.Slug) != "":
		why, remedy = "the owner has set it aside", "/un"+string(aside)+" "+gap.Slug
	case r.head.authorized(gap, r.level):
		return
	case !slices.Contains(Radii, gap.radius()):
		why, remedy = "it has no blast radius", "/authorize "+gap.Slug+" REASON"
	default:
		why, remedy = fmt.Sprintf("its blast radius %s is above the level %s", gap.radius(), r.level), "/authorize "+gap.Slug+" REASON"
	}
	r.breach("work on "+gap.Slug, why, fmt.Sprintf("Accept the work on %s although %s", gap.Slug, why),
		unauthorized.At(file, line, "there is work on %s, but %s; stop and ask the owner, who can post `%s`", gap.Slug, why, remedy))
}

// checkRemovals judges the gaps and evidence that the head lacks.
func (r *review) checkRemovals(ctx context.Context) error {
	for _, was := range slices.Concat(r.base.Gaps, r.base.Evidence) {
		folder := path.Base(path.Dir(was.Path))
		name, blocking := folder+"/"+was.Slug, was.verdict() != green
		if folder == "gaps" {
			blocking = !was.closed() && r.base.setAside(was.Slug) != skip
		}
		if find(r.head.in(folder), was.Slug) != nil {
			continue
		}
		_, err := contract.Stat(ctx, r.Head, path.Join(r.head.Dir, "retired", name+".md"))
		if err != nil && !contract.IsUnusable(err) {
			return err
		}
		i := slices.IndexFunc(r.head.log, func(e entry) bool { return e.kind == retire && e.subject == name })
		switch {
		case err != nil || i < 0:
			r.Decide(Name, was.Path, 1, contract.Decision{Key: name, New: "removed", Summary: "Remove " + name, OnlyBreaches: !blocking, Breaches: []contract.Problem{
				recordRemoved.At(was.Path, 1, "this record is gone without being retired; restore it, and use `stateward andon retire`"),
			}})
		case blocking:
			r.Decide(Name, r.head.LogPath(), r.head.log[i].line, contract.Decision{
				Key: name, Old: was.Fields.Text("title"), New: "retired",
				Summary: fmt.Sprintf("Retire %s (%q), which holds the loop up: %q", name, was.Fields.Text("title"), r.head.log[i].bullets["reason"]),
			})
		}
	}
	return nil
}

// checkStream makes it a decision to take a stage out or to reorder stages, which could put a red wire behind the cursor.
func (r *review) checkStream() {
	was, now := names(r.base.stream()), names(r.head.stream())
	if kept := slices.DeleteFunc(slices.Clone(now), func(name string) bool { return !slices.Contains(was, name) }); !slices.Equal(kept, was) {
		from, to := strings.Join(was, " → "), strings.Join(now, " → ")
		r.Decide(Name, r.head.LogPath(), 1, contract.Decision{Key: "stream", Old: from, New: to, Summary: fmt.Sprintf("Change the stream from %q to %q", from, to)})
	}
}

func names(stages []*Record) []string {
	names := make([]string, len(stages))
	for i, s := range stages {
		names[i] = s.name()
	}
	return names
}

// changes describes what the change does to gaps and wires.
func (r *review) changes() (lines []string) {
	if !r.base.Exists() {
		return nil
	}
	for _, gap := range r.head.Gaps {
		if was := find(r.base.Gaps, gap.Slug); was == nil || was.closed() != gap.closed() {
			lines = append(lines, fmt.Sprintf("Gap %s is now %s", gap.Slug, gap.Fields.Text("status")))
		}
	}
	for _, e := range r.head.Evidence {
		if find(r.base.Evidence, e.Slug) == nil {
			lines = append(lines, fmt.Sprintf("New evidence %s finds %s %s", e.Slug, e.wire(), e.verdict()))
		}
	}
	return lines
}

// asks returns what waits for the owner.
func (r *review) asks() (asks []contract.Question) {
	for _, wire := range slices.Sorted(maps.Keys(r.wires)) {
		if s := r.wires[wire]; s.verdict != green && !s.held && !r.head.overridden(wire, s) {
			asks = append(asks, contract.Question{Text: fmt.Sprintf("The wire %s is %s.", wire, s.verdict), Commands: []string{spellOverride(wire)}})
		}
	}
	for _, gap := range r.head.open() {
		if gap.radius() != "" && !r.head.authorized(gap, r.level) {
			asks = append(asks, contract.Question{
				Text:     fmt.Sprintf("The gap %s is %s: %s", gap.Slug, gap.radius(), gap.Fields.Text("title")),
				Commands: []string{"/authorize " + gap.Slug + " REASON", "/skip gaps/" + gap.Slug + " REASON"},
			})
		}
	}
	return asks
}
