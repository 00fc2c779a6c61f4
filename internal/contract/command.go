package contract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// A Command declares something that can be said in a comment.
// Parsing, permission, help and the reference all come from it.
type Command struct {
	Name     string // one word or two
	Alias    string // another name for it, if any
	Params   []Param
	Who      Role
	Prefixed bool   // it is only understood after /stateward
	Help     string // one sentence of Markdown
	Example  string // the arguments of an example
	Format   string // the format that declares it; empty for a built-in command

	// Common is true for the one or two commands of a format that the help shows first.
	Common bool

	// Question, if not nil, returns a question for the writer if a call probably does not say what they meant,
	// and otherwise nil. It may get a call whose later arguments are missing.
	Question func(Call) *Refusal
}

// A Role is a kind of person who may use a command.
type Role string

// The roles.
const (
	Owners  Role = "owners"
	Writers Role = "anyone with write access"
)

// A Param is one argument of a command.
type Param struct {
	Name     string
	Kind     ParamKind
	Optional bool
	Pattern  *lazyregexp.Regexp // what each value must match, if not nil

	// Shorthand, if not nil, matches further values of a List that are also ordinary words, such as a bare number.
	// They count only where they cannot be the start of the text after the list.
	Shorthand *lazyregexp.Regexp

	// Guess, if not nil, returns the value that was probably meant by a word that is no value, or "".
	// A guess is suggested to the writer, and never runs.
	Guess func(word string) string
}

// A ParamKind says how an argument is written. A command's parameters come in this order.
type ParamKind int

// The kinds of parameter.
const (
	List   ParamKind = iota // words separated by commas
	Word                    // one word, or several in quotes
	Option                  // --name and a Word; it may be repeated
	Switch                  // --name alone
	Rest                    // the rest of the line
)

// Invocation returns the shortest way to name the command, such as "/skip".
func (c Command) Invocation() string {
	if c.Prefixed {
		return "/stateward " + c.Name
	}
	return "/" + c.Name
}

// Usage returns the command with placeholders, such as "/unskip FINDINGS [reason]".
func (c Command) Usage() string {
	words := []string{c.Invocation()}
	for _, p := range c.Params {
		word := p.Placeholder()
		if p.Optional {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Sample returns the command's example, ready to paste.
func (c Command) Sample() string { return strings.TrimSpace(c.Invocation() + " " + c.Example) }

// Spell returns a call of the command as it would be typed.
func (c Command) Spell(call Call) string {
	words := []string{c.Invocation()}
	for _, p := range c.Params {
		for i, value := range call.Args[p.Name] {
			switch {
			case p.Kind == List && i > 0:
				words[len(words)-1] += "," + value
			case p.Kind == Option:
				words = append(words, "--"+p.Name, quote(value))
			case p.Kind == Switch:
				words = append(words, "--"+p.Name)
			case p.Kind == Word:
				words = append(words, quote(value))
			case p.Kind == Rest && len(c.Params) == 2 && mayEndRange.MatchString(value):
				words[len(words)-1] += ":"
				words = append(words, value)
			case p.Kind == Rest && c.needsDash(value):
				words = append(words, "-", value)
			default:
				words = append(words, value)
			}
		}
	}
	return strings.Join(words, " ")
}

// mayEndRange matches a text whose start would be read as the end of a range, after a dash or on its own.
var mayEndRange = lazyregexp.New(`(?i)^(?:(?:to|through|thru|until) +)?(?:\w[^ ]*)?[0-9]`)

// needsDash reports whether a text needs a dash before it, because its start
// could be read as punctuation, an option or more of the command's list.
func (c Command) needsDash(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	if unicode.IsPunct(first) {
		return true
	}
	words := strings.Fields(strings.ReplaceAll(text, ",", " "))
	return c.Params[0].Kind == List && slices.ContainsFunc(words[:min(2, len(words))], func(word string) bool {
		return strings.ContainsAny(word, "0123456789") || c.Params[0].IsShorthand(strings.TrimRight(word, ":.;"))
	})
}

// IsShorthand reports whether a word matches the parameter's Shorthand.
func (p Param) IsShorthand(word string) bool {
	return p.Shorthand != nil && p.Shorthand.MatchString(word)
}

// quote puts a word that needs them in quotation marks, of a kind that it does not hold.
func quote(word string) string {
	first, _ := utf8.DecodeRuneInString(word)
	if !strings.Contains(word, " ") && strings.TrimRight(word, ":,") == word && first != '`' && !unicode.Is(unicode.Quotation_Mark, first) {
		return word
	}
	switch {
	case !strings.ContainsAny(word, `"“”`):
		return `"` + word + `"`
	case !strings.ContainsAny(word, "'’"):
		return "'" + word + "'"
	}
	return "«" + word + "»"
}

// Placeholder returns what stands for the parameter in a usage line.
func (p Param) Placeholder() string {
	switch p.Kind {
	case Option:
		return "--" + p.Name + " X"
	case Switch:
		return "--" + p.Name
	case Rest:
		return p.Name
	default:
		return strings.ToUpper(p.Name)
	}
}

// A Call is one use of a command.
type Call struct {
	Name   string              // the command's Name, never its Alias
	Args   map[string][]string // by the parameter's name
	Format string              // the format that declares the command

	// Several formats may declare a command of one name, each with its own
	// parameters, and only their files can tell which is meant. So the line is
	// read once for each. Alternatives are the other readings. A reading that
	// fails is kept, with its Mistake and as many arguments as it got.
	// A format is never given a call that has either of these set.
	Alternatives []Call
	Mistake      *Refusal
}

// Readings returns the call and its alternatives, each on its own.
func (c Call) Readings() []Call {
	readings := append([]Call{c}, c.Alternatives...)
	readings[0].Alternatives = nil
	return readings
}

// Arg returns the last value of a parameter, or "".
func (c Call) Arg(name string) string {
	if values := c.Args[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
