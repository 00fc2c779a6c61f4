package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/andon"
)

// andonSettings returns the subcommands that read the plugin's settings.
func (v *invocation) andonSettings() []*cobra.Command {
	return []*cobra.Command{
		v.pluginCommand("load-settings ROOT", "Print the plugin's settings, with their defaults", withRoot(loadSettings)),
		v.pluginCommand("enforce-enabled ROOT", "Refuse if the settings halt the loop", withRoot(enforceEnabled)),
		v.pluginCommand("check-ingest-prereqs ROOT SOURCE DIR",
			"Refuse if gaps are to come from a brief that is not in DIR", withRoot(checkIngestPrereqs)),
	}
}

func loadSettings(ctx context.Context, co *checkout.Checkout, _ []string) (any, error) {
	return andon.LoadSettings(ctx, co.WorkTree(nil))
}

func enforceEnabled(ctx context.Context, co *checkout.Checkout, _ []string) (any, error) {
	settings, err := andon.LoadSettings(ctx, co.WorkTree(nil))
	if err != nil {
		return nil, err
	}
	return struct {
		Allowed  bool         `json:"allowed"`
		Settings andon.Fields `json:"settings"`
	}{true, settings}, andon.Enabled(settings)
}

func checkIngestPrereqs(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
	source, dir := args[0], args[1]
	ingest, err := andon.CheckIngest(ctx, co.WorkTree(nil), source, dir)
	if ingest.Mode {
		ingest.Brief, ingest.Summary = co.Abs(ingest.Brief), co.Abs(ingest.Summary)
	}
	return ingest, err
}

// andonReading returns the subcommands that compute something from a ledger or from their arguments.
func (v *invocation) andonReading() []*cobra.Command {
	return []*cobra.Command{
		v.pluginCommand("log-counters ROOT LEDGER", "Count the passes, cycles and reopenings", withLedger(logCounters)),
		v.pluginCommand("render-board ROOT LEDGER", "Print the board", withLedger(v.renderBoard)),
		v.pluginCommand("track-subcycle ROOT LEDGER WIRE DEPTH", "Say what reopening a wire would mean", withLedger(trackSubcycle)),
		v.pluginCommand("check-convergence CLOSED JSON",
			"Say whether a pass converged, given the gaps that it closed and the wires' verdicts", checkConvergence),
		v.pluginCommand("select-next-gap JSON", "Print the most urgent in a list of gaps", selectNextGap),
		v.pluginCommand("validate-doc JSON", "Refuse fields that make no valid document", validateDoc),
		v.pluginCommand("validate-write-path PATH ROOT DIR", "Refuse a path that leads out of DIR", validateWritePath),
	}
}

// withLedger adapts a subcommand whose first arguments are ROOT and LEDGER. read gets the remaining arguments.
func withLedger(read func(l *andon.Ledger, args []string) (any, error)) pluginHandler {
	return withRoot(func(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
		l, err := readableLedger(ctx, co, args[0])
		if err != nil {
			return nil, err
		}
		return read(l, args[1:])
	})
}

func logCounters(l *andon.Ledger, _ []string) (any, error) {
	return l.Counters(), nil
}

func (v *invocation) renderBoard(l *andon.Ledger, _ []string) (any, error) {
	if !l.Started() {
		return map[string]bool{"never_run": true}, nil
	}
	return l.Board(v.Now()), nil
}

func trackSubcycle(l *andon.Ledger, args []string) (any, error) {
	depth, err := parseNumber(args[1])
	if err != nil {
		return nil, err
	}
	return l.Reopen(args[0], depth), nil
}

func checkConvergence(_ context.Context, args []string) (any, error) {
	closed, err := parseNumber(args[0])
	if err != nil {
		return nil, err
	}
	verdicts, err := parseArgument[[]string](args[1])
	if err != nil {
		return nil, err
	}
	return andon.Converges(closed, verdicts)
}

func selectNextGap(_ context.Context, args []string) (any, error) {
	gaps, err := parseArgument[[]andon.Fields](args[0])
	if err != nil {
		return nil, err
	}
	return andon.SelectGap(gaps), nil
}

func validateDoc(_ context.Context, args []string) (any, error) {
	fields, err := parseArgument[andon.Fields](args[0])
	if err != nil {
		return nil, err
	}
	if faults := andon.Validate(fields, ""); faults != nil {
		return nil, faults[0]
	}
	return map[string]bool{"valid": true}, nil
}

func validateWritePath(ctx context.Context, args []string) (any, error) {
	file, root, dir := args[0], args[1], args[2]
	co, err := openRoot(root)
	if err != nil {
		return nil, err
	}
	target, err := andon.Scope(ctx, co.WorkTree(nil), file, dir)
	if err != nil {
		return nil, err
	}
	return struct {
		Allowed bool   `json:"allowed"`
		Target  string `json:"target"`
	}{true, co.Abs(target)}, nil
}

func (v *invocation) andonStop() *cobra.Command {
	var s andon.Situation
	check := func(context.Context, []string) (any, error) {
		if s.Verdict == "" || s.Level == "" {
			return nil, refuse("check-stop-conditions needs --verdict and --authorization-level")
		}
		stop, err := s.Stop()
		if !stop.Allowed {
			v.exitCode = exit.Refused
		}
		return stop, err
	}
	cmd := v.pluginCommand("check-stop-conditions", "Say whether the loop must stop; it exits with 1 if so", check)
	flags := cmd.Flags()
	flags.StringVar(&s.Verdict, "verdict", "", "the wire's `VERDICT`: green, red or unknown")
	flags.StringVar(&s.Level, "authorization-level", "", "the greatest blast `RADIUS` that needs no owner")
	flags.StringVar(&s.Radius, "blast-radius", "", "the `RADIUS` of the fix")
	flags.IntVar(&s.Tier, "tier", 0, "the `TIER` of the evidence")
	flags.BoolVar(&s.NonOverridable, "non-overridable", false, "the evidence is marked so")
	flags.BoolVar(&s.OverrideRed, "confirm-red-override", false,
		"the owner has overridden the verdict; the check wants that in the log")
	flags.BoolVar(&s.RaiseLevel, "confirm-authorization-raise", false,
		"the owner has authorized the fix; the check wants that in the log")
	return cmd
}
