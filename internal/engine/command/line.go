package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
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
		// A misspelt /reject is a near miss instead, which spares the commands that were carried out beside one.
		meantForUs := prefixed || !c.Prefixed && c.Name != Reject.Name && startsWithOurID(c, rest)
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
		return l.parseAs(command, args)
	}
	calls := make([]contract.Call, len(sameName))
	for i, c := range sameName {
		call, mistake := l.parseAs(c, args)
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

// parseAs parses the arguments as those of one command, and refuses a call that does not say what the writer means.
func (l Language) parseAs(c contract.Command, args string) (contract.Call, *contract.Refusal) {
	call, mistake := parseArgs(c, args)
	if c.Question != nil {
		mistake = cmp.Or(c.Question(call), mistake)
	}
	if !l.isLiteral {
		mistake = cmp.Or(questionRange(c, args), mistake)
	}
	if mistake == nil && !l.allowsPlaceholders {
		mistake = refusePlaceholder(c, call)
	}
	return call, mistake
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
	distance := levenshtein.ComputeDistance(typed, name)
	return distance == 1 || distance == 2 && sortedLetters(typed) == sortedLetters(name)
}

func sortedLetters(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }

// versionOrNumber matches what other bots' commands take, as in "/ship v1.2" and "/lock 30".
var versionOrNumber = lazyregexp.New(`^(?:v[0-9].*|[0-9]+(?:\.[0-9].*)?)$`)

// startsWithOurID reports whether the first argument looks like an id or key that c takes. That
// tells a misspelt command of ours from another bot's command, such as /ship or /lock.
func startsWithOurID(c contract.Command, args string) bool {
	first := trimPunctuation(leadingWord(args))
	if c.Name == Reject.Name {
		return idLike.MatchString(first) && !versionOrNumber.MatchString(first)
	}
	if len(c.Params) == 0 || c.Params[0].Pattern == nil {
		return false
	}
	isID := c.Params[0].Pattern.MatchString(first) && strings.ContainsAny(first, "0123456789.")
	return isID && (!versionOrNumber.MatchString(first) || c.Name == Confirm.Name)
}

// startsWithShorthand reports whether the first argument is shorthand that c takes, such as a bare number.
func startsWithShorthand(c contract.Command, args string) bool {
	return len(c.Params) > 0 && c.Params[0].IsShorthand(trimPunctuation(leadingWord(args)))
}
