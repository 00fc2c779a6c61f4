package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
)

// Table returns the reference of all commands, as a Markdown table.
func (l Language) Table() string {
	var b strings.Builder
	b.WriteString("| Command | What it does | Who | Example |\n| --- | --- | --- | --- |\n")
	for _, c := range l.commands {
		fmt.Fprintf(&b, "| `%s` | %s | %s | `%s` |\n", c.Usage(), c.Help, c.Who, c.Sample())
	}
	return b.String()
}

// HelpText returns the help for a repository that has documents of the given formats, as Markdown that
// fits a phone. The common commands come first, and the others are folded.
func (l Language) HelpText(formats []contract.Description) string {
	commands := l.commandsOf("")
	notes := []string{"A command starts a line of a new comment. Several in one comment apply in order, all or none."}
	for _, format := range formats {
		commands = append(commands, l.commandsOf(format.Name)...)
		if format.Note != "" {
			notes = append(notes, format.Note)
		}
	}
	var common, others strings.Builder
	for _, c := range commands {
		if c.Common {
			fmt.Fprintf(&common, "- `%s`<br>%s\n", emptyForm(c), c.Help)
			continue
		}
		fmt.Fprintf(&others, "- `%s`<br>%s", c.Usage(), c.Help)
		if c.Example != "" {
			fmt.Fprintf(&others, " For example: `%s`", c.Sample())
		}
		if c.Who != contract.Owners {
			fmt.Fprintf(&others, " (For %s.)", c.Who)
		}
		others.WriteString("\n")
	}
	lead := "An owner can post:"
	if len(formats) == 0 {
		lead = "I found no state file here, so most commands have nothing to act on yet. " +
			"They appear in this list once one is committed. An owner can post:"
	}
	return lead + "\n\n" + common.String() + "\n" + output.Fold("More commands", others.String()+"\n"+strings.Join(notes, " ")+"\n")
}

// commandsOf returns the commands that a format declares, or the built-in ones for "".
func (l Language) commandsOf(format string) []contract.Command {
	return slices.DeleteFunc(slices.Clone(l.commands), func(c contract.Command) bool { return c.Format != format })
}
