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
	"github.com/stateward/stateward/internal/engine/config"
)

// Contract is what the engines use.
type Contract struct{ Config config.Andon }

// Name names the contract among others.
func (Contract) Name() string { return "andon" }

// level returns the greatest blast radius that needs no owner. It never comes from the agent's own settings.
func (c Contract) level() string { return cmp.Or(c.Config.Level, Radii[0]) }

// Dir returns the folder of a snapshot's ledger: the configured one, or else that of the plugin's settings.
func (c Contract) Dir(ctx context.Context, snap contract.Snapshot) (string, error) {
	if c.Config.Ledger != "" {
		return c.Config.Ledger, nil
	}
	settings, err := LoadSettings(ctx, snap)
	if faulty(err) {
		return defaultLedger, nil
	}
	return settings.Text("ledger_dir"), err
}

func (c Contract) load(ctx context.Context, snap contract.Snapshot) (*Ledger, error) {
	dir, err := c.Dir(ctx, snap)
	if err != nil {
		return nil, err
	}
	return Load(ctx, snap, dir)
}

// The most that a check says. Past the first it leaves old faults out, and past the second it stops and fails.
const (
	maxInherited = 100
	maxFindings  = 5000
)

// A review is the work on one change.
type review struct {
	contract.Change
	contract.Report
	level     string
	inherited int // problems

	base, head *Ledger
	paths      contract.Paths
	wires      map[Wire]standing // of the head
	before     map[Wire]standing // and of the base
}

// Check implements [contract.Checker].
func (c Contract) Check(ctx context.Context, change contract.Change) (_ contract.Report, err error) {
	r := &review{Change: change, level: c.level(), base: &Ledger{}}
	if r.head, err = c.load(ctx, change.Head); err == nil && change.Base != nil {
		if r.base, err = c.load(ctx, change.Base); err == nil && !r.base.Exists() { // git may ignore the settings that name its folder
			r.base, err = Load(ctx, change.Base, r.head.Dir)
		}
	}
	if err != nil || !r.head.Exists() && !r.base.Exists() {
		return contract.Report{}, err
	}
	if r.paths, err = change.Paths(ctx); err != nil {
		return contract.Report{}, err
	}
	r.wires, r.before = r.head.standings(change.Now), r.base.standings(change.Now)
	r.keepHolds()
	if !r.head.Exists() {
		r.breach("ledger", "", "Remove the andon ledger, with every open gap and red wire in it",
			recordRemoved.At(r.base.LogPath(), 1, "the ledger is gone; restore it, since only an owner can end it"))
		return r.Report, nil
	}

	r.checkRecords()
	r.checkEvidence()
	r.checkLog()
	r.checkStream()
	if err := r.checkRemovals(ctx); err != nil {
		return contract.Report{}, err
	}
	board := r.head.Board(change.Now)
	r.Documents = []contract.Document{{
		Name: "andon", Path: r.head.LogPath(), ViewPath: r.head.LogPath(), Changes: r.changes(),
		Progress: board.Progress(), Details: board.Markdown(), Questions: r.asks(),
	}}
	return r.Report, nil
}

// touched reports whether the change answers for a file. With no base, it answers for all.
func (r *review) touched(file string) bool { return r.Base == nil || r.paths.Has(file) }

func (r *review) add(p contract.Problem, blamed bool) {
	if !blamed {
		if p, r.inherited = p.Inherit(), r.inherited+1; r.inherited > maxInherited {
			return
		}
	}
	r.Problems = append(r.Problems, p)
}

func (r *review) decide(file string, line int, d contract.Decision) {
	if r.Base != nil {
		d.Document, d.File, d.Line = "andon", file, max(1, line)
		r.Decisions = append(r.Decisions, d)
	}
}

// breach records an error that an owner can confirm as a rewrite. What is the code's subject and value.
func (r *review) breach(subject, what, summary string, p contract.Problem) {
	if r.Base == nil {
		r.add(p, true)
	}
	r.decide(p.File, p.Line, contract.Decision{Key: subject, New: what, Summary: summary, Breaches: []contract.Problem{p}, OnlyBreaches: subject != "ledger" && subject != "log"})
}

var severalProblems = regexp.MustCompile(`(?i)\b([2-9]|[1-9][0-9]+) (contradictions|gaps|issues|errors|problems|bugs|findings)\b`)

func (r *review) checkRecords() {
	for _, p := range r.head.faults {
		r.add(p, r.Base == nil || len(r.paths.Under(r.head.Dir)) > 0)
	}
	for _, record := range r.head.records() {
		for _, e := range record.faults {
			r.add(invalid.At(record.Path, e.Line, "%s (%s)", e.Message, e.Code), r.touched(record.Path))
		}
	}
	for _, gap := range r.head.Gaps {
		r.checkGap(find(r.base.Gaps, gap.Slug), gap)
	}
}

// checkGap judges one gap. Was is nil if the change adds it.
func (r *review) checkGap(was, gap *Record) {
	if title := gap.Fields.Text("title"); !gap.closed() && severalProblems.MatchString(title) {
		r.add(multiGap.At(gap.Path, gap.line("title"), "%s counts %s; give each a gap of its own", gap.Slug, severalProblems.FindString(title)), true)
	}
	if was != nil && slices.Contains(Radii, was.radius()) && !slices.Contains(Radii[rank(Radii, was.radius()):], gap.radius()) {
		r.decide(gap.Path, gap.line("blast_radius"), contract.Decision{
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
		r.add(tier1.At(gap.Path, gap.line("resolved_by"), "%s is closed on the wire %s, which tier 1 evidence contradicts; reopen it", gap.Slug, evidence.wire()), true)
	}
	p := closedUnproven.At(gap.Path, gap.line("resolved_by"), "%s is closed, but its evidence %.80q %s; file green evidence, or reopen the gap", gap.Slug, slug, why)
	switch {
	case why != "" && newly:
		r.breach("gap "+gap.Slug, slug, fmt.Sprintf("Close %s although its evidence %s", gap.Slug, why), p)
	case why != "":
		r.add(p, r.touched(gap.Path))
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
			r.decide(was.Path, 1, contract.Decision{Key: name, New: "removed", Summary: "Remove " + name, OnlyBreaches: !blocking, Breaches: []contract.Problem{
				recordRemoved.At(was.Path, 1, "this record is gone without being retired; restore it, and use `stateward andon retire`"),
			}})
		case blocking:
			r.decide(r.head.LogPath(), r.head.log[i].line, contract.Decision{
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
		r.decide(r.head.LogPath(), 1, contract.Decision{Key: "stream", Old: from, New: to, Summary: fmt.Sprintf("Change the stream from %q to %q", from, to)})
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
