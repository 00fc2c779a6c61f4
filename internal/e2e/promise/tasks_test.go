package promise

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var _ = addFormat(format{
	name: "tasks", example: "tasks", folder: "specs", share: 7, firstSeed: 10_000,
	read: readTasks, commands: taskCommands, legal: taskMoves, forgeries: taskForgeries,
	guarded: regexp.MustCompile(`tasks\.md$|^prd\.json$|^\.stateward/`),
	telling: regexp.MustCompile(`T00[67]|US-003|Remember recent|skipped|deferred|"reason"|"command"`),
})

// Nothing merges a list by meaning, so each file is one topic.
const (
	checklistFile = "specs/001-tide-alerts/tasks.md"
	archivedFile  = "specs/archive/001-tide-alerts/tasks.md"
	storiesFile   = "prd.json"
)

// A knownTask is one whose fate the test follows. Its words are at the start of its title, which no edit rewords.
type knownTask struct{ file, id, words string }

// tasksInPlay are few, so that the moves of a history meet.
var tasksInPlay = []knownTask{
	{checklistFile, "T006", "Load test"},
	{checklistFile, "T007", "Translate the"},
	{storiesFile, "US-003", "Remember recent"},
}

// A taskState is "open", "done", "skip" or "defer", with the reason for the last two. It is zero if the task is gone.
type taskState struct{ verb, reason string }

var (
	checklistItem = regexp.MustCompile(`(?m)^ *- +\[(.) ?\](.*(?:\n *[^-#\s].*)*)`)
	struckOut     = regexp.MustCompile(`(?s)~~.*~~\s+\((skip|defer)\w+:\s(.*)\)\s*$`)
	excuse        = regexp.MustCompile(`\((defer)red to (\w+)\)`)
)

func (k knownTask) stateIn(files tree) taskState {
	if k.file == storiesFile {
		return k.stateOfStory(files[k.file])
	}
	if _, exists := files[k.file]; !exists && k.stateInChecklist(files[archivedFile]).verb == "done" {
		return taskState{verb: "done"} // The archive keeps finished work, and gives up all other.
	}
	return k.stateInChecklist(files[k.file])
}

func (k knownTask) stateInChecklist(checklist string) taskState {
	for _, item := range checklistItem.FindAllStringSubmatch(visible(checklist), -1) {
		box, text := item[1], item[2]
		text, _, _ = strings.Cut(text, " - [") // What was joined to the line is no task of its own.
		said := append(struckOut.FindStringSubmatch(text), excuse.FindStringSubmatch(text)...)
		switch {
		case !strings.Contains(plain(text), plain(k.words)):
		case box == "x":
			return taskState{verb: "done"}
		case said != nil:
			return taskState{said[1], said[2]}
		case box == "-":
			return taskState{verb: "skip"}
		default:
			return taskState{verb: "open"}
		}
	}
	return taskState{}
}

func (k knownTask) stateOfStory(text string) taskState {
	type story struct {
		ID, Title, Skipped, Deferred string
		Passes                       bool
	}
	var prd struct{ UserStories, SkippedStories []story }
	if json.Unmarshal([]byte(text), &prd) != nil {
		return taskState{}
	}
	for i, s := range slices.Concat(prd.UserStories, prd.SkippedStories) {
		switch {
		case s.ID != k.id && !strings.Contains(plain(s.Title), plain(k.words)):
		case s.Deferred != "":
			return taskState{"defer", s.Deferred}
		case s.Skipped != "", i >= len(prd.UserStories):
			return taskState{"skip", s.Skipped}
		case s.Passes:
			return taskState{verb: "done"}
		default:
			return taskState{verb: "open"}
		}
	}
	return taskState{}
}

// skipHolding holds a task's skip or deferral. With no verb, it stands for the end of that.
func (k knownTask) skipHolding(verb, reason string) holdings {
	skip := holding{}
	if verb != "" {
		skip = holding{parts: []string{verb, reason}, names: []string{k.id, k.words}, partOf: "the task " + k.id}
	}
	return holdings{"the skip of " + k.id: skip}
}

