package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/andon"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

func (v *invocation) resolve() *cobra.Command {
	var s settlement
	return s.add(&cobra.Command{
		Use: "resolve", Short: "Finish a merge, rebase or cherry-pick that stopped at a state or its view", Args: expect(),
		Long: "Merge each state that git could not, render every view, join an andon log, and stage them. It needs no merge driver.\n\n" + settling,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			co, settings, err := v.settings(ctx)
			if err != nil {
				return err
			}
			unmerged, err := co.Unmerged(ctx)
			if err != nil {
				return usage("resolve needs a git repository: %v", err)
			}
			var resolved []string
			err = co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
				edits, err := s.resolveAll(ctx, co, snap, unmerged)
				log, logErr := joinLog(ctx, co, settings, unmerged)
				edits = append(edits, log...)
				for _, e := range edits {
					resolved = append(resolved, e.Path)
				}
				return edits, cmp.Or(err, logErr)
			})
			if err == nil && resolved != nil {
				err = co.Stage(ctx, resolved...)
			}
			if err != nil {
				return err
			}
			v.warnings = s.unused()
			return v.succeed(cmd, s.report(resolved, unmerged, co.Operation(ctx)))
		},
	})
}

// resolveAll returns the edits for each state that has a conflict or a stale view. One that cannot be merged stops them all.
func (s *settlement) resolveAll(ctx context.Context, co *checkout.Checkout, snap contract.Snapshot, unmerged []checkout.Unmerged) (all []contract.Edit, _ error) {
	labels, err := readiness.Labels(ctx, snap)
	if err != nil {
		return nil, err
	}
	for _, label := range labels {
		files := slices.DeleteFunc(slices.Clone(unmerged), func(f checkout.Unmerged) bool { return readiness.LabelOf(f.Path) != label })
		var merged *state.State
		if i := slices.IndexFunc(files, func(f checkout.Unmerged) bool { return readiness.IsState(f.Path) }); i >= 0 {
			if merged, err = s.mergeStages(ctx, co, files[i]); err != nil {
				return nil, err
			}
		}
		edits, err := readiness.Adopt(ctx, snap, label, merged)
		if err != nil {
			return nil, err
		}
		if len(files) > 0 || readiness.HasStaleView(ctx, snap, label) {
			all = append(all, edits...)
		}
	}
	return all, nil
}

// mergeStages merges the versions that git's index holds. If the file on disk
// is valid, it stands for ours, so that nothing done to it since is lost.
func (s *settlement) mergeStages(ctx context.Context, co *checkout.Checkout, f checkout.Unmerged) (*state.State, error) {
	if f.Ours == "" || f.Theirs == "" {
		return nil, usage("%s: one side removed this state and the other changed it; ask the owner whether it ends, then `git rm` or `git add` it and its view", f.Path)
	}
	versions, err := co.Versions(ctx, f)
	if err != nil {
		return nil, err
	}
	if data, err := readAtMost(co.Abs(f.Path), state.MaxSize+1); err == nil {
		if _, err := state.Parse(data); err == nil {
			versions[1] = data
		}
	}
	return readiness.MergeFiles(f.Path, versions[0], versions[1], versions[2], s.keep)
}

// joinLog returns the edit for an andon log that grew on both sides, unless someone has mended it by hand.
func joinLog(ctx context.Context, co *checkout.Checkout, settings config.Config, unmerged []checkout.Unmerged) ([]contract.Edit, error) {
	ledger, err := andon.Contract{Config: settings.Andon}.Log(ctx, co.WorkTree(nil))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(unmerged, func(f checkout.Unmerged) bool { return f.Path == ledger.LogPath() })
	if i < 0 || ledger.Readable() == nil {
		return nil, nil
	}
	versions, err := co.Versions(ctx, unmerged[i])
	trunk, work := versions[1], versions[2]
	if co.Operation(ctx) == "merge" && co.CurrentBranch(ctx) != cmp.Or(settings.Branch, co.DefaultBranch(ctx)) {
		trunk, work = work, trunk
	}
	if joined := andon.JoinLogs(versions[0], trunk, work); joined != nil {
		return []contract.Edit{{Path: ledger.LogPath(), Data: joined}}, err
	}
	return nil, err
}

func (s *settlement) report(resolved []string, unmerged []checkout.Unmerged, operation string) answer {
	var left []string
	for _, f := range unmerged {
		if !slices.Contains(resolved, f.Path) {
			left = append(left, f.Path)
		}
	}
	lines := []string{"No state needs resolving."}
	if resolved != nil {
		lines = append([]string{"Resolved and staged " + strings.Join(resolved, " and ") + "."}, s.settled...)
	}
	switch {
	case left != nil:
		lines = append(lines, "These files still conflict: "+contract.Enumerate(left))
	case operation != "":
		lines = append(lines, fmt.Sprintf("Go on with `git %s --continue`.", operation))
	}
	return answer{lines: lines, data: struct {
		Resolved []string `json:"resolved"`
		Settled  []string `json:"settled"`
		Unmerged []string `json:"unmerged"`
	}{resolved, s.settled, left}}
}
