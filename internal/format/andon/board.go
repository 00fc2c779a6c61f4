package andon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
)

// A Board is the state of the loop at a glance, under the plugin's keys.
type Board struct {
	Stages     []string       `json:"stages"`
	WireRows   []WireRow      `json:"wire_rows"` // of the wires that have evidence
	Cursor     string         `json:"cursor"`    // by file name alone, as the plugin has it
	Counters   *Counters      `json:"counters"`
	Constraint string         `json:"constraint"`
	OpenGaps   []string       `json:"open_gaps"`
	ByKind     map[string]int `json:"open_gap_counts_by_kind"`
	ByRadius   map[string]int `json:"open_gap_counts_by_radius"`
	Strategies map[string]int `json:"strategy_counts"`
	Holds      []Hold         `json:"non_overridable_holds"`

	ledger *Ledger
	place  Cursor // by the order of the stages
	wires  map[Wire]standing
}

// A WireRow is the verdict on one wire.
type WireRow struct {
	Wire   Wire   `json:"wire"`
	Status string `json:"status"`
}

// A Hold is a tier 1 contradiction that stands.
type Hold struct {
	Wire Wire   `json:"wire"`
	Slug string `json:"slug"`
}

// Board returns the board on a day.
func (l *Ledger) Board(today time.Time) Board {
	open := l.open()
	b := Board{
		Cursor:     cmp.Or(l.obstacle(today), "converged"),
		Counters:   cmp.Or(l.Counters(), &Counters{Cycle: 1}),
		Constraint: "none",
		ByKind:     count(open, "kind", kinds),
		ByRadius:   count(open, "blast_radius", Radii),
		Strategies: count(l.Evidence, "strategy", strategies),
		ledger:     l,
		place:      l.Cursor(today),
		wires:      l.standings(today),
	}
	for _, s := range l.stream() {
		b.Stages = append(b.Stages, s.Fields.Text("title"))
	}
	for _, wire := range slices.Sorted(maps.Keys(b.wires)) {
		b.WireRows = append(b.WireRows, WireRow{wire, b.wires[wire].verdict})
	}
	for _, gap := range open {
		b.OpenGaps = append(b.OpenGaps, gap.Slug)
	}
	if len(open) > 0 {
		b.Cursor, b.Constraint = open[0].Fields.Text("stage")+"::"+open[0].Slug, open[0].Slug
	}
	most := 0
	for _, wire := range slices.Sorted(maps.Keys(b.Counters.Reopens)) {
		if n := b.Counters.Reopens[wire]; n > most {
			most, b.Constraint = n, fmt.Sprintf("%s (reopened %dx)", wire, n)
		}
	}
	for _, hold := range l.holds() {
		b.Holds = append(b.Holds, Hold{hold.wire(), hold.Slug})
	}
	return b
}

func count(records []*Record, key string, words []string) map[string]int {
	counts := make(map[string]int)
	for _, word := range words {
		counts[word] = 0
	}
	for _, r := range records {
		if word := r.stated(key); slices.Contains(words, word) {
			counts[word]++
		}
	}
	return counts
}

// Progress returns one line, which is the same as text and as Markdown.
func (b Board) Progress() string {
	passes, open := contract.Count(b.Counters.Passes, "pass"), contract.Count(len(b.OpenGaps), "open gap")
	line := fmt.Sprintf("Cycle %d, after %s in all: %s of %d.", b.Counters.Cycle, passes, open, len(b.ledger.Gaps))
	switch b.ledger.doubt() {
	case "legacy":
		line += " The ledger is in the legacy dialect, so it is never called converged."
	case "unreadable":
		line += " Some of the ledger is not valid."
	}
	return line
}

// describe says where a wire stands.
func (b Board) describe(wire Wire) string {
	s := b.wires[wire]
	words := cmp.Or(s.verdict, "no evidence")
	switch {
	case s.held:
		words += ", tier 1 hold"
	case s.verdict != green && b.ledger.overridden(wire, s):
		words += ", overridden"
	}
	if b.Counters.escalated(wire) {
		words += ", escalated"
	}
	return words
}

// Sections returns the board for people: first the stream, then the rest.
func (b Board) Sections() []contract.Section {
	l, hops := b.ledger, b.ledger.hops()
	var stream, others, open, aside []string
	for _, wire := range hops {
		stream = append(stream, fmt.Sprintf("%s: %s", wire, b.describe(wire)))
	}
	for _, row := range b.WireRows {
		if !slices.Contains(hops, row.Wire) && row.Status != green {
			others = append(others, fmt.Sprintf("%s: %s", row.Wire, b.describe(row.Wire)))
		}
	}
	for _, gap := range l.Gaps {
		fields, radius := gap.Fields, cmp.Or(gap.stated("blast_radius"), "no blast radius")
		line := fmt.Sprintf("%s (%s, %s, %s): %s", gap.Slug, fields.Text("stage"), gap.stated("kind"), radius, fields.Text("title"))
		if kind := l.setAside(gap.Slug); kind != "" && !gap.closed() {
			aside = append(aside, ownerHeadings[kind]+": "+line)
		} else if gap.isOpen() {
			open = append(open, line)
		}
	}
	cursor := b.place
	place := []string{"Cursor: " + cursor.State, "Constraint: " + b.Constraint}
	if cursor.Gap != "" {
		place[0] = fmt.Sprintf("Cursor: %s, at the gap %s", cursor.Stage, cursor.Gap)
	}
	return []contract.Section{
		{Title: "Stream", Lines: stream}, {Title: "Position", Lines: place}, {Title: "Other wires that are not green", Lines: others},
		{Title: "Open gaps", Lines: open}, {Title: "Set aside by the owner", Lines: aside},
	}
}

// Markdown returns the board with the stream as a diagram.
func (b Board) Markdown() string {
	const mostLines = 30
	var out strings.Builder
	out.WriteString(b.diagram())
	for _, s := range b.Sections()[1:] {
		if len(s.Lines) > 0 {
			fmt.Fprintf(&out, "\n#### %s\n\n", s.Title)
		}
		for _, line := range s.Lines[:min(mostLines, len(s.Lines))] {
			fmt.Fprintf(&out, "- %s\n", render.Text(fmt.Sprintf("%.300s", line)))
		}
		if rest := len(s.Lines) - mostLines; rest > 0 {
			fmt.Fprintf(&out, "- and %d more\n", rest)
		}
	}
	return out.String()
}

// diagram returns the first stages as a Mermaid flowchart. A green wire is solid, and the cursor's stage has a double edge.
func (b Board) diagram() string {
	const mostStages = 40
	stages := names(b.ledger.stream())
	if stages = stages[:min(mostStages, len(stages))]; len(stages) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("```mermaid\nflowchart LR\n")
	for i, name := range stages {
		shape := `["%s"]`
		if name == b.place.Stage {
			shape = `[["%s"]]`
		}
		fmt.Fprintf(&out, "  s%d"+shape+"\n", i, label(name))
	}
	for _, wire := range b.ledger.hops() {
		from, to := wire.ends()
		line := "-.->"
		if b.wires[wire].verdict == green {
			line = "-->"
		}
		if i, j := slices.Index(stages, from), slices.Index(stages, to); i >= 0 && j >= 0 {
			fmt.Fprintf(&out, "  s%d %s|\"%s\"| s%d\n", i, line, b.describe(wire), j)
		}
	}
	return out.String() + "```\n"
}

// label returns text that Mermaid can only show.
func label(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./,+", r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.60s", text))
}
