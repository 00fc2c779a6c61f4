package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
)

// envelopeVersion is that of the framework's envelope, not of stateward.
const envelopeVersion = "0.1.0"

// toolAnnotation is the key under which a command gives the envelope its tool's name.
const toolAnnotation = "tool"

// pluginAnnotation marks a command that fails as the andon plugin's script does.
const pluginAnnotation = "plugin"

// An answer is what a command has to say, in both formats.
type answer struct {
	data      any      // for the envelope
	lines     []string // for people; the first sums it up
	truncated bool     // a list in data was cut
}

// succeed prints an answer.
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

func (v *invocation) print(data []byte, err error) error {
	if err == nil {
		_, err = v.Stdout.Write(data)
	}
	return err
}

// fit returns as many of the first elements as take about limit bytes of an
// envelope, and how many are left out. The envelope must stay under 64 KiB.
func fit[T any](list []T, limit int) ([]T, int) {
	type depth struct{ A struct{ B struct{ C []T } } } // as deep as any list lies, for its indentation
	size := func(elements []T) int {
		var d depth
		d.A.B.C = elements
		data, _ := output.Marshal(d) // what cannot be encoded fails when it is printed
		return len(data)
	}
	frame := size(nil)
	for i := range list {
		if limit -= size(list[i:i+1]) - frame; limit < 0 {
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

// withToolName has the envelope name a group as the tool of its commands.
func withToolName(group *cobra.Command) *cobra.Command {
	for _, cmd := range group.Commands() {
		cmd.Annotations = map[string]string{toolAnnotation: group.Name()}
	}
	return group
}
