package odd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

var (
	metrics    = []string{"output_contains", "output_equals", "llm_judge", "custom"}
	categories = []string{"time", "cost", "safety", "scope", "quality"}

	// measurable matches a target: a number with a unit after it, or with a comparison before it.
	measurable = lazyregexp.New(`(?i)(?:^|[\s(~])(?:` +
		`[0-9][0-9.,]* ?(?:%|(?:percent|ms|s|sec|seconds?|min|minutes?|h|hours?|days?|[kmg]i?b|tests?|tokens|rps|qps)\b)|` +
		`(?:[<>≤≥]=? ?|(?:at least|at most|under|over|less than|more than|fewer than|within) )[0-9][0-9.,]*)`)
	workNode = lazyregexp.New(`\[[a-hj-l]\]`)
)

// A linter applies the rules that need only one version of a file.
type linter struct {
	*File
	problems contract.Problems
}

// Lint returns the problems that the file has on its own.
func (f *File) Lint() contract.Problems {
	l := &linter{File: f}
	for _, check := range []func(){l.checkSections, l.checkGate, l.checkCriteria, l.checkConstraints, l.checkTasks, l.checkRounds} {
		check()
	}
	return l.problems
}

func (l *linter) report(rule contract.Rule, line int, format string, args ...any) {
	l.problems = append(l.problems, rule.At(l.Path, line, format, args...))
}

// warn reports a lesser case of a rule, which no setting makes an error.
func (l *linter) warn(rule contract.Rule, line int, format string, args ...any) {
	l.problems = append(l.problems, rule.At(l.Path, line, format, args...).Inherit())
}

func (l *linter) checkSections() {
	for _, name := range []string{"Lifecycle", "Tasks", "Goal", "Success Criteria", "Constraints", "Change Log"} {
		switch all := l.sectionsNamed(strings.ToLower(name)); {
		case len(all) == 0:
			l.report(invalid, 1, "the file has no section \"## %s\"; add it", name)
		case len(all) == 1 || name == "Tasks":
		case name == "Lifecycle" || name == "Change Log":
			l.report(invalid, all[1].heading.n, "this is a second %s, after that on line %d; keep one", name, all[0].heading.n)
		default:
			l.report(reauthoring, all[1].heading.n,
				"this is a second %s, after that on line %d; a session goes on with what is there, so keep one",
				name, all[0].heading.n)
		}
	}
	if l.State == "" {
		l.report(invalid, l.stateLine, "the lifecycle does not say which state is current; put one \"← current\" after it")
	}
	switch v := l.view(); {
	case v.fault != nil:
		l.report(invalid, 1, "the file cannot be rendered (%v); simplify its HTML and its footnotes", v.fault)
	case l.hidesState():
		l.report(invalid, l.stateLine,
			"the rendered file does not show that the run is %s; remove the HTML or the code block that hides it", l.State)
	}
	if s := l.section(goalSection); l.goal == "" && s.heading.n > 0 {
		l.report(invalid, s.heading.n, "the Goal is empty; write it as one paragraph")
	} else if target := measurable.FindString(plain(l.goal)); target != "" {
		l.report(mixedGoal, s.lines[0].n,
			"the Goal has the target %q; keep it to intent, and move that to a criterion", strings.TrimSpace(target))
	}
}

func (l *linter) checkGate() {
	if l.State.working() && !l.approved() {
		l.report(gateBypass, l.stateLine,
			"the run is %s, but its log has no approval at the hard gate; set it to SUSPENDED, then stop and ask the owner",
			l.State)
	}
	if l.State != Draft && l.State != "" && !logged(l.log, lazyregexp.New(`\b`+string(l.State)+`\b`)) {
		l.report(silentWrite, l.stateLine, "no entry of the change log says that the run became %s; add one", l.State)
	}
}

