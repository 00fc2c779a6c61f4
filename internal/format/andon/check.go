package andon

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// maxReported is how many problems and decisions a check reports before it stops, and fails.
const maxReported = 5000

// A review is the work on one change.
type review struct {
	*kit.Review
	level string // the greatest blast radius that needs no owner

	base, head *Ledger
	wires      map[Wire]standing // where each wire stands in the head
	before     map[Wire]standing // where each wire stands in the base

	workJudged map[string]bool // the gaps whose work has been reported, by slug
}

// startReview reads the ledger on both sides of a change. It returns nil if neither has one.
func startReview(ctx context.Context, change contract.Change, base, head *Stored) (r *review, err error) {
	r = &review{level: head.config.level(), base: &Ledger{}, workJudged: map[string]bool{}}
	if r.head, err = head.ledger(ctx); err != nil {
		return nil, err
	}
	if base != nil {
		r.base, err = base.ledger(ctx)
		if err == nil && !r.base.Exists() && r.head.Exists() { // git may ignore the plugin's settings, which name the folder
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
		Progress: board.Progress(), Details: board.Markdown(), Questions: r.questions(), Finished: r.finished(),
	}}
	return r.Report, nil
}

// check applies every rule.
func (r *review) check(ctx context.Context) error {
	r.wires, r.before = r.head.standings(r.Now), r.base.standings(r.Now)
	if len(r.head.faults) > 0 { // The other rules would take what was not read for missing.
		for _, p := range r.head.faults {
			r.addLedgerFault(p)
		}
		return nil
	}
	r.checkHolds()
	if !r.head.Exists() {
		r.Decide(Name, r.base.LogPath(), 1, contract.Decision{
			Key: "ledger", Subject: wholeLedger, CoversDocument: true,
			Summary: "Remove the andon ledger, with every open gap and red wire in it",
			Breaches: []contract.Problem{
				recordRemoved.At(r.base.LogPath(), 1, "the ledger is gone; restore it, since only an owner can end it"),
			},
		})
		return nil
	}

	r.checkBaseIsReadable()
	r.checkLimits()
	r.checkRecords()
	r.checkEvidence()
	r.checkLog()
	r.checkStream()
	return r.checkRemovals(ctx)
}

// breach records an error that an owner can confirm as a rewrite. Key and value go into its code.
func (r *review) breach(key, value, summary string, p contract.Problem) {
	r.Breach(Name, p, contract.Decision{Key: key, New: value, Summary: summary})
}

// addLedgerFault reports something that is wrong with the head's ledger as a whole.
func (r *review) addLedgerFault(p contract.Problem) {
	_, baseIsOver := kit.FirstOver(r.base.files.usage())
	if r.base.Dir == r.head.Dir && (len(r.base.faults) > 0 || baseIsOver) {
		// A link can put records outside the ledger's folder.
		r.AddFault(p, slices.Concat([]string{r.head.Dir}, r.base.files.paths(), r.head.files.paths())...)
	} else {
		r.Add(p) // Settings or a link can lead to a folder that the change does not touch.
	}
}

