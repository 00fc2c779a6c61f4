package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
)

// maxDriverFile is as much as the merge driver reads of a file. No format takes a larger one.
const maxDriverFile = 16 << 20

func (v *invocation) merge() *cobra.Command {
	var s settlement
	return s.addFlags(&cobra.Command{
		Use: "merge BASE OURS THEIRS", Short: "Merge two versions of a state by meaning, as git's merge driver",
		Args: exactArgs("BASE", "OURS", "THEIRS"),
		Long: "Merge two versions of a state's JSON file by meaning. The result replaces OURS; a conflict leaves it as it is.\n" +
			"`stateward setup` makes this git's merge driver. It cannot render the view, so run `stateward resolve` after it.\n\n" +
			conflictHelp,
		RunE: func(cmd *cobra.Command, args []string) error { return v.mergeFiles(cmd, &s, args[0], args[1], args[2]) },
	})
}

// mergeFiles merges the files base, ours and theirs, and writes the result to ours.
func (v *invocation) mergeFiles(cmd *cobra.Command, s *settlement, base, ours, theirs string) error {
	baseData, baseErr := readAtMost(base, maxDriverFile+1)
	ourData, ourErr := readAtMost(ours, maxDriverFile+1)
	theirData, theirErr := readAtMost(theirs, maxDriverFile+1)
	if err := cmp.Or(baseErr, ourErr, theirErr); err != nil {
		return refuse("%v; give the three versions of a state's file", err)
	}
	versions := contract.FileMerge{Path: ours, Base: baseData, Ours: ourData, Theirs: theirData, Settle: s.keep}
	merged, err := format.For(config.Config{}).MergeFile(versions)
	if err != nil {
		return err
	}
	dir := &checkout.Checkout{Root: filepath.Dir(ours)}
	err = dir.Update(cmd.Context(), func(context.Context, contract.Snapshot) ([]contract.Edit, error) {
		return []contract.Edit{{Path: filepath.Base(ours), Data: merged.Data}}, nil
	})
	if err != nil {
		return err
	}
	v.warnings = s.unused()
	summary := fmt.Sprintf("Merged the state %s; `stateward resolve` renders its view.", merged.Name)
	return v.succeed(cmd, answer{lines: append([]string{summary}, s.settled...), data: struct {
		Label   string   `json:"label"`
		Settled []string `json:"settled"`
	}{merged.Name, s.settled}})
}
