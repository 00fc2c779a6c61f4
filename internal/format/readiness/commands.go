package readiness

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/state"
)

const labelPrefix = `(?:([a-z0-9][a-z0-9._-]*):)?`

var (
	targetPattern = regexp.MustCompile(`(?i)^` + labelPrefix + `(?:F\p{Pd}?([0-9]+)|(T[0-9]+))$`)
	themePattern  = regexp.MustCompile(`(?i)^` + labelPrefix + `(T[0-9]+)$`)
	keyPattern    = regexp.MustCompile(`(?i)^` + labelPrefix + `([a-z0-9][a-z0-9._-]{0,63})$`)
	statusPattern = regexp.MustCompile(`(?i)^[a-z_ -]+$`)
	numberPattern = regexp.MustCompile(`^#?[1-9][0-9]{0,8}$`)
	debtPattern   = regexp.MustCompile(`^what=(.+?),count=([0-9]+)(?:,baseline=(.+))?$`)

	// CommitPattern matches a commit id as a state accepts it.
	CommitPattern = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
)

// Commands implements [contract.Commander].
func (Contract) Commands() []contract.Command {
	var (
		findings = contract.Param{Name: "findings", Kind: contract.List, Pattern: targetPattern}
		key      = contract.Param{Name: "key", Kind: contract.Word, Pattern: keyPattern}
		status   = contract.Param{Name: "status", Kind: contract.Word, Pattern: statusPattern}
		reason   = contract.Param{Name: "reason", Kind: contract.Rest}
	)
	optional := func(p contract.Param) contract.Param { p.Optional = true; return p }
	option := func(name string, pattern *regexp.Regexp) contract.Param {
		return contract.Param{Name: name, Kind: contract.Option, Optional: true, Pattern: pattern}
	}
	owners := func(name, help, example string, params ...contract.Param) contract.Command {
		return contract.Command{Name: name, Params: params, Who: contract.Owners, Help: help, Example: example}
	}
	pref := owners("pref", "Set a preference that binds every agent. Quote a value of several words.", "lint.tool ruff it is what we know",
		key, contract.Param{Name: "value", Kind: contract.Word}, reason)
	pref.Alias = "pref set"
	return []contract.Command{
		owners("skip", "Decide that a finding will never be worked on.", "F12 we accept this risk", findings, reason),
		owners("unskip", "Return a skipped finding to the queue.", "F12", findings, optional(reason)),
		owners("defer", "Put a finding off until you say otherwise.", "F3,F5 after the release", findings, reason),
		owners("undefer", "Return a deferred finding to the queue.", "F3", findings, optional(reason)),
		pref,
		owners("pref unset", "Remove a preference.", "lint.tool either will do", key, reason),
		owners("block", "Record that a finding waits for something.", "F7 needs the new runners", findings, reason),
		owners("unblock", "Return a blocked finding to the queue.", "F7", findings, optional(reason)),
		owners("note", "Add a note to a finding.", "F7 ask the platform team first", findings, contract.Param{Name: "text", Kind: contract.Rest}),
		owners("set-status", "Make one legal move, with the options of `stateward set-status`.", `F7 done --verification-command "make check" --verification-result passes`,
			findings, status, option("commit", CommitPattern), option("verification-command", nil), option("verification-result", nil), option("debt", debtPattern),
			option("note", nil), contract.Param{Name: "clear-debt", Kind: contract.Switch, Optional: true}, optional(reason)),
		owners("theme", "Move a theme forward.", "T2 pr_open --branch readiness/determinism --pr 14",
			contract.Param{Name: "theme", Kind: contract.Word, Pattern: themePattern}, status, option("branch", nil), option("pr", numberPattern), option("merged-sha", CommitPattern)),
		{Name: "status", Params: []contract.Param{optional(findings)}, Who: contract.Writers, Prefixed: true, Help: "Show the whole view, or the named findings.", Example: "F12"},
		{Name: "next", Who: contract.Writers, Prefixed: true, Help: "Say what to work on, with every preference and skip."},
		{Name: "drift", Who: contract.Writers, Prefixed: true, Help: "Show what has changed since the audit."},
	}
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
	return contract.Problems{stateInvalid.At("", 0, "%.80q cannot be a preference's key; use up to 64 lower-case letters, digits, dots, dashes and underscores", key)}
}

// CanonicalID returns the id of a finding or theme as a state has it: F-012
// for f12, T7 for t7. It returns any other text as it is.
func CanonicalID(typed string) string {
	if label, id := splitTarget(typed); label == "" && id != "" {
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
