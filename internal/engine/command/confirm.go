package command

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A /confirm agrees to everything that its comment does not turn down. So a "no" beside it that does
// not run would become a "yes", and such a comment is refused as a whole.

const (
	codePattern = `[0-9a-f]{24}`
	exceptWords = `except(?: for)?|excluding|(?:all|everything) but|but not|apart from|other than`
	noWords     = `no|not|never|without|minus|deny|decline|refuse|veto|keep|restore|revert|undo|still (?:want|need)`
)

// Confirm is the built-in command that agrees to decisions.
var Confirm = contract.Command{
	Name: "confirm", Who: contract.Owners, Common: true, Example: "5f0c8e1d9a7b3c2e4f6a8b0d",
	Params: []contract.Param{{Name: "codes", Kind: contract.List, Pattern: lazyregexp.New(`(?i)^` + codePattern + `$`)}},
	Help:   "Agree to what waits in this pull request. The status comment has the line to post.",
}

var (
	// confirmLine matches a line that confirms. Its groups are the command with its codes, and whatever follows.
	confirmLine = lazyregexp.New(`(?i)^(/(?:` + Prefix + ` +/?)?confirm\b(?:[ ,:` + "`" + `]+` + codePattern + `\b` + "`?" + `)+)[ ,.;:]*(.*)$`)

	// codePlaceholder matches a suggestion for which no code is known.
	codePlaceholder = lazyregexp.New(`(?m)^/(?:` + Prefix + ` )?confirm CODES\b`)

	// exception matches the words that leave something out, at the start of a line.
	exception = lazyregexp.New(`(?i)^\W*(?:` + exceptWords + `)\b`)

	exceptionAnywhere = lazyregexp.New(`(?i)^not\b.*[0-9]|\b(?:` + exceptWords + `)\b`)

	// negation matches what says no if its line also names something. An unknown command may do so too.
	negation = lazyregexp.New(`(?i)\b(?:` + exceptWords + `|` + noWords + `)\b|n['’]t\b|^/[a-z]+\b`)

	// namedID matches an id in prose, such as F5. leadingID matches more, such as 5 or lint.tool, at the start of a text.
	namedID   = lazyregexp.New(`\b[A-Za-z]-?[0-9]+\b`)
	leadingID = lazyregexp.New(`^(?:[^ ,]*[0-9]|[^ ,]+[.-]\w\w+)(?:[ ,:]|$)`)

	letters = lazyregexp.New(`\pL+`)
)

// A correction is a line of a comment as it should have been written.
type correction struct {
	readings []string // there are two if the line is unclear, and none if nothing can be suggested
	objects  bool     // as it was written, the line does not run, and it may turn something down
}

// questionConfirmation returns the refusal for a comment that confirms, or is meant to, if it has a mistake or
// may also turn something down. The refusal offers the whole comment, corrected. For any other comment it returns nil.
func (l Language) questionConfirmation(c comment, mistake *contract.Refusal) *contract.Refusal {
	var corrections []correction
	for _, line := range slices.Concat(c.visible, c.samples) {
		corrections = append(corrections, l.correct(line)...)
	}
	switch {
	case slices.ContainsFunc(corrections, func(c correction) bool { return c.objects }):
		return wordingMistake(joinCorrections(corrections), "your comment confirms, but it may also turn something down "+
			"in words that do not run as a command, so I confirmed nothing; to agree to everything, post the confirmation alone")
	case mistake != nil:
		return wordingMistake(joinCorrections(corrections), "%s", mistake.Cause)
	}
	return nil
}

// correct returns the commands that a line beside a /confirm may be meant as.
func (l Language) correct(line visibleLine) []correction {
	if line.isCommand {
		if c, _, _ := l.parseLine(strings.TrimPrefix(line.text, "/")); c.Name != "" {
			return l.correctCommand(line.text)
		}
	}
	text, _ := withoutMarkup(line.text)
	if miss, ok := l.repair(text); ok {
		corrections := l.correctCommand(miss.line)
		corrections[0].objects = miss.command.Who == contract.Owners && miss.command.Name != Confirm.Name
		if subject, found := objectionIn(miss.lead); found && !corrections[0].objects {
			corrections = append(corrections, l.rejecting(subject))
		}
		return corrections
	}
	if line.isCode || line.mayBeQuoted {
		return nil
	}
	if subject, found := objectionIn(text); found {
		return []correction{l.rejecting(subject)}
	}
	return nil
}

// correctCommand corrects a line that starts with a command. It makes another line of a "no" after the codes of a /confirm.
func (l Language) correctCommand(line string) []correction {
	m := confirmLine.FindStringSubmatch(line)
	if m == nil || m[2] == "" {
		return []correction{{readings: l.correctSuggestions([]string{line}, maxCorrections)}}
	}
	confirmation, rest := correction{readings: l.correctSuggestions(m[1:2], maxCorrections)}, m[2]
	if miss, ok := l.repair(rest); ok {
		return []correction{confirmation, {readings: l.correctSuggestions([]string{miss.line}, maxCorrections), objects: true}}
	}
	if subject, found := objectionIn(rest); found || namedID.MatchString(rest) {
		return []correction{confirmation, l.rejecting(subject)}
	}
	return []correction{{readings: l.correctSuggestions([]string{line}, maxCorrections)}}
}

// rejecting returns the correction that rejects something, or that has a placeholder if that is not known.
func (l Language) rejecting(subject string) correction {
	if subject == "" {
		subject = "WHAT"
	}
	line := l.Localize(Reject.Invocation() + " " + subject)
	return correction{readings: l.correctSuggestions([]string{line}, maxCorrections), objects: true}
}

// objectionIn reports whether prose may turn something down. It also returns the words that name that, if they are clear.
func objectionIn(text string) (subject string, found bool) {
	ids := namedID.FindAllString(text, 2)
	end := endOfRejectWord(text)
	if end == 0 {
		end = len(exception.FindString(text))
	}
	found = end > 0
	if place := negation.FindStringIndex(text); !found && place != nil {
		end = place[1]
	}
	after := strings.Trim(strings.ReplaceAll(text[end:], "`", ""), " :,.!")
	switch {
	case end == 0:
		return "", false
	case leadingID.MatchString(after), found && !strings.Contains(after, " ") && after != "":
		return after, true
	case len(ids) == 1:
		return ids[0], true
	}
	return "", found || len(ids) > 0
}

// LeavesOut reports whether a text makes an exception, as "all but F5" does.
func LeavesOut(text string) bool { return exceptionAnywhere.MatchString(text) }

// endOfRejectWord returns the offset after the first word of a text that is "reject" or is close to it, or else 0.
func endOfRejectWord(text string) int {
	for _, place := range letters.FindAllStringIndex(text, -1) {
		if isLikeReject(strings.ToLower(text[place[0]:place[1]])) {
			return place[1]
		}
	}
	return 0
}

func isLikeReject(word string) bool {
	return strings.HasPrefix(word, Reject.Name) || isTypoOf(word, Reject.Name)
}

// joinCorrections returns the corrected comment, in two readings if a line is unclear.
// It returns none if a line has no correction, since the rest alone would agree to too much.
func joinCorrections(corrections []correction) []string {
	var first, second []string
	for _, c := range corrections {
		if len(c.readings) == 0 {
			return nil
		}
		first, second = append(first, c.readings[0]), append(second, c.readings[len(c.readings)-1])
	}
	return slices.Compact([]string{strings.Join(first, "\n"), strings.Join(second, "\n")})
}
