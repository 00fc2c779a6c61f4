package readiness

import (
	"context"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// A Brief is what an agent needs in order to work on one finding.
// Apart from the notes it comes from the report, and is empty if that is missing or edited.
type Brief struct {
	Remedy    string   `json:"remedy"`
	Evidence  []string `json:"evidence"`
	Touches   []string `json:"touches"`    // the paths that the remedy is expected to change
	DependsOn []string `json:"depends_on"` // the findings to settle first
	Notes     string   `json:"notes"`
}

func briefOn(it *state.Item, f audit.Finding) Brief {
	b := Brief{Remedy: f.Remediation.Summary, Touches: f.Remediation.Touches, DependsOn: f.Remediation.DependsOn}
	if it != nil {
		b.Notes = it.Notes
	}
	for _, e := range f.Evidence {
		b.Evidence = append(b.Evidence, e.String())
	}
	return b
}

// Lines returns a line of plain text for each thing that the brief says.
func (b Brief) Lines() []string {
	var lines []string
	add := func(name, text string) {
		if text != "" {
			lines = append(lines, name+": "+text)
		}
	}
	add("Remedy", b.Remedy)
	for _, evidence := range b.Evidence {
		add("Evidence", evidence)
	}
	add("Touches", strings.Join(b.Touches, ", "))
	add("Depends on", strings.Join(b.DependsOn, ", "))
	add("Notes", b.Notes)
	return lines
}

// A Finding is all that the state and the report say about one finding. It has either an item or a rejection.
type Finding struct {
	Statement string           `json:"statement"`
	Item      *state.Item      `json:"item,omitzero"`
	Rejection *state.Rejection `json:"rejection,omitzero"`
	Brief     Brief            `json:"brief"`
	Log       []state.LogEntry `json:"log"`
}

// Finding returns the finding with an id. If there is none, the error is a [*contract.Refusal].
func (d *Document) Finding(ctx context.Context, id string) (Finding, error) {
	found := Finding{Item: d.State.Item(id), Rejection: d.State.Rejection(id)}
	if found.Item == nil && found.Rejection == nil {
		return Finding{}, contract.Refuse("the state has no finding %s; `stateward show` lists its findings", id)
	}
	reported, err := d.reportedFindings(ctx)
	if err != nil {
		return Finding{}, err
	}
	found.Statement, found.Brief = reported[id].Statement, briefOn(found.Item, reported[id])
	if found.Item != nil {
		found.Statement = found.Item.Statement
	}
	found.Log = entriesBySubject(d.State)[state.Subject{Kind: state.AboutFinding, ID: id}]
	return found, nil
}

// Summary says in one line what the finding is and where it stands.
func (f Finding) Summary() string {
	if r := f.Rejection; r != nil {
		return fmt.Sprintf("%s was rejected in the audit (%s, %s): %s", r.Finding, r.Check, r.Severity, f.Statement)
	}
	it := f.Item
	return fmt.Sprintf("%s is %s (%s, %s, %s): %s", it.Finding, it.Status, it.Check, it.Severity, it.Theme, f.Statement)
}

// Sections returns what follows the summary.
func (f Finding) Sections() []contract.Section {
	var record, log []string
	if r := f.Rejection; r != nil && r.Note != "" {
		record = append(record, "Reason: "+r.Note)
	}
	if it := f.Item; it != nil {
		if it.Reason != "" {
			record = append(record, "Reason: "+string(it.Reason))
		}
		if v := it.Verification; v != nil {
			record = append(record, fmt.Sprintf("Verified by: %s, which gave: %s", v.Command, v.Result))
		}
		if len(it.Debt) > 0 {
			record = append(record, "Debt: "+audit.DescribeDebt(it.Debt))
		}
		if len(it.Commits) > 0 {
			record = append(record, "Commits: "+strings.Join(it.Commits, ", "))
		}
	}
	for _, entry := range f.Log {
		log = append(log, entry.Date+"  "+entry.Event)
	}
	return []contract.Section{{Title: "What to do", Lines: f.Brief.Lines()}, {Title: "Recorded", Lines: record}, {Title: "Log", Lines: log}}
}

// entriesBySubject splits a state's log by what its entries are about.
func entriesBySubject(s *state.State) map[state.Subject][]state.LogEntry {
	entries := make(map[state.Subject][]state.LogEntry)
	for _, entry := range s.Log {
		subject := state.ParseEvent(entry.Event).Subject
		entries[subject] = append(entries[subject], entry)
	}
	return entries
}
