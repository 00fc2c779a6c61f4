package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/stateward/stateward/internal/contract"
)

// parseLine reads a line, given without its leading slash. It returns the command that the writer
// meant, even if the line has a mistake. That command is zero if the line is not meant for us.
func (l Language) parseLine(line string) (contract.Command, contract.Call, *contract.Refusal) {
	word, rest := firstWord(line)
	if word != Prefix && isTypoOf(word, Prefix) {
		suggestion := "/" + Prefix + " " + cmp.Or(rest, Help.Name)
		mistake := wordingMistake([]string{suggestion}, "there is no command /%s; did you mean /%s?", word, Prefix)
		return Help, contract.Call{}, mistake
	}
	prefixed := word == Prefix
	if prefixed {
		line = cmp.Or(strings.TrimPrefix(rest, "/"), Help.Name)
		word, rest = firstWord(line)
	}

	if c, args, ok := l.lookUp(line); ok && (prefixed || !c.Prefixed) {
		call, mistake := l.parseCall(c, args)
		return c, call, mistake
	}
	for _, c := range l.commands {
		if !isTypoOf(word, c.Name) {
			continue
		}
		meantForUs := prefixed || !c.Prefixed && startsWithOurID(c, rest)
		if meantForUs {
			suggestion := strings.TrimSpace(c.Invocation() + " " + rest)
			mistake := wordingMistake([]string{suggestion}, "there is no command %q; did you mean %q?", word, c.Name)
			return c, contract.Call{}, mistake
		}
	}
	if prefixed {
		return Help, contract.Call{}, wordingMistake([]string{Help.Sample()}, "there is no command %.40q", word)
	}
	return contract.Command{}, contract.Call{}, nil
}

// parseCall parses the arguments of a command.
//
// Several formats may declare commands of the same name, and the line alone does not say which is meant.
// The arguments are then parsed once for each format. The first call is returned with the others as its
// Alternatives, and each carries its own Mistake instead of the line being refused.
func (l Language) parseCall(command contract.Command, args string) (contract.Call, *contract.Refusal) {
	sameName := slices.DeleteFunc(slices.Clone(l.commands), func(c contract.Command) bool { return c.Name != command.Name })
	if len(sameName) == 1 {
		return parseArgs(command, args)
	}
	calls := make([]contract.Call, len(sameName))
	for i, c := range sameName {
		call, mistake := parseArgs(c, args)
		if mistake != nil {
			onlyThisCommand := Language{commands: []contract.Command{c}}
			mistake.Try = onlyThisCommand.correctSuggestions(mistake.Try, maxCorrections)
			call.Mistake = mistake
		}
		calls[i] = call
	}
	calls[0].Alternatives = calls[1:]
	return calls[0], nil
}

// maxCorrections is how many mistakes one line can have: in the prefix, the name and the arguments.
const maxCorrections = 3

// correctSuggestions corrects the lines that a refusal suggests until they parse. Correcting one
// mistake can reveal the next: /skpi F12 becomes /skip F12, which still lacks its reason. A line that
// is still wrong after the given number of rounds is replaced by the command's example.
func (l Language) correctSuggestions(suggestions []string, rounds int) []string {
	var lines []string
	for _, suggestion := range suggestions {
		c, call, mistake := l.parseLine(strings.TrimPrefix(suggestion, "/"))
		alternativeParses := slices.ContainsFunc(call.Alternatives, func(other contract.Call) bool { return other.Mistake == nil })
		if mistake == nil && !alternativeParses {
			mistake = call.Mistake
		}
		switch {
		case mistake == nil:
			lines = append(lines, suggestion)
		case rounds == 0:
			lines = append(lines, c.Sample())
		default:
			lines = append(lines, l.correctSuggestions(mistake.Try, rounds-1)...)
		}
	}
	return slices.Compact(lines)
}

// lookUp returns the command with the longest name that starts a line, and the rest of the line.
func (l Language) lookUp(line string) (command contract.Command, args string, ok bool) {
	first, afterFirst := firstWord(line)
	second, afterSecond := firstWord(afterFirst)
	if c, ok := l.named(first + " " + second); ok {
		return c, afterSecond, true
	}
	if c, ok := l.named(first); ok {
		return c, afterFirst, true
	}
	return contract.Command{}, "", false
}

// named returns the first command that has this name or alias.
func (l Language) named(name string) (contract.Command, bool) {
	for _, c := range l.commands {
		if c.Name == name || c.Alias != "" && c.Alias == name {
			return c, true
		}
	}
	return contract.Command{}, false
}

// firstWord splits off a command's name, in lower case and without a colon or comma after it.
func firstWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(line, " ")
	return strings.ToLower(strings.TrimRight(word, ":,")), strings.TrimSpace(rest)
}

// isTypoOf reports whether typed is name with one letter added, dropped or changed, or with two letters swapped.
func isTypoOf(typed, name string) bool {
	if len(typed) > len(name)+2 || strings.Contains(typed, "/") {
		return false
	}
	sortedLetters := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	distance := levenshtein.ComputeDistance(typed, name)
	return distance == 1 || distance == 2 && sortedLetters(typed) == sortedLetters(name)
}

// startsWithOurID reports whether the first argument looks like an id or key that c takes. That
// tells a misspelt command of ours from another bot's command, such as /ship or /lock.
func startsWithOurID(c contract.Command, args string) bool {
	if len(c.Params) == 0 || c.Params[0].Pattern == nil {
		return false
	}
	first := trimPunctuation(leadingWord(args))
	return c.Params[0].Pattern.MatchString(first) && strings.ContainsAny(first, "0123456789.")
}

// wordingMistake returns a refusal of how a line is written. Try holds the lines to suggest instead.
func wordingMistake(try []string, format string, args ...any) *contract.Refusal {
	return &contract.Refusal{Cause: fmt.Sprintf(format, args...), Try: try, InWording: true}
}
