package runstate

import "github.com/stateward/stateward/internal/contract"

var rules contract.Rulebook

var (
	invalid = rules.Add("run-invalid", contract.Error, "A run state, a review's front matter or a manifest has the wrong shape.",
		"A `running` state with a `failure`", "Mend the named line.")
	pinBroken = rules.Add("run-pin", contract.Error,
		"A pinned file is missing or has another digest, or says that it belongs to another run.",
		"A published review is edited", "Restore it. A correction is a new run.")
	repinned = rules.Add("run-repinned", contract.Error,
		"An output and its digest were changed together, or an output is removed, or hidden behind a link or a look-alike.",
		"A member and its line in the manifest", "Restore both, and start a new run.")
	finishedChanged = rules.Add("run-finished", contract.Error, "A run that was complete or failed is changed, revived or removed.",
		"`failed` becomes `running`", "Restore it, and start a new run.")
	idReused = rules.Add("run-id-reused", contract.Error, "An id now stands for another run, or a review goes back to an older one.",
		"A running state gets another source", "Start a run with `stateward run start`.")
	reviewEdited = rules.Add("run-review-edited", contract.Warning,
		"A published review changed under the same run, whose state is not in the repository.",
		"A paragraph is reworded by hand", "Publish it from a new run.")
	notChecked = rules.Add("run-not-checked", contract.Notice, "A source is not at hand, or there are more runs than are read at once.",
		"The source is a checkout on the agent's machine", "Run `stateward run verify` where the source is.")
	superseded = rules.Add("run-superseded", contract.Notice, "A later run has replaced this run's review.",
		"The same system was analysed again", "Nothing; it is no failure.")
)
