package command

import (
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// printedPlaceholder matches the words that we print in an offered command where the writer has to fill
// something in. Such a word is the whole value, or a part of it as in "what=WHAT,count=1".
var printedPlaceholder = lazyregexp.New(`(?:^|^what=|,baseline=)` +
	`(REASON|ANSWER|TEXT|COMMAND|RESULT|BRANCH|NUMBER|COMMIT|WHAT|VALUE|PATH)(?:$|,count=)`)

// blankFor returns what a suggestion has in place of a missing argument.
func blankFor(param contract.Param) string {
	if param.Kind == contract.Option {
		return optionPrefix(param) + "VALUE"
	}
	return strings.ToUpper(param.Name)
}

// isPlaceholder reports whether a value is one of our placeholders, which the writer has pasted without filling it in.
func isPlaceholder(param contract.Param, value string) bool {
	value = strings.Trim(value, "`*_\"“”.! ")
	word := strings.Trim(value, "<>[]{}")
	if word != value {
		word = strings.ToUpper(word) // Brackets mark a placeholder in any case, as in <reason>.
	}
	switch param.Kind {
	case contract.Rest:
		return strings.EqualFold(word, param.Name) || printedPlaceholder.MatchString(word)
	case contract.Option:
		return word == "X" || printedPlaceholder.MatchString(word)
	default: // Another word in capitals may be meant, as in "/pref column.type TEXT".
		return word == strings.ToUpper(param.Name)
	}
}

// refusePlaceholder returns a refusal if one of a call's arguments is a placeholder, and otherwise nil.
// It suggests nothing, since only the writer knows what belongs there.
func refusePlaceholder(c contract.Command, call contract.Call) *contract.Refusal {
	for _, param := range c.Params {
		for _, value := range call.Args[param.Name] {
			if _, reason, found := strings.Cut(value, " "); found && c.Name == Reject.Name && isPlaceholder(param, reason) {
				value = reason // Its one argument holds both the subject and the reason.
			}
			if isPlaceholder(param, value) {
				return wordingMistake(nil, "%.60q is only a placeholder; post the command again, with your own words in its place", value)
			}
		}
	}
	return nil
}
