package setup

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/cli/hook"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

//go:embed SKILL.md
var skill []byte

// skillPaths are where Claude Code looks for a skill, and where Codex, Cursor, Copilot and Gemini CLI do.
var skillPaths = []string{".claude/skills/stateward/SKILL.md", ".agents/skills/stateward/SKILL.md"}

const claudeSettingsPath = ".claude/settings.json"

const hookCommand = "stateward hook"

// ourCommand matches that command in JSON, also if someone has given the program a path in quotes.
var ourCommand = lazyregexp.New(`stateward(?:\.exe)?(?:\\"|')? hook\b`)

// A hookGroup is one entry in the list of an event's hooks.
type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []commandHook `json:"hooks"`
}

type commandHook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

// hooks are what Claude Code is to run. Where stateward is not installed, the shell exits with 127,
// which blocks nothing but shows an error. That is useful once in a session, and not at every call.
var hooks = []struct {
	event string
	group hookGroup
}{
	{hook.SessionStart, hookGroup{Hooks: []commandHook{{"command", hookCommand}}}},
	{hook.PreToolUse, hookGroup{
		Matcher: "Bash|Edit|MultiEdit|Write|mcp__.*",
		Hooks:   []commandHook{{"command", "if command -v stateward >/dev/null; then " + hookCommand + "; fi"}},
	}},
}

// addAgentFiles adds the skill and the hooks.
func (p *Plan) addAgentFiles(ctx context.Context) error {
	for _, file := range skillPaths {
		if _, err := p.create(ctx, file, skill); err != nil {
			return err
		}
	}
	at, old, err := p.read(ctx, claudeSettingsPath)
	if err != nil {
		return err
	}
	text, err := withHooks(string(old))
	if fault, ok := errors.AsType[*jsonFault](err); ok {
		return contract.Refuse("%s:%d: %s; mend that and try again, since nothing was written", claudeSettingsPath, fault.line, fault.cause)
	}
	if text != string(old) {
		p.write(contract.Edit{Path: at, Data: []byte(text)})
	}
	p.todo("Commit the skills and %s, and start the agent's session again. Wherever an agent runs, stateward must be on the PATH.",
		claudeSettingsPath)
	return err
}

// withHooks returns Claude Code's settings with those of our hooks that they lack. Every byte that is there stays.
func withHooks(text string) (string, error) {
	if strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark)) == "" {
		text = "{}\n"
	}
	if err := checkShape(text); err != nil {
		return "", err
	}
	for _, h := range hooks {
		doc, err := parseJSON(text)
		if err != nil {
			return "", err
		}
		events := doc.root.member("hooks")
		switch groups := events.member(h.event); {
		case events == nil:
			text = doc.add(doc.root, "hooks", map[string][]hookGroup{h.event: {h.group}})
		case groups == nil:
			text = doc.add(events, h.event, []hookGroup{h.group})
		case !ourCommand.MatchString(text[groups.start:groups.end]):
			text = doc.add(groups, "", h.group)
		}
	}
	return text, nil
}

// checkShape returns a [*jsonFault] unless a text is JSON in which the places for our hooks have the right types.
func checkShape(text string) error {
	doc, err := parseJSON(text)
	if err != nil {
		return err
	}
	events := doc.root.member("hooks")
	if doc.root.kind != '{' {
		return doc.faultAt(doc.root.start, "the settings must be an object")
	}
	if events != nil && events.kind != '{' {
		return doc.faultAt(events.start, `"hooks" must be an object, with a list for each event`)
	}
	for _, h := range hooks {
		if groups := events.member(h.event); groups != nil && groups.kind != '[' {
			return doc.faultAt(groups.start, fmt.Sprintf("%q must be a list", h.event))
		}
	}
	return nil
}
