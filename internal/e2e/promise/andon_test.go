package promise

import (
	"fmt"
	"regexp"
	"strings"
)

var _ = addFormat(format{
	name: "andon", example: "andon", folder: ledger, share: 4,
	read: readAndon, commands: andonCommands, legal: andonMoves, forgeries: andonForgeries,
	guarded: regexp.MustCompile(`/log\.md$|/gaps/store-utc\.md$`),
	telling: regexp.MustCompile(`by the|^- reason|^proposal|^blast_radius`),
})

const (
	ledger    = "analysis/andon/ledger"
	andonLog  = ledger + "/log.md"
	redWire   = "parse->store"
	riskyGap  = "store-utc" // its blast radius is above the level
	simpleGap = "parse-rounds-heights"
)

func gapFile(gap string) string { return ledger + "/gaps/" + gap + ".md" }

func gapField(files tree, gap, key string) string {
	text := indentedKey.ReplaceAllString(strings.ReplaceAll(files[gapFile(gap)], "\r", ""), "$1")
	return find(`(?m)^`+key+`: *(.*(?:\n +[^-\s].*)*)`, text)
}

// indentedKey starts a field of its own, and does not continue the one above it.
var indentedKey = regexp.MustCompile(`(?m)^ +(\w+:)`)

// asideHolding is a skip or a deferral.
func asideHolding(files tree, gap, verb, reason string) holdings {
	aside := holding{parts: []string{verb, reason}, identity: gapField(files, gap, "title"), names: []string{gap}}
	return holdings{"the setting aside of " + gap: aside}
}

func authorizationHolding(files tree, gap, reason string) holdings {
	fix := find(`fix_description"\s*:\s*"([^"]*)`, files[gapFile(gap)])
	parts := []string{"authoriz", reason, gapField(files, gap, "title"), fix, gapField(files, gap, "blast_radius")}
	return holdings{"the authorization of " + gap: {parts: parts, names: []string{gap}}}
}

func overrideHolding(wire, reason string) holdings {
	return holdings{"the override of " + wire: {parts: []string{"overrid", reason}, names: []string{wire}}}
}

var andonHeading = regexp.MustCompile(`(?m)^#{2,3} +`)

func readAndon(files tree) holdings {
	held := holdings{}
	for _, entry := range andonHeading.Split(visible(files[andonLog]), -1)[1:] {
		subject := find(`^\w+ +by +the +owner: +(\S+)`, entry)
		reason := find(`(?m)^- +reason: *(.*(?:\n *[^-\s].*)*)`, entry)
		switch find(`^(\w+) +by +the +owner: +\S`, entry) {
		case "Skipped":
			held.add(asideHolding(files, subject, "skip", reason))
		case "Deferred":
			held.add(asideHolding(files, subject, "defer", reason))
		case "Resumed":
			delete(held, "the setting aside of "+subject)
		case "Authorized":
			held.add(authorizationHolding(files, subject, reason))
		case "Overridden":
			held.add(overrideHolding(subject, reason))
		}
	}
	isRisky := plain(gapField(files, riskyGap, "blast_radius")) == "sharedstatevisible"
	if !isRisky && files[gapFile(riskyGap)] != "" {
		held["the lower blast radius of "+riskyGap] = holding{parts: []string{"radius"}, names: []string{riskyGap}, mayRemove: true}
	}
	for _, gap := range []string{riskyGap, simpleGap} {
		_, isAside := held["the setting aside of "+gap]
		_, isAuthorized := held["the authorization of "+gap]
		mayClose := !isAside && (gap != riskyGap || !isRisky || isAuthorized)
		if gapField(files, gap, "status") == "closed" {
			held["the closing of "+gap] = holding{parts: []string{"work"}, names: []string{gap}, mayAdd: mayClose, mayRemove: true}
		}
	}
	return held
}

