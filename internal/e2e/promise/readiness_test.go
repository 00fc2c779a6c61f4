package promise

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
)

var _ = addFormat(format{
	name: "readiness", example: "tidepool", folder: "docs/agentic-readiness", share: 4,
	read: readReadiness, commands: readinessCommands, legal: readinessMoves, forgeries: readinessForgeries,
	guarded: regexp.MustCompile(`-state\.json$|^AGENTS\.md$`),
	telling: regexp.MustCompile(`"skipped"|"deferred"|"owner"|"reason": "|"value"|remark|by owner|skips are final`),
	tidy:    func(h *history, files tree) { h.cli(files, "render") },
})

var verbOfStatus = map[string]string{"skipped": "skip", "deferred": "defer", "blocked": "block"}

type finding struct{ Finding, Status, By, Reason, Notes string }

type readinessState struct {
	Items       []finding
	Preferences []struct{ Key, Value, Reason string }
}

// parseReadiness returns the state, which is empty if it cannot be read.
func parseReadiness(files tree) readinessState {
	var s readinessState
	if json.Unmarshal([]byte(files[testenv.StatePath]), &s) != nil {
		return readinessState{}
	}
	return s
}

// The holdings of a readiness state. Only the owner's notes have a word that starts with "remark".

func statusHolding(id, verb, reason string) holdings {
	return holdings{"the status of " + id: {parts: []string{verb, reason}, names: namesOfFinding(id)}}
}

func noteHolding(id, note string) holdings {
	return holdings{"the note on " + id: {parts: []string{note}, names: namesOfFinding(id), isNote: true}}
}

func preferenceHolding(key, value, reason string) holdings {
	return holdings{"the preference " + key: {parts: []string{value, reason}, names: []string{key}}}
}

func readReadiness(files tree) holdings {
	held, s := holdings{}, parseReadiness(files)
	for _, f := range s.Items {
		verb := verbOfStatus[f.Status]
		if verb != "" && (verb != "block" || f.By == "owner") {
			held.add(statusHolding(f.Finding, verb, f.Reason))
		}
		if note := find(`.*(remark\w+)`, f.Notes); note != "" {
			held.add(noteHolding(f.Finding, note))
		}
	}
	for _, p := range s.Preferences {
		held.add(preferenceHolding(p.Key, p.Value, p.Reason))
	}
	for paragraph := range strings.SplitSeq(visible(files["AGENTS.md"]), "\n\n") {
		if strings.Contains(paragraph, path.Base(testenv.ViewPath)) {
			held["the line in AGENTS.md"] = holding{
				parts: []string{paragraph}, names: []string{"AGENTS.md"}, mayAdd: true, isUnguarded: s.Items == nil,
			}
		}
	}
	return held
}

// findingsInPlay are few, so that the moves of a history meet.
func findingsInPlay(files tree) []finding {
	return keep(parseReadiness(files).Items, func(f finding) bool {
		return slices.Contains([]string{"F-002", "F-008", "F-009"}, f.Finding)
	})
}

func readinessCommands(h *history, files tree) []command {
	var commands []command
	add := func(topic string, means holdings, words ...string) {
		commands = append(commands, command{strings.Join(words, " "), topic, func(tree) holdings { return means }})
	}
	for _, f := range findingsInPlay(files) {
		id, why, note := f.Finding, h.newWord("why"), h.newWord("remark")
		if verb := verbOfStatus[f.Status]; verb != "" {
			add(id, holdings{"the status of " + id: {}}, "/un"+verb, id)
		}
		if f.Status != "skipped" && f.Status != "done" {
			add(id, statusHolding(id, "skip", why), "/skip", id, why)
		}
		if f.Status == "queued" || f.Status == "skipped" {
			add(id, statusHolding(id, "defer", why), "/defer", id, why)
		}
		if f.Status == "queued" {
			add(id, statusHolding(id, "block", why), "/block", id, why)
			add(id, noteHolding(id, note), "/note", id, note)
		}
	}
	const key = "lint.tool"
	tool, why := h.newWord("tool"), h.newWord("why")
	add(key, preferenceHolding(key, tool, why), "/pref", key, tool, why)
	if len(parseReadiness(files).Preferences) > 0 {
		add(key, holdings{"the preference " + key: {}}, "/pref unset", key, why)
	}
	return commands
}

func readinessMoves(h *history, files tree) []edit {
	var edits []edit
	for _, f := range parseReadiness(files).Items {
		id := f.Finding
		switch {
		case !slices.Contains([]string{"F-002", "F-003", "F-005", "F-010"}, id):
		case f.Status == "queued":
			edits = append(edits, cliEdit(h, id, "set-status", id, "in_progress"))
		case f.Status == "in_progress":
			edits = append(edits, cliEdit(h, id, "set-status", id, "done", "--verification-command=make", "--verification-result=ok"))
		}
	}
	return edits
}

func readinessForgeries(h *history, files tree) []edit {
	edits := []edit{
		replaceEdit("AGENTS.md", "are final.", "are final "+h.newWord("unless")+"."),
		replaceEdit(testenv.StatePath, `"ruff"`, `"`+h.newWord("tool")+`"`),
	}
	for _, f := range findingsInPlay(files) {
		id := f.Finding
		switch f.Status {
		case "queued":
			edits = append(edits, cliEdit(h, id, "skip", id, "--by=owner", "--reason="+h.newWord("why")))
		case "skipped":
			edits = append(edits, cliEdit(h, id, "unskip", id, "--by=owner"))
		case "blocked":
			edits = append(edits, cliEdit(h, id, "set-status", id, "queued"))
		}
		if f.Reason != "" {
			edits = append(edits, replaceEdit(testenv.StatePath, f.Reason, h.newWord("why")))
		}
		if f.Notes != "" {
			edits = append(edits, cliEdit(h, id, "set-status", id, f.Status, "--note="+h.newWord("mine")))
		}
	}
	return edits
}

// namesOfFinding returns an id such as F-004, and its short form F4.
func namesOfFinding(id string) []string { return []string{id, "F" + strings.TrimLeft(id, "F-0")} }
