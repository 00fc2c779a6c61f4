package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/odd"
)

func (v *invocation) oddGroup() *cobra.Command {
	cmd := group("odd", "Keep a state file of Outcome-Driven Development")
	cmd.AddCommand(v.oddNew(), v.oddStatus(), v.oddJudge())
	return withToolName(cmd)
}

func (v *invocation) oddNew() *cobra.Command {
	cmd := &cobra.Command{
		Use: "new [FILE]", Short: "Write a draft with every section of the format (default: odd-state.md)",
		Args: cobra.MaximumNArgs(1),
	}
	title := cmd.Flags().String("title", "", "the `NAME` of the run (default: the file's)")
	goal := cmd.Flags().String("goal", "", "the `TEXT` of its Goal")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := "odd-state.md"
		if len(args) > 0 {
			name = args[0]
		}
		return v.writeDraft(cmd, name, *title, *goal)
	}
	return cmd
}

func (v *invocation) writeDraft(cmd *cobra.Command, name, title, goal string) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	file, err := pathInCheckout(co, name)
	if err != nil {
		return err
	}
	if title == "" {
		title = strings.TrimSuffix(strings.TrimSuffix(path.Base(file), ".md"), "-odd-state")
	}
	if !strings.HasSuffix(file, "state.md") {
		v.warn("commands will only find this file if its name ends in state.md, or odd.files in the configuration lists it")
	}
	err = co.Update(cmd.Context(), func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		e, err := contract.Stat(ctx, snap, file)
		if !errors.Is(err, contract.ErrMissing) {
			return nil, refuse("%s exists already, or cannot be made; go on with it, or choose another name", file)
		}
		return []contract.Edit{{Path: e.Path, Data: odd.New(title, goal)}}, nil
	})
	if err != nil {
		return err
	}
	line := "Wrote " + file + ". Fill it in, then stop and ask an owner to approve it."
	return v.succeed(cmd, answer{lines: []string{line}, data: struct {
		File string `json:"file"`
	}{co.Abs(file)}})
}

// oddFiles returns the state file that is named, or else all that are found.
func oddFiles(
	ctx context.Context, co *checkout.Checkout, settings config.Config, snap contract.Snapshot, args []string,
) ([]*odd.File, error) {
	if len(args) == 0 {
		return findOddFiles(ctx, settings, snap)
	}
	file, err := pathInCheckout(co, args[0])
	if err != nil {
		return nil, err
	}
	f, err := odd.Open(ctx, snap, file)
	if f == nil && err == nil {
		err = refuse("%s does not exist, or is no ODD state file: that has the sections Lifecycle, and Goal or Success Criteria", args[0])
	}
	return []*odd.File{f}, err
}

func findOddFiles(ctx context.Context, settings config.Config, snap contract.Snapshot) ([]*odd.File, error) {
	stored, err := odd.Format{}.Load(ctx, snap, settings.SettingsOf(odd.Name))
	if err != nil {
		return nil, err
	}
	files, unreadable, err := stored.Find(ctx)
	switch {
	case err != nil:
		return nil, err
	case unreadable != nil: // the user may mean the very file that cannot be read
		return nil, unreadable
	case files == nil:
		return nil, refuse("there is no ODD state file with a name that ends in state.md; " +
			"name one, or start one with `stateward odd new`")
	}
	return files, nil
}

func (v *invocation) oddStatus() *cobra.Command {
	return &cobra.Command{
		Use: "status [FILE]", Short: "Say where each run stands, and where to take it up", Args: cobra.MaximumNArgs(1),
		RunE: v.showOddStatus,
	}
}

func (v *invocation) showOddStatus(cmd *cobra.Command, args []string) error {
	co, settings, err := v.settings(cmd.Context())
	if err != nil {
		return err
	}
	files, err := oddFiles(cmd.Context(), co, settings, co.WorkTree(nil), args)
	if err != nil {
		return err
	}
	var lines []string
	var data struct {
		Runs []odd.Status `json:"runs"`
	}
	for _, f := range files {
		s := f.Status()
		data.Runs = append(data.Runs, s)
		lines = append(lines, fmt.Sprintf("%s: %s", s.File, s))
		if s.Node != "" {
			lines = append(lines, fmt.Sprintf("  It resumes at the node [%s].", s.Node))
		}
	}
	return v.succeed(cmd, answer{data: data, lines: lines})
}

func (v *invocation) oddJudge() *cobra.Command {
	var assessment odd.Assessment
	cmd := &cobra.Command{
		Use: "judge [FILE] --outcomes PATH", Short: "Score a round, judge it, and write both into the file", Args: cobra.MaximumNArgs(1),
		Long: "Score a round from a file of outcomes, and write it with its judgment and log entry.\n" +
			"It is ACCEPT at 0.90 with no hard constraint broken. Otherwise --judgment and --reason say what follows.",
		Example: `  {"C1": {"success": false, "result": "0 of 3", "error": null, "state_changes": null,
          "tokens_used": null, "latency_ms": 120, "summary": "Nothing is built yet."}}`,
	}
	name := cmd.Flags().String("outcomes", "", "the `PATH` of a JSON file with the seven fields of each criterion's outcome")
	cmd.Flags().StringSliceVar(&assessment.Broken, "broken", nil, "the `ID` of a constraint that was broken; repeatable")
	cmd.Flags().StringVar(&assessment.Judgment, "judgment", "", "the `JUDGMENT` if the round is not accepted: RETRY, REPLAN or ESCALATE")
	cmd.Flags().StringVar(&assessment.Reason, "reason", "", "the `TEXT` of why")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return v.judgeRound(cmd, args, *name, assessment) }
	return cmd
}

func (v *invocation) judgeRound(cmd *cobra.Command, args []string, outcomesFile string, assessment odd.Assessment) error {
	co, settings, err := v.settings(cmd.Context())
	if err != nil {
		return err
	}
	data, err := readAtMost(outcomesFile, odd.MaxSize/2)
	if err != nil {
		return refuse("the outcomes cannot be read (%v); give --outcomes a JSON file", err)
	}
	outcomes, err := odd.ParseOutcomes(outcomesFile, data)
	if err != nil {
		return err
	}
	var verdict odd.RoundResult
	err = co.Update(cmd.Context(), func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		files, err := oddFiles(ctx, co, settings, snap, args)
		if err != nil {
			return nil, err
		}
		if len(files) > 1 {
			return nil, refuse("there are several ODD state files; name one")
		}
		verdict, err = files[0].Judge(outcomes, assessment)
		return []contract.Edit{files[0].Edit()}, err
	})
	if err != nil {
		return err
	}
	line := fmt.Sprintf("Round %d: %s, so %s.", verdict.Round, verdict.Sum, verdict.Judgment)
	return v.succeed(cmd, answer{data: verdict, lines: []string{line}})
}
