package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/andon"
)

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
