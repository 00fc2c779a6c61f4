package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/render"
)

// A guard is what the last watch saw to be missing from the rules of the integration branch.
// A field is false if all is well, and also if the token cannot see it.
type guard struct {
	CheckOptional  bool `json:"check_optional,omitzero"`
	AllowsOutdated bool `json:"allows_outdated,omitzero"`
}

// readGuard asks GitHub for the rules. If it gets no answer, it claims nothing, and the watch goes on.
func (d Dashboard) readGuard(ctx context.Context) guard {
	rules, err := d.Repo.BranchRules(ctx, d.Repo.Integration)
	if err != nil {
		return guard{}
	}
	required := slices.ContainsFunc(rules.Checks, func(name string) bool {
		// A job in a reusable workflow is named "caller / job".
		return name == checkrun.CheckName || strings.HasSuffix(name, " / "+checkrun.CheckName)
	})
	return guard{CheckOptional: rules.AllChecks && !required, AllowsOutdated: rules.AllowsOutdated}
}

// markdown returns the section that tells the owner, or nothing if there is nothing to tell.
func (g guard) markdown(branch string) string {
	if g == (guard{}) {
		return ""
	}
	text := "## The guard is not fully on\n\n"
	if g.CheckOptional {
		text = "## The guard is not on\n\n" + fmt.Sprintf(
			"- No check named `%s` is required on %s, so a decision that you never made can be merged. Require it.\n",
			checkrun.CheckName, render.Code(branch))
	}
	if g.AllowsOutdated {
		text += fmt.Sprintf("- %s requires neither a merge queue nor up-to-date branches, "+
			"so a pull request can be merged on an outdated result. Require one of them.\n", render.Code(branch))
	}
	return text + "\nAn administrator sets this under Settings → Rules. The next watch looks again.\n"
}
