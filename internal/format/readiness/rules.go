package readiness

import "github.com/stateward/stateward/internal/contract"

var rules contract.Rulebook

// The rules for a valid head. No setting softens the first four, since a state that cannot be read could hide any decision.
var (
	stateUnreadable = rules.AddFixed("state-unreadable",
		"The state or its view is not a regular file of the repository, or is too large.",
		"The state is a symbolic link", "Put a regular file in its place.")
	stateInvalid = rules.AddFixed("state-invalid", "The state is not strict JSON, or breaks its schema or a rule beyond it.",
		"`finished` as a status", "Mend the named line.")
	stateVersion = rules.AddFixed("state-version", "The state has another schema version than 0.3.",
		"A state of version 0.2", "Run `stateward upgrade`.")
	stateLabel = rules.AddFixed("state-label", "`repo.label` is not the label in the file's name.",
		"The file is renamed", "Make them agree.")
	reportMissing = rules.Add("report-missing", contract.Error,
		"A recorded report is not there, is too large, or lies outside the repository.",
		"Git ignores the report's folder", "Commit it at the recorded path.")
	reportDigest = rules.Add("report-digest", contract.Error, "A recorded report does not have the recorded SHA-256.",
		"A formatter has indented it anew", "Restore it.")
	reportLineEnds = rules.Add("report-line-ends", contract.Warning, "A recorded report differs from its digest only in line ends.",
		"A checkout on Windows", "Run `stateward setup`, or mark it `-text` in `.gitattributes` and save it as it was.")
	reportInvalid = rules.Add("report-invalid", contract.Warning,
		"A recorded report has its digest but is not valid, so drift cannot be measured.",
		"A finding has no evidence", "Start from a valid report.")
	viewMissing = rules.Add("view-missing", contract.Error, "The state has no view.",
		"Only the JSON is committed", "Run `stateward render`.")
	viewStale = rules.Add("view-stale", contract.Error, "The view does not show this state.",
		"The JSON is edited by hand", "Run `stateward render`.")
	viewUnverified = rules.Add("view-unverified", contract.Warning,
		"The view is in another release's format, so only its digest was checked, not its text.",
		"The agent has a newer release", "Run `stateward render` with the release that checks it.")
	readmeMissing = rules.Add("readme-missing", contract.Error, "The state's folder has no `README.md`.",
		"It is deleted", "Run `stateward upgrade`, or write one.")
	agentsLine = rules.Add("agents-line", contract.Error,
		"The root `AGENTS.md` does not name the view, in text that a reader sees.",
		"A rewrite drops the line", "Run `stateward upgrade`, or add the line.")
	agentsFinality = rules.Add("agents-finality", contract.Warning, "That line does not say that skips are final.",
		"It only links to the view", "Say so.")
	baselineMissing = rules.Add("baseline-missing", contract.Warning, "Debt names a baseline file that is not there.",
		"`lint-baseline.json` is not committed", "Commit it, or correct the name.")
)

// The rules of history. An owner can confirm a breach of them as a rewrite.
var (
	logRewritten = rules.Add("log-rewritten", contract.Error,
		"A log entry was removed or edited, or those about one subject changed their order.",
		"A reason is reworded", "Restore them.")
	moveIllegal = rules.Add("move-illegal", contract.Error, "A new log entry is not a legal move from where its item or theme stood.",
		"`queued -> done` in one entry", "Redo the moves with the CLI.")
	moveUnlogged = rules.Add("move-unlogged", contract.Error, "The new log entries do not lead to an item's or theme's status.",
		"A status is edited by hand", "Redo the move with the CLI.")
	identityChanged = rules.Add("identity-changed", contract.Error,
		"An item, rejected finding or source report vanished, appeared or became another.",
		"A `BLOCKER` becomes `COSMETIC`", "Restore it.")
	reportEdited = rules.Add("report-edited", contract.Error,
		"A recorded report, or the Markdown file beside it, was edited or removed.",
		"A finding is cut from the Markdown", "Restore it; a new audit gets new files.")
	doneUnverified = rules.Add("done-unverified", contract.Error, "An item is newly `done` without a verification.",
		"Its `verification` is `null`", "Record one.")
	doneWithoutWork = rules.Add("done-without-work", contract.Warning,
		"A pull request marks an item `done`, and changes nothing but the state's own files.",
		"An agent only runs `set-status F4 done`", "Add the work, or say where it was done.")
	partialNoDebt = rules.Add("partial-no-debt", contract.Error, "An item is newly `partial` without debt.",
		"Its `debt` is empty", "Record what is left.")
	stateRemoved = rules.Add("state-removed", contract.Error, "A state was deleted or renamed.",
		"Its folder is removed", "Restore it.")
	historyUnknown = rules.Add("history-unknown", contract.Error,
		"There is nothing to compare the state with: the base's version is unreadable, or a new state's report allows no `init`.",
		"A pull request mends a broken state", "Ask an owner to confirm it.")
)

// The rules about what agents read in place of a state. An owner can confirm a breach of them, but no setting softens it.
var (
	stateLookalike = rules.AddFixed("state-lookalike",
		"A file that is added or changed could be taken for a state, its view or `AGENTS.md`.",
		"A copy of the view in `docs/Agentic-Readiness/`", "Remove it, or exclude it in the configuration.")
	viewWeakened = rules.AddFixed("view-weakened",
		"The view changes to a form that can be checked less, or says what the state does not explain.",
		"Our view is replaced by one in the framework's style", "Run `stateward render`.")
)

// The rules that inform.
var (
	syncNeeded = rules.Add("sync-needed", contract.Warning, "The base branch has changed the state too, so the two conflict.",
		"The owner skipped a finding meanwhile", "Comment `/stateward sync`, or merge the base and run `stateward resolve`.")
	stateNearLimit = rules.Add("state-near-limit", contract.Warning, "The state takes up nine tenths of a limit, past which it cannot be changed.",
		"The log has 4,500 entries", "Remove the oldest entries about finished findings, and have an owner confirm that.")
	debtGrew = rules.Add("debt-grew", contract.Warning, "A debt count grew.",
		"12 lint errors become 15", "Pay it off, unless the count is a floor such as coverage.")
	debtFell = rules.Add("debt-fell", contract.Notice, "A debt count fell.",
		"12 lint errors become 9", "Nothing, unless the count is a floor.")
	findingTouched = rules.Add("finding-touched", contract.Notice, "The change touches paths that an open finding cites.",
		"It edits the `Makefile` of a queued finding", "Record the work, if it is on that finding.")
	skipTouched = rules.Add("skip-touched", contract.Notice, "The change touches paths that a skipped finding wanted changed.",
		"It adds the file that the owner declined", "Check that it does not undo the decision.")
	driftFound = rules.Add("drift", contract.Notice, "Paths that a `queued` or `blocked` finding cites have changed since the audit.",
		"A cited file is deleted", "Check that the finding still holds.")
	driftUnknown = rules.Add("drift-unknown", contract.Notice,
		"The audited commit is not in the repository, so drift cannot be measured.",
		"A shallow clone", "Fetch the commit, or audit again.")
)

// IsUnreadable reports whether a problem is about a file that could not be read at all.
func IsUnreadable(p contract.Problem) bool {
	return p.Rule == stateUnreadable.ID || p.Rule == reportMissing.ID
}
