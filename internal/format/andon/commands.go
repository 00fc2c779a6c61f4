package andon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
)

var (
	gapPattern  = regexp.MustCompile(`^(?:gaps/)?[\pL\pN][\pL\pN._-]*$`)
	wirePattern = regexp.MustCompile(`^[^\x00-\x1f]+(?:->|→)[^\x00-\x1f]+$`)

	commandKinds = map[string]entryKind{"authorize": authorize, "override": override, "defer": deferral, "skip": skip, "undefer": resume, "unskip": resume}
)

// Commands implements [contract.Commander].
func (Contract) Commands() []contract.Command {
	gap, reason := contract.Param{Name: "gap", Kind: contract.Word, Pattern: gapPattern}, contract.Param{Name: "reason", Kind: contract.Rest}
	optional := contract.Param{Name: "reason", Kind: contract.Rest, Optional: true}
	owners := func(name, help, example string, params ...contract.Param) contract.Command {
		return contract.Command{Name: name, Params: params, Who: contract.Owners, Help: help, Example: example}
	}
	return []contract.Command{
		owners("authorize", "Allow the fix of an andon gap whose blast radius is above the level.", "rename-id the callers are ready", gap, reason),
		owners("override", "Let the andon loop pass a wire that is red or unproven. Not for tier 1.", "parse->store the test is at fault",
			contract.Param{Name: "wire", Kind: contract.Word, Pattern: wirePattern}, reason),
		owners("skip", "Decide that an andon gap will never be worked on.", "rename-id we keep the name", gap, reason),
		owners("unskip", "Take up a skipped andon gap again.", "rename-id", gap, optional),
		owners("defer", "Put an andon gap off until you say otherwise.", "rename-id after the release", gap, reason),
		owners("undefer", "Take up a deferred andon gap again.", "rename-id", gap, optional),
		{Name: "status", Who: contract.Writers, Prefixed: true, Help: "Show the andon board."},
	}
}

func spellOverride(wire Wire) string {
	if strings.Contains(string(wire), " ") {
		return fmt.Sprintf(`/override "%s" REASON`, wire)
	}
	return fmt.Sprintf("/override %s REASON", wire)
}

// An order is one decision to record.
type order struct {
	kind    entryKind
	subject string
	reason  string // as Markdown
}

func orderOf(call contract.Call) order {
	return order{commandKinds[call.Name], cmp.Or(string(wireOf(call.Arg("wire"))), strings.TrimPrefix(call.Arg("gap"), "gaps/")), render.Text(call.Arg("reason"))}
}

// names reports whether the order is about a gap or wire, whatever a phone did to its capitals.
func (o order) names(subject string) bool { return strings.EqualFold(o.subject, subject) }

func (l *Ledger) gapOf(o order) *Record {
	if i := slices.IndexFunc(l.Gaps, func(g *Record) bool { return o.names(g.Slug) }); i >= 0 {
		return cmp.Or(find(l.Gaps, o.subject), l.Gaps[i])
	}
	return nil
}

// Present reports whether a snapshot has a ledger.
func (c Contract) Present(ctx context.Context, snap contract.Snapshot) (bool, error) {
	l, err := c.Log(ctx, snap)
	return err == nil && l.Exists(), err
}

// Log reads a snapshot's ledger without its records.
func (c Contract) Log(ctx context.Context, snap contract.Snapshot) (*Ledger, error) {
	dir, err := c.Dir(ctx, snap)
	if err != nil {
		return nil, err
	}
	return loadLog(ctx, snap, dir)
}

// Has reports whether the ledger has the gap that a call names.
func (c Contract) Has(ctx context.Context, snap contract.Snapshot, call contract.Call) (bool, error) {
	dir, err := c.Dir(ctx, snap)
	if err != nil {
		return false, err
	}
	entries, err := contract.ListDir(ctx, snap, path.Join(dir, "gaps"))
	return slices.ContainsFunc(entries, func(e contract.Entry) bool { return orderOf(call).names(strings.TrimSuffix(path.Base(e.Path), ".md")) }), err
}

// Citations implements [contract.Commander].
func (c Contract) Citations(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	l, err := c.Log(ctx, snap)
	if err != nil {
		return nil, err
	}
	return l.citations(), nil
}

func (l *Ledger) citations() map[int64]string {
	entries := make(map[int64][]string)
	for _, e := range l.log {
		if decisions[e.kind] != "" && e.comment() != 0 {
			entries[e.comment()] = append(entries[e.comment()], e.gist())
		}
	}
	return contract.Fingerprints(entries)
}

