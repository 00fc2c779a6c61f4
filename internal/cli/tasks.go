package cli

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks"
)

// listsLookedFor completes the message that no task list was found.
const listsLookedFor = "I looked for those of spec-kit, OpenSpec, Kiro, Task Master, Ralph and BMAD, and for feature_list.json, " +
	"TODO.md and TASKS.md."

const howToNameAList = "If yours is elsewhere, name its files under `tasks` in .github/stateward.yml."

func (v *invocation) tasksGroup() *cobra.Command {
	cmd := group("tasks", "Show the task lists that agents keep, and the open work that they have lost")
	cmd.AddCommand(v.tasksList(), v.tasksHistory())
	return withToolName(cmd)
}

func (v *invocation) tasksList() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "Show each task list with its progress, and the tasks that are not done", Args: exactArgs(),
		Long: "Show each task list in the work tree with its progress, and the tasks that are not done.\n" +
			"The word before a task names it in a comment, as in /skip 001-login:T007 we have no Windows users.\n" +
			"Lists that the configuration does not name are shown too, and are marked as not guarded.",
		RunE: v.showTaskLists,
	}
}

func (v *invocation) showTaskLists(cmd *cobra.Command, _ []string) error {
	co, settings, err := v.settings(cmd.Context())
	if err != nil {
		return err
	}
	snap := co.WorkTree(nil)
	guarded, err := tasks.Overviews(cmd.Context(), snap, settings.SettingsOf(tasks.Name))
	if err != nil {
		return err
	}
	unguarded, err := tasks.UnguardedOverviews(cmd.Context(), snap, settings.SettingsOf(tasks.Name))
	if err != nil {
		return err
	}
	lists := slices.Concat(guarded, unguarded)
	lines := taskListsLines(lists)
	if unguarded != nil {
		lines = append(lines, "",
			"A list that is not guarded can lose an open task without anyone being asked.",
			"  stateward tasks history   shows whether that has happened here",
			"  stateward setup           guards the lists, once its files are on the default branch")
	}
	return v.succeed(cmd, answer{lines: lines, data: struct {
		Lists []tasks.Overview `json:"lists"`
	}{lists}})
}

func taskListsLines(lists []tasks.Overview) []string {
	if len(lists) == 0 {
		return []string{"There is no task list here.", listsLookedFor, howToNameAList}
	}
	open, unreadable := 0, 0
	var lines []string
	for _, l := range lists {
		open += len(l.Open)
		if l.Fault != "" {
			unreadable++
		}
		lines = append(append(lines, ""), taskListLines(l)...)
	}
	summary := fmt.Sprintf("%s in %s.", contract.Count(open, "open task"), contract.Count(len(lists)-unreadable, "list"))
	if unreadable > 0 {
		summary += fmt.Sprintf(" %s cannot be read, and may have more.", contract.Count(unreadable, "other list"))
	}
	return append([]string{summary}, lines...)
}

func taskListLines(l tasks.Overview) []string {
	kind := l.Kind
	if !l.Guarded {
		kind += ", not guarded"
	}
	if l.Fault != "" {
		return []string{fmt.Sprintf("%s (%s) cannot be read: %s", l.File, kind, l.Fault)}
	}
	width := 0
	for _, item := range slices.Concat(l.Open, l.Deferred, l.Skipped, l.Optional) {
		width = max(width, utf8.RuneCountInString(item.Handle))
	}
	lines := []string{fmt.Sprintf("%s (%s): %s", l.File, kind, l.Progress)}
	add := func(state string, items []tasks.Item) {
		for _, item := range items {
			lines = append(lines, fmt.Sprintf("  %-8s  %-*s  %s", state, width, item.Handle, item.Title))
			if item.Reason != "" {
				lines = append(lines, fmt.Sprintf("  %-8s  %-*s  reason: %s", "", width, "", item.Reason))
			}
		}
	}
	add("open", l.Open)
	add("deferred", l.Deferred)
	add("skipped", l.Skipped)
	add("optional", l.Optional)
	return lines
}
