package command

import (
	"regexp"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// listSeparator matches what can stand between two words of a list.
var listSeparator = regexp.MustCompile(`^[ ,]*(?:(?i:and|&) +)?`)

// list consumes the words that match the parameter's pattern.
//
// Commas always separate the words. So do spaces and "and", unless free text follows the list. In
// "/skip F1 F2 covers it", F2 may be in the list or may start the reason. A wrong guess would
// skip F2 too, so the line is refused and both readings are suggested.
func (p *argParser) list(param contract.Param) *contract.Refusal {
	params := p.command.Params
	textIsNext := len(params) == 2 && params[1].Kind == contract.Rest

	var ambiguous string // the first word, other than the list's first, with no comma before it
	var asText string    // the call as it reads if that word starts the text
	for separator := ""; ; separator = listSeparator.FindString(p.rest) {
		typed := leadingWord(p.rest[len(separator):])
		value := trimPunctuation(typed)
		afterComma := strings.Contains(separator, ",")
		if !param.Pattern.MatchString(value) {
			if afterComma && isMistypedID(separator, value) {
				return p.refuse("%.40q in the list is not one of the %s", typed, param.Name)
			}
			break
		}
		if textIsNext && separator != "" && !afterComma && ambiguous == "" {
			ambiguous = value
			asText = p.command.Spell(p.call) + ":" + p.rest
		}
		p.add(param, value)
		p.rest = p.rest[len(separator)+len(typed):]
		if textIsNext && strings.ContainsAny(typed[len(typed)-1:], ":.;") {
			break // The punctuation ends the list.
		}
	}
	p.rest = strings.TrimLeft(p.rest, " ,")
	if ambiguous != "" && p.rest != "" {
		asList := p.command.Spell(p.call) + " " + p.rest
		return wordingMistake([]string{asList, asText},
			"it is unclear whether %s is one of the %s or starts the text after them", ambiguous, param.Name)
	}
	return nil
}

// isMistypedID reports whether the word after a comma is a mistyped id, as in
// "F3,G5" and "F3, 5", rather than the start of a sentence.
func isMistypedID(separator, word string) bool {
	const digits = "0123456789"
	return strings.ContainsAny(word, digits) && (separator == "," || strings.Trim(word, digits) == "")
}

// leadingWord returns s up to its first space or comma.
func leadingWord(s string) string {
	if i := strings.IndexAny(s, " ,"); i >= 0 {
		return s[:i]
	}
	return s
}

// trimPunctuation removes the closing punctuation, backticks and stars that people put around a word.
func trimPunctuation(word string) string { return strings.Trim(strings.TrimRight(word, ":.;"), "`*") }
