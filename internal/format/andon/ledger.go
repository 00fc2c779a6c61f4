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
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/schema"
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
	faults  contract.Problems  // that keep the log, or all the records, from being read

	files         listing
	recordsUnread bool // There are too many to read, so Stages, Gaps and Evidence are empty.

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
	l.files = listing{}
	for _, name := range folderNames {
		if l.files[name], err = l.listFolder(ctx, snap, name); err != nil {
			return err
		}
	}
	if u, tooMuch := l.files.tooMuchToRead(); tooMuch {
		l.recordsUnread = true
		l.faults = append(l.faults, unreadable.At(u.File, 1, "%s", u))
		return nil
	}
	for _, name := range folderNames {
		for _, e := range l.files[name] {
			contract.Expect(snap, e.Path)
		}
	}
	if l.Stages, err = readRecords(ctx, snap, "stages", l.files["stages"]); err != nil {
		return err
	}
	if l.Gaps, err = readRecords(ctx, snap, "gaps", l.files["gaps"]); err != nil {
		return err
	}
	l.Evidence, err = readRecords(ctx, snap, "evidence", l.files["evidence"])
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
		if u, over := kit.FirstOver(l.logUsage()); over {
			err = textfile.Fault(1, u.String())
		}
	}
	if err != nil {
		l.text, l.log, l.decided = nil, nil, nil
		l.faults, err = unreadable.ProblemsIn(l.LogPath(), err)
	}
	return l, err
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

// listFolder returns the entries of the records in one of the ledger's folders.
func (l *Ledger) listFolder(ctx context.Context, snap contract.Snapshot, name string) ([]contract.Entry, error) {
	entries, err := contract.ListDir(ctx, snap, path.Join(l.Dir, name))
	return slices.DeleteFunc(slices.Clone(entries), func(e contract.Entry) bool {
		return path.Ext(e.Path) != ".md" || strings.HasPrefix(path.Base(e.Path), ".")
	}), err
}

// readRecords reads some files of a folder. What is wrong with one is a fault of its record, and no error.
func readRecords(ctx context.Context, snap contract.Snapshot, folder string, entries []contract.Entry) (records []*Record, _ error) {
	for _, e := range entries {
		text, err := textfile.ReadEntry(ctx, snap, e, maxRecordSize)
		if err != nil && !errors.As(err, new(schema.Faults)) {
			return nil, err
		}
		records = append(records, newRecord(folder, e.Path, text, err))
	}
	return records, nil
}

func (l *Ledger) records() []*Record { return slices.Concat(l.Stages, l.Gaps, l.Evidence) }

// in returns the records that can be retired from a folder, which is gaps or evidence.
func (l *Ledger) in(folder string) []*Record {
	switch folder {
	case "gaps":
		return l.Gaps
	case "evidence":
		return l.Evidence
	}
	return nil
}

func find(records []*Record, slug string) *Record {
	i, found := slices.BinarySearchFunc(records, slug+".md", func(r *Record, name string) int {
		return strings.Compare(r.Slug+".md", name)
	})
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

// obstacle says what keeps a ledger with no open gap from having converged on a day, or returns "".
func (l *Ledger) obstacle(today time.Time) string {
	wires := l.standings(today)
	notGreen := make(map[Wire]bool)
	for _, wire := range slices.AppendSeq(l.hops(), maps.Keys(wires)) {
		if wires[wire].verdict != green {
			notGreen[wire] = true
		}
	}
	if l.doubt() != "" || len(notGreen) == 0 {
		return l.doubt()
	}
	return contract.Count(len(notGreen), "wire") + " not green"
}

// open returns the gaps that wait for work, by file name.
func (l *Ledger) open() []*Record {
	return slices.DeleteFunc(slices.Clone(l.Gaps), func(g *Record) bool {
		return !g.isOpen() || l.setAside(g.Slug) != ""
	})
}
