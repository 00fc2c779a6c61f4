package cli

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/runstate"
)

// An endRunFunc returns the edits that end a run.
type endRunFunc func(context.Context, *checkout.Checkout, runstate.Store, *runstate.State) ([]contract.Edit, error)

// endRunCommand makes cmd end the run that its argument names, under the checkout's lock.
func (v *invocation) endRunCommand(cmd *cobra.Command, end endRunFunc) *cobra.Command {
	cmd.Args = exactArgs("RUN")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		co, st, err := v.runStore(cmd.Context())
		if err != nil {
			return err
		}
		var r verifiedRun
		err = co.Update(cmd.Context(), func(ctx context.Context, _ contract.Snapshot) (_ []contract.Edit, err error) {
			if r, err = verify(ctx, co, st, args[0]); err != nil {
				return nil, err
			}
			if r.run == nil {
				return nil, r.refusal()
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
	publish := func(ctx context.Context, co *checkout.Checkout, st runstate.Store, s *runstate.State) (_ []contract.Edit, err error) {
		if why := checkSource(ctx, s.Source); why != nil {
			return nil, contract.Problems{s.SourceProblem(why)}
		}
		p := runstate.Publication{Uncommitted: func(file string) bool { return co.Uncommitted(ctx, file) }}
		if p.Candidate, err = pathInFolder(co, path.Dir(s.Path), *candidate); err != nil {
			return nil, err
		}
		if p.To, err = pathInFolder(co, st.Settings.Published, *to); err != nil {
			return nil, err
		}
		return st.Publish(ctx, s, p)
	}
	return v.endRunCommand(cmd, publish)
}

// pathInFolder is like [pathInCheckout], except that a bare file name is in folder, and an empty name stays empty.
func pathInFolder(co *checkout.Checkout, folder, name string) (string, error) {
	switch {
	case name == "":
		return "", nil
	case strings.ContainsAny(name, `/\`):
		return pathInCheckout(co, name)
	}
	return path.Join(folder, name), nil
}

func (v *invocation) runFail() *cobra.Command {
	cmd := &cobra.Command{Use: "fail RUN --reason TEXT", Short: "End a run as failed; a retry is a new run"}
	reason := cmd.Flags().String("reason", "", "the `TEXT` of why")
	fail := func(ctx context.Context, _ *checkout.Checkout, st runstate.Store, s *runstate.State) ([]contract.Edit, error) {
		if strings.TrimSpace(*reason) == "" {
			return nil, refuse("fail needs --reason")
		}
		edit, err := st.Fail(ctx, s, *reason)
		return []contract.Edit{edit}, err
	}
	return v.endRunCommand(cmd, fail)
}