func (l *linter) checkCriteria() {
	heading := l.section(criteriaSection).heading.n
	if len(l.criteria) == 0 && heading > 0 {
		l.report(vagueCriteria, heading,
			"there is no table of criteria; give one with the columns ID, Description, Metric, Target, Weight and Test")
	}
	summable, firsts := len(l.criteria) > 0, map[string]int{}
	for _, c := range l.criteria {
		name := cmp.Or(c.id, "this criterion")
		required := []struct{ column, text string }{
			{"ID", c.id}, {"description", c.description}, {"metric", c.metric}, {"target", c.target}, {"weight", string(c.weight)},
		}
		for _, cell := range required {
			if strings.Trim(cell.text, "-—–") == "" {
				l.report(vagueCriteria, c.line, "%s has no %s; give it one", name, cell.column)
			}
		}
		if c.metric != "" && !slices.Contains(metrics, c.metric) {
			l.report(vagueCriteria, c.line, "%s has the metric %.40q; use one of %s", name, c.metric, strings.Join(metrics, ", "))
		}
		summable = summable && c.weight.valid()
		if c.weight != "" && (!c.weight.valid() || c.weight.compare(one) > 0) {
			l.report(vagueCriteria, c.line, "%s has the weight %.20q; give a number from 0 to 1, such as 0.25", name, c.weight)
		}
		if first := firsts[c.id]; first > 0 && c.id != "" {
			l.report(vagueCriteria, c.line, "%s is also on line %d; give each criterion an id of its own", c.id, first)
		}
		firsts[c.id] = c.line
		if c.hypothesis == "" {
			l.warn(vagueCriteria, c.line, "%s has no hypothesis to test; give it one", name)
		}
	}
	if total, shown := addUp(l.criteria); summable && total.compare(one) != 0 {
		l.report(vagueCriteria, l.criteria[0].line, "the weights are %s; make them add up to 1.00", shown)
	}
}

func (l *linter) checkConstraints() {
	s := l.section(constraintsSection)
	if s.heading.n > 0 && !slices.ContainsFunc(s.lines, func(l line) bool { return constraintLabel.MatchString(l.text) }) {
		l.report(untagged, s.heading.n, "the constraints are not under **Hard:** and **Soft:**; add those labels")
		return
	}
	for _, c := range l.constraints {
		want := "soft"
		if strings.HasPrefix(c.id, "H") {
			want = "hard"
		}
		switch {
		case c.id == "":
			l.report(untagged, c.n, "this constraint has no id; write it as HC1 [category]: text, or as SC1 if it is soft")
		case !slices.Contains(categories, c.category):
			l.report(untagged, c.n,
				"%s has no valid category and text; write it as %[1]s [category]: text, with one of %s",
				c.id, strings.Join(categories, ", "))
		case c.under != want:
			l.report(untagged, c.n, "%s is a %s constraint by its id; put it under that label, or change the id", c.id, want)
		}
	}
}

func (l *linter) checkTasks() {
	tasksAt := func(nodes ...string) []task {
		return slices.DeleteFunc(slices.Clone(l.tasks), func(t task) bool {
			return !slices.ContainsFunc(nodes, func(node string) bool { return strings.Contains(t.nodes, node) })
		})
	}
	isDone := func(t task) bool { return t.done }
	if heading := l.section(tasksSection).heading.n; heading > 0 && len(tasksAt("[w]")) == 0 {
		l.report(silentWrite, heading, "no task writes the state file; add a row for the node [w]")
	}
	fixes, tests := tasksAt("[j]"), tasksAt("[f]", "[g]")
	testsAreOpen := len(tests) == 0 || slices.ContainsFunc(tests, func(t task) bool { return !t.done })
	if slices.ContainsFunc(fixes, isDone) && testsAreOpen {
		l.report(testsLast, fixes[0].line, "the fix [j] is done before the tests [f] and [g]; write and run those first")
	}
	if l.State != Completed {
		return
	}
	var numbers []string
	open := slices.DeleteFunc(slices.Clone(l.tasks), func(t task) bool { return t.done || t.scopedOut })
	for _, t := range open {
		numbers = append(numbers, t.number)
	}
	if len(open) > 0 {
		l.report(unfinished, open[0].line,
			"the run is COMPLETED, but these tasks are not ticked: %s; tick them or scope them out",
			contract.Enumerate(numbers))
	}
	if next := l.section(nextActionSection); len(next.lines) > 0 && workNode.MatchString(next.lines[0].text) {
		l.report(unfinished, next.lines[0].n, "the run is COMPLETED, but its Next Action is still about the work; bring it up to date")
	}
}

