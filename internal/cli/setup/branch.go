package setup

import (
	"cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// notInBranchName matches what git or the branch filter of a workflow would not take for a part of a name.
var notInBranchName = lazyregexp.New(`^-|[[:cntrl:] ~^:?*\[\\]|\.\.`)

// chooseBranch returns the integration branch. Whatever is on that branch counts as decided,
// so it is the default branch unless someone has chosen another.
func (p *Plan) chooseBranch(settings config.Config, needs contract.Setup, o Options) (string, error) {
	configured := cmp.Or(settings.Branch, o.DefaultBranch)
	named := needs.Branch
	if needs.BranchIsGuess {
		named = ""
	}
	branch := cmp.Or(o.Branch, settings.Branch, named, o.DefaultBranch)
	switch {
	case notInBranchName.MatchString(o.Branch):
		return "", contract.Refuse("--branch %q is no name of a branch", o.Branch)
	case branch == "":
		return "", contract.Refuse("this clone does not say which branch is the default; " +
			"give --branch the one that work goes to, or run `git remote set-head origin --auto`")
	case settings.Found && o.Branch != "" && o.Branch != configured:
		return "", contract.Refuse("%s is kept, and does not make %s the branch that work goes to; set `branch: %[2]s` there",
			config.Path, o.Branch)
	case settings.Found && named != "" && named != configured:
		p.todo("The state's work goes to %s, but %s does not say so. Set `branch: %[1]s` there, if that is right.", named, config.Path)
	case !settings.Found && o.Branch == "" && needs.BranchIsGuess && needs.Branch != branch:
		p.todo("The state names %s only because the audit ran there, so work goes to %s. "+
			"If %[1]s is the branch that pull requests are merged into, put it in place of %[2]s in the files under .github/.",
			needs.Branch, branch)
	}
	return branch, nil
}
