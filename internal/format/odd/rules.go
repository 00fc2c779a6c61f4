package odd

import "github.com/stateward/stateward/internal/contract"

var rules contract.Rulebook

// The ten anti-patterns, under the method's names.
var (
	gateBypass = rules.Add("silent-gate-bypass", contract.Error, "The run is past the hard gate, and its log has no approval.",
		"`ACTIVE`, with no entry about `[e]`", "Set it to `SUSPENDED`, and ask an owner to `/stateward approve`.")
	goalMutation = rules.Add("goal-mutation-without-escalate", contract.Error,
		"The Goal changed after the gate, with no ESCALATE in the log.",
		"A sentence leaves the Goal of an `ACTIVE` run", "Restore the approved Goal, and ask the owner.")
	vagueCriteria = rules.Add("vague-success-criteria", contract.Error,
		"The criteria are missing or incomplete, or their weights do not add up to 1. A missing hypothesis is a warning.",
		"Weights of 0.50 and 0.45", "Fill in the named row.")
	untagged = rules.Add("untagged-constraints", contract.Error,
		"A constraint lacks its id or its category, or stands under the wrong label.",
		"`- Be quick`", "Write it as `- SC1 [time]: Be quick`, under `**Soft:**`.")
	elision = rules.Add("outcome-struct-elision", contract.Error,
		"An outcome lacks one of its seven fields. A table that only sums up is a warning.",
		"`{success: true}`", "Give every field, as `null` if need be. `stateward odd judge` does.")
	testsLast = rules.Add("implementation-before-tests", contract.Warning, "Code seems to have come before its tests.",
		"A test passes in round 1", "Write the tests first, and see them fail.")
	reauthoring = rules.Add("re-entry-re-authoring", contract.Error,
		"There are two Goals or two sets of criteria, or criteria or constraints changed after the gate with no REPLAN in the log. A changed context is a warning.",
		"A weight is lowered", "Restore them, or log a REPLAN with its reason. To change or remove a hard constraint, ask the owner.")
	silentWrite = rules.Add("silent-write-elision", contract.Error,
		"A change of state or a judgment is not in the log, or no task writes the file. An old judgment is a warning.",
		"`COMPLETED`, with no new entry", "Add the entry.")
	arithmetic = rules.Add("weight-arithmetic-failure", contract.Error,
		"The latest score is not the sum of the weights that passed, or does not bear out its judgment. In older rounds it is a warning.",
		"`ACCEPT` at 0.85", "Use the sum in the message. `stateward odd judge` does.")
	mixedGoal = rules.Add("mixed-goal-and-outcomes", contract.Warning, "The Goal holds a measurable target.",
		"`Answer in under 200 ms`", "Move it to a criterion.")
)

// The other rules.
var (
	invalid = rules.AddFixed("odd-invalid", "The file cannot be read, lacks a section, or does not say which state is current.",
		"No `## Change Log`", "Mend the named line. `stateward odd new` shows every section.")
	tooMany = rules.AddFixed("odd-too-many-files",
		"There are too many files to search for state files: over 500 that end in `state.md`, or over 2,000 Markdown files in one change. "+
			"Or the state files have over 16 MiB together.",
		"A manual of 3,000 pages is imported", "Split the change, or list the folders that have no state file under `exclude`.")
	illegalMove = rules.Add("odd-lifecycle", contract.Error,
		"No legal moves lead to the new state, or the file of a run under way is gone.",
		"`COMPLETED` becomes `ACTIVE`", "Restore it, and start another run.")
	logRewritten = rules.Add("odd-log-rewritten", contract.Error,
		"An entry of the change log was removed, edited or moved, or a round's judgment changed.",
		"`T4` is reworded", "Restore it, and add a new entry.")
	unfinished = rules.Add("odd-unfinished", contract.Warning,
		"A completed run has open tasks, or a next action that is still about the work.",
		"`☐` beside `[q]`", "Bring them up to date.")
	replanned = rules.Add("odd-replanned", contract.Notice,
		"Criteria or soft constraints changed after the gate, or a hard constraint was added, with a REPLAN. This is the agent's to decide.",
		"A criterion is dropped", "Read the change in the summary.")
	nearLimit = rules.Add("odd-near-limit", contract.Warning, "The file takes up nine tenths of its limit of 1 MiB or 10,000 lines.",
		"Hundreds of rounds", "Remove old rounds of outcomes. The change log keeps their scores.")
	unlisted = rules.Add("odd-unlisted", contract.Warning,
		"The file was only found because the change touches it, so commands and the dashboard miss it.",
		"`docs/plan.md`", "End its name in `state.md`, or list it in `odd.files`. If it is no state file, list it under `exclude`.")
)
