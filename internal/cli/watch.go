package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return v.watchBranch(cmd, flags, *ledger) }
	return flags.add(cmd)
}

func (v *invocation) watchBranch(cmd *cobra.Command, flags gateFlags, ledgerFile string) error {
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
	inspection, err := watch.Inspect(ctx, watch.Job{
		Formats: format.For(settings), Config: settings, Repo: co, Workspace: co.WorkTree(nil),
		Branch: cmp.Or(settings.Branch, co.DefaultBranch(ctx), co.CurrentBranch(ctx)),
	})
	if err != nil {
		return err
	}
	dir, name := filepath.Split(cmp.Or(ledgerFile, filepath.Join(gitDir, "stateward-watch.json")))
	home, err := checkout.Open(cmp.Or(dir, "."))
	if err != nil {
		return refuse("cannot keep the ledger there: %v; give --ledger a file in a directory that exists", err)
	}
	return v.updateLedger(ctx, home, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		_, stored, err := readOptional(ctx, snap, name)
		if err != nil {
			return nil, err
		}
		var ledger watch.Ledger
		if err := json.Unmarshal(stored, &ledger); err != nil {
			ledger = watch.Ledger{} // a missing or damaged ledger means that nothing was told yet
		}
		report := inspection.Decide(g, ledger)
		if err := v.printOrFail(describeWatch(inspection, report)); err != nil {
			return nil, err
		}
		data, err := json.Marshal(report.Ledger)
		return []contract.Edit{{Path: name, Data: append(data, '\n')}}, err
	})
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

var watchSummaries = map[gate.Status]string{
	gate.FreshSkip: "the last check was within the window, so this one was skipped; --force runs it.",
	gate.NoDrift:   "there is no drift that needs anyone.",
	gate.Throttled: "the watch is inconclusive, as it was within the hour.",
	gate.Stale:     "the watch is inconclusive: the branch is not in this clone, or the snapshot of watched documents is not usable.",
	gate.Drift:     "there is drift.",
}

// describeWatch returns the result of a watch, for JSON and as lines of text.
func describeWatch(inspection *watch.Inspection, report watch.Report) (watchResult, []string) {
	r := watchResult{
		Status:      report.Status,
		NeedsAction: report.Open || report.Route(),
		Route:       report.Route(),
		Signature:   report.Signature,
		Branch:      inspection.Branch,
	}
	r.addNews(report.New, true)
	if report.Status != gate.FreshSkip {
		r.addNews(slices.Concat(inspection.News, inspection.PageNews(report.Ledger)), false)
	}

	lines := []string{fmt.Sprintf("%s: %s", r.Branch, watchSummaries[r.Status])}
	for _, n := range r.News {
		lines = append(lines, n.lines(inspection.Commit)...)
	}
	lines = append(lines, "STATUS="+string(r.Status), fmt.Sprint("NEEDS_AGENT_ACTION=", r.NeedsAction), fmt.Sprint("ROUTE=", r.Route))
	return r, lines
}

// addNews adds the news whose text is not listed yet.
func (r *watchResult) addNews(news []contract.News, isNew bool) {
	listed := make(map[string]bool)
	for _, n := range r.News {
		listed[n.Text] = true
	}
	for _, n := range news {
		if !listed[n.Text] {
			listed[n.Text] = true
			r.News = append(r.News, watchNews{New: isNew, Text: n.Text, Details: n.Details, Since: n.Since})
		}
	}
}

// lines describes one piece of news. head is the commit that was inspected.
func (n watchNews) lines(head string) []string {
	mark := "told"
	if n.New {
		mark = "new"
	}
	lines := []string{fmt.Sprintf("  %s: %s", mark, n.Text)}
	for _, detail := range n.Details {
		lines = append(lines, "    "+detail)
	}
	if n.Since != "" {
		lines = append(lines, fmt.Sprintf("    compare: git diff %.12s %.12s", n.Since, head))
	}
	return lines
}