// checkBaseIsReadable makes it a decision to mend a ledger that could not be read, since nothing shows what that has removed.
func (r *review) checkBaseIsReadable() {
	if len(r.base.faults) == 0 {
		return
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", meanings(r.head.log))
	for _, record := range r.head.records() {
		fmt.Fprintf(digest, "%q %q", record.Path, record.Fields.lines())
	}
	r.Decide(Name, r.head.LogPath(), 1, contract.Decision{
		Key: "unread ledger", New: fmt.Sprintf("%x", digest.Sum(nil)), Subject: wholeLedger, CoversDocument: true,
		Summary: "Accept the andon ledger as it now is. The base's cannot be read, so the check cannot tell what was removed from it",
	})
}

func (r *review) checkRecords() {
	for _, record := range r.head.records() {
		for _, e := range record.faults {
			r.AddFault(invalid.At(record.Path, e.Line, "%s (%s)", e.Message, e.Code), record.Path)
		}
	}
	for _, gap := range r.head.Gaps {
		r.checkGap(gap)
	}
}

// checkRemovals judges the gaps and evidence that the head lacks.
func (r *review) checkRemovals(ctx context.Context) error {
	for _, was := range slices.Concat(r.base.Gaps, r.base.Evidence) {
		folder := was.folder
		if find(r.head.in(folder), was.Slug) != nil {
			continue
		}
		_, err := contract.Stat(ctx, r.Head, path.Join(r.head.Dir, "retired", folder, was.Slug+".md"))
		if err != nil && !contract.IsUnusable(err) {
			return err
		}
		r.checkRemoval(was, err == nil)
	}
	return nil
}

// checkRemoval judges one record that is gone. Kept is true if the folder of retired records has it.
func (r *review) checkRemoval(was *Record, kept bool) {
	name, title := was.folder+"/"+was.Slug, was.Fields.Text("title")
	d := contract.Decision{Key: name, Title: title}
	needsOwner, why := was.verdict() != green, "holds the loop up"
	if was.folder == "gaps" {
		needsOwner = !was.closed()
		if r.base.setAside(was.Slug) != "" {
			needsOwner, why = true, "the owner has set aside"
		}
		for _, h := range r.base.gapHoldings(was) {
			d.Covers = append(d.Covers, removalOf(h))
			d.Details = append(d.Details, fmt.Sprintf("This ends %s: %s", h.Name, h.Text))
		}
	}
	logged := slices.IndexFunc(r.head.log, func(e entry) bool { return e.kind == retire && e.subject == name })
	switch {
	case !kept || logged < 0:
		d.New, d.Summary, d.OnlyBreaches = "removed", "Remove "+name, !needsOwner
		d.Breaches = []contract.Problem{
			recordRemoved.At(was.Path, 1, "this record is gone without being retired; restore it, and use `stateward andon retire`"),
		}
		r.Decide(Name, was.Path, 1, d)
	case needsOwner:
		e := r.head.log[logged]
		d.Old, d.New = title, "retired"
		d.Summary = fmt.Sprintf("Retire %s (%q), which %s: %q", name, title, why, e.bullets["reason"])
		r.Decide(Name, r.head.LogPath(), e.line, d)
	}
}

// checkStream makes it a decision to take a stage out or to reorder stages, which could put a red wire behind the cursor.
func (r *review) checkStream() {
	was, now := names(r.base.stream()), names(r.head.stream())
	kept := slices.DeleteFunc(slices.Clone(now), func(name string) bool { return !slices.Contains(was, name) })
	if slices.Equal(kept, was) {
		return
	}
	from, to := strings.Join(was, " → "), strings.Join(now, " → ")
	d := contract.Decision{Key: "stream", Old: from, New: to, Summary: fmt.Sprintf("Change the stream from %q to %q", from, to)}
	for _, h := range r.base.stageHoldings() {
		if !slices.Contains(now, h.Aspect) {
			d.Covers = append(d.Covers, removalOf(h))
		}
	}
	r.Decide(Name, r.head.LogPath(), 1, d)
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
	if !r.base.Exists() || r.base.recordsUnread {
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

// finished returns the gaps that the change closes, with their evidence.
func (r *review) finished() []contract.Work {
	var finished []contract.Work
	for _, gap := range r.head.Gaps {
		was := find(r.base.Gaps, gap.Slug)
		if r.Base == nil || !gap.closed() || was != nil && was.closed() {
			continue
		}
		work := contract.Work{Name: gap.Slug, Title: gap.identity().title, Verification: "There is no evidence."}
		if e := find(r.head.Evidence, linked(gap.Fields.Text("resolved_by"))); e != nil {
			work.Verification = fmt.Sprintf("The evidence %s finds %s %s: %s", e.Slug, e.wire(), e.verdict(), e.Fields.Text("title"))
		}
		finished = append(finished, work)
	}
	return finished
}
