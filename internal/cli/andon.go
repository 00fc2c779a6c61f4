package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

func (v *invocation) andonGroup() *cobra.Command {
	cmd := group("andon", "Keep an andon ledger")
	cmd.Annotations = map[string]string{pluginAnnotation: "andon"}
	cmd.Long = "Keep an andon ledger. Apart from status and topology, these are the subcommands of the andon plugin's script:\n" +
		"they print JSON, a refusal goes to standard error with exit code 1, and bad usage exits with 2.\n" +
		"ROOT is the repository, LEDGER the ledger's folder in it, and JSON an argument."
	cmd.AddCommand(v.andonStatus(), v.andonTopology(), v.andonStop())
	cmd.AddCommand(v.andonSettings()...)
	cmd.AddCommand(v.andonReading()...)
	cmd.AddCommand(v.andonWriting()...)
	return cmd
}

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

// ledgerIn reads the ledger in a folder, which may be given from the root or as an absolute path inside it.
func ledgerIn(ctx context.Context, co *checkout.Checkout, snap contract.Snapshot, dir string) (*andon.Ledger, error) {
	if rel, inside := co.Rel(dir); inside && contract.Escapes(dir) {
		dir = rel
	}
	dir, err := andon.Scope(ctx, snap, dir, "")
	if err != nil {
		return nil, err
	}
	return andon.Load(ctx, snap, dir)
}

// readableLedger is like ledgerIn, and refuses a ledger whose log or one of whose folders cannot be read.
func readableLedger(ctx context.Context, co *checkout.Checkout, dir string) (*andon.Ledger, error) {
	l, err := ledgerIn(ctx, co, co.WorkTree(nil), dir)
	if err != nil {
		return nil, err
	}
	return l, l.Readable()
}

func parseArgument[T any](text string) (value T, _ error) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, refuse("%.60q is not the JSON that is needed here (%v); check its quotes", text, err)
	}
	return value, nil
}

func (v *invocation) andonSettings() []*cobra.Command {
	return []*cobra.Command{
		v.pluginCommand("load-settings ROOT", "Print the plugin's settings, with their defaults", withRoot(func(ctx context.Context, co *checkout.Checkout, _ []string) (any, error) {
			return andon.LoadSettings(ctx, co.WorkTree(nil))
		})),
		v.pluginCommand("enforce-enabled ROOT", "Refuse if the settings halt the loop", withRoot(func(ctx context.Context, co *checkout.Checkout, _ []string) (any, error) {
			settings, err := andon.LoadSettings(ctx, co.WorkTree(nil))
			return struct {
				Allowed  bool         `json:"allowed"`
				Settings andon.Fields `json:"settings"`
			}{true, settings}, cmp.Or(err, andon.Enabled(settings))
		})),
		v.pluginCommand("check-ingest-prereqs ROOT SOURCE DIR", "Refuse if gaps are to come from a brief that is not in DIR", withRoot(func(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
			in, err := andon.CheckIngest(ctx, co.WorkTree(nil), args[0], args[1])
			if in.Mode {
				in.Brief, in.Summary = co.Abs(in.Brief), co.Abs(in.Summary)
			}
			return in, err
		})),
	}
}

