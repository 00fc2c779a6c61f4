package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/tasks"
)

func (v *invocation) next() *cobra.Command {
	return v.withLabelFlag(&cobra.Command{
		Use: "next", Short: "Say what to work on, with every preference, skip and answer", Args: exactArgs(),
		Long: "Say what to work on: work in progress, then themes in the order of their dependencies, the findings'\n" +
			"own dependencies, and severity. Every preference and skip is printed whole; read them before you plan.\n" +
			"The open tasks of guarded task lists follow.\n" +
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

// planData is the envelope's data for `next`. Without a readiness state, the plan has only its summary and whether it is finished.
type planData struct {
	readiness.Plan `json:",inline"`

	Tasks []tasks.Overview `json:"tasks"`
}

// plan returns what `next` prints: the readiness state's plan, and then the guarded task lists.
func (v *invocation) plan(ctx context.Context) (answer, error) {
	co, err := v.checkout()
	if err != nil {
		return answer{}, err
	}
	agenda, err := v.agenda(ctx, co)
	if err != nil {
		return answer{}, err
	}
	labels, err := readiness.Labels(ctx, co.WorkTree(nil))
	if err != nil {
		return answer{}, err
	}
	hasState, hasLists := len(labels) > 0 || v.label != "", len(agenda.Lists) > 0
	if !hasState && !hasLists {
		return answer{}, refuse("there is no state and no guarded task list; create a state with " +
			"`stateward init --report FILE`, or guard your task lists with `stateward setup`")
	}

	plan := readiness.Plan{Finished: true}
	if hasState {
		if plan, err = v.planOfState(ctx, co); err != nil {
			return answer{}, err
		}
	}
	sections := slices.Concat(plan.Sections(), agenda.Sections())
	if !hasState || len(plan.Steps) == 0 && !agenda.Finished() {
		plan.Summary, plan.Finished = agenda.Summary(), agenda.Finished()
	}
	plan.Unmerged = append(plan.Unmerged, agenda.Unmerged...)
	return answer{data: planData{Plan: plan, Tasks: agenda.Lists}, lines: withSections(plan.Summary, sections)}, nil
}

func (v *invocation) planOfState(ctx context.Context, co *checkout.Checkout) (readiness.Plan, error) {
	doc, err := readiness.Open(ctx, co.WorkTree(nil), v.label)
	if err != nil {
		return readiness.Plan{}, err
	}
	trunk, err := readTrunk(ctx, co, doc)
	if err != nil {
		return readiness.Plan{}, err
	}
	return doc.NextHeeding(ctx, trunk)
}

// agenda returns the guarded task lists of the work tree, with the owner's decisions on the integration branch.
func (v *invocation) agenda(ctx context.Context, co *checkout.Checkout) (tasks.Agenda, error) {
	config, faults, err := localcheck.Settings(ctx, co, co.WorkTree(nil))
	if err != nil {
		return tasks.Agenda{}, err
	}
	if faults != nil {
		v.warn("task lists are left out, because the configuration is not valid: %s", faults[0])
	}
	settings := config.SettingsOf(tasks.Name)
	var agenda tasks.Agenda
	if agenda.Lists, err = tasks.Overviews(ctx, co.WorkTree(nil), settings); err != nil || agenda.Lists == nil {
		return agenda, err
	}
	trunk, err := localcheck.TrunkAhead(ctx, co)
	if trunk == nil {
		return agenda, err
	}
	base, baseErr := tasks.Overviews(ctx, trunk.Base, settings)
	tip, tipErr := tasks.Overviews(ctx, trunk.Tip, settings)
	agenda.Heed(trunk.Branch, base, tip)
	return agenda, errors.Join(baseErr, tipErr)
}

// readTrunk returns a state as the integration branch has it, if that branch has commits which the checkout lacks.
func readTrunk(ctx context.Context, co *checkout.Checkout, doc *readiness.Document) (readiness.Trunk, error) {
	trunk, err := localcheck.TrunkAhead(ctx, co)
	if trunk == nil {
		return readiness.Trunk{}, err
	}
	return doc.ReadTrunk(ctx, trunk.Branch, trunk.Tip)
}

// heedTrunk refuses to change a finding that the owner has since moved on the integration branch.
func heedTrunk(ctx context.Context, co *checkout.Checkout, doc *readiness.Document, finding string) error {
	trunk, err := readTrunk(ctx, co, doc)
	if err != nil {
		return err
	}
	return trunk.CheckMove(doc.State, finding)
}
