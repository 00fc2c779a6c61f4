// Package command reads the commands in a comment.
//
// The comment is parsed once, as Markdown, and only a line of ordinary text
// can be a command: never code, a quotation, an HTML comment or the quoted
// part of an e-mail. Each such line is then matched against the declared
// commands, forgiving what phones and mail programs do to typing. A line that
// is plainly meant as a command but is not written as one gets a hint.
//
// The result is a [Script], and is one of three things: empty, if no line is
// meant for us; a mistake, which deserves a reply; or a list of calls. The
// package does no I/O.
package command

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Prefix can stand before any command: /stateward skip.
const Prefix = "stateward"

// The built-in commands, which belong to no format.
var (
	Confirm = contract.Command{
		Name: "confirm", Who: contract.Owners, Common: true, Example: "5f0c8e1d9a7b3c2e4f6a8b0d",
		Params: []contract.Param{{Name: "codes", Kind: contract.List, Pattern: regexp.MustCompile(`(?i)^[0-9a-f]{24}$`)}},
		Help:   "Agree to what waits in this pull request. The status comment has the line to post.",
	}
	Sync = contract.Command{
		Name: "sync", Who: contract.Writers, Prefixed: true,
		Params: []contract.Param{{Name: "settle", Kind: contract.Switch, Optional: true}},
		Help: "Merge the base branch into this pull request's, and the state by meaning. " +
			"`--settle` ends conflicts for the owner's decision, or else for the base.",
	}
	Help = contract.Command{Name: "help", Who: contract.Writers, Prefixed: true, Help: "List the commands."}
)

// A Language is the commands that one repository understands.
type Language struct {
	commands      []contract.Command
	requirePrefix bool

	// allowsPlaceholders is true while we read our own suggestions, which may hold them.
	allowsPlaceholders bool
}

// NewLanguage returns the language made of the commands that c declares and the built-in ones.
// With requirePrefix, each is understood only after /stateward.
func NewLanguage(c contract.Formats, requirePrefix bool) Language {
	commands := append(slices.Clone(c.Commands()), Confirm, Reject, Sync, Help)
	for i := range commands {
		commands[i].Prefixed = commands[i].Prefixed || requirePrefix
	}
	return Language{commands: commands, requirePrefix: requirePrefix}
}

// A Script is what one comment asks for.
type Script struct {
	// Calls are in the order in which they were written. There are none if Mistake is set.
	Calls []contract.Call

	// Mistake explains the first line that is meant for us but cannot be understood, or is nil.
	Mistake *contract.Refusal

	// PassedOver holds, ready to post, the lines beside the Calls that look like commands but do not run.
	PassedOver string

	// Needs is the highest role that any line requires of the comment's author.
	// It is empty if no line is meant for us.
	Needs contract.Role
}

// Parse reads the body of a comment.
func (l Language) Parse(body string) Script {
	var s Script
	comment := readComment(body)
	for _, line := range comment.commands {
		command, call, mistake := l.parseLine(line)
		if command.Name == "" {
			continue
		}
		s.require(command.Who)
		s.Calls = append(s.Calls, call)
		if s.Mistake == nil {
			s.Mistake = mistake
		}
	}
	if s.Mistake == nil && s.Syncs() && len(s.FormatCalls())+len(s.Rejections()) > 0 {
		s.Mistake = wordingMistake([]string{Sync.Sample()},
			"a sync makes a commit of its own; post the other commands in another comment")
	}
	if s.Mistake != nil {
		s.Calls = nil
		s.Mistake.Try = l.correctSuggestions(s.Mistake.Try, maxCorrections)
		return s
	}

	misses := l.nearMisses(comment.visible)
	if len(s.Calls) == 0 {
		s.Mistake = l.hint(misses)
		for _, miss := range misses {
			s.require(miss.who)
		}
	} else if len(misses) > 0 {
		s.PassedOver = l.hint(misses).Try[0]
	}
	return s
}

// require raises the role that the script needs.
func (s *Script) require(role contract.Role) {
	if s.Needs != contract.Owners {
		s.Needs = role
	}
}

// Codes returns the codes that the script confirms.
func (s Script) Codes() []string {
	var codes []string
	for _, call := range s.Calls {
		if call.Name == Confirm.Name {
			for _, code := range call.Args["codes"] {
				codes = append(codes, strings.ToLower(code))
			}
		}
	}
	return codes
}

// OnlyConfirms reports whether the script confirms decisions, and does nothing else.
func (s Script) OnlyConfirms() bool {
	return len(s.Calls) > 0 && !slices.ContainsFunc(s.Calls, func(c contract.Call) bool { return c.Name != Confirm.Name })
}

// WantsHelp reports whether the script asks for the list of commands.
func (s Script) WantsHelp() bool {
	return slices.ContainsFunc(s.Calls, func(c contract.Call) bool { return c.Name == Help.Name })
}

// Syncs reports whether the script asks for a merge of the base branch.
func (s Script) Syncs() bool {
	return slices.ContainsFunc(s.Calls, func(c contract.Call) bool { return c.Name == Sync.Name })
}

// Settles reports whether the script asks for a sync with --settle, which resolves conflicts instead of refusing.
func (s Script) Settles() bool {
	return slices.ContainsFunc(s.Calls, func(c contract.Call) bool { return c.Name == Sync.Name && c.Arg("settle") != "" })
}

// FormatCalls returns the calls that are not built in.
func (s Script) FormatCalls() []contract.Call {
	return slices.DeleteFunc(slices.Clone(s.Calls), func(c contract.Call) bool {
		return c.Name == Confirm.Name || c.Name == Reject.Name || c.Name == Sync.Name || c.Name == Help.Name
	})
}

// Localize takes commands, one to a line, and puts /stateward before each that needs it in this language.
func (l Language) Localize(commands string) string {
	lines := strings.Split(commands, "\n")
	for i, line := range lines {
		line = strings.TrimPrefix(line, "/")
		if c, _, ok := l.lookUp(line); ok && c.Prefixed {
			lines[i] = "/" + Prefix + " " + line
		}
	}
	return strings.Join(lines, "\n")
}
