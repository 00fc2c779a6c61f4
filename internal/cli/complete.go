package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/readiness"
	"github.com/stateward/stateward/state"
)

// flagWords are what a shell offers for the flags that take one of a few words.
var flagWords = map[string][]string{
	"format": {"text", "json"}, "fail-on": {"error", "warning", "drift", "never"}, "by": {"agent", "owner"}, "judgment": {"RETRY", "REPLAN", "ESCALATE"},
}

// complete teaches a shell the arguments of a command and of those below it, by the names in their usage lines.
func (v *invocation) complete(cmd *cobra.Command) {
	for name, words := range flagWords {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // it fails for a flag that is not its own
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if names := strings.Fields(cmd.Use)[1:]; len(args) < len(names) {
			if words := v.wordsFor(cmd, names[len(args)]); words != nil {
				return words, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, sub := range cmd.Commands() {
		v.complete(sub)
	}
}

func (v *invocation) wordsFor(cmd *cobra.Command, argument string) (words []cobra.Completion) {
	if argument == "STATUS" {
		for _, status := range state.Statuses() {
			words = append(words, string(status))
		}
		return words
	}
	co, err := v.checkout()
	if err != nil {
		return nil
	}
	doc, err := readiness.Open(cmd.Context(), co.WorkTree(nil), v.label)
	if err != nil {
		return nil
	}
	for _, it := range doc.State.Items {
		if argument == "FINDING" {
			words = append(words, cobra.CompletionWithDesc(it.Finding, fmt.Sprint(it.Check, ", ", it.Status)))
		}
	}
	for _, theme := range doc.State.Themes {
		if argument == "THEME" {
			words = append(words, theme.ID)
		}
	}
	return words
}
