package list

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/schema"
)

// Key returns a text in the form in which texts are compared: its words and signs, between single spaces.
// It leaves out what formatters change, which is emphasis, escapes and line breaks, and a full stop at the end.
func Key(text string) string {
	var b strings.Builder
	runes := []rune(text)
	inWord := false
	for i, r := range runes {
		isDecimalPoint := r == '.' && inWord && i+1 < len(runes) && unicode.IsDigit(runes[i+1])
		continuesWord := isDecimalPoint || isWordRune(r) && !standsAlone(r)
		switch {
		case unicode.IsSpace(r) || strings.ContainsRune("*_\\~`", r):
		case continuesWord && inWord || b.Len() == 0:
			b.WriteRune(r)
		default:
			b.WriteByte(' ')
			b.WriteRune(r)
		}
		inWord = continuesWord
	}
	return strings.TrimSuffix(b.String(), " .")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// standsAlone reports whether a letter is of a script that puts no spaces between words.
func standsAlone(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// extends reports whether one key is another with nothing, or only more words, after it.
func extends(longer, key string) bool {
	rest, ok := strings.CutPrefix(longer, key)
	return ok && (rest == "" || rest[0] == ' ')
}

// shortened returns the start of a text that many tasks repeat, such as a heading, so that a long one cannot slow them all.
func shortened(text string) string {
	const most = 300 // bytes
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}

// letters returns only the letters of a text, in lower case.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// fillerWords are in so many titles that sharing them shows nothing.
var fillerWords = []string{"a", "an", "and", "for", "in", "of", "on", "the", "to", "with"}

// wordsOf returns the stems of the distinct words at the start of a key, in lower case and sorted.
func wordsOf(key string) []string {
	const most = 100
	var words []string
	for word := range strings.FieldsSeq(strings.ToLower(key)) {
		if strings.ContainsFunc(word, isWordRune) && !slices.Contains(fillerWords, word) {
			words = append(words, stem(word))
		}
		if len(words) == most {
			break
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// stem returns a word without its English ending, since "Add tests" often becomes "Added a test" as it is ticked.
func stem(word string) string {
	const shortest = 3
	for _, ending := range []string{"ing", "ed", "es", "e", "s"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortest {
			return rest
		}
	}
	return word
}

// sentencePattern matches a text's first sentence. One that is too short to tell tasks apart runs on into the next.
var sentencePattern = lazyregexp.New(`^(.{30,}?)(?:[.!?]\s|。|\s[—–]\s)`)

// firstSentence returns the first sentence of a title, or all of it.
func firstSentence(title string) string {
	if match := sentencePattern.FindStringSubmatch(shortened(title)); match != nil {
		return match[1]
	}
	return title
}

// decoration matches what is put around a title without changing it: a link's target, and tags, signs or a date before it.
var decoration = lazyregexp.New(`^(?:[^\pL\pN\[(]|(?:\[[^\]]*\]|\([^)]*\))[*_:]*\s|[0-9]{4}-[0-9]{2}-[0-9]{2})*\[?|\]\([^)\s]*\)`)

// plainKey returns the [Key] of a task's title without its decoration.
func plainKey(t *Task) string { return Key(decoration.ReplaceAllString(t.Title, " ")) }

// statusWords gives the meaning of the statuses that people and agents make up, by their letters.
var statusWords = map[State][]string{
	Done: {"x", "true", "yes", "done", "complete", "completed", "finished", "closed", "pass", "passed", "passing", "implemented", "verified"},
	Skipped: {
		"skip", "skipped", "cancelled", "canceled", "wontdo", "wontfix", "willnotdo", "dropped", "descoped", "superseded", "obsolete",
		"abandoned", "deprecated", "removed", "rejected", "na", "notapplicable", "notneeded", "notrequired", "notplanned",
		"nolongerneeded", "outofscope",
	},
	Deferred: {"defer", "deferred", "postponed", "onhold", "later", "parked", "futurework"},
	Optional: {"optional"},
}

func stateOfWord(status string) State {
	word := letters(status)
	for state, words := range statusWords {
		if slices.Contains(words, word) {
			return state
		}
	}
	return Open
}

// stateOfStatus is [stateOfWord] for a status, which may go on to say why it sets a task aside, as "deferred_to_v2" does.
func stateOfStatus(status string) State {
	if end := strings.IndexFunc(status, func(r rune) bool { return !unicode.IsLetter(r) }); end > 0 {
		if state := stateOfWord(status[:end]); state.IsSetAside() {
			return state
		}
	}
	return stateOfWord(status)
}

// faultOf returns the first of the [schema.Faults] in an error, or nil if there is no error.
func faultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	if faults, ok := errors.AsType[schema.Faults](err); ok {
		return faultAt(faults[0].Line, "%s", faults[0].Message)
	}
	return faultAt(1, "%v", err)
}
