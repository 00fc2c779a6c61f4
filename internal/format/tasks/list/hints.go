package list

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// A Hint is words in a task that say that it need not be done now.
type Hint struct {
	State State
	Text  string // the line that has them
}

const (
	hintWords = `skipped|skip(?:ping)? for now|deferr(?:ed|ing)|postponed|cancell?ed|de-?scoped|dropped|obsolete|superseded|abandoned|n/a|` +
		`(?:won['’]?t|will not)[ -]?(?:do|fix|implement)|(?:not|no longer) (?:needed|required|applicable|planned|relevant|necessary)|` +
		`not doing|not in scope|out[ -]of[ -]scope|on[ -]hold|moved to (?:the )?backlog|future work|optional|nice[ -]to[ -]have`

	// A remark does not go on as an adjective would, as in "deferred loading".
	remark = `[\s*_]*(?:(?:intentionally|deliberately|explicitly) )?(` + hintWords + `)[*_]*(?:\s*(?:$|[)\]:;,.(—–→]|-\s)|` +
		`\s+(?:to|for|until|by|per|as|because|since|due|in|from|with|on|after|pending|intentionally|deliberately|tasks|items|work)\b)`
	pause = `^|[(\[:;.—–→|]|\s-|--|\*\*|[^\x00-\x7f]`

	capitals = `(SKIP|SKIPPED|DEFER|DEFERRED|POSTPONED|CANCELL?ED|DESCOPED|DROPPED|REMOVED|WONTFIX|N/A|OPTIONAL)\b`
)

// A wording is the patterns that find hints in one kind of text. Each captures the words that give the state.
type wording []*lazyregexp.Regexp

var (
	bracketHint = lazyregexp.New(`(?i)[(\[](skip|skipping|defer|later|future|post[ -]mvp|unnecessary)[)\]:]`)
	signHint    = lazyregexp.New(`(~~[^~]+~~|<(?:s|del|strike)>|⏭)`)

	inTitle = wording{lazyregexp.New(`(?i)(?:,|` + pause + `)` + remark), lazyregexp.New(`\b` + capitals), bracketHint, signHint}

	// A detail often names the values that a program must handle, as in "open, cancelled, done" or "returns N/A".
	inDetail = wording{lazyregexp.New(`(?i)(?:` + pause + `)` + remark), lazyregexp.New(`(?:` + pause + `)[\s*_]*` + capitals), bracketHint, signHint}

	// A note on an unfinished task is a running commentary, so only its first words count.
	inNote = wording{lazyregexp.New(`(?i)^\PL*` + remark), lazyregexp.New(`^\PL*` + capitals)}

	inHeading = append(wording{lazyregexp.New(`(?i)(?:^\PL*|:[\s*_]*)(deferred|skipped|removed|future|later|someday|icebox|post[ -]mvp)` +
		`(?:\s+(?:features|stories|enhancements|improvements|ideas|follow-?ups|tasks|items))?[*_\s]*(?:$|[:(/—–])`)}, inTitle...)

	codeSpan = lazyregexp.New("`[^`]*`")
	deferral = lazyregexp.New(`(?i)^(?:defer|future|someday|icebox|post|moved)`)

	// hintStems rule most texts out before the slower patterns run.
	hintStems = []string{
		"skip", "defer", "postpon", "cancel", "scope", "dropped", "obsolete", "supersed", "abandon", "won", "n/a", "not ", "no longer",
		"hold", "future", "optional", "later", "~~", "<s", "<del", "⏭", "removed", "backlog", "nice", "mvp", "unnecessary", "someday", "icebox",
	}
)

// hints returns the hints in a text.
func (w wording) hints(text string) []Hint {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(hintStems, func(part string) bool { return strings.Contains(lower, part) }) {
		return nil
	}
	var hints []Hint
	prose := codeSpan.ReplaceAllString(text, "code")
	for _, pattern := range w {
		for _, match := range pattern.FindAllStringSubmatch(prose, 5) {
			hints = append(hints, Hint{State: stateOfHint(match[1]), Text: text})
		}
	}
	return slices.Compact(hints)
}

func stateOfHint(words string) State {
	switch state := stateOfWord(words); {
	case state != Open && state != Done && !strings.HasPrefix(words, "~~"):
		return state
	case letters(words) == "nicetohave":
		return Optional
	case deferral.MatchString(words):
		return Deferred
	}
	return Skipped
}
