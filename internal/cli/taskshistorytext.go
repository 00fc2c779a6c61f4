package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/history"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// A taskHistory is the result of `stateward tasks history`.
type taskHistory struct {
	history.Report `json:",inline"`

	Shallow bool `json:"shallow"`

	isGuarded bool // the configuration names task lists
}

// lines returns the text output. The oldest commit comes first, so that the newest and the summary stay on the screen.
func (h taskHistory) lines() []string {
	var lines []string
	for i, change := range h.Changes {
		if c := change.Commit; i == 0 || c.ID != h.Changes[i-1].Commit.ID {
			lines = append(lines, fmt.Sprintf("%s  %s  %s: %s", shortCommit(c.ID), c.Date, c.Author, c.Subject))
		}
		lines = append(lines, "  "+whatBecameOfList(change))
		lines = append(lines, lossLines(change.Losses)...)
		lines = append(lines, "")
	}
	lines = slices.Concat(lines, []string{h.summary()}, h.tally(), h.gaps())
	return append(append(lines, ""), h.nextSteps()...)
}

func shortCommit(id string) string { return id[:8] }

func whatBecameOfList(c history.Change) string {
	switch {
	case c.Fate == list.Archived:
		return fmt.Sprintf("%s, archived as %s", c.File, c.MovedTo)
	case c.Fate == list.Deleted:
		return c.File + ", deleted"
	case c.Fate == list.Replaced:
		return c.File + ", replaced by other tasks"
	case c.MovedTo != "":
		return fmt.Sprintf("%s, renamed to %s", c.File, c.MovedTo)
	}
	return c.File
}

// lossLines returns a line for each task of one list, with the kind of loss in a column, and its details below it.
func lossLines(losses []*history.Loss) []string {
	width := 0
	for _, loss := range losses {
		width = max(width, len(loss.Kind))
	}
	var lines []string
	for _, loss := range losses {
		kind := string(loss.Kind)
		for _, text := range describeLoss(loss) {
			lines = append(lines, fmt.Sprintf("    %-*s  %s", width, kind, text))
			kind = ""
		}
	}
	return lines
}

func describeLoss(loss *history.Loss) []string {
	title := shortText(loss.Title)
	if loss.ID != "" && loss.ID != loss.Title {
		title = loss.ID + " " + title
	}
	lines := []string{title}
	if loss.Kind != history.Dropped && loss.New != loss.Old {
		lines = append(lines, rewordingLines(loss)...)
	}
	if loss.Status != "" {
		lines = append(lines, fmt.Sprintf("  its status is now %.60q", loss.Status))
	}
	if loss.Reason != "" && !strings.Contains(lines[len(lines)-1], loss.Reason) {
		lines = append(lines, "  why: "+shortText(loss.Reason))
	}
	if loss.RestoredIn != "" {
		lines = append(lines, "  (restored in "+shortCommit(loss.RestoredIn)+")")
	}
	return lines
}

// rewordingLines returns a task's old and new text. They stand below its old title, which they do not repeat.
func rewordingLines(loss *history.Loss) []string {
	before, after := loss.Old, loss.New
	if criteria, hasSameTitle := strings.CutPrefix(after+"; ", loss.Title+"; "); hasSameTitle {
		before = strings.TrimPrefix(before[len(loss.Title):], "; ")
		after = strings.TrimSuffix(criteria, "; ")
	}
	before, after = excerpts(before, after)
	switch {
	case before == "":
		return []string{"  added: " + after}
	case after == "":
		return []string{"  removed: " + before}
	case before == shortText(loss.Title):
		return []string{"  now: " + after}
	}
	return []string{"  was: " + before, "  now: " + after}
}

// longestText is how many characters of one text are printed. The JSON has them all.
const longestText = 200

func shortText(text string) string {
	if short := fmt.Sprintf("%.*s", longestText, text); short != text {
		return short + "…"
	}
	return text
}

