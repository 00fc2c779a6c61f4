package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/andon"
)

// andonUsage is the plugin's exit code for a command line that makes no sense.
const andonUsage = 2

// pluginCommand returns a subcommand that answers as the plugin's script does. Its arguments are the capitals in its usage line.
func (v *invocation) pluginCommand(use, short string, run func(ctx context.Context, args []string) (any, error)) *cobra.Command {
	names := strings.Fields(use)[1:]
	return &cobra.Command{
		Use: use, Short: short, Annotations: map[string]string{pluginAnnotation: "andon"},
		DisableFlagParsing: slices.Contains(names, "DEPTH") || slices.Contains(names, "CLOSED"), // -1 is a number, not a flag
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
				return cmd.Help()
			}
			if err := exactArgs(names...)(cmd, args); err != nil {
				return refuse("%v; see `%s --help`", err, cmd.CommandPath())
			}
			result, err := run(cmd.Context(), args)
			if err != nil {
				return err
			}
			return v.print(output.Marshal(result))
		},
	}
}

// failAsPlugin prints an error as the plugin's script would, and returns its exit code.
func (v *invocation) failAsPlugin(err error) int {
	refusal, refused := errors.AsType[*andon.Error](err)
	if !refused {
		if v.errLog.Print("stateward: " + err.Error()); errors.As(err, new(*contract.Refusal)) {
			return andonUsage
		}
		return exit.Internal
	}
	data, err := output.Marshal(struct {
		Allowed bool   `json:"allowed"`
		Code    string `json:"error_code"`
		Error   string `json:"error"`
	}{false, refusal.Code, refusal.Message})
	if _, written := v.Stderr.Write(data); cmp.Or(err, written) != nil {
		return exit.Internal
	}
	return exit.Refused
}

// withRoot adapts a subcommand whose first argument is the repository.
func withRoot(run func(ctx context.Context, co *checkout.Checkout, args []string) (any, error)) func(context.Context, []string) (any, error) {
	return func(ctx context.Context, args []string) (any, error) {
		co, err := checkout.Open(cmp.Or(args[0], "."))
		if err != nil {
			return nil, refuse("cannot use the root: %v", err)
		}
		return run(ctx, co, args[1:])
	}
}

func parseArgument[T any](text string) (value T, _ error) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, refuse("%.60q is not the JSON that is needed here (%v); check its quotes", text, err)
	}
	return value, nil
}
