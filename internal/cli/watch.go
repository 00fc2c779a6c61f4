package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/engine/watch/gate"
	"github.com/stateward/stateward/internal/format"
)

func (v *invocation) watch() *cobra.Command {
	var flags gateFlags
	cmd := &cobra.Command{
		Use: "watch", Short: "Check the integration branch for drift, and say whether any is news", Args: exactArgs(),
		Long: "Check the integration branch, as this clone last fetched it, for drift and faults.\n" +
			"The line ROUTE=true says that someone must be told, and comes once for each piece of news.",
	}
	ledger := cmd.Flags().String("ledger", "", "the `FILE` in which to remember what was told (default: one in the .git directory)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		co, settings, err := v.settings(ctx)
		if err != nil {
			return err
		}
		g, err := flags.gate(cmd, v.Now(), settings)
		if err != nil {
			return err
		}
		gitDir, err := co.CommonDir(ctx)
		if err != nil {
			return refuse("watch needs a git repository: %v", err)
		}
		sight, err := watch.Inspect(ctx, watch.Job{
			Formats: format.For(settings), Config: settings, Repo: co, Workspace: co.WorkTree(nil),
			Branch: cmp.Or(settings.Branch, co.DefaultBranch(ctx), co.CurrentBranch(ctx)),
		})
		if err != nil {
			return err
		}
		dir, name := filepath.Split(cmp.Or(*ledger, filepath.Join(gitDir, "stateward-watch.json")))
		home, err := checkout.Open(cmp.Or(dir, "."))
		if err != nil {
			return refuse("cannot keep the ledger there: %v; give --ledger a file in a directory that exists", err)
		}
		return v.updateLedger(ctx, home, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
			_, stored, err := readOptional(ctx, snap, name)
			if err != nil {
				return nil, err
			}
			var l watch.Ledger
			if json.Unmarshal(stored, &l) != nil {
				l = watch.Ledger{}
			}
			outcome := sight.Decide(g, l)
			data, err := json.Marshal(outcome.Ledger)
			return []contract.Edit{{Path: name, Data: append(data, '\n')}}, cmp.Or(err, v.printOrFail(describeWatch(sight, outcome)))
		})
	}
	return flags.add(cmd)
}

type watchResult struct {
	Status      gate.Status `json:"status"`
	NeedsAction bool        `json:"needs_agent_action"`
	Route       bool        `json:"route"`
	Signature   string      `json:"signature"`
	Branch      string      `json:"branch"`
	News        []watchNews `json:"news"`
}

type watchNews struct {
	New     bool     `json:"new"`
	Text    string   `json:"text"`
	Details []string `json:"details"`
	Since   string   `json:"since"`
}

func describeWatch(s *watch.Inspection, o watch.Report) (any, []string) {
	r := watchResult{Status: o.Status, NeedsAction: o.Open || o.Route(), Route: o.Route(), Signature: o.Signature, Branch: s.Branch}
	lines := []string{fmt.Sprintf("%s: %s", s.Branch, map[gate.Status]string{
		gate.FreshSkip: "the last check was within the window, so this one was skipped; --force runs it.",
		gate.NoDrift:   "there is no drift that needs anyone.",
		gate.Throttled: "the watch is inconclusive, as it was within the hour.",
		gate.Stale:     "the watch is inconclusive: the branch is not in this clone, or the snapshot of watched documents is not usable.",
		gate.Drift:     "there is drift.",
	}[o.Status])}
	shown := make(map[string]bool)
	add := func(mark string, news []contract.News) {
		for _, n := range news {
			if shown[n.Text] {
				continue
			}
			shown[n.Text], r.News = true, append(r.News, watchNews{mark == "new", n.Text, n.Details, n.Since})
			lines = append(lines, fmt.Sprintf("  %s: %s", mark, n.Text))
			for _, detail := range n.Details {
				lines = append(lines, "    "+detail)
			}
			if n.Since != "" {
				lines = append(lines, fmt.Sprintf("    compare: git diff %.12s %.12s", n.Since, s.Commit))
			}
		}
	}
	if add("new", o.New); o.Status != gate.FreshSkip {
		add("told", append(s.News, s.PageNews(o.Ledger)...))
	}
	return r, append(lines, "STATUS="+string(r.Status), fmt.Sprint("NEEDS_AGENT_ACTION=", r.NeedsAction), fmt.Sprint("ROUTE=", r.Route))
}
