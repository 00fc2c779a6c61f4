package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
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

// A pluginHandler runs a subcommand of the andon plugin's script, and returns the value to print as JSON.
type pluginHandler func(ctx context.Context, args []string) (any, error)

// A checkoutHandler is a [pluginHandler] that is given the checkout, and the arguments after ROOT.
type checkoutHandler func(ctx context.Context, co *checkout.Checkout, args []string) (any, error)

// pluginCommand returns a subcommand that answers as the plugin's script does.
// It requires one argument for each word that follows the name in use.
func (v *invocation) pluginCommand(use, short string, run pluginHandler) *cobra.Command {
	names := strings.Fields(use)[1:]
	takesNumber := slices.Contains(names, "DEPTH") || slices.Contains(names, "CLOSED")
	return &cobra.Command{
		Use: use, Short: short, Annotations: map[string]string{pluginAnnotation: "andon"},
		DisableFlagParsing: takesNumber, // otherwise cobra would take -1 for a flag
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
		v.errLog.Print("stateward: " + err.Error())
		if _, badUsage := errors.AsType[*contract.Refusal](err); badUsage {
			return andonUsage
		}
		return exit.Internal
	}
	data, err := output.Marshal(struct {
		Allowed bool   `json:"allowed"`
		Code    string `json:"error_code"`
		Error   string `json:"error"`
	}{false, refusal.Code, refusal.Message})
	if err != nil {
		return exit.Internal
	}
	if _, err := v.Stderr.Write(data); err != nil {
		return exit.Internal
	}
	return exit.Refused
}

// withRoot adapts a subcommand whose first argument is the repository.
func withRoot(run checkoutHandler) pluginHandler {
	return func(ctx context.Context, args []string) (any, error) {
		co, err := openRoot(args[0])
		if err != nil {
			return nil, err
		}
		return run(ctx, co, args[1:])
	}
}

func openRoot(root string) (*checkout.Checkout, error) {
	co, err := checkout.Open(cmp.Or(root, "."))
	if err != nil {
		return nil, refuse("cannot use the root: %v", err)
	}
	return co, nil
}

func parseNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, refuse("%q is not a whole number", text)
	}
	return n, nil
}

// parseArgument decodes an argument that is JSON.
func parseArgument[T any](text string) (value T, _ error) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, refuse("%.60q is not the JSON that is needed here (%v); check its quotes", text, err)
	}
	return value, nil
}
