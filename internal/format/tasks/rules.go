package tasks

import "github.com/stateward/stateward/internal/contract"

var rules contract.Rulebook

var (
	invalid = rules.AddFixed("tasks-invalid",
		"A task list or a record of a decision cannot be read. A list may have 4 MiB and 10,000 tasks. "+
			"A change may touch 1,000 lists of 64 MiB together, and record 2,000 decisions.",
		"`prd.json` has conflict markers", "Mend the named line. If the file is no task list, list it under `exclude`.")
	unknownStatus = rules.Add("tasks-status", contract.Error, "A task has a new status that its tool would refuse.",
		"`won't do` in BMAD", "Use a status that the message lists. To give the task up, ask an owner to `/skip` it.")
	rewordedAsTicked = rules.Add("tasks-reworded-as-ticked", contract.Warning, "A task's text or criteria changed as it was ticked.",
		"`under 5 s` becomes `about 12 s`", "Restore the text, and put remarks after it.")
	tickedAsSkipped = rules.Add("tasks-ticked-as-skipped", contract.Warning, "A ticked task says that it was skipped.",
		"`- [x] T7 Load test (skipped)`", "Untick it, and ask an owner to `/skip` it.")
	lostOnBranch = rules.Add("tasks-lost-on-branch", contract.Warning,
		"A list that the change creates lost open work after its first tick. Only its last 30 versions are read, and a squash hides them.",
		"`T7` is in the second commit, and not in the third",
		"Restore the task. An owner's `/stateward approve FILE` makes the list the baseline.")
	noTasks = rules.Add("tasks-none", contract.Warning, "No task can be read in a list, or its file is missing, so nothing in it is guarded.",
		"Tasks are headings, with no box", "Write them as the message says, or list the file under `exclude`.")
	nearLimit = rules.Add("tasks-near-limit", contract.Warning, "A list has nine tenths of the 10,000 tasks that it may have.",
		"Finished tasks are never cleared", "Split the list, or clear finished tasks.")
	changed = rules.Add("tasks-changed", contract.Notice, "A task was reworded, renumbered or unticked. This is the agent's to decide.",
		"`T7` becomes `T8`", "Read the change.")
)
