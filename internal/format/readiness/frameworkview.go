package readiness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/state"
)

// This file tells what a view by the framework's own tool says beyond its state. We
// cannot render such a view byte for byte, since releases differ and formatters change
// it. So it is compared line by line, in letters and digits alone.

const frameworkTitle = "# Agentic readiness state: "

// The sections of such a view. The introduction has no heading.
const (
	introSection       = ""
	summarySection     = "Summary"
	preferencesSection = "Preferences"
	themesSection      = "Themes"
	itemsSection       = "Items by theme"
	skippedSection     = "Skipped"
	deferredSection    = "Deferred"
	debtSection        = "Debt"
	rejectedSection    = "Not queued"
	logSection         = "Log"
)

// fixedLines are each section's table heading and the text that it has when it is empty.
var fixedLines = map[string][]string{
	introSection: {
		"Field Value", "Read this file before changing tooling, CI, docs or AGENTS.md. " +
			"A skipped finding is final until the owner unskips it, and every preference binds.",
	},
	summarySection:     {"Status Items"},
	preferencesSection: {"Key Value Reason By Date Phase", "None recorded."},
	themesSection:      {"Theme Title Status Items Open Phase Branch PR Merged"},
	itemsSection:       {"Finding Check Severity Status By Date Statement", "No items."},
	skippedSection:     {"Finding Check Theme Reason By Date", "None."},
	deferredSection:    {"Finding Check Theme Reason By Date", "None."},
	debtSection:        {"Finding Check What Count Baseline file", "None recorded."},
	rejectedSection:    {"Finding Check Severity Audit note", "None."},
	logSection:         {"Date Phase Event"},
}

var (
	// From release 0.4.0 on, a title follows the id in the cell of a check or a theme.
	titledCheck = lazyregexp.New("^(\\| *F-[0-9]+ *\\| *`[A-Z]+-[0-9]+`)(?:[^|\\\\<]|\\\\.)*")
	titledTheme = lazyregexp.New(`^(\|[^|]*\|[^|]*\| *T[1-8]) [^|<]*`)

	// versionRow matches the rows of the introduction that name tools and reports, once the reports' paths are removed.
	versionRow = lazyregexp.New("^\\| *(?:Created by|Last written by|Recipe|Source report) *\\|(?:[-\\s`,()|]|" +
		`v?[0-9]+\.[0-9]+\.[0-9]+(?:-dev|-stateward)?|[0-9a-f]{7,40}|` +
		`at|catalogue|made by|checkout|bundle|copy|brownfield-implement|framework|revision|unknown)*$`)

	// blockStart matches a line that does not continue a wrapped paragraph or bullet.
	blockStart = lazyregexp.New("^(?:[|#]|- |\\s*(?:<!--|```|~~~))")
)

// A viewLine is a row or heading of a view, or a paragraph or bullet with its wrapped lines joined.
type viewLine struct{ section, text string }

// key returns the line with only what changes its meaning: letters, digits and the marks that can hide text.
func (l viewLine) key() viewLine {
	text := titledCheck.ReplaceAllString(l.text, "$1")
	if l.section == skippedSection || l.section == deferredSection {
		text = titledTheme.ReplaceAllString(text, "$1")
	}
	return viewLine{l.section, strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '<' || r == '~' {
			return r
		}
		return -1
	}, strings.ReplaceAll(text, "```", "~~~"))}
}

func (v viewFile) lines() []viewLine {
	var lines []viewLine
	section, continues := introSection, false
	for line := range strings.Lines(string(v)) {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			section = strings.TrimSpace(heading)
		}
		text := strings.TrimSpace(line)
		switch {
		case text == "":
		case continues && !blockStart.MatchString(line):
			lines[len(lines)-1].text += " " + text
		default:
			lines = append(lines, viewLine{section, text})
		}
		continues = text != "" && line[0] != '|' && line[0] != '#'
	}
	return lines
}

// introduction returns the prose before a view's first table or section, unless it could hide what follows.
func (v viewFile) introduction() viewFile {
	prose, _, _ := strings.Cut(string(v), "\n## ")
	prose, _, _ = strings.Cut(prose, "\n|")
	if strings.ContainsAny(prose, "<~") || strings.Contains(prose, "```") {
		return ""
	}
	return viewFile(prose)
}

// frameworkViewFaults says what a view shows that the state does not explain, and which of the owner's decisions
// it leaves out. Lines of an earlier view are let through, except in the sections that list those decisions.
func frameworkViewFaults(s *state.State, view, earlier viewFile) []string {
	expected := expectLines(s)
	for _, line := range earlier.lines() {
		if !slices.Contains([]string{preferencesSection, skippedSection, deferredSection}, line.section) {
			expected.allowed[line.key()] = true
		}
	}
	var faults []string
	shown := make(map[viewLine]bool)
	for _, line := range view.lines() {
		key := line.key()
		shown[key] = true
		if key.text != "" && !expected.allowed[key] && !isVersionRow(s, line) {
			faults = append(faults, fmt.Sprintf("it says %q, which the state does not explain", line.text))
		}
	}
	for _, row := range expected.required {
		if !slices.ContainsFunc(row.forms, func(form viewLine) bool { return shown[form] }) {
			faults = append(faults, fmt.Sprintf("it does not show %s under %q as the state has it", row.name, row.forms[0].section))
		}
	}
	return faults
}

