package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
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

// remedies say how to give, on the command line, what a move lacks.
var remedies = map[state.Need]string{
	state.NeedOwner:        "once the owner has decided, record it with --by owner, and the owner confirms it on the pull request",
	state.NeedReason:       "give --reason",
	state.NeedNote:         "that is --note",
	state.NeedVerification: "give --verification-command and --verification-result",
	state.NeedDebt:         "give --debt what=TEXT,count=N",
	state.NeedNoDebt:       "give --clear-debt, or record it as partial",
	state.NeedBranch:       "give --branch",
	state.NeedPR:           "give --pr",
	state.NeedMergedSHA:    "give --merged-sha",
}

// fail prints an error and returns its exit code.
func (v *invocation) fail(cmd *cobra.Command, err error) int {
	if cmd.Annotations[pluginAnnotation] != "" {
		return v.failAsPlugin(err)
	}
	data := struct {
		Error   string   `json:"error"`
		Errors  []string `json:"errors,omitempty"`
		Omitted int      `json:"errors_omitted,omitzero"`
	}{Error: err.Error()}
	code := exit.Internal
	if _, ok := errors.AsType[*contract.Refusal](err); ok {
		code = exit.Refused
	}
	if refusal, ok := errors.AsType[*state.Refusal](err); ok {
		if code = exit.Refused; refusal.Lacks != "" {
			data.Error += "; " + remedies[refusal.Lacks]
		}
	}
	if conflicts, ok := errors.AsType[contract.Conflicts](err); ok {
		code, data.Errors = exit.Refused, conflictLines(conflicts)
	}
	if problems, ok := errors.AsType[contract.Problems](err); ok {
		if code = exit.Invalid; readiness.IsUnreadable(problems[0]) {
			code = exit.Refused
		}
		const most = 20
		for _, p := range problems[:min(most, len(problems))] {
			data.Errors = append(data.Errors, p.String())
		}
		data.Omitted = len(problems) - len(data.Errors)
	}

	lines := slices.Clone(data.Errors)
	if len(lines) == 0 {
		lines = []string{data.Error}
	}
	if data.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", data.Omitted))
	}
	for _, line := range lines {
		v.errLog.Print("stateward: " + line)
	}
	if v.format == "json" && v.printEnvelope(cmd, false, answer{data: data, truncated: data.Omitted > 0}) != nil {
		return exit.Internal
	}
	return code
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
