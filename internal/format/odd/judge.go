package odd

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/render"
	"github.com/stateward/stateward/schema"
)

//go:embed template.md
var template string

// New returns a draft with every section of the format. The Goal may be empty.
func New(title, goal string) []byte {
	return []byte(strings.NewReplacer(
		"{{title}}", render.Text(title), "{{lifecycle}}", lifecycleLine(Draft),
		"{{goal}}", cmp.Or(render.Text(goal), "Say in one paragraph what this run is for, and in which direction it goes. Leave the numbers to the criteria."),
	).Replace(template))
}

// Outcomes are the results of one round, by criterion and then by field.
type Outcomes map[string]map[string]jsontext.Value

// ParseOutcomes reads JSON: an object by criterion, or a list in which each names
// its criterion. Its error is a [contract.Problems].
func ParseOutcomes(file string, data []byte) (Outcomes, error) {
	outcomes, err := parseOutcomes(data)
	if faults, _ := elision.ProblemsIn(file, err); faults != nil {
		return nil, faults
	}
	return outcomes, err
}

func parseOutcomes(data []byte) (Outcomes, error) {
	doc, err := schema.Parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil {
		return nil, err
	}
	var list []map[string]jsontext.Value
	outcomes, pointers := Outcomes{}, map[string]string{}
	if doc.Decode(&list) != nil && doc.Decode(&outcomes) != nil {
		return nil, textfile.Fault(1, `these are no outcomes; write {"C1": {"success": true, …}, …}`)
	}
	for i, fields := range list {
		pointer := fmt.Sprint("/", i)
		id, _ := doc.Text(pointer + "/criterion")
		other, _ := doc.Text(pointer + "/id")
		if id = cmp.Or(id, other); id == "" || outcomes[id] != nil {
			return nil, textfile.Fault(doc.Line(pointer), `this outcome has no criterion of its own; add one, as "criterion": "C1"`)
		}
		outcomes[id], pointers[id] = fields, pointer
	}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		at := doc.Line(cmp.Or(pointers[id], string(jsontext.Pointer("").AppendToken(id))))
		if lacks := slices.DeleteFunc(slices.Clone(fieldNames), func(name string) bool { return outcomes[id][name] != nil }); len(lacks) > 0 {
			return nil, textfile.Fault(at, fmt.Sprintf("the outcome of %s lacks %s; give all seven fields, as null if need be", id, strings.Join(lacks, ", ")))
		}
		if kind := outcomes[id]["success"].Kind(); kind != 't' && kind != 'f' {
			return nil, textfile.Fault(at, fmt.Sprintf("the success of %s is neither true nor false; make it one of them", id))
		}
	}
	return outcomes, nil
}

// A Plea is what the caller says of a round beyond its outcomes.
type Plea struct {
	Broken   []string // the ids of the constraints that were broken
	Judgment string   // for a round that is not accepted
	Reason   string
}

// A Verdict is the judgment of one round.
type Verdict struct {
	Round    int     `json:"round"`
	Score    decimal `json:"score"`
	Sum      string  `json:"sum"`
	Judgment string  `json:"judgment"`
}

// Judge scores a round, and writes it into the file with its log entry.
// Its error is a [*contract.Refusal] or a [contract.Problems].
func (f *File) Judge(outcomes Outcomes, plea Plea) (Verdict, error) {
	faults := slices.DeleteFunc(f.Lint(), func(p contract.Problem) bool {
		return p.Severity != contract.Error || p.Rule != invalid.ID && p.Rule != vagueCriteria.ID && p.Rule != gateBypass.ID
	})
	if len(faults) > 0 {
		return Verdict{}, faults
	}
	if f.State != Active {
		return Verdict{}, contract.Refuse("%s is %s, and only an ACTIVE run is judged. %s", f.Path, f.State, f.Status().Next)
	}
	passed, lines, err := f.tally(outcomes)
	if err != nil {
		return Verdict{}, err
	}
	v := Verdict{Round: f.latestRound().number + 1}
	v.Score, v.Sum = addUp(passed)
	because, err := f.decide(&v, plea)
	if err != nil {
		return Verdict{}, err
	}

	// The newest round comes first, or else before the sections that end the file.
	before := f.section(logSection).heading.n
	if i := slices.IndexFunc(f.sections, func(s section) bool {
		return slices.ContainsFunc([]string{outcomesSection, "[obs]", "session learnings", nextActionSection}, func(name string) bool { return strings.HasPrefix(s.name, name) })
	}); i >= 0 {
		before = min(before, f.sections[i].heading.n)
	}
	f.text.Insert(before-1, slices.Concat([]string{fmt.Sprintf("## Outcomes — Round %d", v.Round), ""}, lines,
		[]string{"", "**Weighted score:** " + v.Sum, "", "**Judgment:** " + v.Judgment + "." + because, ""})...)
	*f = *Parse(f.Path, f.text)
	f.record(Active, "[h] Round %d scored %s: %s.%s", v.Round, v.Score, v.Judgment, because)
	return v, nil
}

// tally returns the criteria that passed, and a line for each outcome.
func (f *File) tally(outcomes Outcomes) (passed []criterion, lines []string, _ error) {
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		if !slices.ContainsFunc(f.criteria, func(c criterion) bool { return c.id == id }) {
			return nil, nil, contract.Refuse("there is an outcome for %.40q, which is no criterion of %s; remove it", id, f.Path)
		}
	}
	for _, c := range f.criteria {
		fields := outcomes[c.id]
		if fields == nil {
			return nil, nil, contract.Refuse("there is no outcome for %s; test every criterion", c.id)
		}
		if fields["success"].Kind() == 't' {
			passed = append(passed, c)
		}
		members := make([]string, len(fieldNames))
		for i, name := range fieldNames {
			value := fields[name].Clone()
			_ = value.Compact(jsontext.EscapeForJS(true)) // it is valid
			members[i] = name + ": " + strings.ReplaceAll(string(value), "`", `\u0060`)
		}
		lines = append(lines, fmt.Sprintf("- %s Outcome: `{%s}`", c.id, strings.Join(members, ", ")))
	}
	return passed, lines, nil
}

// decide sets the judgment, and returns the sentences that explain it.
func (f *File) decide(v *Verdict, plea Plea) (because string, _ error) {
	var hard []string
	for _, id := range plea.Broken {
		i := slices.IndexFunc(f.constraints, func(c constraint) bool { return c.id != "" && strings.EqualFold(c.id, id) })
		if i < 0 {
			return "", contract.Refuse("%.40q is no constraint of %s; name one such as HC1", id, f.Path)
		}
		if because += " It broke " + f.constraints[i].id + "."; f.constraints[i].id[0] == 'H' {
			hard = append(hard, f.constraints[i].id)
		}
	}
	if v.Judgment = "ACCEPT"; v.Score.compare(threshold) >= 0 && hard == nil {
		return because, nil
	}
	why := fmt.Sprintf("%s, which is under %s", v.Sum, threshold)
	if hard != nil {
		why = "a hard constraint is broken"
	}
	if v.Judgment = strings.ToUpper(plea.Judgment); !slices.Contains([]string{"RETRY", "REPLAN", "ESCALATE"}, v.Judgment) || strings.TrimSpace(plea.Reason) == "" {
		return "", contract.Refuse("the round is not accepted (%s); give --judgment RETRY, REPLAN or ESCALATE, and --reason", why)
	}
	return because + " Reason: " + strings.TrimSuffix(render.Text(plea.Reason), ".") + ".", nil
}