func (v *invocation) andonReading() []*cobra.Command {
	reading := func(use, short string, read func(l *andon.Ledger, args []string) (any, error)) *cobra.Command {
		return v.pluginCommand(use, short, withRoot(func(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
			l, err := readableLedger(ctx, co, args[0])
			if err != nil {
				return nil, err
			}
			return read(l, args[1:])
		}))
	}
	number := func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil {
			return 0, refuse("%q is not a whole number", text)
		}
		return n, nil
	}
	return []*cobra.Command{
		reading("log-counters ROOT LEDGER", "Count the passes, cycles and reopenings", func(l *andon.Ledger, _ []string) (any, error) { return l.Counters(), nil }),
		reading("render-board ROOT LEDGER", "Print the board", func(l *andon.Ledger, _ []string) (any, error) {
			if !l.Started() {
				return map[string]bool{"never_run": true}, nil
			}
			return l.Board(v.Now()), nil
		}),
		reading("track-subcycle ROOT LEDGER WIRE DEPTH", "Say what reopening a wire would mean", func(l *andon.Ledger, args []string) (any, error) {
			depth, err := number(args[1])
			return l.Reopen(args[0], depth), err
		}),
		v.pluginCommand("check-convergence CLOSED JSON", "Say whether a pass converged, given the gaps that it closed and the wires' verdicts", func(_ context.Context, args []string) (any, error) {
			closed, err := number(args[0])
			wires, badJSON := parseArgument[[]string](args[1])
			if err := cmp.Or(err, badJSON); err != nil {
				return nil, err
			}
			return andon.Converges(closed, wires)
		}),
		v.pluginCommand("select-next-gap JSON", "Print the most urgent in a list of gaps", func(_ context.Context, args []string) (any, error) {
			gaps, err := parseArgument[[]andon.Fields](args[0])
			return andon.SelectGap(gaps), err
		}),
		v.pluginCommand("validate-doc JSON", "Refuse fields that make no valid document", func(_ context.Context, args []string) (any, error) {
			fields, err := parseArgument[andon.Fields](args[0])
			if faults := andon.Validate(fields, ""); err == nil && faults != nil {
				err = faults[0]
			}
			return map[string]bool{"valid": true}, err
		}),
		v.pluginCommand("validate-write-path PATH ROOT DIR", "Refuse a path that leads out of DIR", func(ctx context.Context, args []string) (any, error) {
			return withRoot(func(ctx context.Context, co *checkout.Checkout, _ []string) (any, error) {
				target, err := andon.Scope(ctx, co.WorkTree(nil), args[0], args[2])
				return struct {
					Allowed bool   `json:"allowed"`
					Target  string `json:"target"`
				}{true, co.Abs(target)}, err
			})(ctx, args[1:])
		}),
	}
}

func (v *invocation) andonWriting() []*cobra.Command {
	// writing prints the first file that it wrote, under a key.
	writing := func(use, short, key string, edit func(context.Context, contract.Snapshot, *andon.Ledger, []string) ([]contract.Edit, error)) *cobra.Command {
		return v.pluginCommand(use, short, withRoot(func(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
			result := make(map[string]string)
			return result, co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
				l, err := ledgerIn(ctx, co, snap, args[0])
				if err != nil {
					return nil, err
				}
				edits, err := edit(ctx, snap, l, args[1:])
				if err == nil {
					result[key] = co.Abs(edits[0].Path)
				}
				return edits, err
			})
		}))
	}
	var body, reason string
	write := writing("write-doc ROOT LEDGER PATH JSON", "Write a stage, a gap or evidence at PATH in the ledger", "written",
		func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
			fields, err := parseArgument[andon.Fields](args[1])
			if err != nil {
				return nil, err
			}
			edit, err := l.Write(ctx, snap, args[0], fields, body, v.Now())
			return []contract.Edit{edit}, err
		})
	write.Flags().StringVar(&body, "body", "", "the `TEXT` after the front matter")
	retire := writing("retire ROOT LEDGER gaps|evidence SLUG", "Move a record out of the ledger, and log that", "retired",
		func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
			if args[0] != "gaps" && args[0] != "evidence" {
				return nil, refuse("%q cannot be retired; use gaps or evidence", args[0])
			}
			return l.Retire(ctx, snap, args[0], args[1], reason, v.Now())
		})
	retire.Flags().StringVar(&reason, "reason", "", "the `TEXT` of why")
	appendLog := writing("append-log ROOT LEDGER KIND JSON", "Add an entry to the log", "appended_to",
		func(_ context.Context, _ contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
			if !slices.Contains(andon.EntryKinds(), args[0]) {
				return nil, refuse("%q is no kind of entry; use one of %s", args[0], strings.Join(andon.EntryKinds(), ", "))
			}
			fields, err := parseArgument[andon.Fields](args[1])
			if err == nil {
				err = l.Append(args[0], fields, v.Now())
			}
			return []contract.Edit{l.LogEdit()}, err
		})
	appendLog.Long = "Add an entry to the log. KIND is one of " + strings.Join(andon.EntryKinds(), ", ") + ".\nThe last five are the owner's decisions, which the owner must confirm on the pull request."
	return []*cobra.Command{write, retire, appendLog, v.pluginCommand("init-or-resume ROOT LEDGER", "Start a ledger, or print it with its cursor", withRoot(initOrResume))}
}