// excerpts shortens two long texts so that the place where they first differ stays in view.
func excerpts(before, after string) (_, _ string) {
	const wordsOfContext = 6
	if shortText(before) == before && shortText(after) == after {
		return before, after
	}
	old, now := strings.Fields(before), strings.Fields(after)
	same := 0
	for same < min(len(old), len(now)) && old[same] == now[same] {
		same++
	}
	if start := same - wordsOfContext; start > 0 {
		before, after = "…"+strings.Join(old[start:], " "), "…"+strings.Join(now[start:], " ")
	}
	return shortText(before), shortText(after)
}

func (h taskHistory) losses() []*history.Loss {
	var all []*history.Loss
	for _, change := range h.Changes {
		all = append(all, change.Losses...)
	}
	return all
}

func (h taskHistory) summary() string {
	commits, lists := contract.Count(h.Commits, "commit"), contract.Count(len(h.Lists), "task list")
	switch {
	case len(h.Lists) == 0:
		return fmt.Sprintf("I read %s, and found no task list.", commits)
	case len(h.Changes) == 0:
		return fmt.Sprintf("I read %s and %s. No open task was dropped, skipped, or reworded as it was ticked.", commits, lists)
	}
	culprits := map[string]bool{}
	for _, change := range h.Changes {
		culprits[change.Commit.ID] = true
	}
	return fmt.Sprintf("I read %s and %s. %s gave up or changed %s.",
		commits, lists, contract.Count(len(culprits), "commit"), contract.Count(len(h.losses()), "open task"))
}

// tally returns a line for each kind of loss, with its count.
func (h taskHistory) tally() []string {
	all := h.losses()
	counts, restored := map[history.Kind]int{}, map[history.Kind]int{}
	for _, loss := range all {
		counts[loss.Kind]++
		if loss.RestoredIn != "" {
			restored[loss.Kind]++
		}
	}
	var lines []string
	for _, kind := range history.Kinds {
		line := fmt.Sprintf("  %*d %s", len(fmt.Sprint(len(all))), counts[kind], kind)
		if restored[kind] > 0 {
			line += fmt.Sprintf(" (%d restored later)", restored[kind])
		}
		if counts[kind] > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// gaps says which parts of the history could not be read.
func (h taskHistory) gaps() []string {
	const mostNamed = 3
	var lines []string
	if h.Shallow {
		lines = append(lines, "This clone is shallow, so its older commits were not read. `git fetch --unshallow` gets them.")
	}
	for _, u := range h.Unreadable[:min(len(h.Unreadable), mostNamed)] {
		lines = append(lines, fmt.Sprintf("I passed over %s as of %s, which cannot be read: %s", u.File, shortCommit(u.Commit), u.Cause))
	}
	if others := len(h.Unreadable) - mostNamed; others > 0 {
		lines = append(lines, fmt.Sprintf("I passed over %s too. The JSON output names them all.", contract.Count(others, "other version")))
	}
	return lines
}

func (h taskHistory) nextSteps() []string {
	if len(h.Lists) == 0 {
		return []string{listsLookedFor, howToNameAList}
	}
	var lines []string
	if len(h.Changes) > 0 {
		last := h.Changes[len(h.Changes)-1]
		lines = []string{
			"Git cannot say whether you agreed to these. To see the latest in full:",
			"  " + showCommand(last.Commit),
		}
	}
	if h.isGuarded {
		return append(lines, "To see what is open now, and which lists are guarded:", "  stateward tasks list")
	}
	return append(lines, "To have a pull request wait for your word before it gives up an open task:", "  stateward setup")
}

// showCommand returns the git command that shows a commit. Git shows no loss in a merge unless it is asked for each parent.
func showCommand(c contract.Commit) string {
	if c.IsMerge() {
		return "git show -m " + shortCommit(c.ID)
	}
	return "git show " + shortCommit(c.ID)
}