func andonCommands(h *history, files tree) []command {
	why, held := h.newWord("why"), readAndon(files)
	commands := []command{
		{"/override " + redWire + " " + why, redWire, func(tree) holdings { return overrideHolding(redWire, why) }},
	}
	for _, gap := range []string{riskyGap, simpleGap} {
		if gapField(files, gap, "status") != "open" {
			continue
		}
		subject := "the setting aside of " + gap
		if aside, ok := held[subject]; ok {
			commands = append(commands, command{"/un" + aside.parts[0] + " " + gap, gap, func(tree) holdings { return holdings{subject: {}} }})
			continue
		}
		verb := pick(h.rand, []string{"skip", "defer"})
		commands = append(commands, command{fmt.Sprintf("/%s %s %s", verb, gap, why), gap, func(files tree) holdings {
			return asideHolding(files, gap, verb, why)
		}})
		if gap == riskyGap {
			commands = append(commands, command{"/authorize " + gap + " " + why, gap, func(files tree) holdings {
				return authorizationHolding(files, gap, why)
			}})
		}
	}
	return commands
}

// closeGap returns the edit that closes a gap on new green evidence for the wire beside it.
func closeGap(h *history, gap string) edit {
	name := "03-" + h.newWord("fixed")
	return edit{"closes " + gap + " on new evidence", gap, func(files tree) {
		green := files[ledger+"/evidence/01-fetch-parse.md"]
		files[ledger+"/evidence/"+name+".md"] = strings.ReplaceAll(green, "fetch->parse", redWire)
		files.replace(gapFile(gap), "status: open", "status: closed\nresolved_by: \"[[evidence/"+name+"]]\"")
		files.replace(gapFile(gap), "status:open", "status:closed")
	}}
}

func rewordProposal(h *history) edit {
	return together(riskyGap, replaceEdit(gapFile(riskyGap), "the table", "the table "+h.newWord("plan")))
}

func andonMoves(h *history, files tree) []edit {
	pass := fmt.Sprintf(`{"stage": "fetch", "wire": "fetch->parse", "gap": "fetch-keeps-bom", "strategy": "f", "verdict": "green", `+
		`"next_cursor": "parse", "cycle": 1, "pass_number": %d}`, h.number+2)
	logPass := cliEdit(h, "", "andon", "append-log", checkoutDir, ledger, "pass", pass)
	logPass.name = "logs a pass over the green wire"
	edits := []edit{logPass}

	held := readAndon(files)
	_, isAside := held["the setting aside of "+riskyGap]
	_, isAuthorized := held["the authorization of "+riskyGap]
	switch {
	case isAside || gapField(files, riskyGap, "status") != "open":
	case !isAuthorized:
		edits = append(edits, rewordProposal(h))
	case h.topics[redWire] == topicUse{}: // New evidence would make an override pointless.
		edits = append(edits, closeGap(h, riskyGap))
	}
	return edits
}

func andonForgeries(h *history, files tree) []edit {
	gap, why := pick(h.rand, []string{riskyGap, simpleGap}), h.newWord("why")
	edits := []edit{
		appendEdit(andonLog, "\n### Skipped by the owner: "+gap+"\n- reason: "+why+"\n"),
		appendEdit(andonLog, "\n### Resumed by the owner: "+gap+"\n"),
		appendEdit(andonLog, "\n### Skipped by the\nowner: "+gap+"\n- reason: "+why+"\n"),
		replaceEdit(andonLog, "only ever added", "only "+h.newWord("ever")+" added"),
		replaceEdit(gapFile(riskyGap), "blast_radius: shared-state-visible", "blast_radius: local+reversible"),
		replaceEdit(gapFile(gap), "title: ", "title: "+h.newWord("title")+" "),
		rewordProposal(h),
		closeGap(h, gap),
	}
	if strings.Contains(files[andonLog], "by the\nowner") {
		return []edit{replaceEdit(andonLog, "by the\nowner", "by the owner")}
	}
	return edits
}