func isVersionRow(s *state.State, line viewLine) bool {
	if line.section != introSection {
		return false
	}
	text := line.text
	for _, report := range s.SourceReports {
		text = strings.Replace(text, report.Path, "", 1)
	}
	return versionRow.MatchString(text)
}

// expectedLines are the keys of the lines that a view of one state may have, and of those that it must have.
type expectedLines struct {
	allowed  map[viewLine]bool
	required []requiredRow
}

type requiredRow struct {
	name  string
	forms []viewLine // any of them will do
}

func (e *expectedLines) allow(section string, cells ...any) viewLine {
	key := viewLine{section, fmt.Sprintln(cells...)}.key()
	e.allowed[key] = true
	return key
}

func (e *expectedLines) require(name string, forms ...viewLine) {
	e.required = append(e.required, requiredRow{name, forms})
}

func expectLines(s *state.State) *expectedLines {
	e := &expectedLines{allowed: make(map[viewLine]bool)}
	for section, lines := range fixedLines {
		e.allow(section, section)
		for _, line := range lines {
			e.allow(section, line)
		}
	}
	e.allow(introSection, frameworkTitle, s.Repo.Label)
	e.allow(introSection, "Generated by progress.py render from", s.Repo.Label+stateSuffix,
		"Do not edit this file: change the state with progress.py and render it again.")
	e.allow(introSection, "Default branch", s.Repo.DefaultBranch)

	counts := state.Count(s.Items)
	for _, status := range state.Statuses() {
		e.allow(summarySection, status, counts[status])
	}
	e.allow(summarySection, "total", len(s.Items))
	e.allow(summarySection, "not queued (rejected in the audit)", len(s.NotQueued))

	for _, p := range s.Preferences {
		whole := e.allow(preferencesSection, p.Key, p.Value, p.Reason, state.Owner, p.Date, p.Phase)
		cut := e.allow(preferencesSection, p.Key, cutCell(p.Value), cutCell(p.Reason), state.Owner, p.Date, p.Phase)
		e.allow(preferencesSection, p.Key, "value:", p.Value, "reason:", p.Reason)
		e.require(p.Key, whole, cut)
	}
	for _, t := range s.Themes {
		e.allowTheme(t, s.ItemsOf(t.ID))
	}
	for _, it := range s.Items {
		e.allowItem(it)
	}
	for _, r := range s.NotQueued {
		e.allow(rejectedSection, r.Finding, r.Check, r.Severity, r.Note)
	}
	for _, entry := range s.Log {
		e.allow(logSection, entry.Date, entry.Phase, entry.Event)
	}
	return e
}

func (e *expectedLines) allowTheme(t state.Theme, items []state.Item) {
	counts := state.Count(items)
	open := len(items) - counts[state.Done] - counts[state.Skipped]
	pull := ""
	if t.PR != nil {
		pull = strconv.Itoa(*t.PR)
	}
	e.allow(themesSection, t.ID, t.Title, t.Status, len(items), open, t.Phase, t.Branch, pull, t.MergedSHA)
	e.allow(itemsSection, t.ID, t.Title)
}

func (e *expectedLines) allowItem(it state.Item) {
	e.allow(itemsSection, it.Finding, it.Check, it.Severity, it.Status, it.By, it.Date, it.Statement)
	bullet := []any{it.Finding}
	if it.Reason != "" {
		bullet = append(bullet, "reason:", it.Reason)
	}
	if it.Notes != "" {
		bullet = append(bullet, "notes:", it.Notes)
	}
	if len(it.Commits) > 0 {
		bullet = append(bullet, "commits:", it.Commits)
	}
	if it.Verification != nil {
		bullet = append(bullet, "verification:", it.Verification.Command, "gave", it.Verification.Result)
	}
	e.allow(itemsSection, bullet...)

	for _, debt := range it.Debt {
		e.allow(debtSection, it.Finding, it.Check, debt.What, debt.Count, debt.BaselineFile)
	}
	if it.Status.Held() {
		section := skippedSection
		if it.Status == state.Deferred {
			section = deferredSection
		}
		e.require(it.Finding, e.allow(section, it.Finding, it.Check, it.Theme, it.Reason, it.By, it.Date))
	}
}

// cutCell returns a preference's value or reason as the framework's table has it.
func cutCell(text string) string {
	const longest = 100
	escaped := []rune(strings.NewReplacer(`\`, `\\`, "|", `\|`).Replace(collapseSpace(text)))
	if len(escaped) > longest {
		return string(escaped[:longest-len(cutMark)])
	}
	return text
}
