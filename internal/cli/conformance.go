package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/watch/conformance"
	"github.com/stateward/stateward/internal/engine/watch/gate"
)

func (v *invocation) conformance() *cobra.Command {
	var flags gateFlags
	return flags.add(&cobra.Command{
		Use: "conformance", Short: "Say whether watched documents have drifted, and whether that is news", Args: exactArgs(),
		Long: "Read the snapshot of watched documents that another job wrote, and say whether they have drifted.\n" +
			"It fetches nothing. The line ROUTE=true says that someone must be told, and comes once for each drift.",
		RunE: func(cmd *cobra.Command, _ []string) error { return v.checkConformance(cmd, flags) },
	})
}

func (v *invocation) checkConformance(cmd *cobra.Command, flags gateFlags) error {
	co, settings, err := v.settings(cmd.Context())
	if err != nil {
		return err
	}
	g, err := flags.gate(cmd, v.Now(), settings)
	if err != nil {
		return err
	}
	c := settings.Conformance.OrDefaults()
	return v.updateLedger(cmd.Context(), co, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		_, snapshot, err := readOptional(ctx, snap, c.Snapshot)
		if err != nil {
			return nil, err
		}
		sharedPath, shared, err := readOptional(ctx, snap, c.Ledger)
		if err != nil {
			return nil, err
		}
		ownPath, own, err := readOptional(ctx, snap, conformance.OwnLedger(c.Ledger))
		if err != nil {
			return nil, err
		}
		result, next := conformance.Check(g, conformance.Parse(snapshot), conformance.Ledgers{Shared: shared, Own: own})
		if result.Status == gate.Stale || result.Status == gate.Throttled {
			result.Message = c.Snapshot + ": " + result.Message
		}
		if err := v.printOrFail(result, result.Lines(c.RouteTarget, c.Procedure)); err != nil {
			return nil, err
		}
		if next.Shared == nil {
			return nil, nil
		}
		return []contract.Edit{{Path: ownPath, Data: next.Own}, {Path: sharedPath, Data: next.Shared}}, nil
	})
}
