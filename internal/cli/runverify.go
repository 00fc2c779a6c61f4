package cli

import (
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
	RefusedFor *string            `json:"refused_for"` // "shape" or "identity"; nil if the run is valid
	Problems   []contract.Problem `json:"problems"`

	run *runstate.State // nil if the state file has the wrong shape
}

func isError(p contract.Problem) bool { return p.Severity == contract.Error }

// verify checks a run's state, its outputs and its source.
func verify(ctx context.Context, co *checkout.Checkout, store runstate.Store, name string) (verifiedRun, error) {
	file, err := statePath(co, store, name)
	if err != nil {
		return verifiedRun{}, err
	}
	run, shapeProblems, err := store.Open(ctx, file)
	switch {
	case err != nil:
		return verifiedRun{}, err
	case run == nil && shapeProblems == nil:
		return verifiedRun{}, refuse("there is no run state %s; name a run that `stateward run start` made", file)
	case run == nil:
		return verifiedRun{State: file, RefusedFor: new("shape"), Problems: shapeProblems}, nil
	}

	problems, err := store.Verify(ctx, run)
	if err != nil {
		return verifiedRun{}, err
	}
	if why := checkSource(ctx, run.Source); why != nil {
		problems = append(problems, run.SourceProblem(why))
	}
	r := verifiedRun{
		State:      file,
		Status:     run.Status,
		Valid:      !slices.ContainsFunc(problems, isError),
		Superseded: runstate.IsSuperseded(problems),
		Problems:   slices.Concat(shapeProblems, problems),
		run:        run,
	}
	if !r.Valid {
		r.RefusedFor = new("identity")
	}
	return r, nil
}

// refusal returns an error that lists the errors among the run's problems.
func (r verifiedRun) refusal() error {
	var errs contract.Problems
	for _, p := range r.Problems {
		if isError(p) {
			errs = append(errs, p)
		}
	}
	return refuse("%v", errs)
}

func (r verifiedRun) lines() []string {
	outcome := r.Status + ", and it holds"
	if !r.Valid {
		outcome = "refused for its " + *r.RefusedFor
	}
	id := path.Base(path.Dir(r.State))
	lines := []string{id + ": " + outcome}
	for _, p := range r.Problems {
		lines = append(lines, "  "+output.Line(p))
	}
	return lines
}

func (v *invocation) runVerify() *cobra.Command {
	return &cobra.Command{
		Use: "verify [RUN...]", Short: "Verify runs with their sources and outputs; it exits with 1 if one fails",
		RunE: v.verifyRuns,
	}
}

func (v *invocation) verifyRuns(cmd *cobra.Command, names []string) error {
	ctx := cmd.Context()
	co, store, err := v.runStore(ctx)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		if names, err = runsWithState(ctx, store); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return refuse("there is no run in %s; start one with `stateward run start`", store.Settings.States)
	}
	var lines []string
	var data struct {
		Runs []verifiedRun `json:"runs"`
	}
	for _, name := range names {
		r, err := verify(ctx, co, store, name)
		if err != nil {
			return err
		}
		if !r.Valid {
			v.exitCode = exit.Refused
		}
		data.Runs = append(data.Runs, r)
		lines = append(lines, r.lines()...)
	}
	return v.succeed(cmd, answer{data: data, lines: lines})
}

// runsWithState returns the ids of the runs whose folder holds a state file.
func runsWithState(ctx context.Context, store runstate.Store) ([]string, error) {
	ids, err := store.IDs(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		_, err := contract.Stat(ctx, store, store.StatePath(id))
		return errors.Is(err, contract.ErrMissing)
	}), nil
}

func (v *invocation) runHandoff() *cobra.Command {
	return &cobra.Command{
		Use: "handoff RUN", Short: "Print the handoff of a complete run whose source and outputs still hold", Args: exactArgs("RUN"),
		RunE: v.printHandoff,
	}
}

func (v *invocation) printHandoff(cmd *cobra.Command, args []string) error {
	co, store, err := v.runStore(cmd.Context())
	if err != nil {
		return err
	}
	r, err := verify(cmd.Context(), co, store, args[0])
	switch {
	case err != nil:
		return err
	case !r.Valid:
		return r.refusal()
	case r.Superseded:
		return refuse("a later run has replaced the review of %s; hand that one off", r.run.ID)
	case r.Status != runstate.Complete:
		return refuse("%s is %s, and only a complete run is handed off", r.run.ID, r.Status)
	}
	lines := r.run.Handoff()
	return v.succeed(cmd, answer{lines: lines, data: struct {
		ID       string `json:"run_id"`
		Markdown string `json:"markdown"`
	}{r.run.ID, strings.Join(lines, "\n") + "\n"}})
}
