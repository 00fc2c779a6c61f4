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
		RunE: func(cmd *cobra.Command, _ []string) error {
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
				paths, files := [3]string{c.Snapshot, c.Ledger, conformance.OwnLedger(c.Ledger)}, [3][]byte{}
				for i, name := range paths {
					if paths[i], files[i], err = readOptional(ctx, snap, name); err != nil {
						return nil, err
					}
				}
				result, next := conformance.Check(g, conformance.Parse(files[0]), conformance.Ledgers{Shared: files[1], Own: files[2]})
				if result.Status == gate.Stale || result.Status == gate.Throttled {
					result.Message = c.Snapshot + ": " + result.Message
				}
				if err := v.printOrFail(result, result.Lines(c.RouteTarget, c.Procedure)); err != nil || next.Shared == nil {
					return nil, err
				}
				return []contract.Edit{{Path: paths[2], Data: next.Own}, {Path: paths[1], Data: next.Shared}}, nil
			})
		},
	})
}
