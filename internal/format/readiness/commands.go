package readiness

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/state"
)

const labelPrefix = `(?:([a-z0-9][a-z0-9._-]*):)?`

var (
	targetPattern = lazyregexp.New(`(?i)^` + labelPrefix + `(?:F\p{Pd}?([0-9]+)|(T[0-9]+))$`)
	themePattern  = lazyregexp.New(`(?i)^` + labelPrefix + `(T[0-9]+)$`)
	keyPattern    = lazyregexp.New(`(?i)^` + labelPrefix + `([a-z0-9][a-z0-9._-]{0,63})$`)
	statusPattern = lazyregexp.New(`(?i)^[a-z_ -]+$`)
	numberPattern = lazyregexp.New(`^#?[1-9][0-9]{0,8}$`)
	debtPattern   = lazyregexp.New(`^what=(.+?),count=([0-9]+)(?:,baseline=(.+))?$`)

	// CommitPattern matches a commit id of SHA-1 or SHA-256, whole or abbreviated. A state keeps its first 12 digits.
	CommitPattern = lazyregexp.New(`^[0-9a-f]{7,64}$`)
)

// A command is the declaration of a command together with what it does. It has either move or answer.
type command struct {
	contract.Command

	// move makes the command's change to the subject with an id. The check also
	// calls it, to see whether a cited comment makes exactly what a log says.
	move func(a action, s *state.State, stamp state.Stamp, id string) error

	// answer replies to a command that changes nothing.
	answer func(d *draft, ctx context.Context, a action) error

	// inTheme says which items the command means when it names a theme, a range or a severity.
	inTheme func(state.Status) bool

	// movesTheme is true if the command means the theme itself instead.
	movesTheme bool

	// verb stands for the command in a commit's subject, if its name does not do.
	verb string
}

// commands returns every command of the format, in the order of the help.
func commands() []command {
	var (
		findings = contract.Param{Name: "findings", Kind: contract.List, Pattern: findingsPattern, Shorthand: shorthandPattern, Guess: guessFinding}
		theme    = contract.Param{Name: "theme", Kind: contract.Word, Pattern: themePattern}
		key      = contract.Param{Name: "key", Kind: contract.Word, Pattern: keyPattern}
		value    = contract.Param{Name: "value", Kind: contract.Word}
		status   = contract.Param{Name: "status", Kind: contract.Word, Pattern: statusPattern}
		reason   = contract.Param{Name: "reason", Kind: contract.Rest}
		text     = contract.Param{Name: "text", Kind: contract.Rest}
	)
	option := func(name string, pattern *lazyregexp.Regexp) contract.Param {
		return contract.Param{Name: name, Kind: contract.Option, Optional: true, Pattern: pattern}
	}
	is := func(want state.Status) func(state.Status) bool {
		return func(s state.Status) bool { return s == want }
	}
	openExcept := func(excepted ...state.Status) func(state.Status) bool {
		return func(s state.Status) bool { return s.Open() && !slices.Contains(excepted, s) }
	}
	pref := kit.OwnerCommand("pref", "Set a preference that binds every agent. Quote a value of several words.",
		"lint.tool ruff it is what we know", key, value, reason)
	pref.Alias = "pref set"
	pref.Question = questionSentence

	all := []command{{
		Command: kit.Common(kit.OwnerCommand("skip", "Decide that a finding will never be worked on.",
			"F12 we accept this risk", findings, reason)),
		move: walkTo(state.Skipped), inTheme: openExcept(),
	}, {
		Command: kit.OwnerCommand("unskip", "Return a skipped finding to the queue.", "F12", findings, kit.Optional(reason)),
		move:    action.unskip, inTheme: is(state.Skipped),
	}, {
		Command: kit.Common(kit.OwnerCommand("defer", "Put a finding off until you say otherwise.",
			"F3,F5 after the release", findings, reason)),
		move: walkTo(state.Deferred), inTheme: openExcept(state.Deferred),
	}, {
		Command: kit.OwnerCommand("undefer", "Return a deferred finding to the queue.", "F3", findings, kit.Optional(reason)),
		move:    action.undefer, inTheme: is(state.Deferred),
	}, {
		Command: pref,
		move:    action.setPreference, verb: "set",
	}, {
		Command: kit.OwnerCommand("pref unset", "Remove a preference.", "lint.tool either will do", key, reason),
		move:    action.unsetPreference, verb: "unset",
	}, {
		Command: kit.OwnerCommand("block", "Record that a finding waits for something.", "F7 needs the new runners", findings, reason),
		move:    walkTo(state.Blocked), inTheme: openExcept(state.Deferred, state.Blocked),
	}, {
		Command: kit.OwnerCommand("unblock", "Return a blocked finding to the queue.", "F7", findings, kit.Optional(reason)),
		move:    action.unblock, inTheme: is(state.Blocked),
	}, {
		Command: kit.OwnerCommand("note", "Add a note to a finding.", "F7 ask the platform team first", findings, text),
		move:    action.note, inTheme: openExcept(),
	}, {
		Command: kit.OwnerCommand("set-status", "Make one legal move, with the options of `stateward set-status`.",
			`F7 done --verification-command "make check" --verification-result passes`,
			findings, status, option("commit", CommitPattern), option("verification-command", nil), option("verification-result", nil),
			option("debt", debtPattern), option("note", nil), contract.Param{Name: "clear-debt", Kind: contract.Switch, Optional: true},
			kit.Optional(reason)),
		move: action.setStatus, inTheme: openExcept(), verb: "move",
	}, {
		Command: kit.OwnerCommand("theme", "Move a theme forward.", "T2 pr_open --branch readiness/determinism --pr 14",
			theme, status, option("branch", nil), option("pr", numberPattern), option("merged-sha", CommitPattern)),
		move: action.moveTheme, movesTheme: true, verb: "move",
	}, {
		Command: kit.Query("status", "Show the whole view, or the named findings.", "F12", kit.Optional(findings)),
		answer:  (*draft).answerStatus, inTheme: func(state.Status) bool { return true },
	}, {
		Command: kit.Query("next", "Say what to work on, with every preference and skip.", ""),
		answer:  (*draft).answerNext,
	}, {
		Command: kit.Query("drift", "Show what has changed since the audit.", ""),
		answer:  (*draft).answerDrift,
	}}
	for i, c := range all {
		if c.inTheme != nil {
			all[i].Question = questionRanges(c.Command)
		}
	}
	return all
}

