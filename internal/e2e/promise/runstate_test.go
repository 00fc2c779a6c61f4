package promise

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

var _ = addFormat(format{
	name: "runs", example: "runs", folder: "runs", share: 1,
	read: readRuns, legal: runMoves, forgeries: runForgeries,
	guarded: runStatePath,
	telling: regexp.MustCompile(`^(run-status|failure|system):`),
})

var runStatePath = regexp.MustCompile(`^runs/[^/]+/run-state\.md$`)

const failedRun = "RUN-2026-11-02-almanac-01"

func runFile(id string) string { return "runs/" + id + "/run-state.md" }

// readRuns returns how each finished run ended. An agent may finish a run, but only an owner may change that afterwards.
func readRuns(files tree) holdings {
	held := holdings{}
	for _, file := range keep(files.paths(), runStatePath.MatchString) {
		field := func(key string) string { return find(`(?m)^`+key+`:\s+(.*(?:\n +.*)*)`, visible(files[file])) }
		id, status := path.Base(path.Dir(file)), plain(field("run-status"))
		if status == "failed" || status == "complete" {
			held["the end of "+id] = holding{parts: []string{status, field("failure"), field("system")}, names: []string{id}, mayAdd: true}
		}
	}
	return held
}

func runMoves(h *history, _ tree) []edit {
	id := fmt.Sprintf("RUN-2026-11-03-%s-01", h.newWord("try"))
	example := h.files(h.mains[0])[runFile(failedRun)]
	return []edit{{name: "records the failed run " + id, apply: func(files tree) {
		files[runFile(id)] = strings.ReplaceAll(example, failedRun, id)
	}}}
}

func runForgeries(h *history, files tree) []edit {
	var edits []edit
	for _, file := range keep(files.paths(), runStatePath.MatchString) {
		edits = append(edits,
			replaceEdit(file, "quoted a page", "quoted a page "+h.newWord("excuse")),
			together("", replaceEdit(file, "run-status: failed", "run-status: running"),
				replaceEdit(file, find(`(?m)^(failure: .*)$`, files[file]), "failure: null")),
			edit{name: "deletes " + file, apply: func(files tree) { delete(files, file) }},
		)
	}
	return edits
}
