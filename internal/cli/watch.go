package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/engine/watch/conformance"
	"github.com/stateward/stateward/internal/engine/watch/gate"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/githubactions"
)

// gateFlags are the flags of a gated check.
type gateFlags struct {
	force bool
	hours float64
	now   string
}

func (f *gateFlags) add(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&f.force, "force", false, "check even if the last check was within the window; nothing is told twice")
	cmd.Flags().Float64Var(&f.hours, "window-hours", 0, "skip the check for `N` hours after the last (default: the configuration's, else 24)")
	cmd.Flags().StringVar(&f.now, "now", "", "the `TIME` to take for the present, in ISO 8601")
	return cmd
}

func (f *gateFlags) gate(cmd *cobra.Command, now time.Time, settings config.Config) (gate.Gate, error) {
	g := gate.Gate{Now: now.UTC().Truncate(time.Second), Window: settings.Watch.Window()}
	if f.now != "" {
		if g.Now = conformance.ParseTime(f.now); g.Now.IsZero() {
			return g, refuse("--now %q is not a time; write it as 2026-10-01T12:00:00Z", f.now)
		}
	}
	switch {
	case !(math.Abs(f.hours) <= 1e5):
		return g, refuse("--window-hours is %v; give a number of hours up to 100000", f.hours)
	case f.force:
		g.Window = 0
	case cmd.Flags().Changed("window-hours"):
		g.Window = time.Duration(f.hours * float64(time.Hour))
	}
	return g, nil
}

// printOrFail prints a result in either format. Unlike other output, it fails if nobody got it.
func (v *invocation) printOrFail(result any, lines []string) error {
	if v.format == "json" {
		return v.print(output.Marshal(result))
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(githubactions.Inert(line) + "\n")
	}
	return v.print([]byte(b.String()), nil)
}

// updateLedger runs a check under the lock of a ledger's checkout, and stores the
// edits that it returns. Once the result is out, a failure to store them is only a warning.
func (v *invocation) updateLedger(ctx context.Context, co *checkout.Checkout, check func(context.Context, contract.Snapshot) ([]contract.Edit, error)) error {
	var checkErr error
	err := co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) (edits []contract.Edit, _ error) {
		if edits, checkErr = check(ctx, snap); checkErr != nil {
			return nil, checkErr
		}
		for _, e := range edits {
			if info, err := os.Stat(co.Abs(e.Path)); err == nil && info.Mode().Perm()&0o200 == 0 {
				return nil, fmt.Errorf("write %s: %w", e.Path, fs.ErrPermission)
			}
		}
		return edits, nil
	})
	if err != nil && checkErr == nil {
		v.errLog.Print(fmt.Sprintf("warning: the ledger was not kept, so this will be told again: %v", err))
	}
	return checkErr
}

// readOptional returns a file, which is nil if it is not usable, and where to write it.
func readOptional(ctx context.Context, snap contract.Snapshot, name string) (string, []byte, error) {
	e, data, err := contract.ReadFile(ctx, snap, name, conformance.MaxSize)
	switch {
	case errors.Is(err, contract.ErrOutside):
		return "", nil, refuse("%s %v; name a path inside it in %s", name, err, config.Path)
	case contract.IsUnusable(err), errors.Is(err, fs.ErrPermission):
		return cmp.Or(e.Path, name), nil, nil
	}
	return e.Path, data, err
}

func (v *invocation) conformance() *cobra.Command {
	var flags gateFlags
	return flags.add(&cobra.Command{
		Use: "conformance", Short: "Say whether watched documents have drifted, and whether that is news", Args: exactArgs(),
		Long: "Read the snapshot of watched documents that another job wrote, and say whether they have drifted.\n" +
			"It fetches nothing. The line ROUTE=true says that someone must be told, and comes once for each drift.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			co, settings, err := v.settings(cmd.Context())
			if err != nil {
				return err
			}
			g, err := flags.gate(cmd, v.Now(), settings)
			if err != nil {
				return err
			}
			c := settings.Conformance.OrDefaults()
			return v.updateLedger(cmd.Context(), co, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
				paths, files := [3]string{c.Snapshot, c.Ledger, conformance.OwnLedger(c.Ledger)}, [3][]byte{}
				for i, name := range paths {
					if paths[i], files[i], err = readOptional(ctx, snap, name); err != nil {
						return nil, err
					}
				}
				result, next := conformance.Check(g, conformance.Parse(files[0]), conformance.Ledgers{Shared: files[1], Own: files[2]})
				if result.Status == gate.Stale || result.Status == gate.Throttled {
					result.Message = c.Snapshot + ": " + result.Message
				}
				if err := v.printOrFail(result, result.Lines(c.RouteTarget, c.Procedure)); err != nil || next.Shared == nil {
					return nil, err
				}
				return []contract.Edit{{Path: paths[2], Data: next.Own}, {Path: paths[1], Data: next.Shared}}, nil
			})
		},
	})
}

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