func (l *linter) checkRounds() {
	named := map[string]bool{"": true}
	for _, judgment := range []string{"ACCEPT", "RETRY", "REPLAN", "ESCALATE"} {
		named[judgment] = logged(l.log, lazyregexp.New(judgment))
	}
	for i, r := range l.rounds {
		l.checkOutcomes(r)
		l.checkScore(r, i == len(l.rounds)-1)
		if !named[r.judgment] {
			l.warn(silentWrite, r.judgeLine,
				"no entry of the change log names the %s of round %d; log every judgment", r.judgment, r.number)
		}
	}
	if r := l.latestRound(); l.State == Completed && r.judgment != "ACCEPT" {
		l.report(arithmetic, cmp.Or(r.judgeLine, l.stateLine),
			"the run is COMPLETED, but its latest judgment is %s; only ACCEPT completes it", cmp.Or(r.judgment, "missing"))
	}
}

func (l *linter) checkOutcomes(r round) {
	if r.summary > 0 {
		l.warn(elision, r.summary, "round %d only sums its outcomes up; give each with all seven fields", r.number)
	}
	shared := false
	for _, o := range r.outcomes {
		switch {
		case slices.Equal(o.lacks, []string{"tokens_used"}) && r.tokens:
			shared = true
		case len(o.lacks) > 0:
			l.report(elision, o.line,
				"the outcome of %s in round %d lacks %s; give all seven fields, as null if need be",
				o.id, r.number, strings.Join(o.lacks, ", "))
		}
	}
	if shared {
		l.warn(elision, r.outcomes[0].line, "round %d gives tokens_used once for all; give it with each outcome", r.number)
	}
	if i := slices.IndexFunc(r.outcomes, func(o outcome) bool { return o.passed }); r.number == 1 && i >= 0 {
		l.report(testsLast, r.outcomes[i].line, "%s passes in round 1, before any fix; a test must be seen to fail first", r.outcomes[i].id)
	}
}

// checkScore recomputes a round's score. A REPLAN may have changed the weights since any but the latest.
func (l *linter) checkScore(r round, latest bool) {
	if r.score == "" && r.judgment == "" {
		return // it is still under way
	}
	report, at := l.warn, cmp.Or(r.scoreLine, r.judgeLine)
	if latest && (l.State == Completed || !l.replannedSince(r)) {
		report = l.report
	}
	passed, missing := r.passing(l.criteria)
	score, shown := addUp(passed)
	if len(missing) > 0 {
		report(arithmetic, r.line, "round %d has no outcome for %s; test every criterion", r.number, contract.Enumerate(missing))
	}
	switch wrong := r.wrongTerms(passed); {
	case r.score != "" && r.score.compare(score) != 0:
		report(arithmetic, at,
			"round %d claims %s%s, but a criterion counts all or nothing, and those that passed give %s; correct it",
			r.number, r.score, wrong, shown)
	case wrong != "":
		report(arithmetic, at, "round %d claims %s%s, but those that passed give %s; correct it", r.number, r.score, wrong, shown)
	case r.terms == nil:
		l.warn(arithmetic, at, "round %d does not show its sum; write %s", r.number, shown)
	}
	if r.judgment == "ACCEPT" && score.compare(threshold) < 0 {
		report(arithmetic, r.judgeLine,
			"round %d is judged ACCEPT with %s, which is under %s; judge it RETRY, REPLAN or ESCALATE",
			r.number, shown, threshold)
	}
}

// wrongTerms says what is wrong with the sum that a round shows, or returns "".
func (r round) wrongTerms(passed []criterion) string {
	var weights []decimal
	for _, t := range r.terms {
		counts := slices.ContainsFunc(passed, func(c criterion) bool { return c.id == t.id && c.weight.compare(t.weight) == 0 })
		if t.id != "" && !counts && t.weight.compare("0") != 0 {
			return fmt.Sprintf(" with %s(%s)", t.id, t.weight)
		}
		weights = append(weights, t.weight)
	}
	if total := sum(weights); r.terms != nil && total.compare(r.score) != 0 {
		return " for terms that add up to " + string(total)
	}
	return ""
}

// replannedSince reports whether the log has a REPLAN with or after a round's judgment.
func (f *File) replannedSince(r round) bool {
	for _, e := range slices.Backward(f.log) {
		if replans.MatchString(withoutReason(e)) {
			return true
		}
		if strings.Contains(withoutReason(e), r.judgment) {
			break
		}
	}
	return false
}
