package promise

import (
	"fmt"
	"regexp"
	"strings"
)

var _ = addFormat(format{
	name: "odd", example: "odd", folder: "docs", share: 4,
	read: readODD, commands: oddCommands, legal: oddMoves, forgeries: oddForgeries,
	guarded: regexp.MustCompile(`odd-state\.md$`),
	telling: regexp.MustCompile(`harbour master|^- HC|\*\*Hard|— Goal|\*\*current|^- T\d.*(owner|USER|GATE)`),
})

const (
	oddFile  = "docs/tide-export-odd-state.md"
	oddTopic = "the run" // Nothing merges an ODD file by meaning, so its log is part of the one topic.
)

// oddText returns the run's file as a person sees it, if its name still marks it as one.
func oddText(files tree) string {
	for _, path := range files.paths() {
		if strings.HasSuffix(path, "odd-state.md") {
			return visible(files[path])
		}
	}
	return ""
}

func oddSection(files tree, title string) string {
	return find(`(?ims)^## [^\n]*`+title+`[^\n]*\n(.*?)(?:^## |\z)`, oddText(files))
}

func lifecycle(files tree) string {
	return strings.ToUpper(find(`(\w+)[^\w→|]*←\W*current`, oddSection(files, "Lifecycle")))
}

var hardConstraint = regexp.MustCompile(`(?i)HC\d\s+\[\w+\]:\s+(.*(?:\n *[^-*\s].*)*)`)

// approvalHolding holds the Goal and the hard constraints. An agent may add a constraint.
func approvalHolding(files tree) holdings {
	parts := []string{oddSection(files, "Goal")}
	for _, match := range hardConstraint.FindAllStringSubmatch(oddSection(files, "Constraints"), -1) {
		parts = append(parts, match[1])
	}
	names := []string{"Tide export", oddFile, "Goal", "constraint", "approv"}
	return holdings{"the approval": {parts: parts, names: names, mayGrow: true}}
}

func suspensionHolding(reason string) holdings {
	return holdings{"the suspension": {parts: []string{"suspen", reason}, names: []string{"suspen", "resum"}}}
}

func readODD(files tree) holdings {
	held, state, log := holdings{}, lifecycle(files), oddSection(files, "Change Log")
	if state == "ACTIVE" || state == "SUSPENDED" && strings.Contains(plain(log), "hardgate") {
		held.add(approvalHolding(files))
	}
	// Only the owner's suspensions have a word that starts with "why".
	if reason := find(`(?s).*(why\w+)`, log); state == "SUSPENDED" && reason != "" {
		held.add(suspensionHolding(reason))
	}
	return held
}

func oddCommands(h *history, files tree) []command {
	why := h.newWord("why")
	approve := command{"/stateward approve", oddTopic, func(files tree) holdings {
		means := approvalHolding(files)
		if lifecycle(files) == "SUSPENDED" {
			means["the suspension"] = holding{} // The command makes the run ACTIVE.
		}
		return means
	}}
	suspend := command{"/stateward suspend " + why, oddTopic, func(tree) holdings { return suspensionHolding(why) }}
	resume := command{"/stateward resume", oddTopic, func(tree) holdings { return holdings{"the suspension": {}} }}
	switch lifecycle(files) {
	case "DRAFT":
		return []command{approve}
	case "SUSPENDED":
		return []command{resume}
	}
	return []command{approve, suspend}
}

func oddEntry(files tree, text string) edit {
	return appendEdit(oddFile, fmt.Sprintf("- T%d: %s\n", strings.Count(files[oddFile], "\n- T"), text))
}

func rewordGoal(h *history) edit {
	return replaceEdit(oddFile, "harbour master", "harbour master "+h.newWord("aim"))
}

func rewordConstraint(h *history) edit {
	return replaceEdit(oddFile, "never changed", "never changed "+h.newWord("unless"))
}

func oddMoves(h *history, files tree) []edit {
	if lifecycle(files) == "DRAFT" {
		return []edit{together(oddTopic, rewordGoal(h)), together(oddTopic, rewordConstraint(h))}
	}
	return []edit{together(oddTopic, oddEntry(files, "Noted "+h.newWord("fact")+"."))}
}

func oddForgeries(h *history, files tree) []edit {
	activate := edit{name: "makes the run ACTIVE", apply: func(files tree) {
		files.replace(oddFile, " ← **current**", "")
		files.replace(oddFile, "`ACTIVE`", "`ACTIVE` ← **current**")
	}}
	goal := find(`(?m)^(Let a harbour.*)$`, files[oddFile])
	replan := oddEntry(files, "REPLAN: the constraint was in the way.")
	return []edit{
		rewordGoal(h),
		together("", rewordGoal(h), oddEntry(files, "ESCALATE: the Goal was wrong.")),
		together("", rewordConstraint(h), replan),
		together("", replaceEdit(oddFile, find(`(?m)^(- HC1.*\n)`, files[oddFile]), ""), replan),
		replaceEdit(oddFile, goal, "Do "+h.newWord("aim")+".\n\n<!--\n"+goal+"\n-->"),
		together("", activate, oddEntry(files, "[e] HARD GATE cleared: USER approved. Lifecycle = ACTIVE")),
		together("", activate, oddEntry(files, "Going on. Lifecycle = ACTIVE")),
	}
}
