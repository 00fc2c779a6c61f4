package command

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A near miss is a line that is plainly meant as a command, but is not written as one. It gets a hint and
// never runs: the check reads old comments again as proof, so a line that once did nothing must never gain an effect.
type nearMiss struct {
	line        string // as it should have been written
	lead        string // the prose before it on its line
	command     contract.Command
	mayBeQuoted bool
}

// slashes holds the slash, and what gets typed in its place.
const slashes = `/\／⁄∕`

var (
	// markup matches the markers of a list item, a task or a heading, and tags that neither quote nor hide.
	markup = lazyregexp.New(`(?i)^(?:(?:[-+*•]|[0-9]+[.)]|\[[ x]\]|#{1,6}) +|(?:<(?:img|p|div|br|b|strong)\b[^>]*>|<!--.*?-->) *)+`)

	closingTags = lazyregexp.New(`(?i)(?: *(?:</(?:p|div|b|strong)>|<br ?/?>|<!--.*?-->))+$`)

	// greeting matches the mentions and the words of assent that people put before a command.
	greeting = lazyregexp.New(`(?i)^(?:(?:@[\w/-]+(?:\[bot\])?|ok|okay|yes|sure|lgtm|thanks|please|pls|and|but|also|then)[,.:!]? +)+`)

	// gluedCode matches "confirm" with no space before its code.
	gluedCode = lazyregexp.New(`(?i)^(confirm)\W?(` + codePattern + `\b)`)

	// gluedID matches a command's name with no space before its id, as in "skipF4".
	gluedID = lazyregexp.New(`^([A-Za-z]+)([A-Za-z]-?[0-9]+\b)`)

	// gluedMark matches a command's name with punctuation after it, as in "reject!" and "reject:F4".
	gluedMark = lazyregexp.New(`^([A-Za-z-]+)(?:[.!;]+(?: +|$)|[:,=] *)`)

	// withoutSlash matches a line that is plainly an answer to the status comment, though it has no slash.
	withoutSlash = lazyregexp.New(`(?im)^\W*(?:confirm(?:ed)?\W*` + codePattern + `|reject:? +[a-z]-?[0-9]+)\b`)

	// afterSentence matches a line on which a command follows a finished sentence, or a confirmation follows
	// any words. Its group is the command.
	afterSentence = lazyregexp.New(`(?i)^.*?(?:[.!] +(/[a-z].*)| (/(?:` + Prefix + ` )?confirm +` + codePattern + `\.?)$)`)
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
		sentenceEnded := !line.isCode && (strings.HasSuffix(prose, ".") || strings.HasSuffix(prose, "!"))
		onlyShown := (hasMarkup || line.isCode) && prose != "" && !sentenceEnded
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

// repair returns the command that a line, or the end of it, is plainly meant as.
func (l Language) repair(text string) (nearMiss, bool) {
	miss, ok := l.repairStart(text)
	if m := afterSentence.FindStringSubmatch(text); !ok && m != nil {
		command := m[1] + m[2]
		miss, ok = l.repairStart(command)
		miss.lead = strings.TrimSuffix(text, command)
	}
	return miss, ok
}

// repairStart returns the command that a line would be without a greeting before it, and with a proper slash and spaces.
func (l Language) repairStart(text string) (nearMiss, bool) {
	opening := greeting.FindString(text)
	text = strings.TrimLeftFunc(unquote(text[len(opening):]), func(r rune) bool { return unicode.Is(unicode.Cf, r) })
	line := strings.TrimLeft(text, slashes)
	hasSlash := line != text && !strings.HasPrefix(text, "// ") // which starts a comment in code
	mentionsUs := strings.Contains(strings.ToLower(opening), "@"+Prefix)
	mentionsOthers := strings.Contains(opening, "@") && !mentionsUs
	if !hasSlash && !mentionsUs && !withoutSlash.MatchString(text) {
		return nearMiss{}, false
	}
	line = gluedCode.ReplaceAllString(strings.TrimSpace(line), "$1 $2")
	line = gluedID.ReplaceAllString(gluedMark.ReplaceAllString(line, "$1 "), "$1 $2")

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
	return nearMiss{line: strings.TrimSpace(c.Invocation() + " " + args), command: c}, meantForUs
}

// repairName returns the command that a line would be if its name were spelt right.
func (l Language) repairName(line string) (nearMiss, bool) {
	word, args := firstWord(line)
	for _, c := range l.commands {
		// No other bot has a name with our letters swapped and a number after it, though one has "/ship 4".
		swapped := sortedLetters(word) == sortedLetters(c.Name)
		misspelt := isTypoOf(word, c.Name) || isFormOf(word, c.Name)
		hasOurArgs := startsWithOurID(c, args) || swapped && startsWithShorthand(c, args)
		if c.Name == Reject.Name { // No other bot has a command that is so close to this one.
			hasOurArgs = hasOurArgs || isTypoOf(word, c.Name) && word != "eject"
		}
		if !c.Prefixed && misspelt && hasOurArgs {
			return nearMiss{line: strings.TrimSpace(c.Invocation() + " " + args), command: c}, true
		}
	}
	return nearMiss{}, false
}

// isFormOf reports whether a word is another form of a verb, as "rejected" and "skipping" are.
func isFormOf(word, verb string) bool {
	ending, ok := strings.CutPrefix(word, verb)
	ending = strings.TrimPrefix(ending, verb[len(verb)-1:])
	return ok && slices.Contains([]string{"d", "ed", "ing"}, ending)
}

// Unprefixed is a line that lacks the /stateward that its command needs.
type Unprefixed struct {
	Call contract.Call     // as it would be read with the prefix
	Hint *contract.Refusal // offers the line with the prefix
}

// findUnprefixed returns the first of some lines that would be an owner's command with /stateward before it, or nil.
func (l Language) findUnprefixed(lines []string) *Unprefixed {
	if l.requirePrefix { // Another bot is known to have commands of the same names.
		return nil
	}
	for _, line := range lines {
		c, args, ok := l.lookUp(gluedMark.ReplaceAllString(line, "$1 "))
		if !ok || c.Who != contract.Owners {
			continue
		}
		if call, mistake := l.parseCall(c, args); mistake == nil && someReadingParses(call) {
			try := []string{strings.TrimSpace(c.Invocation() + " " + args)}
			return &Unprefixed{call, wordingMistake(try, "other bots have a /%s too, so mine runs only after /%s", c.Name, Prefix)}
		}
	}
	return nil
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
