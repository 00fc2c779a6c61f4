package cli

import (
	"errors"
	"fmt"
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
