package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/stateward/stateward/internal/contract"
)

// parseLine reads a line that followed a slash. The command that it returns
// is the one meant, even by mistake; it is zero if the line is not for us.
func (l Language) parseLine(line string) (contract.Command, contract.Call, *contract.Refusal) {
	word, rest := firstWord(line)
	if word != Prefix && isTypoOf(word, Prefix) {
		return Help, contract.Call{}, wordingMistake([]string{"/" + Prefix + " " + cmp.Or(rest, Help.Name)}, "there is no command /%s; did you mean /%s?", word, Prefix)
	}
	prefixed := word == Prefix
	if prefixed {
		line = cmp.Or(strings.TrimPrefix(rest, "/"), Help.Name)
		word, rest = firstWord(line)
	}

	if c, args, ok := l.lookUp(line); ok && (prefixed || !c.Prefixed) {
		call, refusal := l.parseCall(c, args)
		return c, call, refusal
	}
	for _, c := range l.commands {
		if isTypoOf(word, c.Name) && (prefixed || !c.Prefixed && startsWithOurID(c, rest)) {
			return c, contract.Call{}, wordingMistake([]string{strings.TrimSpace(c.Invocation() + " " + rest)}, "there is no command %q; did you mean %q?", word, c.Name)
		}
	}
	if prefixed {
		return Help, contract.Call{}, wordingMistake([]string{Help.Sample()}, "there is no command %.40q", word)
	}
	return contract.Command{}, contract.Call{}, nil
}

// parseCall parses the arguments of a command, once for each contract that declares its name.
func (l Language) parseCall(first contract.Command, args string) (contract.Call, *contract.Refusal) {
	namesakes := slices.DeleteFunc(slices.Clone(l.commands), func(c contract.Command) bool { return c.Name != first.Name })
	if len(namesakes) == 1 {
		return parseArgs(first, args)
	}
	readings := make([]contract.Call, len(namesakes))
	for i, c := range namesakes {
		var mistake *contract.Refusal
		if readings[i], mistake = parseArgs(c, args); mistake != nil {
			mistake.Try, readings[i].Mistake = Language{[]contract.Command{c}}.correctSuggestions(mistake.Try, maxCorrections), mistake
		}
	}
	readings[0].Alternatives = readings[1:]
	return readings[0], nil
}

// maxCorrections is how many mistakes one line can have: in the prefix, the name and the arguments.
const maxCorrections = 3

// correctSuggestions mends offers until they parse. Correcting one mistake can lay bare
// the next: /skpi F12 becomes /skip F12, which still lacks its reason.
// After so many rounds it settles for the command's example.
func (l Language) correctSuggestions(offers []string, rounds int) []string {
	var lines []string
	for _, offer := range offers {
		c, call, next := l.parseLine(strings.TrimPrefix(offer, "/"))
		if !slices.ContainsFunc(call.Alternatives, func(other contract.Call) bool { return other.Mistake == nil }) {
			next = cmp.Or(next, call.Mistake)
		}
		switch {
		case next == nil:
			lines = append(lines, offer)
		case rounds == 0:
			lines = append(lines, c.Sample())
		default:
			lines = append(lines, l.correctSuggestions(next.Try, rounds-1)...)
		}
	}
	return slices.Compact(lines)
}

// lookUp returns the command with the longest name that starts a line, and the rest of the line.
func (l Language) lookUp(line string) (command contract.Command, args string, ok bool) {
	first, afterFirst := firstWord(line)
	second, afterSecond := firstWord(afterFirst)
	for _, typed := range [][2]string{{first + " " + second, afterSecond}, {first, afterFirst}} {
		for _, c := range l.commands {
			if c.Name == typed[0] || c.Alias != "" && c.Alias == typed[0] {
				return c, typed[1], true
			}
		}
	}
	return contract.Command{}, "", false
}

// firstWord splits off a command's name, in lower case and without a colon or comma after it.
func firstWord(line string) (word, rest string) {
	word, rest, _ = strings.Cut(line, " ")
	return strings.ToLower(strings.TrimRight(word, ":,")), strings.TrimSpace(rest)
}

// isTypoOf reports whether one slip of the fingers turns name into typed.
func isTypoOf(typed, name string) bool {
	letters := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	if len(typed) > len(name)+2 || strings.Contains(typed, "/") {
		return false
	}
	distance := levenshtein.ComputeDistance(typed, name)
	return distance == 1 || distance == 2 && letters(typed) == letters(name)
}

// startsWithOurID tells a misspelt command of ours from another bot's, such as
// /ship or /lock: its first argument must look like an id or key of ours.
func startsWithOurID(c contract.Command, args string) bool {
	if len(c.Params) == 0 || c.Params[0].Pattern == nil {
		return false
	}
	first := trimPunctuation(leadingWord(args))
	return c.Params[0].Pattern.MatchString(first) && strings.ContainsAny(first, "0123456789.")
}

func wordingMistake(try []string, format string, args ...any) *contract.Refusal {
	return &contract.Refusal{Cause: fmt.Sprintf(format, args...), Try: try, InWording: true}
}
