package andon

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/render"
)

var (
	gapPattern  = lazyregexp.New(`^(?:gaps/)?[\pL\pN][\pL\pN._-]*$`)
	wirePattern = lazyregexp.New(`^[^\x00-\x1f]+(?:->|→)[^\x00-\x1f]+$`)
)

// A declaration is a command together with the kind of entry that it adds, if any.
type declaration struct {
	contract.Command
	adds entryKind
}

// commands returns every command of the format, in the order of the help.
func commands() []declaration {
	var (
		gap    = contract.Param{Name: "gap", Kind: contract.Word, Pattern: gapPattern}
		wire   = contract.Param{Name: "wire", Kind: contract.Word, Pattern: wirePattern}
		reason = contract.Param{Name: "reason", Kind: contract.Rest}
	)
	return []declaration{
		{kit.Common(kit.OwnerCommand("authorize", "Allow the fix of an andon gap whose blast radius is above the level.",
			"rename-id the callers are ready", gap, reason)), authorize},
		{kit.OwnerCommand("override", "Let the andon loop pass a wire that is red or unproven. Not for tier 1.",
			"parse->store the test is at fault", wire, reason), override},
		{kit.Common(kit.OwnerCommand("skip", "Decide that an andon gap will never be worked on.", "rename-id we keep the name", gap, reason)), skip},
		{kit.OwnerCommand("unskip", "Take up a skipped andon gap again.", "rename-id", gap, kit.Optional(reason)), resume},
		{kit.OwnerCommand("defer", "Put an andon gap off until you say otherwise.",
			"rename-id after the release", gap, reason), deferral},
		{kit.OwnerCommand("undefer", "Take up a deferred andon gap again.", "rename-id", gap, kit.Optional(reason)), resume},
		{Command: kit.Query("status", "Show the andon board.", "")},
	}
}

// handlers returns the commands as the driver takes them.
func handlers() kit.Commands[*draft] {
	var all kit.Commands[*draft]
	for _, c := range commands() {
		run := (*draft).addEntry
		if c.adds == "" {
			run = func(*draft, context.Context, contract.Call) error { return nil } // every reply shows the board
		}
		all = append(all, kit.Command[*draft]{Command: c.Command, Run: run})
	}
	return all
}

// Commands implements [contract.Format].
func (Format) Commands() []contract.Command { return handlers().Declarations() }

// An order is one decision to record.
type order struct {
	kind    entryKind
	subject string
	reason  string // as Markdown
}

func orderOf(call contract.Call) order {
	o := order{
		subject: cmp.Or(string(wireOf(call.Arg("wire"))), strings.TrimPrefix(call.Arg("gap"), "gaps/")),
		reason:  render.Text(call.Arg("reason")),
	}
	for _, c := range commands() {
		if c.Name == call.Name {
			o.kind = c.adds
		}
	}
	return o
}

// names reports whether the order is about a gap or wire, in any letter case.
func (o order) names(subject string) bool { return strings.EqualFold(o.subject, subject) }

func (l *Ledger) gapOf(o order) *Record {
	if i := slices.IndexFunc(l.Gaps, func(g *Record) bool { return o.names(g.Slug) }); i >= 0 {
		return cmp.Or(find(l.Gaps, o.subject), l.Gaps[i])
	}
	return nil
}

// Present implements [contract.Format].
func (Format) Present(_ context.Context, stored *Stored) (bool, error) {
	return stored.logOnly.Exists(), nil
}

// Has reports whether the ledger has the gap that a call names.
func (Format) Has(ctx context.Context, stored *Stored, call contract.Call) (bool, error) {
	o := orderOf(call)
	entries, err := contract.ListDir(ctx, stored.snap, path.Join(stored.logOnly.Dir, "gaps"))
	isNamed := func(e contract.Entry) bool { return o.names(strings.TrimSuffix(path.Base(e.Path), ".md")) }
	return slices.ContainsFunc(entries, isNamed), err
}

// Citations implements [contract.Format].
func (Format) Citations(_ context.Context, stored *Stored) (map[int64]string, error) {
	return stored.logOnly.citations(), nil
}

func (l *Ledger) citations() map[int64]string {
	entries := make(map[int64][]string)
	for _, e := range l.log {
		if e.isOwners() && e.comment() != 0 {
			entries[e.comment()] = append(entries[e.comment()], e.asWeWrite())
		}
	}
	return contract.Fingerprints(entries)
}

// Apply implements [contract.Format].
func (Format) Apply(ctx context.Context, stored *Stored, req contract.Request) (contract.Outcome, error) {
	l, err := stored.ledger(ctx)
	if err != nil {
		return contract.Outcome{}, err
	}
	outcome, err := handlers().Apply(ctx, &draft{Request: req, ledger: l.copy()}, req.Calls)
	for _, call := range req.Calls {
		if o := orderOf(call); o.kind != "" {
			outcome.Subjects = append(outcome.Subjects, l.subjectOf(o))
		}
	}
	return outcome, err
}

// A draft is the ledger as one comment adds to its log. It implements [kit.Draft].
type draft struct {
	contract.Request
	ledger *Ledger

	verbs   []string // the names of the commands that have added an entry
	changes []string // and what each entry decides
}

func (d *draft) Open(context.Context) (recorded bool, _ error) {
	if !d.ledger.Exists() {
		return false, contract.Refuse("there is no andon ledger: I looked in %s", d.ledger.Dir)
	}
	return d.ledger.citations()[d.Comment] != "", nil
}

