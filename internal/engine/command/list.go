package command

import (
	"regexp"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// listSeparator matches what can stand between two words of a list.
var listSeparator = regexp.MustCompile(`^[ ,]*(?:(?i:and|&) +)?`)

// list consumes words that match the parameter. Commas always separate them.
// So do spaces and "and", unless text follows: a reason may start with the id
// of another finding, and guessing wrong would decide on that one too.
func (p *argParser) list(param contract.Param) *contract.Refusal {
	last := len(p.command.Params) - 1
	textIsNext := last == 1 && p.command.Params[last].Kind == contract.Rest

	var doubtful, asText string // the first word that no comma led to, and the call if text starts there
	for separator := ""; ; separator = listSeparator.FindString(p.rest) {
		typed := leadingWord(p.rest[len(separator):])
		value, comma := trimPunctuation(typed), strings.Contains(separator, ",")
		if !param.Pattern.MatchString(value) {
			if comma && isMistypedID(separator, value) {
				return p.refuse("%.40q in the list is not one of the %s", typed, param.Name)
			}
			break
		}
		if textIsNext && separator != "" && !comma && doubtful == "" {
			doubtful, asText = value, p.command.Spell(p.call)+":"+p.rest
		}
		p.add(param, value)
		p.rest = p.rest[len(separator)+len(typed):]
		if textIsNext && strings.ContainsAny(typed[len(typed)-1:], ":.;") {
			break
		}
	}
	if p.rest = strings.TrimLeft(p.rest, " ,"); doubtful != "" && p.rest != "" {
		asList := p.command.Spell(p.call) + " " + p.rest
		return wordingMistake([]string{asList, asText}, "it is unclear whether %s is one of the %s or starts the text after them", doubtful, param.Name)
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

// trimPunctuation takes from a word the punctuation that prose puts around it.
func trimPunctuation(word string) string { return strings.Trim(strings.TrimRight(word, ":.;"), "`*") }
