package cli

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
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
