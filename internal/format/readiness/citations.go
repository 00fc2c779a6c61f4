package readiness

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

// Citations implements [contract.Format].
func (Format) Citations(ctx context.Context, states *States) (map[int64]string, error) {
	docs, err := states.read(ctx)
	return citations(docs), err
}

// citedCommand returns the comment that an entry cites and the entry's subject,
// if it is of a kind that a command writes. Otherwise the comment is 0.
func citedCommand(entry state.LogEntry) (int64, state.Subject) {
	e := state.ParseEvent(entry.Event)
	if e.Subject.Kind == "" || e.By == state.Agent {
		return 0, e.Subject
	}
	return contract.Cited(entry.Phase), e.Subject
}

// citations fingerprints the effect of each cited comment.
func citations(docs []*Document) map[int64]string {
	type effect struct {
		entries, values []string
		superseded      bool
	}
	effects := make(map[int64]*effect)
	for _, d := range docs {
		if d.State == nil {
			continue
		}
		lastWord := make(map[state.Subject]int64)
		for _, entry := range slices.Backward(d.State.Log) {
			id, subject := citedCommand(entry)
			if _, later := lastWord[subject]; !later {
				lastWord[subject] = id
			}
			if id == 0 {
				continue
			}
			if effects[id] == nil {
				effects[id] = &effect{}
			}
			e := effects[id]
			e.entries = append(e.entries, d.Label+" "+entry.Event+" "+identity(d.State, subject))
			e.values = append(e.values, fieldsOf(d.State, subject).String())
			e.superseded = e.superseded || lastWord[subject] != id
		}
	}
	prints := make(map[int64]string, len(effects))
	for id, e := range effects {
		if e.superseded {
			e.values = nil
		}
		prints[id] = contract.Fingerprint(e.entries, e.values)
	}
	return prints
}

// recorded reports whether the log cites a comment for the action's target.
func (a action) recorded(comment int64) bool {
	return a.doc.State != nil && slices.ContainsFunc(a.doc.State.Log, func(entry state.LogEntry) bool {
		if contract.Cited(entry.Phase) != comment {
			return false
		}
		id, subject := citedCommand(entry)
		if it := a.doc.State.Item(subject.ID); it != nil && a.namesSeveral() {
			return id != 0 && a.includes(*it)
		}
		return id != 0 && subject == a.target && (subject.Kind != state.AboutTheme || a.command.movesTheme)
	})
}
