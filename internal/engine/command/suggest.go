package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A suggestion is always built from what the person typed, with a placeholder for whatever is missing.
// It is never a command's example, which would act on something that they did not name.

// wordingMistake returns a refusal of how a line is written. Try holds the lines to suggest instead.
func wordingMistake(try []string, format string, args ...any) *contract.Refusal {
	return &contract.Refusal{Cause: fmt.Sprintf(format, args...), Try: try, InWording: true}
}

// refuse returns a refusal that gives the cause and the command's usage.
// It suggests the arguments that have been read so far, followed by rest.
func (p *argParser) refuse(rest, format string, args ...any) *contract.Refusal {
	suggestion := strings.TrimSpace(p.command.Spell(p.call) + " " + rest)
	return wordingMistake([]string{suggestion}, "%s; the form is %s", fmt.Sprintf(format, args...), p.command.Usage())
}

// missingArgument returns the refusal for a required parameter that has no usable value.
func (p *argParser) missingArgument(param contract.Param) *contract.Refusal {
	name := p.command.Invocation()
	if param.Kind == contract.Rest {
		suggestion := p.command.Spell(p.call) + " " + blankFor(param)
		return wordingMistake([]string{suggestion}, "%s needs its %s, on the same line", name, param.Name)
	}
	word, afterWord, _ := strings.Cut(p.rest, " ")
	if word == "" {
		return p.refuse(blankFor(param), "%s needs %s", name, param.Placeholder())
	}
	rest := blankFor(param) + " " + p.rest // The word may be the start of the reason, so it stays.
	if meant := guess(param, word); meant != "" {
		rest = optionPrefix(param) + meant + " " + afterWord
	} else if param.Kind == contract.Option || hasDigit(word) {
		rest = blankFor(param) + " " + afterWord
	}
	return p.refuse(rest, "%s needs %s, which %.40q is not", name, param.Placeholder(), word)
}

// guess returns the value or list of values that a word was probably meant to be, or "".
func guess(param contract.Param, word string) string {
	var values []string
	for typed := range strings.SplitSeq(strings.TrimRight(word, ","), ",") {
		value := strings.Trim(typed, "()[]<>{}\"'“”‘’«»`*_:;.!?")
		if param.Pattern == nil || !param.Pattern.MatchString(value) && !param.IsShorthand(value) {
			if param.Guess == nil {
				return ""
			}
			value = param.Guess(value)
		}
		if value == "" {
			return ""
		}
		values = append(values, value)
	}
	return strings.Join(values, ",")
}

// unknownOption returns the refusal for an option that the command does not have.
func (p *argParser) unknownOption(name, rest string) *contract.Refusal {
	i := slices.IndexFunc(p.command.Params, func(param contract.Param) bool {
		return optionPrefix(param) != "" && isTypoOf(strings.ToLower(name), param.Name)
	})
	if i >= 0 {
		rest = optionPrefix(p.command.Params[i]) + rest
	}
	return p.refuse(rest, "%s has no option --%.40s", p.command.Invocation(), name)
}

// optionPrefix returns what is typed before a parameter's value: "--name " for an option or switch, and otherwise nothing.
func optionPrefix(param contract.Param) string {
	if param.Kind == contract.Option || param.Kind == contract.Switch {
		return "--" + param.Name + " "
	}
	return ""
}

// maxCorrections is how many mistakes in one line are corrected, one after the other.
const maxCorrections = 6

// correctSuggestions corrects the lines that a refusal suggests until they parse, apart from their placeholders.
// Correcting one mistake can reveal the next: /skpi F12 becomes /skip F12, which still lacks its reason.
// A line that is still wrong after the given number of rounds is replaced by the command's empty form.
func (l Language) correctSuggestions(suggestions []string, rounds int) []string {
	const mostOffered = 2
	l.allowsPlaceholders = true
	var lines []string
	for _, suggestion := range suggestions {
		suggestion = l.Localize(suggestion)
		c, call, mistake := l.parseLine(strings.TrimPrefix(suggestion, "/"))
		if mistake == nil && !someReadingParses(call) {
			mistake = call.Mistake
		}
		switch {
		case mistake == nil:
			lines = append(lines, suggestion)
		case rounds == 0:
			lines = append(lines, emptyForm(c))
		default:
			lines = append(lines, l.correctSuggestions(mistake.Try, rounds-1)...)
		}
	}
	lines = slices.Compact(lines)
	return lines[:min(len(lines), mostOffered)]
}

func someReadingParses(call contract.Call) bool {
	return slices.ContainsFunc(call.Readings(), func(reading contract.Call) bool { return reading.Mistake == nil })
}

// emptyForm returns a command with a placeholder for each argument that it needs.
func emptyForm(c contract.Command) string {
	words := []string{c.Invocation()}
	for _, param := range c.Params {
		if !param.Optional {
			words = append(words, blankFor(param))
		}
	}
	return strings.Join(words, " ")
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
