package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/state"
)

// flagWords are what a shell offers for the flags that take one of a few words.
var flagWords = map[string][]string{
	"format":   {"text", "json"},
	"fail-on":  {"error", "warning", "drift", "decision", "never"},
	"by":       {"agent", "owner"},
	"judgment": {"RETRY", "REPLAN", "ESCALATE"},
}

// complete sets up shell completion for a command and its subcommands, going by the arguments' names in their usage
// lines.
func (v *invocation) complete(cmd *cobra.Command) {
	for name, words := range flagWords {
		// Registering fails if the command has no such flag, which does no harm.
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names := strings.Fields(cmd.Use)[1:]
		if len(args) >= len(names) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if words := v.wordsFor(cmd, names[len(args)]); words != nil {
			return words, cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, sub := range cmd.Commands() {
		v.complete(sub)
	}
}

// wordsFor returns the completions of an argument, or nil if it has none and may be a file.
func (v *invocation) wordsFor(cmd *cobra.Command, argument string) (words []cobra.Completion) {
	switch argument {
	case "STATUS":
		for _, status := range state.Statuses() {
			words = append(words, string(status))
		}
	case "FINDING", "[FINDING]":
		if _, doc, err := v.document(cmd.Context()); err == nil {
			for _, it := range doc.State.Items {
				words = append(words, cobra.CompletionWithDesc(it.Finding, fmt.Sprint(it.Check, ", ", it.Status)))
			}
		}
	case "THEME":
		if _, doc, err := v.document(cmd.Context()); err == nil {
			for _, theme := range doc.State.Themes {
				words = append(words, theme.ID)
			}
		}
	}
	return words
}
