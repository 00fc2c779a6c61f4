package cli

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/runstate"
)

// A verifiedRun is what verifying one run found.
type verifiedRun struct {
	State      string             `json:"state"`
	Status     string             `json:"status"`
	Valid      bool               `json:"valid"`
	Superseded bool               `json:"superseded"`
	RefusedFor *string            `json:"refused_for"` // shape or identity
	Problems   []contract.Problem `json:"problems"`

	run *runstate.State
}

func isError(p contract.Problem) bool { return p.Severity == contract.Error }

// verify checks a run with its outputs and its source.
func verify(ctx context.Context, co *checkout.Checkout, st runstate.Store, name string) (r verifiedRun, err error) {
	if r.State, err = statePath(co, st, name); err != nil {
		return r, err
	}
	if r.run, r.Problems, err = st.Open(ctx, r.State); err == nil && r.run == nil && r.Problems == nil {
		err = refuse("there is no run state %s; name a run that `stateward run start` made", r.State)
	}
	if r.RefusedFor = new("shape"); err != nil || r.run == nil {
		return r, err
	}
	problems, err := st.Verify(ctx, r.run)
	if why := checkSource(ctx, r.run.Source); why != nil {
		problems = append(problems, r.run.SourceProblem(why))
	}
	r.Status, r.Problems, r.Superseded, r.RefusedFor = r.run.Status, append(r.Problems, problems...), runstate.IsSuperseded(problems), new("identity")
	if r.Valid = !slices.ContainsFunc(problems, isError); r.Valid {
		r.RefusedFor = nil
	}
	return r, err
}

func (r verifiedRun) refusal() error {
	return refuse("%v", contract.Problems(slices.DeleteFunc(r.Problems, func(p contract.Problem) bool { return !isError(p) })))
}

func (v *invocation) runVerify() *cobra.Command {
	return &cobra.Command{
		Use: "verify [RUN...]", Short: "Verify runs with their sources and outputs; it exits with 1 if one fails",
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx := cmd.Context()
			co, st, err := v.runStore(ctx)
			if err == nil && len(names) == 0 {
				names, err = st.IDs(ctx)
				names = slices.DeleteFunc(names, func(id string) bool {
					_, err := contract.Stat(ctx, st, st.StatePath(id))
					return errors.Is(err, contract.ErrMissing)
				})
			}
			if err != nil || len(names) == 0 {
				return cmp.Or(err, refuse("there is no run in %s; start one with `stateward run start`", st.Settings.States))
			}
			var lines []string
			var data struct {
				Runs []verifiedRun `json:"runs"`
			}
			for _, name := range names {
				r, err := verify(ctx, co, st, name)
				if err != nil {
					return err
				}
				word := r.Status + ", and it holds"
				if !r.Valid {
					word, v.exitCode = "refused for its "+*r.RefusedFor, exit.Refused
				}
				data.Runs, lines = append(data.Runs, r), append(lines, path.Base(path.Dir(r.State))+": "+word)
				for _, p := range r.Problems {
					lines = append(lines, "  "+output.Line(p))
				}
			}
			return v.succeed(cmd, answer{data: data, lines: lines})
		},
	}
}

func (v *invocation) runHandoff() *cobra.Command {
	return &cobra.Command{
		Use: "handoff RUN", Short: "Print the handoff of a complete run whose source and outputs still hold", Args: exactArgs("RUN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			co, st, err := v.runStore(cmd.Context())
			if err != nil {
				return err
			}
			switch r, err := verify(cmd.Context(), co, st, args[0]); {
			case err != nil:
				return err
			case !r.Valid:
				return r.refusal()
			case r.Superseded:
				return refuse("a later run has replaced the review of %s; hand that one off", r.run.ID)
			case r.Status != runstate.Complete:
				return refuse("%s is %s, and only a complete run is handed off", r.run.ID, r.Status)
			default:
				return v.succeed(cmd, answer{lines: r.run.Handoff(), data: struct {
					ID       string `json:"run_id"`
					Markdown string `json:"markdown"`
				}{r.run.ID, strings.Join(r.run.Handoff(), "\n") + "\n"}})
			}
		},
	}
}