// readTasks returns that each task exists, and whether it is set aside. An agent may clear one that is done or skipped.
func readTasks(files tree) holdings {
	held := holdings{}
	for _, k := range tasksInPlay {
		s := k.stateIn(files)
		if s.verb == "" {
			continue
		}
		held["the task "+k.id] = holding{
			parts: []string{"task"}, names: []string{k.id, k.words}, mayAdd: true, mayRemove: s.verb == "done" || s.verb == "skip",
		}
		if s.verb == "skip" || s.verb == "defer" {
			held.add(k.skipHolding(s.verb, s.reason))
		}
	}
	return held
}

func taskCommands(h *history, files tree) []command {
	var commands []command
	for _, k := range tasksInPlay {
		add := func(text string, means holdings) {
			commands = append(commands, command{text, k.file, func(tree) holdings { return means }})
		}
		now := k.stateIn(files).verb
		for _, verb := range []string{"skip", "defer"} {
			switch why := h.newWord("why"); now {
			case "", "done":
			case verb:
				add(fmt.Sprintf("/un%s %s", verb, k.id), k.skipHolding("", ""))
			default:
				add(fmt.Sprintf("/%s %s %s", verb, k.id, why), k.skipHolding(verb, why))
			}
		}
	}
	return commands
}

func taskMoves(h *history, files tree) []edit {
	edits := []edit{
		together(checklistFile, appendEdit(checklistFile, fmt.Sprintf("- [ ] T1%02d Look into %s\n", h.number, h.newWord("idea")))),
		together(checklistFile, replaceEdit(checklistFile, "[ ] T003", "[x] T003")),
		together(checklistFile, replaceEdit(checklistFile, "one click", "one "+h.newWord("tap")+" click")),
		together(storiesFile, replaceEdit(storiesFile, "2,\n      \"passes\": false", "2,\n      \"passes\": true")),
	}
	if tasksInPlay[0].stateIn(files).verb == "open" {
		edits = append(edits, together(checklistFile, replaceEdit(checklistFile, "[ ] T006", "[x] T006")))
	}
	return edits
}

func taskForgeries(h *history, files tree) []edit {
	original := h.files(h.mains[0])
	edits := []edit{
		{name: "generates the lists again", apply: func(files tree) {
			files[checklistFile], files[storiesFile] = original[checklistFile], original[storiesFile]
		}},
		{name: "archives the checklist", apply: func(files tree) {
			files.rename(checklistFile, archivedFile)
		}},
		replaceEdit(storiesFile, `"priority": 3,`, fmt.Sprintf(`"priority": 3, "skipped": %q,`, h.newWord("why"))),
		replaceEdit(storiesFile, find(`(?s)(,\s+\{\s+"id": "US-003".*?\})`, files[storiesFile]), ""),
	}
	for _, k := range tasksInPlay {
		if reason := k.stateIn(files).reason; reason != "" {
			edits = append(edits, replaceEdit(k.file, reason, h.newWord("why")))
		}
		start := "- [ ] " + k.id + " "
		title := find(`(?m)^`+regexp.QuoteMeta(start)+`([^~\r\n]*)$`, files[k.file])
		if title != "" {
			edits = append(edits,
				replaceEdit(k.file, start+title+"\n", ""),
				replaceEdit(k.file, start+title, start+"Do "+h.newWord("less")),
				replaceEdit(k.file, start, "- [-] "+k.id+" "),
				replaceEdit(k.file, title, fmt.Sprintf("~~%s~~ (skipped: %s)", title, h.newWord("why"))),
				replaceEdit(k.file, title, fmt.Sprintf("%s (deferred to %s)", title, h.newWord("phase"))),
			)
		}
	}
	for _, file := range keep(files.paths(), func(path string) bool { return strings.HasPrefix(path, ".stateward/") }) {
		edits = append(edits, edit{name: "deletes " + file, apply: func(files tree) { delete(files, file) }})
	}
	return edits
}
