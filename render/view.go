// Package render writes the Markdown view of a readiness state, tells whether
// a committed view is still fresh, and makes anyone's text safe in Markdown.
//
// The view is a function of the state alone. Its first line is a hidden
// marker with a format number and the state's digest, which lets [Verify]
// accept a view that another release wrote in other words. Any change to what
// [View] writes must therefore raise that number.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/state"
)

// format is the version of the view's wording and layout.
const format = 1

// View returns the content of the view file of a valid state.
func View(s *state.State) ([]byte, error) {
	digest, err := s.Digest()
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "<!-- stateward:view format=%d state=sha256:%s -->\n%s", format, digest, Body(s)), nil
}

// Body returns the view without its marker, for showing it somewhere else.
// It stays valid Markdown when it is cut after any line.
func Body(s *state.State) string {
	v := &view{State: s}
	for _, theme := range s.Themes {
		v.items = append(v.items, s.ItemsOf(theme.ID)...)
	}
	v.introduction()
	v.progress()
	v.waiting()
	v.preferences()
	v.skips()
	v.debt()
	v.itemsByTheme()
	v.rejections()
	v.sources()
	v.log()
	return v.String()
}

// A view is a page that is being written from a state. Each section has a method.
type view struct {
	page
	*state.State
	items []state.Item // by theme, then by number
}

func (v *view) introduction() {
	v.block("# Readiness of %s", Text(v.Repo.Label))
	v.block("stateward writes this page from the state file beside it. " +
		"Change the state with the `stateward` command, never this page.")
	v.block("**For agents:** every preference below binds you, and a skip is final. " +
		"Skipping, deferring and preferences are the owner's decisions: if you need one, stop and ask.")
}

func (v *view) progress() {
	v.block("## Progress")
	v.block("%s", Progress(v.State))
	var rows [][]string
	for _, t := range v.Themes {
		items := v.ItemsOf(t.ID)
		rows = append(rows, []string{t.ID + " " + Text(t.Title), bar(items), tally(items), branch(t)})
	}
	v.table("", []string{"Theme", "Settled", "Items", "Branch"}, rows)
}

// Progress returns one line of Markdown that says how far the work is.
func Progress(s *state.State) string {
	if len(s.Items) == 0 {
		return "The audit left nothing to do."
	}
	return fmt.Sprintf("**%d of %d settled** (done or skipped): %s.", settled(s.Items), len(s.Items), tally(s.Items))
}

func settled(items []state.Item) int {
	counts := state.Count(items)
	return counts[state.Done] + counts[state.Skipped]
}

// bar draws the share of the items that is settled.
func bar(items []state.Item) string {
	if len(items) == 0 {
		return ""
	}
	const width = 10
	n := settled(items)
	full := n * width / len(items)
	return fmt.Sprintf("%s%s %d/%d", strings.Repeat("█", full), strings.Repeat("░", width-full), n, len(items))
}

