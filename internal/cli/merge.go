package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

const settling = `A conflict is never guessed. --settle lets the owner's decision stand wherever one side
has it, and --ours or --theirs chooses for one finding, theme or preference. The side that is
set aside is named in the log. Overruling the owner takes --by owner, and a confirmation on the
pull request. In a rebase, ours is the branch that you are rebasing onto.`

// A settlement is the flags that settle conflicts, and what came of them.
type settlement struct {
	owners       bool
	ours, theirs []string
	by           string

	settled []string
	used    map[string]bool
}

func (s *settlement) add(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&s.owners, "settle", false, "settle each conflict for the side that has the owner's decision")
	cmd.Flags().StringSliceVar(&s.ours, "ours", nil, "keep our side of the conflict about this `ID`; repeatable")
	cmd.Flags().StringSliceVar(&s.theirs, "theirs", nil, "keep their side of the conflict about this `ID`; repeatable")
	cmd.Flags().StringVar(&s.by, "by", string(state.Agent), "`WHO` chose: agent or owner")
	s.used = make(map[string]bool)
	return cmd
}

var sideNames = map[state.Side]string{state.Ours: "ours", state.Theirs: "theirs"}

func conflictID(c state.Conflict) string { return cmp.Or(c.Subject.ID, string(c.Subject.Kind)) }

// keep returns the side that the flags choose.
func (s *settlement) keep(c state.Conflict) (side state.Side) {
	names := func(typed string) bool {
		match := typed == conflictID(c) || readiness.CanonicalID(typed) == conflictID(c)
		s.used[typed] = s.used[typed] || match
		return match
	}
	switch ours, theirs := slices.ContainsFunc(s.ours, names), slices.ContainsFunc(s.theirs, names); {
	case ours && theirs:
	case ours:
		side = state.Ours
	case theirs:
		side = state.Theirs
	case s.owners:
		side = c.Owners
	}
	if side == state.Neither || c.Owners != state.Neither && side != c.Owners && s.by != string(state.Owner) {
		return state.Neither
	}
	s.settled = append(s.settled, fmt.Sprintf("%s; kept %s", state.Conflicts{c}, sideNames[side]))
	return side
}

// unused returns the warnings about choices that met no conflict.
func (s *settlement) unused() (warnings []string) {
	for _, typed := range slices.Concat(s.ours, s.theirs) {
		if !s.used[typed] {
			warnings = append(warnings, "there is no conflict about "+typed)
		}
	}
	return warnings
}

// conflictLines names each conflict, and the way to settle it.
func conflictLines(conflicts state.Conflicts) (lines []string) {
	for _, c := range conflicts {
		remedy := fmt.Sprintf("choose with `stateward resolve --ours %s` or `--theirs %[1]s`", conflictID(c))
		if c.Owners != state.Neither {
			remedy = "the owner's decision stands unless the owner changes it, so run `stateward resolve --settle`, or stop and ask the owner"
		}
		lines = append(lines, fmt.Sprintf("conflict in %s; %s", state.Conflicts{c}, remedy))
	}
	return lines
}

func (v *invocation) merge() *cobra.Command {
	var s settlement
	return s.add(&cobra.Command{
		Use: "merge BASE OURS THEIRS", Short: "Merge two versions of a state by meaning, as git's merge driver", Args: expect("BASE", "OURS", "THEIRS"),
		Long: "Merge two versions of a state's JSON file by meaning. The result replaces OURS; a conflict leaves it as it is.\n" +
			"`stateward setup` makes this git's merge driver. It cannot render the view, so run `stateward resolve` after it.\n\n" + settling,
		RunE: func(cmd *cobra.Command, args []string) error {
			var files [3][]byte
			for i, name := range args {
				var err error
				if files[i], err = readAtMost(name, state.MaxSize+1); err != nil {
					return usage("%v; give the three versions of a state's file", err)
				}
			}
			merged, err := readiness.MergeFiles(args[1], files[0], files[1], files[2], s.keep)
			if err != nil {
				return err
			}
			data, err := merged.Encode()
			if err != nil {
				return err
			}
			dir := &checkout.Checkout{Root: filepath.Dir(args[1])}
			err = dir.Update(cmd.Context(), func(context.Context, contract.Snapshot) ([]contract.Edit, error) {
				return []contract.Edit{{Path: filepath.Base(args[1]), Data: data}}, nil
			})
			if err != nil {
				return err
			}
			v.warnings = s.unused()
			summary := fmt.Sprintf("Merged the state %s; `stateward resolve` renders its view.", merged.Repo.Label)
			return v.succeed(cmd, answer{lines: append([]string{summary}, s.settled...), data: struct {
				Label   string   `json:"label"`
				Settled []string `json:"settled"`
			}{merged.Repo.Label, s.settled}})
		},
	})
}

// readAtMost returns the start of a file, which is enough for a parser to refuse one that is too long.
func readAtMost(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, limit))
	return data, errors.Join(err, f.Close())
}
