package andon

// This file spells the commands that we offer to an owner. Each function returns "" where the command would be refused.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

func gapCommand(name, gap string) string {
	if !gapPattern.MatchString(gap) {
		return ""
	}
	return "/" + name + " " + gap
}

func withReason(command string) string {
	if command == "" {
		return ""
	}
	return command + " REASON"
}

func authorizeCommand(gap *Record) string {
	if !gap.hasRadius() {
		return ""
	}
	return withReason(gapCommand("authorize", gap.Slug))
}

func overrideCommand(wire Wire) string {
	switch {
	case !wirePattern.MatchString(string(wire)) || strings.ContainsAny(string(wire), "\"`"):
		return ""
	case strings.Contains(string(wire), " "):
		return withReason(`/override "` + string(wire) + `"`)
	}
	return withReason("/override " + string(wire))
}

// askOwner returns the remedy for what only an owner can allow, by a command if there is one.
func askOwner(command string) string {
	if command == "" {
		return "stop and ask the owner to confirm it"
	}
	return "stop and ask the owner, who can post `" + command + "`"
}

// questions returns what waits for the owner.
func (r *review) questions() []contract.Question {
	var questions []contract.Question
	ask := func(text string, isNew bool, commands ...string) {
		if !slices.Contains(commands, "") {
			question := contract.Question{Text: text, Commands: commands, IsNew: isNew}
			if len(commands) > 1 { // The first one says yes.
				question.Decline = commands[1]
			}
			questions = append(questions, question)
		}
	}
	for _, wire := range slices.Sorted(maps.Keys(r.wires)) {
		if s := r.wires[wire]; s.verdict != green && !s.held && !r.head.overridden(wire, s) {
			ask(fmt.Sprintf("The wire %s is %s.", wire, s.verdict), false, overrideCommand(wire))
		}
	}
	for _, gap := range r.head.open() {
		if !r.head.authorized(gap, r.level) {
			text := fmt.Sprintf("The gap %s is %s: %s", gap.Slug, gap.radius(), gap.Fields.Text("title"))
			isNew := r.Base != nil && find(r.base.Gaps, gap.Slug) == nil
			ask(text, isNew, authorizeCommand(gap), withReason(gapCommand("skip", "gaps/"+gap.Slug)))
		}
	}
	return questions
}
