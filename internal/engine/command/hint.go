package command

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/contract"
)

// A near miss is a line that is plainly meant as a command, but is not written as one. It gets a hint and
// never runs: the check reads old comments again as proof, so a line that once did nothing must never gain an effect.
type nearMiss struct {
	line        string // as it should have been written
	who         contract.Role
	mayBeQuoted bool
}

// slashes holds the slash, and what gets typed in its place.
const slashes = `/\／⁄∕`

var (
	// markup matches the markers of a list item, a task or a heading, and tags that neither quote nor hide.
	markup = regexp.MustCompile(`(?i)^(?:(?:[-+*•]|[0-9]+[.)]|\[[ x]\]|#{1,6}) +|(?:<(?:img|p|div|br|b|strong)\b[^>]*>|<!--.*?-->) *)+`)

	closingTags = regexp.MustCompile(`(?i)(?: *(?:</(?:p|div|b|strong)>|<br ?/?>|<!--.*?-->))+$`)

	// greeting matches the mentions and the words of assent that people put before a command.
	greeting = regexp.MustCompile(`(?i)^(?:(?:@[\w/-]+(?:\[bot\])?|ok|okay|yes|sure|lgtm|thanks|please|pls)[,.:!]? +)+`)

	// gluedID matches a command's name with no space before its id, as in "skipF4".
	gluedID = regexp.MustCompile(`^([A-Za-z]+)([A-Za-z]-?[0-9]+\b)`)
)

// nearMisses returns the near misses among a comment's visible lines.
//
// A line with markup around it may only be shown, as in "You can post:" and a list. So it counts
// only if no unfinished sentence leads up to it. So does a line in a block of code.
func (l Language) nearMisses(lines []visibleLine) []nearMiss {
	var misses []nearMiss
	var prose string // the last line that was neither a command nor a near miss
	for _, line := range lines {
		if line.isCommand {
			if c, _, _ := l.parseLine(strings.TrimPrefix(line.text, "/")); c.Name != "" {
				continue
			}
		}
		text, hasMarkup := withoutMarkup(line.text)
		afterSentence := !line.isCode && (strings.HasSuffix(prose, ".") || strings.HasSuffix(prose, "!"))
		onlyShown := (hasMarkup || line.isCode) && prose != "" && !afterSentence
		if miss, ok := l.repair(text); ok && !onlyShown {
			miss.mayBeQuoted = line.mayBeQuoted
			misses = append(misses, miss)
		} else {
			prose = line.text
		}
	}
	return misses
}

// withoutMarkup returns a line without invisible marks, and without the markup or quotation marks around it.
func withoutMarkup(line string) (text string, hadMarkup bool) {
	line = strings.TrimSpace(strings.Map(dropInvisible, line))
	text = closingTags.ReplaceAllString(markup.ReplaceAllString(line, ""), "")
	for _, marks := range []string{"**", "__", "*", "_", "```", "``"} {
		if strings.HasPrefix(text, marks) && strings.Count(text, marks) == 2 {
			text = strings.TrimSpace(strings.ReplaceAll(text, marks, ""))
		}
	}
	text = unquote(text)
	return text, text != line
}

// unquote removes the quotation marks or backticks that stand around the whole of a text.
func unquote(text string) string {
	if inner, rest, ok := cutQuoted(strings.TrimSuffix(text, ".")); ok && rest == "" {
		return strings.TrimSpace(inner)
	}
	return text
}

// isInvisible reports whether r takes no room, as the marks of writing direction do.
// The joiners are not among them, because they are a part of emoji and of some scripts.
func isInvisible(r rune) bool {
	return unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r)
}

func dropInvisible(r rune) rune {
	if isInvisible(r) {
		return -1
	}
	return r
}

// repair returns the command that a line would be without a greeting before it, and with a proper slash and spaces.
func (l Language) repair(text string) (nearMiss, bool) {
	opening := greeting.FindString(text)
	text = strings.TrimLeftFunc(unquote(text[len(opening):]), func(r rune) bool { return unicode.Is(unicode.Cf, r) })
	line := strings.TrimLeft(text, slashes)
	hasSlash := line != text && !strings.HasPrefix(text, "// ") // which starts a comment in code
	mentionsUs := strings.Contains(strings.ToLower(opening), "@"+Prefix)
	mentionsOthers := strings.Contains(opening, "@") && !mentionsUs
	if !hasSlash && !mentionsUs {
		return nearMiss{}, false
	}
	line = gluedID.ReplaceAllString(strings.TrimSpace(line), "$1 $2")

	word, afterWord := firstWord(line)
	if word == Prefix {
		line = strings.TrimPrefix(afterWord, "/")
	}
	c, args, ok := l.lookUp(line)
	if !ok {
		return l.repairName(line)
	}
	call, mistake := l.parseCall(c, args)
	parses := mistake == nil && someReadingParses(call)
	hasOurID := slices.ContainsFunc(l.commands, func(other contract.Command) bool {
		return other.Name == c.Name && startsWithOurID(other, args)
	})

	var meantForUs bool
	switch {
	case word == Prefix || mentionsUs && hasSlash:
		meantForUs = true
	case mentionsUs: // "@stateward note that this is slow" is prose.
		meantForUs = hasOurID || parses && (args == "" || startsWithShorthand(c, args))
	case l.requirePrefix: // Another bot has commands of the same names.
	case c.Prefixed || mentionsOthers:
		meantForUs = hasOurID
	default:
		meantForUs = hasOurID || parses
	}
	return nearMiss{line: strings.TrimSpace(c.Invocation() + " " + args), who: c.Who}, meantForUs
}

// repairName returns the command that a line would be if its name were spelt right.
func (l Language) repairName(line string) (nearMiss, bool) {
	word, args := firstWord(line)
	for _, c := range l.commands {
		// No other bot has a name with our letters swapped and a number after it, though one has "/ship 4".
		swapped := sortedLetters(word) == sortedLetters(c.Name)
		if !c.Prefixed && isTypoOf(word, c.Name) && (startsWithOurID(c, args) || swapped && startsWithShorthand(c, args)) {
			return nearMiss{line: c.Invocation() + " " + args, who: c.Who}, true
		}
	}
	return nearMiss{}, false
}

// hint returns the refusal that offers the near misses as one comment, or nil if there are none.
func (l Language) hint(misses []nearMiss) *contract.Refusal {
	const mostLines = 50
	if len(misses) == 0 {
		return nil
	}
	var lines []string
	for _, miss := range misses[:min(len(misses), mostLines)] {
		corrected := l.correctSuggestions([]string{miss.line}, maxCorrections)
		if len(corrected) != 1 {
			corrected = []string{miss.line} // It can be read in two ways, and we ask which when it is posted.
		}
		lines = append(lines, corrected...)
	}
	cause := "this looks like a command, but one runs only if it is spelt as below and starts a line of plain text"
	if misses[0].mayBeQuoted {
		cause = "this looks like a command, but it may be part of a quoted message, and quoted text never runs"
	}
	return wordingMistake([]string{strings.Join(lines, "\n")}, "%s", cause)
}
