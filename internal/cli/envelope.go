package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
)

// The envelope is the JSON object in which the readiness framework's tools wrap their results.
// envelopeVersion is the version of that object, not of stateward.
const envelopeVersion = "0.1.0"

// toolAnnotation is the key of the cobra annotation that holds the envelope's "tool" for a command.
const toolAnnotation = "tool"

// pluginAnnotation marks a command that fails as the andon plugin's script does.
const pluginAnnotation = "plugin"

// An answer is a command's result, as both text and JSON.
type answer struct {
	data      any      // the envelope's data, for JSON output
	lines     []string // the text output, whose first line is a summary
	truncated bool     // whether a list in data was cut short
}

// warn adds a warning to those that are printed with the answer.
func (v *invocation) warn(format string, args ...any) {
	v.warnings = append(v.warnings, fmt.Sprintf(format, args...))
}

// succeed prints the warnings and then the answer, in the chosen output format.
func (v *invocation) succeed(cmd *cobra.Command, a answer) error {
	for _, warning := range v.warnings {
		v.errLog.Print("warning: " + warning)
	}
	if v.format == "json" {
		v.errLog.Print(a.lines[0])
		return v.printEnvelope(cmd, v.exitCode == exit.OK, a)
	}
	for _, line := range a.lines {
		v.outLog.Print(line)
	}
	return nil
}

func (v *invocation) printEnvelope(cmd *cobra.Command, ok bool, a answer) error {
	tool := cmp.Or(cmd.Annotations[toolAnnotation], "progress")
	return v.print(output.Marshal(struct {
		Tool      string   `json:"tool"`
		Version   string   `json:"version"`
		OK        bool     `json:"ok"`
		Data      any      `json:"data"`
		Warnings  []string `json:"warnings"`
		Truncated bool     `json:"truncated"`
	}{tool, envelopeVersion, ok, a.data, v.warnings, a.truncated}))
}

// print writes data to standard output unless err is set. It takes the results of a marshalling function as they come.
func (v *invocation) print(data []byte, err error) error {
	if err == nil {
		_, err = v.Stdout.Write(data)
	}
	return err
}

// fit returns as many of the first elements as take about limit bytes of an
// envelope, and how many are left out. The envelope must stay under 64 KiB.
func fit[T any](list []T, limit int) ([]T, int) {
	// Indentation takes up bytes too, so elements are measured at the greatest depth that a list has in an envelope.
	type depth struct{ A struct{ B struct{ C []T } } }
	size := func(elements []T) int {
		var d depth
		d.A.B.C = elements
		data, _ := output.Marshal(d) // what cannot be encoded fails when it is printed
		return len(data)
	}
	frame := size(nil)
	for i := range list {
		limit -= size(list[i:i+1]) - frame
		if limit < 0 {
			return list[:i], len(list) - i
		}
	}
	return list, 0
}

// withSections returns a summary, and then each section that has any lines.
func withSections(summary string, sections []contract.Section) []string {
	lines := []string{summary}
	for _, s := range sections {
		if len(s.Lines) > 0 {
			lines = append(lines, "", s.Title+":")
		}
		for _, line := range s.Lines {
			lines = append(lines, fmt.Sprint("  ", line))
		}
	}
	return lines
}

// withToolName makes a group's name the envelope's "tool" for each of its subcommands.
func withToolName(group *cobra.Command) *cobra.Command {
	for _, cmd := range group.Commands() {
		cmd.Annotations = map[string]string{toolAnnotation: group.Name()}
	}
	return group
}
