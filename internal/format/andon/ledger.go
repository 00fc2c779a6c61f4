// Package andon is the format of andon ledgers.
//
// An agent walks a repository's stages, fixes gaps, and files evidence that
// each wire between two stages holds. It must stop at a wire that is red or
// unproven. The [Ledger] is a folder of small Markdown records and one log.
//
// Three dialects are read: the current one, an older one without tier ceilings,
// and a legacy one that keeps its facts in tags and bullets. The functions that
// the andon plugin's script also has give its results. The check goes further:
// it replays the log, and holds what is new in it against the evidence.
//
// The format has no place for an owner's decision, so each is an entry of the
// log under a heading that the plugin ignores.
package andon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/schema"
)

// The limits of a ledger.
const (
	maxRecords    = 2000 // in each folder
	maxRecordSize = 1 << 20
	maxLogSize    = 8 << 20
	maxEntries    = 20_000
	maxWires      = 1000 // that the log names
)

// maxReopens is how often a wire may be reopened before it is escalated.
const maxReopens = 3

// A Ledger is the records and the log in one folder.
type Ledger struct {
	Dir                    string
	Stages, Gaps, Evidence []*Record // by file name

	text    *textfile.Text // of the log; nil if there is none, or it cannot be read
	log     []entry
	decided map[string][]entry // the owner's entries, by their subject
	faults  contract.Problems  // that are not a record's

	unclosed openBlock // the block that the log ends inside
}

// LogPath returns the file of the log.
func (l *Ledger) LogPath() string { return path.Join(l.Dir, "log.md") }

// Exists reports whether there is a log or any record.
func (l *Ledger) Exists() bool { return l.log != nil || len(l.records())+len(l.faults) > 0 }

// Load reads the ledger in a folder, which need not exist. Its faults are no error.
func Load(ctx context.Context, snap contract.Snapshot, dir string) (*Ledger, error) {
	l, err := loadLog(ctx, snap, dir)
	if err != nil {
		return nil, err
	}
	if err := l.loadRecords(ctx, snap); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Ledger) loadRecords(ctx context.Context, snap contract.Snapshot) (err error) {
	if l.Stages, err = l.loadFolder(ctx, snap, "stages"); err != nil {
		return err
	}
	if l.Gaps, err = l.loadFolder(ctx, snap, "gaps"); err != nil {
		return err
	}
	l.Evidence, err = l.loadFolder(ctx, snap, "evidence")
	return err
}

// copy returns a ledger whose log can be added to without changing this one's.
func (l *Ledger) copy() *Ledger {
	c := *l
	if l.text != nil {
		c.text = l.text.Clone()
	}
	return &c
}

func loadLog(ctx context.Context, snap contract.Snapshot, dir string) (*Ledger, error) {
	l := &Ledger{Dir: path.Clean(dir)}
	if folder, err := contract.Follow(ctx, snap, dir); err == nil {
		l.Dir = folder.Path
	} else if errors.Is(err, contract.ErrMissing) || errors.Is(err, contract.ErrNotDir) {
		return l, nil
	}
	_, text, err := textfile.Read(ctx, snap, l.LogPath(), maxLogSize)
	if errors.Is(err, contract.ErrMissing) {
		return l, nil
	}
	if err == nil {
		l.setLog(text)
		err = checkLimits(l.log)
	}
	if err != nil {
		l.text, l.log, l.decided = nil, nil, nil
		l.faults, err = unreadable.ProblemsIn(l.LogPath(), err)
	}
	return l, err
}

func checkLimits(log []entry) error {
	wires := make(map[Wire]bool)
	for i, e := range log {
		if e.kind == pass || e.kind == subCycle {
			wires[e.wire()] = true
		}
		if i > maxEntries || len(wires) > maxWires {
			return textfile.Fault(e.line, fmt.Sprintf("the log has over %d entries or %d wires; ask the owner to confirm a shorter one", maxEntries, maxWires))
		}
	}
	return nil
}

func (l *Ledger) setLog(text *textfile.Text) {
	l.text, l.decided = text, map[string][]entry{}
	l.log, l.unclosed = parseLog(text)
	for _, e := range l.log {
		if e.kind == override {
			l.decided[string(e.wire())] = append(l.decided[string(e.wire())], e)
		} else if e.isOwners() {
			l.decided[e.subject] = append(l.decided[e.subject], e)
		}
	}
}

func (l *Ledger) loadFolder(ctx context.Context, snap contract.Snapshot, name string) (records []*Record, _ error) {
	entries, err := contract.ListDir(ctx, snap, path.Join(l.Dir, name))
	entries = slices.DeleteFunc(slices.Clone(entries), func(e contract.Entry) bool {
		return path.Ext(e.Path) != ".md" || strings.HasPrefix(path.Base(e.Path), ".")
	})
	if len(entries) > maxRecords {
		l.faults = append(l.faults, unreadable.At(entries[maxRecords].Path, 1, "%s has over %d documents; retire some", name, maxRecords))
		return nil, err
	}
	for _, e := range entries {
		text, err := textfile.ReadEntry(ctx, snap, e, maxRecordSize)
		if err != nil && !errors.As(err, new(schema.Faults)) {
			return nil, err
		}
		records = append(records, newRecord(name, e.Path, text, err))
	}
	return records, err
}

func (l *Ledger) records() []*Record { return slices.Concat(l.Stages, l.Gaps, l.Evidence) }

// in returns the records that can be retired from a folder, which is gaps or evidence.
func (l *Ledger) in(folder string) []*Record {
	return map[string][]*Record{"gaps": l.Gaps, "evidence": l.Evidence}[folder]
}

func find(records []*Record, slug string) *Record {
	i, found := slices.BinarySearchFunc(records, slug+".md", func(r *Record, name string) int { return strings.Compare(r.Slug+".md", name) })
	if !found {
		return nil
	}
	return records[i]
}

// doubt says why the ledger cannot be called converged whatever its gaps are, or returns "".
func (l *Ledger) doubt() string {
	switch {
	case slices.ContainsFunc(l.records(), func(r *Record) bool { return r.legacy }):
		return "legacy"
	case len(l.faults) > 0 || slices.ContainsFunc(l.records(), func(r *Record) bool { return len(r.faults) > 0 }):
		return "unreadable"
	}
	return ""
}

// open returns the gaps that wait for work, by file name.
func (l *Ledger) open() []*Record {
	return slices.DeleteFunc(slices.Clone(l.Gaps), func(g *Record) bool { return g.Fields.Text("status") != "open" || l.setAside(g.Slug) != "" })
}

// stream returns the stages in order.
func (l *Ledger) stream() []*Record {
	return slices.SortedStableFunc(slices.Values(l.Stages), func(a, b *Record) int { return cmp.Compare(a.Fields.number("order"), b.Fields.number("order")) })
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
	evidence *Record // that says so; nil if there is none
	held     bool    // that is a tier 1 contradiction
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