// tally counts the items by status, as in "3 queued, 1 done".
func tally(items []state.Item) string {
	counts := state.Count(items)
	var parts []string
	for _, status := range state.Statuses() {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}

// branch describes a theme's status, branch, pull request and merge commit.
func branch(t state.Theme) string {
	parts := []string{string(t.Status)}
	if t.Branch != "" {
		parts = append(parts, Code(string(t.Branch)))
	}
	if t.PR != nil {
		parts = append(parts, fmt.Sprintf("PR %d", *t.PR))
	}
	if t.MergedSHA != "" {
		parts = append(parts, "as "+Code(string(t.MergedSHA)))
	}
	return strings.Join(parts, ", ")
}

func (v *view) waiting() {
	v.block("## Waiting for the owner")
	var rows [][]string
	for _, status := range []state.Status{state.Blocked, state.Failed, state.Deferred} {
		for _, it := range v.withStatus(status) {
			rows = append(rows, []string{it.Finding, string(status), it.Date, Text(string(it.Reason))})
		}
	}
	for _, t := range v.Themes {
		if t.Status == state.PROpen {
			rows = append(rows, []string{t.ID, string(t.Status), "", "Its pull request needs a review and a merge."})
		}
	}
	v.table("Nothing.", []string{"What", "Status", "Since", "Why"}, rows)
}

func (v *view) withStatus(status state.Status) []state.Item {
	return slices.DeleteFunc(slices.Clone(v.items), func(it state.Item) bool { return it.Status != status })
}

func (v *view) preferences() {
	v.block("## Preferences")
	var rows [][]string
	byKey := func(a, b state.Preference) int { return cmp.Compare(a.Key, b.Key) }
	for _, p := range slices.SortedFunc(slices.Values(v.Preferences), byKey) {
		rows = append(rows, []string{Code(p.Key), Text(p.Value), Text(p.Reason), p.Date})
	}
	v.table("None.", []string{"Key", "Value", "Reason", "Since"}, rows)
}

func (v *view) skips() {
	v.block("## Skipped for good")
	var rows [][]string
	for _, it := range v.withStatus(state.Skipped) {
		rows = append(rows, []string{it.Finding, it.Check, Text(string(it.Reason)), it.Date})
	}
	v.table("None.", []string{"Finding", "Check", "Reason", "Since"}, rows)
}

func (v *view) debt() {
	v.block("## Debt")
	var rows [][]string
	for _, it := range v.items {
		for _, d := range it.Debt {
			rows = append(rows, []string{it.Finding, Text(d.What), strconv.Itoa(d.Count), Code(string(d.BaselineFile))})
		}
	}
	v.table("None.", []string{"Finding", "What", "Count", "Baseline"}, rows)
}

func (v *view) itemsByTheme() {
	v.block("## Items")
	if len(v.items) == 0 {
		v.block("None.")
	}
	for _, t := range v.Themes {
		items := v.ItemsOf(t.ID)
		if len(items) > 0 {
			v.block("### %s %s", t.ID, Text(t.Title))
			v.WriteString("\n")
		}
		for _, it := range items {
			v.item(it)
		}
	}
}

func (v *view) item(it state.Item) {
	v.line("- **%s %s** (%s, %s; %s, %s): %s", it.Finding, it.Status, it.Check, it.Severity, it.By, it.Date, Text(it.Statement))
	detail := func(name, markdown string) {
		if markdown != "" {
			v.line("  - %s: %s", name, markdown)
		}
	}
	detail("Reason", Text(string(it.Reason)))
	if it.Verification != nil {
		detail("Verified with "+Code(it.Verification.Command), Text(it.Verification.Result))
	}
	commits := make([]string, len(it.Commits))
	for i, commit := range it.Commits {
		commits[i] = Code(commit)
	}
	detail("Commits", strings.Join(commits, ", "))
	detail("Notes", Text(it.Notes))
}

func (v *view) rejections() {
	v.block("## Rejected in the audit")
	var rows [][]string
	for _, r := range v.NotQueued {
		rows = append(rows, []string{r.Finding, r.Check, string(r.Severity), Text(r.Note)})
	}
	v.table("None.", []string{"Finding", "Check", "Severity", "Note"}, rows)
}

func (v *view) sources() {
	v.block("## Sources")
	v.block("Work goes to %s. The state was created by %s and last changed by %s.",
		Code(v.Repo.DefaultBranch), Text(v.Framework.String()), Text(v.LastFramework.String()))
	var rows [][]string
	for _, r := range v.SourceReports {
		rows = append(rows, []string{Code(r.Path), Code(string(r.GitSHA)), r.CatalogueVersion, Text(r.String())})
	}
	v.table("", []string{"Report", "Audited commit", "Catalogue", "Made by"}, rows)
}

func (v *view) log() {
	v.block("## Log")
	var rows [][]string
	for _, entry := range v.Log {
		rows = append(rows, []string{entry.Date, Text(entry.Phase), Text(entry.Event)})
	}
	v.table("Empty.", []string{"Date", "Phase", "Event"}, rows)
}
