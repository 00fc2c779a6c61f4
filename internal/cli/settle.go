package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/contract"
)

// conflictHelp ends the help of the commands that take a [settlement]'s flags.
const conflictHelp = `A conflict is never guessed. --settle lets the owner's decision stand wherever one side
has it, and --ours or --theirs chooses for one finding, theme or preference. The side that is
set aside is named in the log. Overruling the owner takes --by owner, and a confirmation on the
pull request. In a rebase, ours is the branch that you are rebasing onto.`

// A settlement holds the flags that settle conflicts, and records what they were used for.
type settlement struct {
	owners       bool // --settle
	ours, theirs []string
	by           string

	settled []string        // a line for each conflict that was settled
	used    map[string]bool // the values of ours and theirs that named a conflict
}

func (s *settlement) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&s.owners, "settle", false, "settle each conflict for the side that has the owner's decision")
	cmd.Flags().StringSliceVar(&s.ours, "ours", nil, "keep our side of the conflict about this `ID`; repeatable")
	cmd.Flags().StringSliceVar(&s.theirs, "theirs", nil, "keep their side of the conflict about this `ID`; repeatable")
	cmd.Flags().StringVar(&s.by, "by", "agent", "`WHO` chose: agent or owner")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if s.by != "agent" && s.by != "owner" {
			return refuse("--by is %q; give agent or owner", s.by)
		}
		return nil
	}
	s.used = make(map[string]bool)
	return cmd
}

var sideNames = map[contract.Side]string{contract.Ours: "ours", contract.Theirs: "theirs"}

// keep returns the side that the flags choose in a conflict. It returns [contract.Neither] if they choose no side or
// both, or if they overrule the owner without --by owner.
func (s *settlement) keep(c contract.Conflict) contract.Side {
	ours, theirs := s.matches(s.ours, c), s.matches(s.theirs, c)
	side := contract.Neither
	switch {
	case ours && theirs:
		return contract.Neither
	case ours:
		side = contract.Ours
	case theirs:
		side = contract.Theirs
	case s.owners:
		side = c.Owners
	}
	overrulesOwner := c.Owners != contract.Neither && side != c.Owners
	if side == contract.Neither || overrulesOwner && s.by != "owner" {
		return contract.Neither
	}
	s.settled = append(s.settled, fmt.Sprintf("%s; kept %s", c, sideNames[side]))
	return side
}

// matches reports whether one of a flag's values names a conflict, and marks that value as used.
func (s *settlement) matches(values []string, c contract.Conflict) bool {
	i := slices.IndexFunc(values, c.IsNamedBy)
	if i >= 0 {
		s.used[values[i]] = true
	}
	return i >= 0
}

// unused returns a warning for each value of --ours and --theirs that named no conflict.
func (s *settlement) unused() (warnings []string) {
	for _, typed := range slices.Concat(s.ours, s.theirs) {
		if !s.used[typed] {
			warnings = append(warnings, "there is no conflict about "+typed)
		}
	}
	return warnings
}

// conflictLines names each conflict, and the way to settle it.
func conflictLines(conflicts contract.Conflicts) (lines []string) {
	for _, c := range conflicts {
		remedy := fmt.Sprintf("choose with `stateward resolve --ours %s` or `--theirs %[1]s`", c.ID)
		if c.Owners != contract.Neither {
			remedy = "the owner's decision stands unless the owner changes it, " +
				"so run `stateward resolve --settle`, or stop and ask the owner"
		}
		lines = append(lines, fmt.Sprintf("conflict in %s; %s", c, remedy))
	}
	return lines
}
