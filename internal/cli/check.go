package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/tasks"
)

func (v *invocation) check() *cobra.Command {
	var options localcheck.Options
	cmd := &cobra.Command{
		Use: "check", Short: "Check that every state is valid and that its change is legal", Args: exactArgs(),
		Long: "Check that every state is valid and that its change is legal, and report drift.\n" +
			"Only the check on GitHub can prove an owner's decision. Here, one that cites the owner's comment is a notice.\n" +
			"Any other awaits the owner, which is a warning, and fails the check with --fail-on decision.\n" +
			"Besides text and json, --format takes sarif, and github for a workflow's annotations.",
	}
	cmd.Flags().StringVar(&options.Base, "base", "", "check the result of merging into this `REV` (default: the integration branch)")
	cmd.Flags().StringVar(&options.Head, "head", "", "check this `REV` (default: the work tree)")
	failOn := cmd.Flags().String("fail-on", string(check.OnError), "`WHAT` fails the check: error, warning, drift, decision or never")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.FailOn, err = check.ParseFailOn(*failOn); err != nil {
			return refuse("--%v", err)
		}
		return v.checkStates(cmd.Context(), options)
	}
	return cmd
}

func (v *invocation) checkStates(ctx context.Context, options localcheck.Options) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	go readiness.WarmUp()
	var unconfigured contract.Snapshot
	options.IfUnconfigured = func(head contract.Snapshot) { unconfigured = head }
	result, err := localcheck.Check(ctx, co, format.For, options)
	if err != nil {
		return err
	}
	if !result.OK() {
		v.exitCode = exit.Invalid
	}
	switch v.format {
	case "json":
		return v.print(output.JSON(result))
	case "sarif":
		return v.print(output.SARIF(result, slices.Concat(format.Rules(), check.Rules())))
	case "github":
		output.Annotations(v.outLog, result)
	default:
		if err := v.printUnguardedLists(ctx, unconfigured); err != nil {
			return err
		}
		output.Text(v.outLog, result)
	}
	return nil
}

// printUnguardedLists names the task lists of a snapshot that could be guarded. The snapshot may be nil.
func (v *invocation) printUnguardedLists(ctx context.Context, snap contract.Snapshot) error {
	const mostNamed = 10
	if snap == nil {
		return nil
	}
	lists, err := tasks.UnguardedOverviews(ctx, snap, contract.Settings{})
	if err != nil || len(lists) == 0 {
		return err
	}
	v.outLog.Print(fmt.Sprintf("`stateward setup` could guard %s, which this check has left out:", contract.Count(len(lists), "task list")))
	for _, l := range lists[:min(mostNamed, len(lists))] {
		v.outLog.Print(fmt.Sprintf("  %s (%s)", l.File, l.Kind))
	}
	if len(lists) > mostNamed {
		v.outLog.Print(fmt.Sprintf("  and %d more, which `stateward tasks list` shows", len(lists)-mostNamed))
	}
	return nil
}
