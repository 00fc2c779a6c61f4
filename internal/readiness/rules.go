package readiness

import "github.com/stateward/stateward/internal/contract"

var rules []contract.Rule

func rule(id string, severity contract.Severity, meaning string) contract.Rule {
	rules = append(rules, contract.Rule{ID: id, Severity: severity, Meaning: meaning})
	return rules[len(rules)-1]
}

// fixed declares an error that no setting can soften, since a state that cannot be read could hide any decision.
func fixed(id, meaning string) contract.Rule {
	rules = append(rules, contract.Rule{ID: id, Severity: contract.Error, Meaning: meaning, Fixed: true})
	return rules[len(rules)-1]
}

// Rules returns every rule of the contract, in the order of the reference.
func (Contract) Rules() []contract.Rule { return rules }

// The rules for a valid head.
var (
	stateUnreadable = fixed("state-unreadable", "The state or its view is a symbolic link or is too large, or their folder leads out of the repository. Put regular files there.")
	stateInvalid    = fixed("state-invalid", "The state is not strict JSON, or breaks its schema or a rule beyond it. Mend the named line.")
	stateVersion    = fixed("state-version", "The state has another schema version than 0.3. Run `stateward upgrade`.")
	stateLabel      = fixed("state-label", "`repo.label` is not the label in the file's name. Make them agree.")
	reportMissing   = rule("report-missing", contract.Error, "A recorded report is not there, is too large, or lies outside the repository. Commit it at the recorded path.")
	reportDigest    = rule("report-digest", contract.Error, "A recorded report does not have the recorded SHA-256. Restore it.")
	reportLineEnds  = rule("report-line-ends", contract.Warning, "A recorded report differs from its digest only in line ends. Mark it `-text` in `.gitattributes`.")
	reportInvalid   = rule("report-invalid", contract.Warning, "A recorded report has its digest but is not valid, so drift cannot be measured. A new state cannot start from it.")
	viewMissing     = rule("view-missing", contract.Error, "The state has no view. Run `stateward render`.")
	viewStale       = rule("view-stale", contract.Error, "The view does not show this state. Run `stateward render`.")
	viewUnverified  = rule("view-unverified", contract.Warning, "The view is in another release's format, so only its digest was checked, not its text. Run `stateward render` with the release that checks it.")
	readmeMissing   = rule("readme-missing", contract.Error, "The state's folder has no `README.md`. Run `stateward upgrade`, or write one.")
	agentsLine      = rule("agents-line", contract.Error, "The root `AGENTS.md` does not name the view. Run `stateward upgrade`, or add the line.")
	agentsFinality  = rule("agents-finality", contract.Warning, "That line does not say that skips are final. Say so.")
	baselineMissing = rule("baseline-missing", contract.Warning, "Debt names a baseline file that is not there. Commit it, or correct the name.")
)

// The rules of history. An owner can confirm a breach of them as a rewrite.
var (
	logRewritten    = rule("log-rewritten", contract.Error, "A log entry was removed or edited, or those about one subject changed their order. Restore them.")
	moveIllegal     = rule("move-illegal", contract.Error, "A new log entry is not a legal move from where its item or theme stood. Redo the moves with the CLI.")
	moveUnlogged    = rule("move-unlogged", contract.Error, "The new log entries do not lead to an item's or theme's status. Redo the move with the CLI.")
	identityChanged = rule("identity-changed", contract.Error, "An item, rejected finding or source report vanished, appeared or became another. Restore it.")
	reportEdited    = rule("report-edited", contract.Error, "A recorded report, or the Markdown file beside it, was edited or removed. Restore it; a new audit gets new files.")
	doneUnverified  = rule("done-unverified", contract.Error, "An item is newly `done` without a verification. Record one.")
	partialNoDebt   = rule("partial-no-debt", contract.Error, "An item is newly `partial` without debt. Record what is left.")
	stateRemoved    = rule("state-removed", contract.Error, "A state was deleted or renamed. Restore it.")
	historyUnknown  = rule("history-unknown", contract.Error, "There is nothing to compare the state with: the base's version is unreadable, or a new state's report allows no `init`. Ask an owner to confirm it.")
)

// The rules that inform.
var (
	syncNeeded     = rule("sync-needed", contract.Warning, "The base branch has changed the state too, so the two conflict. Comment `/stateward sync`, or merge it and run `stateward resolve`.")
	debtGrew       = rule("debt-grew", contract.Warning, "A debt count grew. That is good news only if the count is a floor, such as coverage.")
	debtFell       = rule("debt-fell", contract.Notice, "A debt count fell.")
	findingTouched = rule("finding-touched", contract.Notice, "The change touches paths that an open finding cites.")
	skipTouched    = rule("skip-touched", contract.Notice, "The change touches paths that a skipped finding wanted changed.")
	driftFound     = rule("drift", contract.Notice, "Paths that a `queued` or `blocked` finding cites have changed since the audit. Check that it still holds.")
	driftUnknown   = rule("drift-unknown", contract.Notice, "The audited commit is not in the repository, so drift cannot be measured.")
)

// IsUnreadable reports whether a problem is about a file that could not be read at all.
func IsUnreadable(p contract.Problem) bool {
	return p.Rule == stateUnreadable.ID || p.Rule == reportMissing.ID
}
