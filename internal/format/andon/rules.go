package andon

import "github.com/stateward/stateward/internal/contract"

var rules contract.Rulebook

var (
	unreadable = rules.AddFixed("andon-unreadable", "The log cannot be read, or the ledger or the number of its faults is past a limit.",
		"`log.md` is saved as UTF-16", "Mend the named cause. `stateward andon retire` works past any limit of the records.")
	tier1 = rules.AddFixed("andon-tier1", "The change gets around a tier 1 contradiction. No command, confirmation or setting allows that.",
		"A pass advances past the wire, or its evidence is retired", "Change the claim, and file green evidence of tier 1.")
	invalid = rules.Add("andon-invalid", contract.Error, "A document or a new log entry is not valid. In a document that a pull request does not touch, it is a warning.",
		"`verdict: amber`", "Mend the named line.")

	logRewritten = rules.Add("andon-log-rewritten", contract.Error, "An entry of the log was removed, edited or moved.",
		"A red pass is deleted", "Restore it, and add new entries at the end.")
	verdictEdited = rules.Add("andon-verdict-edited", contract.Error, "Evidence changed its verdict, wire, strategy, tier or expiry, or a wire turns green with no new evidence.",
		"`verdict: red` becomes `green`", "Restore it, and file new evidence.")
	shadowed = rules.Add("andon-shadowed", contract.Error, "New evidence that is not green does not count, since older evidence on its wire comes after it.",
		"`signature-broken.md` is filed beside `types-ok.md`", "Name it so that it sorts last, or name it in the older one's `superseded_by`.")
	recordRemoved = rules.Add("andon-record-removed", contract.Error, "A gap, a piece of evidence or the ledger is gone without being retired.",
		"An open gap's file is deleted", "Restore it, and use `stateward andon retire`.")
	closedUnproven = rules.Add("andon-closed-unproven", contract.Error, "A gap is closed, and its evidence does not exist or is not green.",
		"`resolved_by` names red evidence", "File green evidence, or reopen the gap.")
	advanced = rules.Add("andon-advance", contract.Error, "A pass advances past a wire that is red or unproven.",
		"`verdict: red`, with the next stage as `next-cursor`", "Stay until the wire is green, or ask an owner to `/override` it.")
	thrash = rules.Add("andon-thrash", contract.Error, "There is work on a wire after its third reopening.",
		"A fourth pass on it", "Stop, and ask an owner.")
	unsupported = rules.Add("andon-convergence", contract.Error, "The log says that a cycle converged, and the ledger does not support that.",
		"A wire has no evidence, or a gap is open", "Remove the claim until it holds.")
	unauthorized = rules.Add("andon-unauthorized", contract.Error, "There is work on a gap that the owner set aside, or whose blast radius is missing or above the level.",
		"A `hard-to-reverse` gap is closed", "Ask an owner to `/authorize` it.")

	stopped = rules.Add("andon-stopped", contract.Warning, "A wire is escalated, or has a tier 1 contradiction.",
		"It was reopened three times", "See what the board names as the constraint.")
	nearLimit = rules.Add("andon-near-limit", contract.Warning, "The records or the log take up nine tenths of a limit.",
		"`gaps/` has 1,800 records", "Retire closed gaps and superseded evidence, or have an owner confirm a shorter log.")
	multiGap = rules.Add("andon-multi-gap", contract.Warning, "An open gap's title counts several problems.",
		"`ARCHITECTURE.md: 2 contradictions`", "Give each a gap of its own.")
)
