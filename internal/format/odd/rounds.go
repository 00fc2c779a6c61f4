package odd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// fieldNames are the fields of an outcome. A field that does not apply is written as null.
var fieldNames = []string{"success", "result", "error", "state_changes", "tokens_used", "latency_ms", "summary"}

// A round is one run of the tests.
type round struct {
	number, line int
	outcomes     []outcome
	summary      int  // the line of a table that only sums outcomes up, or 0
	tokens       bool // one line gives the tokens of the whole round

	score     decimal // empty if none is stated
	terms     []term  // of the sum that is shown
	scoreLine int
	judgment  string
	judgeLine int
}

// An outcome is the result of one criterion's test.
type outcome struct {
	id     string
	line   int
	passed bool
	lacks  []string
}

// A term is a part of a sum, with the criterion if that is named.
type term struct {
	id     string
	weight decimal
}

var (
	roundNumber   = lazyregexp.New(`round +([0-9]{1,6})`)
	outcomeBullet = lazyregexp.New(`^(\S+) +Outcome:? *(.*)$`)
	quoted        = lazyregexp.New(`"(?:[^"\\]|\\.)*"(\s*:)?|“[^”]*”`)
	nested        = lazyregexp.New(`[{\[][^{}\[\]]*[}\]]`)
	member        = lazyregexp.New(`(?:^|,)\s*([a-z_]+)\s*:\s*([^,\s][^,]*)`)
	allPassed     = lazyregexp.New(`^([1-9][0-9]*) */ *([0-9]+)$`)

	tokensLabel = lazyregexp.New(`(?i)^tokens used|\btokens used:`)
	scoreLabel  = lazyregexp.New(`(?i)^(?:[-*+] +)?(?:\w+ )?(?:weighted )?score\b[^:]*: *(.*)`)
	shownSum    = lazyregexp.New(`((?:(?:\w+ *\( *[0-9.]+ *\)|~?[0-9.]+) *\+ *)*(?:\w+ *\( *[0-9.]+ *\)|~?[0-9.]+)|nothing) *[=≈] *([0-9]*\.?[0-9]+)`)
	termPattern = lazyregexp.New(`(?:(\w+) *\( *)?([0-9]*\.?[0-9]+)`)
	number      = lazyregexp.New(`[0-9]*\.?[0-9]+`)
	judged      = lazyregexp.New(`(?i:judge?ment|verdict) *[:—–-]+ *(ACCEPT|RETRY|REPLAN|ESCALATE)\b`)
)

func readRounds(sections []section) (rounds []round) {
	for _, s := range sections {
		if m := roundNumber.FindStringSubmatch(s.name); m != nil {
			r := round{line: s.heading.n}
			r.number, _ = strconv.Atoi(m[1]) // the pattern admits only what fits
			r.readOutcomes(s)
			r.readVerdict(s)
			rounds = append(rounds, r)
		}
	}
	slices.Reverse(rounds) // the newest is written first
	slices.SortStableFunc(rounds, func(a, b round) int { return cmp.Compare(a.number, b.number) })
	return rounds
}

func (r *round) readOutcomes(s section) {
	for _, item := range bullets(s.lines) {
		if m := outcomeBullet.FindStringSubmatch(plain(item.text)); m != nil {
			values := members(m[2])
			r.add(m[1], item.n, values["success"] == "true", func(name string) bool { return values[name] != "" })
		}
	}
	for _, t := range s.tables("criterion") {
		for _, row := range t.rows {
			id, _, _ := strings.Cut(strings.ReplaceAll(t.cell(row, "criterion"), "(", " "), " ")
			if t.column("success") >= 0 {
				passed := strings.EqualFold(t.cell(row, "success"), "true")
				r.add(id, row.line, passed, func(name string) bool { return t.cell(row, name) != "" })
				continue
			}
			count := t.cell(row, "pass")
			r.summary = t.line
			if number.MatchString(count) { // anything else, such as TBD, is no outcome
				m := allPassed.FindStringSubmatch(count)
				r.add(id, row.line, m != nil && m[1] == m[2], func(string) bool { return true })
			}
		}
	}
}

