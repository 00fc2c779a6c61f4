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
	cmd.Long = "Keep the state of a run that pins its source and outputs. RUN is an id, or the path of a state.\n" +
		"Nothing is ever staged or committed."
	cmd.AddCommand(v.runStart(), v.runPublish(), v.runFail(), v.runVerify(), v.runHandoff())
	return withToolName(cmd)
}

// runStore returns the checkout with its run states.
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

// printRun prints lines as text, or the run's id, path and status as JSON.
func (v *invocation) printRun(cmd *cobra.Command, co *checkout.Checkout, s *runstate.State, lines ...string) error {
	return v.succeed(cmd, answer{lines: lines, data: struct {
		ID     string `json:"run_id"`
		State  string `json:"state"`
		Status string `json:"status"`
	}{s.ID, co.Abs(s.Path), s.Status}})
}

// startFlags are the flags of `run start`.
type startFlags struct {
	system, slug, date string
	source             sourceFlags
}

func (v *invocation) runStart() *cobra.Command {
	var f startFlags
	cmd := &cobra.Command{
		Use: "start --system NAME", Short: "Freeze a git commit or a captured file under a new id", Args: exactArgs(),
		Example: "  stateward run start --system Acme --git ../acme\n" +
			"  stateward run start --system Planner --capture paper.txt --revision v1",
	}
	flags := cmd.Flags()
	flags.StringVar(&f.system, "system", "", "the `NAME` of what is analysed")
	flags.StringVar(&f.slug, "slug", "", "the `SLUG` in the id (default: from the name)")
	flags.StringVar(&f.date, "date", "", "the `DATE` in the id, as YYYY-MM-DD (default: today in UTC)")
	flags.StringVar(&f.source.Git, "git", "", "the `DIR` of a checkout whose commit is the source")
	flags.StringVar(&f.source.Capture, "capture", "", "the `FILE` that is the source")
	flags.StringVar(&f.source.Revision, "revision", "",
		"the `REV` to freeze (default: HEAD), or a capture's version (default: the start of its digest)")
	flags.StringVar(&f.source.Identity, "identity", "",
		"the source's stable `NAME` (default: the checkout's origin, else the file's name)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return v.startRun(cmd, f) }
	return cmd
}

func (v *invocation) startRun(cmd *cobra.Command, f startFlags) error {
	date, err := dateOrToday(f.date, v.Now())
	if err != nil {
		return err
	}
	if strings.TrimSpace(f.system) == "" {
		return refuse("start needs --system, with the name of what is analysed")
	}
	frozen, err := f.source.freeze(cmd.Context())
	if err != nil {
		return refuse("the source cannot be frozen: %v", err)
	}
	if frozen == nil {
		v.warn("without --git or --capture, the run can only fail or end as blocked or out-of-scope")
	}
	co, st, err := v.runStore(cmd.Context())
	if err != nil {
		return err
	}
	var s *runstate.State
	err = co.Update(cmd.Context(), func(ctx context.Context, _ contract.Snapshot) (_ []contract.Edit, err error) {
		var edit contract.Edit
		s, edit, err = st.Start(ctx, f.system, f.slug, date, frozen)
		return []contract.Edit{edit}, err
	})
	if err != nil {
		return err
	}
	nextStep := fmt.Sprintf("Write result.md and %s in %s, then run `stateward run publish %s`.",
		runstate.CandidateName, path.Dir(s.Path), s.ID)
	return v.printRun(cmd, co, s, s.ID, nextStep)
}
