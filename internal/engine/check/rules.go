package check

import (
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

var rules = contract.Rulebook{config.Invalid}

// The rules of the engine itself.
var (
	ConfigChanged = rules.Add("config-changed", contract.Notice, "The change edits the configuration, which counts only once it is on the default branch.",
		"It adds an owner", "Nothing. What trusts more people or guards less is also a decision, which an owner confirms.")
	Unproven = rules.AddFixed("decision-unproven", "The change holds a decision that no owner is shown to have made. `owner-proof` sets its severity.",
		"An agent records a skip `--by owner`", "Ask an owner to `/confirm` it.")
	Cited = rules.Add("decision-cited", contract.Notice,
		"A decision names an owner's comment as its source, and this check cannot ask GitHub whether that is true.",
		"An agent pulls the commit of a `/skip`, and runs `stateward check`", "Nothing. The pull request's check verifies it.")
	Lost = rules.AddFixed("decision-lost", "A decision that stateward committed to this pull request is gone from its head.",
		"A force push drops the commit of a `/skip`", "Restore that commit.")
	BotUnlisted = rules.Add("bot-unlisted", contract.Warning, "A proof rests on the reply of a bot that the setting `bots` does not list.",
		"The App answers commands, and the Action checks", "List that bot under `bots`.")
	SharedHead = rules.AddFixed("shared-head", "The same commit fails the check as another pull request, and GitHub keeps one result for both.",
		"One branch is proposed to two bases", "Mend or close the other one.")
	MergeConflict = rules.AddFixed("merge-conflict",
		"The pull request could change a guarded file, and conflicts with its base branch, so the result of merging it cannot be checked.",
		"Both branches add an entry to one log", "Comment `/stateward sync`, or merge the base branch and run `stateward resolve`.")
	MergeUnknown = rules.AddFixed("merge-unknown",
		"The pull request could change a guarded file and is behind its base branch, and GitHub has made no current test merge in time.",
		"GitHub is slow after a push to the base branch", "Run the check again, or update the branch.")
	NotChecked = rules.Add("not-checked", contract.Notice, "Part of the check could not be made.",
		"The Action has no token", "Provide what the message names.")
)

// Rules returns the rules of the engine itself, in the order of the reference.
func Rules() []contract.Rule { return rules }