func (r *round) add(id string, line int, passed bool, has func(field string) bool) {
	r.outcomes = append(r.outcomes, outcome{id, line, passed, slices.DeleteFunc(slices.Clone(fieldNames), has)})
}

// members returns the outermost members of {key: value, …}. Strings and nested values are only kept as a placeholder.
func members(text string) map[string]string {
	text = quoted.ReplaceAllStringFunc(text, func(s string) string {
		if key, isKey := strings.CutSuffix(s, ":"); isKey {
			return strings.Trim(key, `" `) + ":"
		}
		return "_"
	})
	_, text, _ = strings.Cut(text, "{")
	text = text[:max(0, strings.LastIndex(text, "}"))]
	for range 20 { // levels of nesting
		text = nested.ReplaceAllString(text, "_")
	}
	values := make(map[string]string)
	for _, m := range member.FindAllStringSubmatch(text, -1) {
		values[m[1]] = strings.ToLower(strings.TrimSpace(m[2]))
	}
	return values
}

// joinWrapped joins each line of a paragraph to the one before it, unless it starts with a label of its own.
func joinWrapped(lines []line) []line {
	var joined []line
	open := false // the last line was one of a paragraph
	for i, l := range lines {
		isProse := !startsBlock.MatchString(l.text) && !bulletStart.MatchString(l.text)
		if open && isProse && l.n == lines[i-1].n+1 && !startsWithLabel.MatchString(plain(l.text)) {
			joined[len(joined)-1].text += " " + l.text
			continue
		}
		joined, open = append(joined, l), isProse
	}
	return joined
}

var (
	startsBlock     = lazyregexp.New(`^[\s|#]`)
	startsWithLabel = lazyregexp.New(`^[\pL ]+:`)
)

func (r *round) readVerdict(s section) {
	for _, l := range joinWrapped(s.lines) {
		text := withoutReason(l)
		isRow, isIndented := strings.HasPrefix(text, "|"), strings.HasPrefix(l.text, " ")
		if isRow || isIndented || outcomeBullet.MatchString(bulletStart.ReplaceAllString(text, "")) {
			continue // what a test printed is no verdict
		}
		r.tokens = r.tokens || tokensLabel.MatchString(text)
		if m := judged.FindStringSubmatch(text); m != nil && r.judgment == "" {
			r.judgment, r.judgeLine = m[1], l.n
		}
		label, shown := scoreLabel.FindStringSubmatch(text), shownSum.FindStringSubmatch(text)
		switch {
		case r.terms != nil: // the first sum counts
		case shown != nil && (label != nil || strings.Contains(shown[1], "(")):
			r.score, r.scoreLine, r.terms = decimal(shown[2]), l.n, []term{}
			for _, m := range termPattern.FindAllStringSubmatch(shown[1], -1) {
				r.terms = append(r.terms, term{m[1], decimal(m[2])})
			}
		case label != nil && r.score == "":
			r.score, r.scoreLine = decimal(number.FindString(label[1])), l.n
		}
	}
}

// passing returns the criteria whose every outcome in the round passed, and the ids of those with none.
func (r round) passing(list []criterion) (passed []criterion, missing []string) {
	results := make(map[string]bool)
	for _, o := range r.outcomes {
		earlier, seen := results[o.id]
		results[o.id] = o.passed && (earlier || !seen)
	}
	for _, c := range list {
		if result, tested := results[c.id]; !tested {
			missing = append(missing, c.id)
		} else if result {
			passed = append(passed, c)
		}
	}
	return passed, missing
}

// latestRound returns the round with the highest number, which is zero if there is none.
func (f *File) latestRound() round {
	if len(f.rounds) == 0 {
		return round{}
	}
	return f.rounds[len(f.rounds)-1]
}
