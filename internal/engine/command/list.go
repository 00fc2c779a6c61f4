package command

import (
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// listSeparator matches what can stand between two words of a list.
var listSeparator = lazyregexp.New(`^[ ,]*(?:(?i:and|&) +)?`)

// list consumes the words that are values of the parameter.
//
// Commas always separate the words. So do spaces and "and", unless free text follows the list. In
// "/skip F1 F2 covers it", F2 may be in the list or may start the reason. A wrong guess would
// skip F2 too, so the line is refused and both readings are suggested.
func (p *argParser) list(param contract.Param) *contract.Refusal {
	var ambiguous string // the first word that may be in the list or may start the text
	var asText string    // the call as it reads if that word starts the text
	for separator := ""; ; separator = listSeparator.FindString(p.rest) {
		typed := leadingWord(p.rest[len(separator):])
		value, afterValue := trimPunctuation(typed), p.rest[len(separator)+len(typed):]
		place := p.placeOf(param, separator, value)
		if place == outsideList {
			if isMistypedID(param, separator, value) {
				return p.mistypedID(param, typed, afterValue)
			}
			break
		}
		if place == eitherPlace && ambiguous == "" {
			ambiguous = value
			asText = p.command.Spell(p.call) + ": " + strings.TrimLeft(p.rest, " ,")
		}
		p.add(param, value)
		p.rest = afterValue
		if p.textFollowsList() && strings.ContainsAny(typed[len(typed)-1:], ":.;") {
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

func (p *argParser) textFollowsList() bool {
	params := p.command.Params
	return len(params) == 2 && params[1].Kind == contract.Rest
}

// A place says whether a word belongs to a list.
type place int

const (
	outsideList place = iota
	insideList
	eitherPlace // it may be in the list, or start the text after it
)

// placeOf says whether the word after a separator belongs to the list that is being read.
func (p *argParser) placeOf(param contract.Param, separator, word string) place {
	earlier := p.call.Args[param.Name]
	isValue := param.Pattern.MatchString(word)
	switch {
	case len(earlier) == 0 && isPlaceholder(param, word):
		return insideList
	case !isValue && !param.IsShorthand(word):
		return outsideList
	case len(earlier) == 0 || !p.textFollowsList():
		return insideList
	case isValue && strings.Contains(separator, ","):
		return insideList
	case isValue:
		return eitherPlace
	}

	// The word is shorthand, and so may well start the text, as in "F4 2 weeks is too long" and "F4, cosmetic only".
	startsWithShorthand := param.IsShorthand(earlier[0])
	switch {
	case separator == "," && (hasDigit(word) || startsWithShorthand):
		return insideList
	case startsWithShorthand && hasDigit(word) == hasDigit(earlier[0]):
		return eitherPlace
	case strings.Contains(separator, ",") && isNumber(word):
		return eitherPlace
	}
	return outsideList
}

// isMistypedID reports whether the word after a separator is a mistyped id,
// as in "F3,G5", rather than the start of a sentence.
func isMistypedID(param contract.Param, separator, word string) bool {
	if separator == "," {
		return hasDigit(word)
	}
	return strings.Contains(separator, ",") && isNumber(word) && !param.IsShorthand(word)
}

// mistypedID returns the refusal for a word in a list that is no value. It suggests a guess, or the list without the word.
func (p *argParser) mistypedID(param contract.Param, typed, rest string) *contract.Refusal {
	refusal := p.refuse(strings.TrimLeft(rest, " "), "%.40q in the list is not one of the %s", typed, param.Name)
	if meant := guess(param, typed); meant != "" {
		refusal.Try = []string{p.command.Spell(p.call) + "," + meant + rest}
	}
	return refusal
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// leadingWord returns s up to its first space or comma.
func leadingWord(s string) string {
	if i := strings.IndexAny(s, " ,"); i >= 0 {
		return s[:i]
	}
	return s
}

// trimPunctuation removes the closing punctuation, backticks, stars and invisible marks around a word.
func trimPunctuation(word string) string {
	return strings.Trim(strings.TrimRight(strings.TrimFunc(word, isInvisible), ":.;"), "`*")
}
