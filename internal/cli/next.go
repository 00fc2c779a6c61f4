package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/format/readiness"
)

func (v *invocation) next() *cobra.Command {
	return v.withLabelFlag(&cobra.Command{
		Use: "next", Short: "Say what to work on, with every preference, skip and answer", Args: exactArgs(),
		Long: "Say what to work on: work in progress, then themes in the order of their dependencies, the findings'\n" +
			"own dependencies, and severity. Every preference and skip is printed whole; read them before you plan.\n" +
			"The owner's decisions on the integration branch count as soon as you have fetched it.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := v.plan(cmd.Context())
			if err != nil {
				return err
			}
			return v.succeed(cmd, a)
		},
	})
}

// plan returns what `next` prints.
func (v *invocation) plan(ctx context.Context) (answer, error) {
	co, doc, err := v.document(ctx)
	if err != nil {
		return answer{}, err
	}
	trunk, err := readTrunk(ctx, co, doc)
	if err != nil {
		return answer{}, err
	}
	plan, err := doc.NextHeeding(ctx, trunk)
	return answer{data: plan, lines: withSections(plan.Summary, plan.Sections())}, err
}

// readTrunk returns a state as the integration branch has it, if that branch has commits which the checkout lacks.
func readTrunk(ctx context.Context, co *checkout.Checkout, doc *readiness.Document) (readiness.Trunk, error) {
	branch, tip, err := localcheck.Trunk(ctx, co)
	if tip == nil {
		return readiness.Trunk{}, err
	}
	return doc.ReadTrunk(ctx, branch, tip)
}

// heedTrunk refuses to change a finding that the owner has since moved on the integration branch.
func heedTrunk(ctx context.Context, co *checkout.Checkout, doc *readiness.Document, finding string) error {
	trunk, err := readTrunk(ctx, co, doc)
	if err != nil {
		return err
	}
	return trunk.CheckMove(doc.State, finding)
}
