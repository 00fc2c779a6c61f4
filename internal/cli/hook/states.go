package hook

import (
	"context"
	"fmt"

	"github.com/stateward/stateward/internal/format/readiness"
)

// checkStates objects to a write to a readiness state or its view.
func (r *repository) checkStates(ctx context.Context) string {
	for _, w := range r.writes {
		if w.Removes {
			continue
		}
		role := readiness.RoleOf(ctx, r.WorkTree(nil), w.Path)
		if objection := objectToHandEdit(w.Path, role); objection != "" && !r.settings(ctx).SettingsOf("").Excludes(w.Path) {
			return objection
		}
	}
	return ""
}

const stateCommands = `  stateward set-status FINDING STATUS   records work on a finding; see its --help
  stateward ask FINDING "QUESTION"      asks the owner, who alone may skip, defer or set a preference`

// objectToHandEdit returns why an agent must not write a file that has a role, or "" if it may.
// It may write a state that is not valid, since no command can mend that.
func objectToHandEdit(file string, role readiness.Role) string {
	switch role {
	case readiness.ValidState:
		return fmt.Sprintf("%s is a readiness state, which must not be edited by hand. Use a command, "+
			"which also keeps its log and its view right:\n%s", file, stateCommands)
	case readiness.MissingState:
		return fmt.Sprintf("%s would be a readiness state, which must not be written by hand. "+
			"Start one with `stateward init --report FILE`.", file)
	case readiness.View:
		return fmt.Sprintf("%s is generated from the readiness state beside it, and must not be edited by hand. "+
			"`stateward render` writes it again, and `stateward resolve` does so after a merge conflict. "+
			"To change what it says, change the state:\n%s", file, stateCommands)
	}
	return ""
}
