package readiness

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/state"
)

const (
	findingMark  = `F\p{Pd}?`
	rangeEnd     = `(?:\p{Pd}|\.\.\.?|…)(?:` + findingMark + `)?([0-9]+)`
	severityWord = `(blocker|degrader|cosmetic)s?`

	// widestRange is how many ids a range may span. A wider one is a slip of the finger.
	widestRange = 1000
)

var (
	// findingsPattern matches a finding, a theme, or a range that starts with an F.
	findingsPattern = lazyregexp.New(`(?i)^` + labelPrefix + `(?:` + findingMark + `[0-9]+(?:` + rangeEnd + `)?|T[0-9]+)$`)

	// shorthandPattern matches a bare number, a range of them, or a severity.
	shorthandPattern = lazyregexp.New(`(?i)^` + labelPrefix + `(?:[0-9]+(?:` + rangeEnd + `)?|` + severityWord + `)$`)

	bareNumberPattern = lazyregexp.New(`(?i)^` + labelPrefix + `([0-9]+)$`)
	rangePattern      = lazyregexp.New(`(?i)^` + labelPrefix + `(?:` + findingMark + `)?([0-9]+)` + rangeEnd + `$`)
	severityPattern   = lazyregexp.New(`(?i)^` + labelPrefix + severityWord + `$`)

	// issueLikePattern matches "#4", which on GitHub is an issue, and "#F4".
	issueLikePattern = lazyregexp.New(`(?i)^#(?:` + findingMark + `)?([0-9]+)$`)
)

// A group is the findings that a range or a severity names. Like a theme, it stands for those
// of them that a command applies to. The zero group has no findings.
type group struct {
	severity    state.Severity // empty for a range
	first, last int            // the numbers at the ends of a range
	isRange     bool
}

// readGroup reads [label:]range or [label:]severity. It reports false for any other word.
func readGroup(typed string) (label string, g group, ok bool) {
	if m := severityPattern.FindStringSubmatch(typed); m != nil {
		return strings.ToLower(m[1]), group{severity: state.Severity(strings.ToUpper(m[2]))}, true
	}
	m := rangePattern.FindStringSubmatch(typed)
	if m == nil {
		return "", group{}, false
	}
	// Too large a number becomes the largest int, which no finding has.
	first, _ := strconv.Atoi(m[2])
	last, _ := strconv.Atoi(m[3])
	return strings.ToLower(m[1]), group{first: first, last: last, isRange: true}, true
}

func (g group) isZero() bool { return g == group{} }

func (g group) has(it state.Item) bool {
	if !g.isRange {
		return g.severity != "" && it.Severity == g.severity
	}
	number, err := strconv.Atoi(strings.TrimPrefix(it.Finding, "F-"))
	return err == nil && g.first <= number && number <= g.last
}

// isIn reports whether a state has one of the group's findings.
func (g group) isIn(s *state.State) bool { return slices.ContainsFunc(s.Items, g.has) }

// String names the group in a sentence.
func (g group) String() string {
	if g.isRange {
		return fmt.Sprintf("the range F%d-F%d", g.first, g.last)
	}
	return "the severity " + strings.ToLower(string(g.severity))
}

// withFindingMark returns a bare number as the id of a finding, and any other word as it is.
func withFindingMark(typed string) string {
	m := bareNumberPattern.FindStringSubmatch(typed)
	if m == nil {
		return typed
	}
	return strings.TrimSuffix(typed, m[2]) + "F" + m[2]
}

// guessFinding returns the finding that "#4" may mean, or "" for a word of another form.
func guessFinding(word string) string {
	if m := issueLikePattern.FindStringSubmatch(word); m != nil {
		return "F" + m[1]
	}
	return ""
}

// questionRanges returns the function that questions a call of c in which a range runs backwards or is too wide.
func questionRanges(c contract.Command) func(contract.Call) *contract.Refusal {
	return func(call contract.Call) *contract.Refusal {
		for i, typed := range call.Args["findings"] {
			label, g, _ := readGroup(typed)
			mended := contract.Call{Args: maps.Clone(call.Args)}
			var cause string
			switch {
			case max(g.first, g.last)-min(g.first, g.last) >= widestRange:
				cause = fmt.Sprintf("the range %.40q spans more than %d findings; name a narrower one, or a severity", typed, widestRange)
				mended.Args["findings"] = []string{"FINDINGS"}
			case g.first > g.last:
				cause = fmt.Sprintf("the range %.40q runs backwards", typed)
				forwards := strings.TrimPrefix(fmt.Sprintf("%s:F%d-F%d", label, g.last, g.first), ":")
				mended.Args["findings"] = slices.Replace(slices.Clone(call.Args["findings"]), i, i+1, forwards)
			default:
				continue
			}
			return &contract.Refusal{Cause: cause, Try: []string{c.Spell(mended)}, InWording: true}
		}
		return nil
	}
}
