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
	"github.com/stateward/stateward/internal/format"
)

func (v *invocation) resolve() *cobra.Command {
	var s settlement
	return s.addFlags(&cobra.Command{
		Use: "resolve", Short: "Finish a merge, rebase or cherry-pick that stopped at a state or its view", Args: exactArgs(),
		Long: "Merge by meaning each state that both sides changed, render every view, join logs that grew on both sides, " +
			"and stage them.\nIt needs no merge driver.\n\n" + conflictHelp,
		RunE: func(cmd *cobra.Command, _ []string) error { return v.resolveConflicts(cmd, &s) },
	})
}

func (v *invocation) resolveConflicts(cmd *cobra.Command, s *settlement) error {
	ctx := cmd.Context()
	co, settings, err := v.settings(ctx)
	if err != nil {
		return err
	}
	unmerged, err := co.Unmerged(ctx)
	if err != nil {
		return refuse("resolve needs a git repository: %v", err)
	}
	resolved, err := co.Resolve(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		return format.For(settings).Resolve(ctx, snap, v.stoppedMerge(ctx, co, settings, unmerged, s))
	})
	if err != nil {
		return err
	}
	v.warnings = append(v.warnings, s.unused()...)
	return v.succeed(cmd, s.report(resolved, unmerged, co.Operation(ctx)))
}

// stoppedMerge describes the merge that git has stopped in. Its conflicts are settled as s says.
func (v *invocation) stoppedMerge(
	ctx context.Context, co *checkout.Checkout, settings config.Config, unmerged []checkout.Unmerged, s *settlement,
) contract.StoppedMerge {
	// In a rebase or a cherry-pick, ours is always the side that is being built on.
	trunk := cmp.Or(settings.Branch, co.DefaultBranch(ctx))
	theirsIsTrunk := co.Operation(ctx) == "merge" && co.CurrentBranch(ctx) != trunk
	fileMerge := func(path string, versions checkout.Versions) contract.FileMerge {
		return contract.FileMerge{
			Path: path, Base: versions.Base, Ours: versions.Ours, Theirs: versions.Theirs,
			TheirsIsTrunk: theirsIsTrunk, Settle: s.keep,
		}
	}

	var stopped contract.StoppedMerge
	for _, f := range unmerged {
		stopped.Conflicted = append(stopped.Conflicted, f.Path)
	}
	stopped.Versions = func(ctx context.Context, path string) (contract.FileMerge, error) {
		versions, err := co.Versions(ctx, unmerged[slices.Index(stopped.Conflicted, path)])
		return fileMerge(path, versions), err
	}
	stopped.AutoMerge = func(ctx context.Context, path string) (*contract.AutoMerge, error) {
		sides, err := co.Sides(ctx, unmerged)
		if sides == nil {
			if unmerged != nil {
				v.warn("git does not say which commits it was merging, so %s stays as git merged it; "+
					"unless the merge driver is installed, that was as text, so read it and run `stateward check`", path)
			}
			return nil, err
		}
		auto, err := sides.AutoMerge(ctx, path)
		if auto == nil {
			return nil, err
		}
		return &contract.AutoMerge{FileMerge: fileMerge(path, auto.Versions), Result: auto.Result}, err
	}
	return stopped
}

// report says what was resolved and what to do next. operation is the git command that waits for --continue, if any.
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
