package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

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

// maxProblems is how many of a file's problems an error lists.
const maxProblems = 20

// A failure is the envelope's data for a command that failed.
type failure struct {
	Error   string   `json:"error"`
	Errors  []string `json:"errors,omitempty"`
	Omitted int      `json:"errors_omitted,omitzero"`
}

// fail prints an error and returns its exit code.
func (v *invocation) fail(cmd *cobra.Command, err error) int {
	if cmd.Annotations[pluginAnnotation] != "" {
		return v.failAsPlugin(err)
	}
	f, exitCode := failureOf(err)
	for _, line := range f.lines() {
		v.errLog.Print("stateward: " + line)
	}
	if v.format == "json" {
		if err := v.printEnvelope(cmd, false, answer{data: f, truncated: f.Omitted > 0}); err != nil {
			return exit.Internal
		}
	}
	return exitCode
}

// A checkedWriter remembers the first error of a writer, so that the code which prints need not check each line.
type checkedWriter struct {
	w   io.Writer
	err error
}

func (c *checkedWriter) Write(data []byte) (int, error) {
	n, err := c.w.Write(data)
	c.err = cmp.Or(c.err, err)
	return n, err
}

// failToWrite reports that standard output is incomplete, and returns the exit code.
func (v *invocation) failToWrite(err error) int {
	v.errLog.Print(fmt.Sprintf("stateward: the output could not be written (%v); any change to a file has been made all the same", err))
	return exit.Internal
}

// failureOf describes an error, and chooses the exit code by its type.
func failureOf(err error) (f failure, exitCode int) {
	f.Error = err.Error()
	exitCode = exit.Internal
	if _, ok := errors.AsType[*contract.Refusal](err); ok {
		exitCode = exit.Refused
	}
	if refusal, ok := errors.AsType[*state.Refusal](err); ok {
		exitCode = exit.Refused
		if refusal.Lacks != "" {
			f.Error += "; " + remedies[refusal.Lacks]
		}
	}
	if conflicts, ok := errors.AsType[contract.Conflicts](err); ok {
		exitCode = exit.Refused
		f.Errors = conflictLines(conflicts)
	}
	if problems, ok := errors.AsType[contract.Problems](err); ok {
		exitCode = exit.Invalid
		if readiness.IsUnreadable(problems[0]) {
			exitCode = exit.Refused
		}
		for _, p := range problems[:min(maxProblems, len(problems))] {
			f.Errors = append(f.Errors, p.String())
		}
		f.Omitted = len(problems) - len(f.Errors)
	}
	return f, exitCode
}

func (f failure) lines() []string {
	lines := slices.Clone(f.Errors)
	if len(lines) == 0 {
		lines = []string{f.Error}
	}
	if f.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", f.Omitted))
	}
	return lines
}
