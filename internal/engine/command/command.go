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
	"cmp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// Prefix can stand before any command: /stateward skip.
const Prefix = "stateward"

// These commands are built in, as are [Confirm] and [Reject]. They belong to no format.
var (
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

	isLiteral bool // see [Language.Literal]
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

// Literal returns the language that does not ask about a range with spaces, or about the words beside a /confirm.
// Earlier versions did not ask, so it serves to read again a comment that is known to have been carried out.
func (l Language) Literal() Language {
	l.isLiteral = true
	return l
}

// A Script is what one comment asks for.
type Script struct {
	// Calls are in the order in which they were written. There are none if Mistake is set.
	Calls []contract.Call

	// Mistake explains the first line that is meant for us but cannot be understood, or is nil.
	Mistake *contract.Refusal

	// LacksCode is true if the Mistake is a /confirm without a code. Only the pull request can say what to post instead.
	LacksCode bool

	// Unprefixed is set if no line is surely meant for us, but one would be an owner's command with /stateward before it,
	// such as /approve. Other bots have those too, so it deserves its hint only where it would have an effect.
	Unprefixed *Unprefixed

	// PassedOver holds, ready to post, the lines beside the Calls that look like commands but do not run.
	PassedOver string

	// Needs is the highest role that any line requires of the comment's author.
	// It is empty if no line is meant for us.
	Needs contract.Role
}

// Parse reads the body of a comment.
func (l Language) Parse(body string) Script {
	var s Script
	var confirms bool // a line confirms, or is meant to
	comment := readComment(body)
	for _, line := range comment.commands {
		command, call, mistake := l.parseLine(line)
		if command.Name == "" {
			continue
		}
		s.require(command.Who)
		s.Calls = append(s.Calls, call)
		s.Mistake = cmp.Or(s.Mistake, mistake)
		confirms = confirms || command.Name == Confirm.Name
	}
	if s.Mistake == nil && s.Syncs() && len(s.FormatCalls())+len(s.Rejections()) > 0 {
		s.Mistake = wordingMistake([]string{Sync.Sample()},
			"a sync makes a commit of its own; post the other commands in another comment")
		confirms = false // no one comment can be offered instead
	}

	switch misses := l.nearMisses(comment.visible); {
	case s.Mistake != nil:
		s.Mistake.Try = l.correctSuggestions(s.Mistake.Try, maxCorrections)
	case len(s.Calls) == 0:
		s.Mistake = l.hint(misses)
		for _, miss := range misses {
			s.require(miss.command.Who)
			confirms = confirms || miss.command.Name == Confirm.Name
		}
	case len(misses) > 0:
		s.PassedOver = l.hint(misses).Try[0]
	}
	if confirms && !l.isLiteral {
		s.Mistake = l.questionConfirmation(comment, s.Mistake)
	}
	if s.Mistake != nil {
		s.Calls, s.PassedOver = nil, ""
		s.LacksCode = confirms && slices.ContainsFunc(s.Mistake.Try, codePlaceholder.MatchString)
	}
	if s.LacksCode {
		s.Mistake = wordingMistake(nil, "/confirm needs the code of what you agree to; the status comment on the pull request has the line to post")
	}
	if s.Needs == "" {
		s.Unprefixed = l.findUnprefixed(comment.commands)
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
