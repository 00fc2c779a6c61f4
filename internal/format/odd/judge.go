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
		id = cmp.Or(id, other)
		if id == "" || outcomes[id] != nil {
			return nil, textfile.Fault(doc.Line(pointer), `this outcome has no criterion of its own; add one, as "criterion": "C1"`)
		}
		outcomes[id], pointers[id] = fields, pointer
	}
	for _, id := range slices.Sorted(maps.Keys(outcomes)) {
		at := doc.Line(cmp.Or(pointers[id], string(jsontext.Pointer("").AppendToken(id))))
		lacks := slices.DeleteFunc(slices.Clone(fieldNames), func(name string) bool { return outcomes[id][name] != nil })
		if len(lacks) > 0 {
			return nil, textfile.Fault(at,
				fmt.Sprintf("the outcome of %s lacks %s; give all seven fields, as null if need be", id, strings.Join(lacks, ", ")))
		}
		if kind := outcomes[id]["success"].Kind(); kind != 't' && kind != 'f' {
			return nil, textfile.Fault(at, fmt.Sprintf("the success of %s is neither true nor false; make it one of them", id))
		}
	}
	return outcomes, nil
}

// An Assessment is what the caller says of a round beyond its outcomes.
type Assessment struct {
	Broken   []string // the ids of the constraints that were broken
	Judgment string   // for a round that is not accepted
	Reason   string
}

// A RoundResult is the judgment of one round.
type RoundResult struct {
	Round    int     `json:"round"`
	Score    decimal `json:"score"`
	Sum      string  `json:"sum"`
	Judgment string  `json:"judgment"`
}

// Judge scores a round, and writes it into the file with its log entry.
// Its error is a [*contract.Refusal] or a [contract.Problems].
func (f *File) Judge(outcomes Outcomes, assessment Assessment) (RoundResult, error) {
	faults := slices.DeleteFunc(f.Lint(), func(p contract.Problem) bool {
		return p.Severity != contract.Error || p.Rule != invalid.ID && p.Rule != vagueCriteria.ID && p.Rule != gateBypass.ID
	})
	if len(faults) > 0 {
		return RoundResult{}, faults
	}
	if f.State != Active {
		return RoundResult{}, contract.Refuse("%s is %s, and only an ACTIVE run is judged. %s", f.Path, f.State, f.Status().Next)
	}
	passed, lines, err := f.listOutcomes(outcomes)
	if err != nil {
		return RoundResult{}, err
	}
	v := RoundResult{Round: f.latestRound().number + 1}
	v.Score, v.Sum = addUp(passed)
	because, err := f.setJudgment(&v, assessment)
	if err != nil {
		return RoundResult{}, err
	}

	heading := []string{fmt.Sprintf("## Outcomes — Round %d", v.Round), ""}
	ending := []string{"", "**Weighted score:** " + v.Sum, "", "**Judgment:** " + v.Judgment + "." + because, ""}
	f.text.Insert(f.lineOfNewRound()-1, slices.Concat(heading, lines, ending)...)
	*f = *Parse(f.Path, f.text)
	f.record(Active, "[h] Round %d scored %s: %s.%s", v.Round, v.Score, v.Judgment, because)
	return v, f.checkLimits()
}

// lineOfNewRound returns the line before which a new round goes: that of the newest round, or of the sections that end the file.
func (f *File) lineOfNewRound() int {
	logLine := f.section(logSection).heading.n
	for _, s := range f.sections {
		for _, name := range []string{outcomesSection, "[obs]", "session learnings", nextActionSection} {
			if strings.HasPrefix(s.name, name) {
				return min(logLine, s.heading.n)
			}
		}
	}
	return logLine
}

// listOutcomes returns the criteria that passed, and a line for each outcome.
func (f *File) listOutcomes(outcomes Outcomes) (passed []criterion, lines []string, _ error) {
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

// setJudgment fills in the judgment of a round, and returns the sentences that explain it.
func (f *File) setJudgment(v *RoundResult, assessment Assessment) (because string, _ error) {
	var hard []string
	for _, id := range assessment.Broken {
		i := slices.IndexFunc(f.constraints, func(c constraint) bool { return c.id != "" && strings.EqualFold(c.id, id) })
		if i < 0 {
			return "", contract.Refuse("%.40q is no constraint of %s; name one such as HC1", id, f.Path)
		}
		because += " It broke " + f.constraints[i].id + "."
		if f.constraints[i].id[0] == 'H' {
			hard = append(hard, f.constraints[i].id)
		}
	}
	if v.Score.compare(threshold) >= 0 && hard == nil {
		v.Judgment = "ACCEPT"
		return because, nil
	}
	why := fmt.Sprintf("%s, which is under %s", v.Sum, threshold)
	if hard != nil {
		why = "a hard constraint is broken"
	}
	v.Judgment = strings.ToUpper(assessment.Judgment)
	if !slices.Contains([]string{"RETRY", "REPLAN", "ESCALATE"}, v.Judgment) || strings.TrimSpace(assessment.Reason) == "" {
		return "", contract.Refuse("the round is not accepted (%s); give --judgment RETRY, REPLAN or ESCALATE, and --reason", why)
	}
	return because + " Reason: " + strings.TrimSuffix(render.Text(assessment.Reason), ".") + ".", nil
}