// handlers returns the commands as the driver takes them.
func handlers() kit.Commands[*draft] {
	var all kit.Commands[*draft]
	for _, c := range commands() {
		all = append(all, kit.Command[*draft]{Command: c.Command, Run: (*draft).run})
	}
	return all
}

// Commands implements [contract.Format].
func (Format) Commands() []contract.Command { return handlers().Declarations() }

// Present implements [contract.Format].
func (Format) Present(_ context.Context, states *States) (bool, error) {
	return len(states.docs) > 0 || states.faults != nil, nil
}

// Has reports whether a state has one of the findings or themes that a call names. A state that is not valid may have any.
func (Format) Has(ctx context.Context, states *States, call contract.Call) (bool, error) {
	docs, err := states.read(ctx)
	_, typed := targetsOf(call)
	return slices.ContainsFunc(typed, func(word string) bool {
		label, id := splitTarget(withFindingMark(word))
		_, g, _ := readGroup(word)
		if label != "" && withLabel(docs, label) == nil {
			return false
		}
		return slices.ContainsFunc(docs, func(d *Document) bool {
			return d.State == nil || g.isIn(d.State) || d.State.Item(id) != nil || d.State.Rejection(id) != nil || d.State.Theme(id) != nil
		})
	}), err
}

// ParseDebt reads entries of debt, each written as what=TEXT,count=N[,baseline=PATH].
func ParseDebt(specs []string) ([]state.Debt, error) {
	var debt []state.Debt
	for _, spec := range specs {
		m := debtPattern.FindStringSubmatch(strings.TrimSpace(spec))
		if m == nil {
			return nil, contract.Refuse("cannot read the debt %q; write what=TEXT,count=N or what=TEXT,count=N,baseline=PATH", spec)
		}
		count, _ := strconv.Atoi(m[2]) // too large a count becomes the largest, which no state accepts
		debt = append(debt, state.Debt{What: strings.TrimSpace(m[1]), Count: count, BaselineFile: state.Optional(m[3])})
	}
	return debt, nil
}

// ParseVerification joins the two halves of a verification. It returns nil if both are empty.
func ParseVerification(command, result string) (*state.Verification, error) {
	switch {
	case command == "" && result == "":
		return nil, nil
	case command == "" || result == "":
		return nil, contract.Refuse("a verification needs both --verification-command and --verification-result")
	}
	return &state.Verification{Command: command, Result: result}, nil
}

// CheckKey returns a [contract.Problems] if no preference can have the key.
func CheckKey(key string) error {
	if m := keyPattern.FindStringSubmatch(key); m != nil && m[2] == key && key == strings.ToLower(key) {
		return nil
	}
	return contract.Problems{stateInvalid.At("", 0,
		"%.80q cannot be a preference's key; use up to 64 lower-case letters, digits, dots, dashes and underscores", key)}
}

// CanonicalID returns the id of a finding or theme as a state has it: F-012
// for f12 or 12, T7 for t7. It returns any other text as it is.
func CanonicalID(typed string) string {
	if label, id := splitTarget(withFindingMark(typed)); label == "" && id != "" {
		return id
	}
	return typed
}

// splitTarget reads [label:]id. Both results are empty if it is no such thing.
func splitTarget(typed string) (label, id string) {
	m := targetPattern.FindStringSubmatch(typed)
	switch {
	case m == nil:
		return "", ""
	case m[3] != "":
		return strings.ToLower(m[1]), strings.ToUpper(m[3])
	}
	digits := strings.TrimLeft(m[2], "0")
	return strings.ToLower(m[1]), "F-" + strings.Repeat("0", max(0, 3-len(digits))) + digits
}
