package odd

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A table is a header, in lower case, and rows.
type table struct {
	header []string
	rows   []row
	line   int
}

type row struct {
	cells []string
	line  int
}

var (
	cellPattern = lazyregexp.New(`(?:\\.|[^|\\]|\\$)*(?:\||$)`)
	tableRule   = lazyregexp.New(`^[\s|:-]*-[\s|:-]*$`)
)

func cellsOf(text string) (cells []string) {
	for _, cell := range cellPattern.FindAllString(strings.TrimPrefix(strings.TrimSpace(text), "|"), -1) {
		if cell != "" {
			cells = append(cells, textfile.Squeeze(strings.TrimSuffix(cell, "|")))
		}
	}
	return cells
}

// tables returns a section's tables whose header has a column of some name.
func (s section) tables(column string) (tables []table) {
	for i := 1; i < len(s.lines); i++ {
		if !strings.Contains(s.lines[i].text, "|") || !tableRule.MatchString(s.lines[i].text) {
			continue
		}
		t := table{header: cellsOf(strings.ToLower(plain(s.lines[i-1].text))), line: s.lines[i-1].n}
		for ; i+1 < len(s.lines) && strings.Contains(s.lines[i+1].text, "|") && s.lines[i+1].n == s.lines[i].n+1; i++ {
			t.rows = append(t.rows, row{cellsOf(s.lines[i+1].text), s.lines[i+1].n})
		}
		if t.column(column) >= 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

// column returns the index of the column whose name starts with some words, or -1.
func (t table) column(name string) int {
	return slices.IndexFunc(t.header, func(h string) bool { return strings.HasPrefix(h, name) })
}

// cell returns a row's plain text in a column, or "".
func (t table) cell(r row, name string) string {
	if i := t.column(name); i >= 0 && i < len(r.cells) {
		return plain(r.cells[i])
	}
	return ""
}

// A criterion is one row of the success criteria.
type criterion struct {
	row
	id, description, metric, target, hypothesis string
	weight                                      decimal
}

func readCriteria(s section) (list []criterion) {
	for _, t := range s.tables("id") {
		for _, r := range t.rows {
			list = append(list, criterion{
				row: r, id: t.cell(r, "id"), description: t.cell(r, "description"),
				metric: t.cell(r, "metric"), target: t.cell(r, "target"),
				hypothesis: cmp.Or(t.cell(r, "test"), t.cell(r, "hypothesis")), weight: decimal(t.cell(r, "weight")),
			})
		}
	}
	return list
}

// A decimal is a number as it is written. All arithmetic on it is exact.
type decimal string

// The weights add up to one, and a round is accepted if its score reaches the threshold.
const (
	one       decimal = "1.00"
	threshold decimal = "0.90"
)

var decimalPattern = lazyregexp.New(`^([0-9]{1,9}(\.[0-9]{1,18})?|\.[0-9]{1,18})$`)

func (d decimal) valid() bool { return decimalPattern.MatchString(string(d)) }

// value returns the number, or 0 if it is not valid.
func (d decimal) value() *big.Rat {
	v := new(big.Rat)
	if d.valid() {
		v.SetString(string(d))
	}
	return v
}

func (d decimal) compare(other decimal) int { return d.value().Cmp(other.value()) }

// sum returns the total of some numbers, with as many decimals as it needs and at least two.
func sum(terms []decimal) decimal {
	total := new(big.Rat)
	for _, term := range terms {
		total.Add(total, term.value())
	}
	places, _ := total.FloatPrec()
	return decimal(total.FloatString(max(2, places)))
}

// addUp returns the total weight of some criteria, and the sum as the method wants it shown.
func addUp(list []criterion) (total decimal, shown string) {
	weights, terms := make([]decimal, len(list)), make([]string, len(list))
	for i, c := range list {
		weights[i], terms[i] = c.weight, c.id+"("+string(c.weight)+")"
	}
	total = sum(weights)
	return total, cmp.Or(strings.Join(terms, " + "), "nothing") + " = " + string(total)
}

// A constraint is one outermost bullet of the constraints.
type constraint struct {
	line
	id, category string
	under        string // hard, soft, or empty before either label
}

var (
	constraintPattern = lazyregexp.New(`^([HS]C[0-9]+)\b(?: *\[([^\]]*)\] *: *\S)?`)
	constraintLabel   = lazyregexp.New(`(?i)^(?:#+ *|\*\*|__)(hard|soft)\b`)
)

func readConstraints(s section) (list []constraint) {
	under, lines := "", s.lines
	for _, item := range bullets(s.lines) {
		for ; lines[0].n < item.n; lines = lines[1:] {
			if m := constraintLabel.FindStringSubmatch(lines[0].text); m != nil {
				under = strings.ToLower(m[1])
			}
		}
		c := constraint{line: item, under: under}
		if m := constraintPattern.FindStringSubmatch(plain(item.text)); m != nil {
			c.id, c.category = m[1], m[2]
		}
		list = append(list, c)
	}
	return list
}

// A task is one row of the tasks.
type task struct {
	line            int
	number, nodes   string
	done, scopedOut bool
}

func readTasks(s section) (list []task) {
	for _, t := range s.tables("tree node") {
		for _, r := range t.rows {
			state := strings.ToLower(t.cell(r, "state"))
			list = append(list, task{
				line: r.line, number: t.cell(r, "#"), nodes: t.cell(r, "tree node"),
				done:      strings.ContainsAny(state, "✅✔☑✓") || strings.HasPrefix(state, "[x]"),
				scopedOut: strings.Contains(state, "scope-out"),
			})
		}
	}
	return list
}
