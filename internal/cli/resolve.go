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
		Long: "Merge each state that git could not, render every view, join logs that grew on both sides, and stage them. " +
			"It needs no merge driver.\n\n" + conflictHelp,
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
	var resolved []string
	err = co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		edits, err := format.For(settings).Resolve(ctx, snap, s.stoppedMerge(ctx, co, settings, unmerged))
		for _, e := range edits {
			resolved = append(resolved, e.Path)
		}
		return edits, err
	})
	if err == nil && resolved != nil {
		err = co.Stage(ctx, resolved...)
	}
	if err != nil {
		return err
	}
	v.warnings = s.unused()
	return v.succeed(cmd, s.report(resolved, unmerged, co.Operation(ctx)))
}

// stoppedMerge describes the files that git could not merge, with the versions that its index holds.
func (s *settlement) stoppedMerge(
	ctx context.Context, co *checkout.Checkout, settings config.Config, unmerged []checkout.Unmerged,
) contract.StoppedMerge {
	// In a rebase or a cherry-pick, ours is always the side that is being built on.
	trunk := cmp.Or(settings.Branch, co.DefaultBranch(ctx))
	theirsIsTrunk := co.Operation(ctx) == "merge" && co.CurrentBranch(ctx) != trunk

	var conflicted contract.Paths
	for _, f := range unmerged {
		conflicted = append(conflicted, f.Path)
	}
	versionsOf := func(ctx context.Context, path string) (contract.FileMerge, error) {
		versions, err := co.Versions(ctx, unmerged[slices.Index(conflicted, path)])
		return contract.FileMerge{
			Path: path, Base: versions.Base, Ours: versions.Ours, Theirs: versions.Theirs,
			TheirsIsTrunk: theirsIsTrunk, Settle: s.keep,
		}, err
	}
	return contract.StoppedMerge{Conflicted: conflicted, Versions: versionsOf}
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
