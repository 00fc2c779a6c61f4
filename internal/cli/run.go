package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

func (v *invocation) runGroup() *cobra.Command {
	cmd := group("run", "Keep the state of a run that pins its source and outputs")
	cmd.Long = "Keep the state of a run that pins its source and outputs. RUN is an id, or the path of a state.\nNothing is ever staged or committed."
	cmd.AddCommand(v.runStart(), v.runPublish(), v.runFail(), v.runVerify(), v.runHandoff())
	return withToolName(cmd)
}

func (v *invocation) runStore(ctx context.Context) (*checkout.Checkout, runstate.Store, error) {
	co, settings, err := v.settings(ctx)
	if err != nil {
		return nil, runstate.Store{}, err
	}
	store, err := runstate.Format{}.Load(ctx, co.WorkTree(nil), settings.SettingsOf(runstate.Name))
	return co, store, err
}

// statePath returns the file of a run that is named by its id, its folder or its file.
func statePath(co *checkout.Checkout, st runstate.Store, name string) (string, error) {
	if !strings.ContainsAny(name, `/\.`) {
		return st.StatePath(name), nil
	}
	file, err := pathInCheckout(co, name)
	if path.Ext(file) != ".md" {
		file = path.Join(file, path.Base(st.StatePath("")))
	}
	return file, err
}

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

func (v *invocation) printRun(cmd *cobra.Command, co *checkout.Checkout, s *runstate.State, lines ...string) error {
	return v.succeed(cmd, answer{lines: lines, data: struct {
		ID     string `json:"run_id"`
		State  string `json:"state"`
		Status string `json:"status"`
	}{s.ID, co.Abs(s.Path), s.Status}})
}

func (v *invocation) runStart() *cobra.Command {
	var (
		when   stampFlags
		source sourceFlags
	)
	cmd := &cobra.Command{
		Use: "start --system NAME", Short: "Freeze a git commit or a captured file under a new id", Args: exactArgs(),
		Example: "  stateward run start --system Acme --git ../acme\n  stateward run start --system Planner --capture paper.txt --revision v1",
	}
	flags := cmd.Flags()
	system := flags.String("system", "", "the `NAME` of what is analysed")
	slug := flags.String("slug", "", "the `SLUG` in the id (default: from the name)")
	flags.StringVar(&when.date, "date", "", "the `DATE` in the id, as YYYY-MM-DD (default: today in UTC)")
	flags.StringVar(&source.Git, "git", "", "the `DIR` of a checkout whose commit is the source")
	flags.StringVar(&source.Capture, "capture", "", "the `FILE` that is the source")
	flags.StringVar(&source.Revision, "revision", "", "the `REV` to freeze (default: HEAD), or a capture's version (default: the start of its digest)")
	flags.StringVar(&source.Identity, "identity", "", "the source's stable `NAME` (default: the checkout's origin, else the file's name)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		when.phase = "start"
		stamp, err := when.stamp(v.Now())
		if err == nil && strings.TrimSpace(*system) == "" {
			err = refuse("start needs --system, with the name of what is analysed")
		}
		if err != nil {
			return err
		}
		frozen, err := source.freeze(cmd.Context())
		if err != nil {
			return refuse("the source cannot be frozen: %v", err)
		}
		if frozen == nil {
			v.warnings = append(v.warnings, "without --git or --capture, the run can only fail or end as blocked or out-of-scope")
		}
		co, st, err := v.runStore(cmd.Context())
		if err != nil {
			return err
		}
		var s *runstate.State
		err = co.Update(cmd.Context(), func(ctx context.Context, _ contract.Snapshot) (_ []contract.Edit, err error) {
			var edit contract.Edit
			s, edit, err = st.Start(ctx, *system, *slug, stamp.Date, frozen)
			return []contract.Edit{edit}, err
		})
		if err != nil {
			return err
		}
		return v.printRun(cmd, co, s, s.ID, fmt.Sprintf("Write result.md and %s in %s, then run `stateward run publish %s`.", runstate.CandidateName, path.Dir(s.Path), s.ID))
	}
	return cmd
}

// endRunCommand returns a command that ends a run under the checkout's lock.
func (v *invocation) endRunCommand(cmd *cobra.Command, end func(context.Context, *checkout.Checkout, runstate.Store, *runstate.State) ([]contract.Edit, error)) *cobra.Command {
	cmd.Args = exactArgs("RUN")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		co, st, err := v.runStore(cmd.Context())
		if err != nil {
			return err
		}
		var r verifiedRun
		err = co.Update(cmd.Context(), func(ctx context.Context, _ contract.Snapshot) (_ []contract.Edit, err error) {
			if r, err = verify(ctx, co, st, args[0]); err == nil && r.run == nil {
				err = r.refusal()
			}
			if err != nil {
				return nil, err
			}
			edits, err := end(ctx, co, st, r.run)
			if problems, ok := errors.AsType[contract.Problems](err); ok {
				err = refuse("%v", problems)
			}
			return edits, err
		})
		if err != nil {
			return err
		}
		return v.printRun(cmd, co, r.run, r.run.ID+" is "+r.run.Outcome())
	}
	return cmd
}

func (v *invocation) runPublish() *cobra.Command {
	cmd := &cobra.Command{
		Use: "publish RUN", Short: "Validate the result and the candidate, publish that, and pin both",
		Long: "Validate the run's result.md and its candidate, replace the published review with that, and pin both.\n" +
			"A result that is blocked or out-of-scope needs no candidate. A refusal changes nothing, and leaves the run running.",
	}
	candidate := cmd.Flags().String("candidate", "", "the review's `FILE`, in the run's folder (default: "+runstate.CandidateName+")")
	to := cmd.Flags().String("to", "", "the `FILE` to publish as (default: the slug of the id, in the folder of reviews)")
	return v.endRunCommand(cmd, func(ctx context.Context, co *checkout.Checkout, st runstate.Store, s *runstate.State) (_ []contract.Edit, err error) {
		if why := checkSource(ctx, s.Source); why != nil {
			return nil, contract.Problems{s.SourceProblem(why)}
		}
		p := runstate.Publication{Uncommitted: func(file string) bool { return co.Uncommitted(ctx, file) }}
		for _, name := range []struct {
			typed, home string
			into        *string
		}{{*candidate, path.Dir(s.Path), &p.Candidate}, {*to, st.Settings.Published, &p.To}} {
			if *name.into = path.Join(name.home, name.typed); strings.ContainsAny(name.typed, `/\`) {
				*name.into, err = pathInCheckout(co, name.typed)
			} else if name.typed == "" {
				*name.into = ""
			}
			if err != nil {
				return nil, err
			}
		}
		return st.Publish(ctx, s, p)
	})
}

func (v *invocation) runFail() *cobra.Command {
	cmd := &cobra.Command{Use: "fail RUN --reason TEXT", Short: "End a run as failed; a retry is a new run"}
	reason := cmd.Flags().String("reason", "", "the `TEXT` of why")
	return v.endRunCommand(cmd, func(ctx context.Context, _ *checkout.Checkout, st runstate.Store, s *runstate.State) ([]contract.Edit, error) {
		if strings.TrimSpace(*reason) == "" {
			return nil, refuse("fail needs --reason")
		}
		edit, err := st.Fail(ctx, s, *reason)
		return []contract.Edit{edit}, err
	})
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