// Apply implements [contract.Commander].
func (c Contract) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	l, err := c.load(ctx, snap)
	if err != nil {
		return contract.Outcome{}, err
	}
	if !l.Exists() {
		return contract.Outcome{Refusal: contract.Refuse("there is no andon ledger: I looked in %s", l.Dir)}, nil
	}
	o := contract.Outcome{Documents: []string{l.LogPath()}, CommitScope: c.Name(), Recorded: l.citations()[req.Comment] != "", NeedsReply: true}
	for _, r := range l.records() {
		o.Documents = append(o.Documents, r.Path)
	}
	var verbs []string
	for _, call := range req.Calls {
		if o.Recorded || call.Name == "status" {
			continue
		}
		err := contract.CheckReason(call.Arg("reason"))
		if err == nil {
			err = l.decide(orderOf(call), contract.Citation(req.Comment), req.Now)
		}
		if err != nil {
			return contract.Outcome{Documents: o.Documents, Refusal: &contract.Refusal{Cause: err.Error(), Try: []string{"/stateward status"}}}, nil
		}
		verbs, o.Changes = append(verbs, call.Name), append(o.Changes, l.log[len(l.log)-1].summary())
	}
	if verbs != nil {
		o.Edits, o.CommitSubject = []contract.Edit{{Path: l.LogPath(), Data: l.text.Bytes()}}, "record an owner's "+contract.Enumerate(slices.Compact(verbs))
	}
	board := l.Board(req.Now)
	o.Fingerprint, o.Answers = l.citations()[req.Comment], []string{board.Progress() + "\n\n" + board.Markdown()}
	return o, nil
}

// decide adds an owner's decision to the log. The source is a citation, or empty. Its error is an [*Error].
func (l *Ledger) decide(o order, source string, now time.Time) error {
	var bound [2]string // what the decision holds for
	var err error
	if o.kind == override {
		o.subject, bound[1], err = l.overridable(o, now)
		bound[0] = "evidence"
	} else if gap := l.gapOf(o); gap == nil {
		err = refuse("DECISION_NOT_FOUND", "the ledger has no gap %.80q", o.subject)
	} else if o.subject, err = gap.Slug, l.decidable(o.kind, gap); o.kind == authorize {
		bound = [2]string{"blast-radius", gap.radius()}
	}
	if err != nil {
		return err
	}
	return l.append(decisions[o.kind]+" by the owner: "+o.subject, now, bound, [2]string{"reason", o.reason}, [2]string{"source", source})
}

func (l *Ledger) overridable(o order, now time.Time) (wire, mark string, _ error) {
	wires := l.standings(now)
	known := slices.AppendSeq(l.hops(), maps.Keys(wires))
	for _, e := range l.log {
		if e.kind == pass {
			known = append(known, e.wire())
		}
	}
	i := slices.IndexFunc(known, func(w Wire) bool { return o.names(string(w)) })
	if i < 0 {
		return "", "", refuse("DECISION_NOT_FOUND", "the ledger has no wire %.80q", o.subject)
	}
	switch s := wires[known[i]]; {
	case s.held:
		return "", "", refuse(codeTier1, "the tier 1 evidence %s contradicts %s, and nothing overrides that; the claim must change, and be proven at tier 1", s.evidence.Slug, known[i])
	case s.verdict == green && cmp.Or(l.lastPass(func(e entry) bool { return e.wire() == known[i] }).bullets["verdict"], green) == green:
		return "", "", refuse("DECISION_NEEDLESS", "%s is green, so there is nothing to override", known[i])
	default:
		return string(known[i]), s.mark(), nil
	}
}

func (l *Ledger) decidable(kind entryKind, gap *Record) error {
	switch aside := l.setAside(gap.Slug); {
	case kind == authorize && !slices.Contains(Radii, gap.radius()):
		return refuse("BLAST_RADIUS_MISSING", "%s has no blast radius, so there is no telling what would be allowed; have it given one of %s", gap.Slug, strings.Join(Radii, ", "))
	case kind == resume && aside == "":
		return refuse("DECISION_NEEDLESS", "%s is neither skipped nor deferred", gap.Slug)
	case kind == aside:
		return refuse("DECISION_NEEDLESS", "%s is %s already", gap.Slug, strings.ToLower(decisions[kind]))
	case (kind == skip || kind == deferral) && gap.closed():
		return refuse("DECISION_NEEDLESS", "%s is closed", gap.Slug)
	}
	return nil
}

func faulty(err error) bool { return errors.As(err, new(*Error)) }
