package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

func (v *invocation) ask() *cobra.Command {
	var when stampFlags
	cmd := &cobra.Command{
		Use: "ask FINDING QUESTION", Short: "Block a finding with a question for the owner", Args: exactArgs("FINDING", "QUESTION"),
		Long: "Block a finding with a question for the owner. The question reaches them with your pull request.\n" +
			"Once you have pulled their answer, `stateward next` shows it.",
		Example: `  stateward ask F4 "lefthook or husky?"`,
	}
	when.add(cmd, "cli")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stamp, err := when.stamp(v.Now())
		if err != nil {
			return err
		}
		stamp.By = state.Agent
		finding := readiness.CanonicalID(args[0])
		data, _, err := v.changeState(cmd.Context(), func(ctx context.Context, co *checkout.Checkout, doc *readiness.Document) error {
			if err := heedTrunk(ctx, co, doc, finding); err != nil {
				return err
			}
			if it := doc.State.Item(finding); it != nil && it.Status == state.Blocked {
				v.warn("this replaces the earlier question, which was: %s", it.Reason)
			}
			return readiness.Ask(doc.State, stamp, finding, args[1])
		})
		if err != nil {
			return err
		}
		return v.succeed(cmd, answer{data: data, lines: []string{
			finding + " is blocked until the owner answers: " + args[1],
			"Commit the state and its view, and push them in a pull request, where the owner is asked.",
			"Meanwhile, `stateward next` says what else to work on.",
		}})
	}
	return v.withLabelFlag(cmd)
}