func initOrResume(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
	var l *andon.Ledger
	err := co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) (_ []contract.Edit, err error) {
		if l, err = ledgerIn(ctx, co, snap, args[0]); err != nil || l.Started() {
			return nil, err
		}
		for _, folder := range []string{"stages", "gaps", "evidence"} {
			err = errors.Join(err, os.MkdirAll(co.Abs(l.Dir+"/"+folder), 0o755))
		}
		return []contract.Edit{l.LogEdit()}, err
	})
	if err != nil {
		return nil, err
	}
	return struct {
		Resumed  bool            `json:"resumed"`
		Cursor   andon.Cursor    `json:"cursor"`
		Stages   []*andon.Record `json:"stages"`
		Gaps     []*andon.Record `json:"gaps"`
		Evidence []*andon.Record `json:"evidence"`
	}{l.Started(), l.Cursor(), l.Stages, l.Gaps, l.Evidence}, nil
}

func (v *invocation) andonStop() *cobra.Command {
	var s andon.Situation
	cmd := v.pluginCommand("check-stop-conditions", "Say whether the loop must stop; it exits with 1 if so", func(context.Context, []string) (any, error) {
		if s.Verdict == "" || s.Level == "" {
			return nil, refuse("check-stop-conditions needs --verdict and --authorization-level")
		}
		stop, err := s.Stop()
		if !stop.Allowed {
			v.exitCode = exit.Refused
		}
		return stop, err
	})
	flags := cmd.Flags()
	flags.StringVar(&s.Verdict, "verdict", "", "the wire's `VERDICT`: green, red or unknown")
	flags.StringVar(&s.Level, "authorization-level", "", "the greatest blast `RADIUS` that needs no owner")
	flags.StringVar(&s.Radius, "blast-radius", "", "the `RADIUS` of the fix")
	flags.IntVar(&s.Tier, "tier", 0, "the `TIER` of the evidence")
	flags.BoolVar(&s.NonOverridable, "non-overridable", false, "the evidence is marked so")
	flags.BoolVar(&s.OverrideRed, "confirm-red-override", false, "the owner has overridden the verdict; the check wants that in the log")
	flags.BoolVar(&s.RaiseLevel, "confirm-authorization-raise", false, "the owner has authorized the fix; the check wants that in the log")
	return cmd
}

// withRootArgument lets a command take the repository as its argument, as its neighbours do.
func (v *invocation) withRootArgument(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MaximumNArgs(2)
	cmd.PreRun = func(_ *cobra.Command, args []string) { v.target = append(args, v.target)[0] }
	return cmd
}

func (v *invocation) andonTopology() *cobra.Command {
	cmd := v.withRootArgument(&cobra.Command{
		Use: "topology [ROOT]", Short: "Propose the stages: those declared, else the brief's phases, else one for each manifest",
		Annotations: map[string]string{pluginAnnotation: "andon"},
	})
	declared := cmd.Flags().StringSlice("stages", nil, "the stages' `NAMES`, in order (default: andon.stages in the configuration)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		co, settings, err := v.andonConfig(cmd.Context())
		if err != nil {
			return err
		}
		if *declared == nil {
			*declared = settings.Stages
		}
		topology, err := andon.Survey(cmd.Context(), co.WorkTree(nil), *declared)
		if err != nil {
			return err
		}
		return v.print(output.Marshal(topology))
	}
	return cmd
}

// andonConfig returns the checkout with the andon section of its configuration.
func (v *invocation) andonConfig(ctx context.Context) (*checkout.Checkout, andon.Config, error) {
	var section andon.Config
	co, settings, err := v.settings(ctx)
	if err == nil {
		err = settings.SettingsOf(andon.Name).Decode(&section)
	}
	return co, section, err
}

func (v *invocation) andonStatus() *cobra.Command {
	return v.withRootArgument(&cobra.Command{
		Use: "status [ROOT [LEDGER]]", Short: "Show the board for people",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			co, settings, err := v.andonConfig(ctx)
			if err != nil {
				return err
			}
			dir, err := settings.Dir(ctx, co.WorkTree(nil))
			if err != nil {
				return err
			}
			if len(args) == 2 {
				dir = args[1]
			}
			l, err := readableLedger(ctx, co, dir)
			if refusal, ok := errors.AsType[*andon.Error](err); ok {
				return refuse("%v", refusal)
			} else if err != nil {
				return err
			} else if !l.Exists() {
				return refuse("there is no ledger in %s; start one with `stateward andon init-or-resume . %[1]s`", dir)
			}
			board := l.Board(v.Now())
			return v.succeed(cmd, answer{data: board, lines: withSections(board.Progress(), board.Sections())})
		},
	})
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
