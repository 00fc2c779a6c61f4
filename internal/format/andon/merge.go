package andon

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// Merge implements [contract.Merger].
func (c Contract) Merge(ctx context.Context, m contract.Merge) (contract.Merged, error) {
	var logs [3]*Ledger
	for i, snap := range []contract.Snapshot{m.Base, m.Trunk, m.Work} {
		var err error
		if logs[i], err = c.Log(ctx, snap); err != nil {
			return contract.Merged{}, err
		}
	}
	if base, trunk, work := logs[0], logs[1], logs[2]; work.Dir == trunk.Dir && len(work.log) > len(base.log) && len(trunk.log) > len(base.log) && trunk.join(base, work) {
		return contract.Merged{Edits: []contract.Edit{trunk.LogEdit()}}, nil
	}
	return contract.Merged{}, nil // git can do it, or nobody can
}

// JoinLogs returns the trunk's log, followed by the entries that only the work has.
// It returns nil if one cannot be read, or has lost an entry of their base.
func JoinLogs(base, trunk, work []byte) []byte {
	var logs [3]*Ledger
	for i, data := range [][]byte{base, trunk, work} {
		text, err := textfile.Parse(data)
		if logs[i] = new(Ledger); err != nil {
			return nil
		}
		if len(data) > 0 {
			logs[i].setLog(text)
		}
	}
	if !logs[1].join(logs[0], logs[2]) {
		return nil
	}
	return logs[1].text.Bytes()
}

func (l *Ledger) join(base, work *Ledger) bool {
	_, lost := textfile.Growth(texts(base.log), texts(work.log))
	dropped, _ := textfile.Growth(texts(l.log), texts(base.log)) // in a rebase, they need not come first
	if lost >= 0 || slices.Contains(dropped, true) || l.log == nil || work.log == nil {
		return false
	}
	own, _ := textfile.Growth(texts(l.log), texts(work.log))
	for i, e := range work.log {
		if !own[i] || i == 0 {
			continue
		}
		end := len(work.text.Lines)
		if i+1 < len(work.log) {
			end = work.log[i+1].line - 1
		}
		l.appendLines(work.text.Lines[e.line-1 : end]...)
	}
	return true
}
