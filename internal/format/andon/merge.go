package andon

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/textfile"
)

// Mergeable implements [contract.Format]. Only the log is a file that two branches are likely to change.
func (Format) Mergeable(_ context.Context, stored *Stored) ([]contract.MergeableFile, error) {
	return []contract.MergeableFile{{Name: Name, Path: stored.logOnly.LogPath(), MaxSize: maxLogSize}}, nil
}

// MergeFile returns the trunk's log, followed by the entries that only the work branch has.
// An entry in the owner's name that one side has taken back stays out. It merges nothing if a side
// cannot be read or has lost any other entry, or if someone has mended the file by hand.
func (Format) MergeFile(m contract.FileMerge) (contract.MergedFile, error) {
	base, trunk, work := parseLogOnly(m.Base), parseLogOnly(m.Ours), parseLogOnly(m.Theirs)
	if m.TheirsIsTrunk {
		trunk, work = work, trunk
	}
	if len(m.Base) == 0 {
		base = &Ledger{}
	}
	if base == nil || trunk == nil || work == nil || parseLogOnly(m.OnDisk) != nil {
		return contract.MergedFile{}, nil
	}
	takenBack := base.ownersEntriesMissingFrom(trunk, work)
	for _, side := range []*Ledger{base, trunk, work} {
		side.removeEntries(takenBack)
	}
	appended, ok := kit.JoinLogs(meanings(base.log), meanings(trunk.log), meanings(work.log))
	if !ok {
		return contract.MergedFile{}, nil
	}
	for _, i := range appended {
		if i > 0 { // the trunk keeps its own preamble
			trunk.appendLines(work.linesOf(i)...)
		}
	}
	return contract.MergedFile{Name: Name, Data: trunk.text.Bytes()}, nil
}

// ownersEntriesMissingFrom returns the meanings of the entries in the owner's name that one of some later logs
// has removed. An entry whose heading is still there was edited, and is not among them.
func (l *Ledger) ownersEntriesMissingFrom(later ...*Ledger) []string {
	var missing []string
	for _, e := range l.log {
		lacksIt := func(other *Ledger) bool {
			return !slices.ContainsFunc(other.log, func(kept entry) bool { return kept.heading == e.heading && kept.time == e.time })
		}
		if e.isOwners() && slices.ContainsFunc(later, lacksIt) {
			missing = append(missing, e.meaning())
		}
	}
	return missing
}

// removeEntries deletes the entries that have one of some meanings.
func (l *Ledger) removeEntries(meanings []string) {
	for i, e := range slices.Backward(l.log) {
		if slices.Contains(meanings, e.meaning()) {
			l.text.Delete(e.line, e.line+len(l.linesOf(i))-1)
			l.setLog(l.text)
		}
	}
}

// parseLogOnly returns a ledger that has only a log, or nil if that is empty or cannot be read.
func parseLogOnly(data []byte) *Ledger {
	text, err := textfile.Parse(data)
	if err != nil || len(data) == 0 {
		return nil
	}
	l := &Ledger{}
	l.setLog(text)
	return l
}

// linesOf returns the lines of the log's entry at an index.
func (l *Ledger) linesOf(i int) []string {
	end := len(l.text.Lines)
	if i+1 < len(l.log) {
		end = l.log[i+1].line - 1
	}
	return l.text.Lines[l.log[i].line-1 : end]
}

// Rewrite implements [contract.Format]. Nothing is generated from the log.
func (Format) Rewrite(_ context.Context, stored *Stored, _ string) ([]contract.Edit, bool, error) {
	if stored.logOnly.text == nil {
		return nil, false, nil
	}
	return []contract.Edit{stored.logOnly.LogEdit()}, false, nil
}
