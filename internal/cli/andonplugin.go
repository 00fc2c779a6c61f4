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
	"github.com/stateward/stateward/internal/lazyregexp"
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
	cmd := &cobra.Command{
		Use: use, Short: short, Annotations: map[string]string{pluginAnnotation: "andon"}, Args: exactArgs(names...),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("help") { // Cobra sees this flag only if it parses the flags itself.
				return cmd.Help()
			}
			args := cmd.Flags().Args()
			if i := slices.Index(names, "ROOT"); i >= 0 {
				if err := v.setTarget(args[i]); err != nil {
					return err
				}
			}
			result, err := run(cmd.Context(), args)
			if err != nil {
				return err
			}
			return v.print(output.Marshal(result))
		},
	}
	if slices.Contains(names, "DEPTH") || slices.Contains(names, "CLOSED") {
		allowNegativeNumbers(cmd)
	}
	return cmd
}

var negativeNumber = lazyregexp.New(`^-[0-9]+$`)

// allowNegativeNumbers keeps a command from taking an argument such as -1 for a flag.
// The argument gains a space in front, which [parseNumber] ignores.
func allowNegativeNumbers(cmd *cobra.Command) {
	checkArgs := cmd.Args
	cmd.DisableFlagParsing = true
	cmd.Args = func(cmd *cobra.Command, words []string) error {
		words = slices.Clone(words)
		for i, word := range words {
			words[i] = negativeNumber.ReplaceAllString(word, " $0")
		}
		if err := cmd.Flags().Parse(words); err != nil || cmd.Flags().Changed("help") {
			return err
		}
		return checkArgs(cmd, cmd.Flags().Args())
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
	n, err := strconv.Atoi(strings.TrimSpace(text))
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