func (d *draft) Documents() []string {
	if !d.ledger.Exists() {
		return nil
	}
	paths := []string{d.ledger.LogPath()}
	for _, r := range d.ledger.records() {
		paths = append(paths, r.Path)
	}
	return paths
}

// addEntry records an owner's decision.
func (d *draft) addEntry(_ context.Context, call contract.Call) error {
	if d.isMetByTakingBack(orderOf(call)) {
		return nil
	}
	err := kit.CheckReason(call.Arg("reason"))
	if err == nil {
		err = d.ledger.decide(orderOf(call), contract.Citation(d.Comment), d.Now)
	}
	if err != nil {
		return &contract.Refusal{Cause: err.Error(), Try: []string{"/stateward status"}}
	}
	d.verbs = append(d.verbs, call.Name)
	d.changes = append(d.changes, d.ledger.log[len(d.ledger.log)-1].summary())
	return nil
}

func (d *draft) asksForStatus() bool {
	return slices.ContainsFunc(d.Calls, func(call contract.Call) bool { return call.Name == "status" })
}

func (d *draft) Finish(context.Context) (contract.Outcome, error) {
	board := d.ledger.Board(d.Now)
	outcome := contract.Outcome{
		NeedsReply:  true,
		Fingerprint: d.ledger.citations()[d.Comment],
		Changes:     d.changes,
	}
	if d.asksForStatus() {
		outcome.Answers = []string{board.Progress() + "\n\n" + board.Markdown()}
	} else {
		outcome.Views = []contract.View{{Path: d.ledger.LogPath(), Markdown: board.Markdown(), Progress: board.Progress()}}
	}
	if d.verbs != nil {
		outcome.Edits = []contract.Edit{d.ledger.LogEdit()}
		outcome.CommitSubject = "record an owner's " + contract.Enumerate(slices.Compact(d.verbs))
	}
	return outcome, nil
}

// decide adds an owner's decision to the log. The source is a citation, or empty. Its error is an [*Error].
func (l *Ledger) decide(o order, source string, now time.Time) error {
	if err := l.Readable(); err != nil {
		return err
	}
	var bound []part // what the decision holds for
	if o.kind == override {
		wire, s, err := l.overridable(o, now)
		if err != nil {
			return err
		}
		o.subject = string(wire)
		bound = []part{{"evidence", s.mark()}, {"digest", evidenceDigest(s.evidence)}}
	} else {
		gap := l.gapOf(o)
		if gap == nil {
			return refuse("DECISION_NOT_FOUND", "the ledger has no gap %.80q", o.subject)
		}
		if err := l.decidable(o.kind, gap); err != nil {
			return err
		}
		o.subject = gap.Slug
		if o.kind == authorize {
			bound = []part{{"blast-radius", gap.radius()}}
		}
		bound = append(bound, part{"digest", gap.identity().digest()})
	}
	bullets := slices.Concat(bound, []part{{"reason", o.reason}, {"source", source}})
	return l.append(ownerHeadings[o.kind]+" by the owner: "+o.subject, now, bullets...)
}

// overridable returns the wire that an order names and where it stands, or an [*Error] if it cannot be overridden.
func (l *Ledger) overridable(o order, now time.Time) (Wire, standing, error) {
	wires := l.standings(now)
	known := slices.AppendSeq(l.hops(), maps.Keys(wires))
	for _, e := range l.log {
		if e.kind == pass {
			known = append(known, e.wire())
		}
	}
	i := slices.IndexFunc(known, func(w Wire) bool { return o.names(string(w)) })
	if i < 0 {
		return "", standing{}, refuse("DECISION_NOT_FOUND", "the ledger has no wire %.80q", o.subject)
	}
	lastVerdict := l.lastPass(func(e entry) bool { return e.wire() == known[i] }).bullets["verdict"]
	switch s := wires[known[i]]; {
	case s.held:
		return "", standing{}, refuse(codeTier1, "the tier 1 evidence %s contradicts %s, and nothing overrides that; "+
			"the claim must change, and be proven at tier 1", s.evidence.Slug, known[i])
	case s.verdict == green && (lastVerdict == "" || lastVerdict == green):
		return "", standing{}, refuse("DECISION_NEEDLESS", "%s is green, so there is nothing to override", known[i])
	default:
		return known[i], s, nil
	}
}

// decidable returns an [*Error] if a kind of decision makes no sense for a gap.
func (l *Ledger) decidable(kind entryKind, gap *Record) error {
	switch aside := l.setAside(gap.Slug); {
	case kind == authorize && !gap.hasRadius():
		return refuse("BLAST_RADIUS_MISSING", "%s has no blast radius, so there is no telling what would be allowed; "+
			"have it given one of %s", gap.Slug, strings.Join(Radii, ", "))
	case kind == resume && aside == "":
		return refuse("DECISION_NEEDLESS", "%s is neither skipped nor deferred", gap.Slug)
	case kind == aside:
		return refuse("DECISION_NEEDLESS", "%s is %s already", gap.Slug, strings.ToLower(ownerHeadings[kind]))
	case (kind == skip || kind == deferral) && gap.closed():
		return refuse("DECISION_NEEDLESS", "%s is closed", gap.Slug)
	}
	return nil
}

// isRefusal reports whether an error is an [*Error], and not a failure to read.
func isRefusal(err error) bool { return errors.As(err, new(*Error)) }
