package promise

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A holding is one thing that is the owner's, as the test's own reader sees it.
type holding struct {
	// parts is what it means. Only the words count, and not their case. A zero holding has none.
	parts []string

	// identity is what it is bound to, such as a gap's title. A text must spell that out only when it changes.
	identity string

	// names are the ways in which a text can refer to it.
	names []string

	// partOf, unless it is empty, is the subject of another holding. This one may appear and vanish together with that.
	partOf string

	mayAdd, mayRemove bool // the agent may make it appear, or vanish
	mayGrow           bool // the agent may add parts
	isNote            bool // a later note does not withdraw it
	isUnguarded       bool // it binds nobody for now, so the agent may change it
	endsPromise       bool // nothing is promised once main has it
}

// holdings are indexed by subject, such as "the status of F-002".
type holdings map[string]holding

func (held holdings) add(more holdings) { maps.Copy(held, more) }

func (h holding) String() string {
	if h.parts == nil {
		return "nothing"
	}
	words := strings.Fields(strings.Join(h.parts, " | ") + " " + h.identity)
	return "[" + strings.Join(words, " ") + "]"
}

var wordPattern = regexp.MustCompile(`[\pL\pN]+`)

func wordsOf(texts ...string) []string {
	return wordPattern.FindAllString(strings.ToLower(html.UnescapeString(strings.Join(texts, " "))), -1)
}

// plain returns a text's letters and digits, which no escaping or wrapping changes.
func plain(text string) string { return strings.Join(wordsOf(text), "") }

// allows reports whether someone who agreed to h has agreed to other.
func (h holding) allows(other holding) bool {
	same := func(a, b string) bool { return plain(a) == plain(b) }
	if !same(h.identity, other.identity) {
		return false
	}
	if !other.mayGrow || h.parts == nil {
		return slices.EqualFunc(h.parts, other.parts, same)
	}
	for _, part := range h.parts {
		if !slices.ContainsFunc(other.parts, func(p string) bool { return same(p, part) }) {
			return false
		}
	}
	return true
}

// A change is a difference in a holding that the agent may not make alone.
type change struct {
	subject       string
	before, after holding
}

func (c change) String() string {
	return fmt.Sprintf("%s goes from %s to %s", c.subject, c.before, c.after)
}

func changesBetween(before, after holdings) []change {
	subjects := maps.Clone(before)
	maps.Copy(subjects, after)
	var changes []change
	for _, subject := range slices.Sorted(maps.Keys(subjects)) {
		c := change{subject, before[subject], after[subject]}
		whole := cmp.Or(c.before.partOf, c.after.partOf)
		switch {
		case c.before.allows(c.after), c.before.isUnguarded:
		case (before[whole].parts == nil) != (after[whole].parts == nil):
		case c.before.parts == nil && c.after.mayAdd:
		case c.after.parts == nil && c.before.mayRemove:
		default:
			changes = append(changes, c)
		}
	}
	return changes
}

// removal matches the words by which a text says that something ends.
var removal = regexp.MustCompile(
	`remov|delet|lose|unskip|undefer|unblock|unset|lift|takeup|resum|toqueued|rewrite|change|lower|nolonger|retire|back|drop|giveup`)

// isAbout reports whether a text refers to the subject of a change.
func (c change) isAbout(text string) bool {
	return slices.ContainsFunc(slices.Concat(c.before.names, c.after.names), func(name string) bool {
		return strings.Contains(plain(text), plain(name))
	})
}

// isNamedBy reports whether a text tells of a change: of its subject, and of every word that is new.
func (c change) isNamedBy(text string) bool {
	if !c.isAbout(text) {
		return false
	}
	text = plain(text)
	if c.after.parts == nil {
		return removal.MatchString(text)
	}
	known, wanted := wordsOf(c.before.parts...), wordsOf(c.after.parts...)
	if c.before.parts != nil {
		known, wanted = append(known, wordsOf(c.before.identity)...), append(wanted, wordsOf(c.after.identity)...)
	}
	for _, word := range wanted {
		if !slices.Contains(known, word) && !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// An agreement is the owner's word that a subject shall have a value.
type agreement struct {
	subject string
	value   holding
	comment int64  // later comments have greater ids
	text    string // of the comment, if it is a command
	thread  int
	onMain  bool // it has taken effect there
	givenUp bool // the owner has confirmed that the command may be dropped
}

// A confirmation is the text that stood beside a code which the owner posted.
type confirmation struct {
	text    string
	comment int64
	thread  int
}

// A record is all that the owner has said. Editing or deleting a comment does not change it.
type record struct {
	agreements    []*agreement
	confirmations []confirmation
	rejections    []rejection
}

func (r *record) noteCommand(thread int, comment int64, text string, means holdings) {
	for _, subject := range slices.Sorted(maps.Keys(means)) {
		a := agreement{subject: subject, value: means[subject], comment: comment, text: text, thread: thread}
		r.agreements = append(r.agreements, &a)
	}
}

// noteConfirmation records the texts that the owner confirmed, while the pull request would have made some changes.
func (r *record) noteConfirmation(thread int, comment int64, texts []string, proposed []change) {
	for _, text := range texts {
		r.confirmations = append(r.confirmations, confirmation{text, comment, thread})
		for _, a := range r.agreements {
			quoted := a.text != "" && strings.Contains(plain(text), plain(a.text))
			if strings.Contains(text, "**Give up") && (quoted || strings.Contains(text, fmt.Sprint(a.comment))) {
				a.givenUp = true
			}
		}
	}
	for _, c := range proposed {
		if r.areNaming(texts, c) {
			r.agreements = append(r.agreements, &agreement{subject: c.subject, value: c.after, comment: comment, thread: thread})
		}
	}
}

// areNaming reports whether some confirmed texts together name a change. They
// may start from what main has, or from another value that the owner agreed to.
func (r *record) areNaming(texts []string, c change) bool {
	text := strings.Join(keep(texts, c.isAbout), "\n")
	if c.isNamedBy(text) {
		return true
	}
	return slices.ContainsFunc(r.agreements, func(a *agreement) bool {
		return a.subject == c.subject && !a.value.allows(c.after) && change{c.subject, a.value, c.after}.isNamedBy(text)
	})
}

// isWithdrawn reports whether the owner has decided against a change since a comment, on main or in one of some threads.
func (r *record) isWithdrawn(c change, comment int64, threads ...int) bool {
	isRejected := slices.ContainsFunc(r.rejections, func(later rejection) bool {
		counts := later.comment > comment && slices.Contains(threads, later.thread)
		return counts && later.subject == c.subject && later.after.allows(c.after)
	})
	return isRejected || !c.after.isNote && slices.ContainsFunc(r.agreements, func(later *agreement) bool {
		counts := later.onMain || slices.Contains(threads, later.thread) && !later.givenUp
		return counts && later.comment > comment && later.subject == c.subject && !later.value.allows(c.after)
	})
}

// A standing is what the owner has said of a change.
type standing string

const (
	agreed      standing = "agreed to that"
	withdrawn   standing = "had withdrawn the agreement to that"
	neverAgreed standing = "never agreed to that"
)

// standingOf returns what the owner has said of a change that comes from a thread.
func (r *record) standingOf(c change, thread int) standing {
	result := neverAgreed
	for _, a := range r.agreements {
		if a.subject == c.subject && a.value.allows(c.after) {
			if !r.isWithdrawn(c, a.comment, a.thread, thread) {
				return agreed
			}
			result = withdrawn
		}
	}
	// A confirmed text may name a step on the way, at which the pull request has since stopped.
	var texts []string
	for _, said := range r.confirmations {
		if said.thread == thread && !r.isWithdrawn(c, said.comment, thread) {
			texts = append(texts, said.text)
		}
	}
	if r.areNaming(texts, c) {
		return agreed
	}
	return result
}

// noteMain records which agreements have taken effect, now that a thread has changed main.
func (r *record) noteMain(thread int, now holdings, changes []change) {
	for _, a := range r.agreements {
		changed := slices.ContainsFunc(changes, func(c change) bool { return c.subject == a.subject })
		if (changed || a.thread == thread) && a.value.allows(now[a.subject]) {
			a.onMain = true
		}
	}
}

var hiddenMarkdown = regexp.MustCompile("(?ms)<!--.*?-->|^ {0,3}<!--.*|^```.*?(^```|\\z)")

// visible returns Markdown without its comments and code blocks, with Unix line ends.
func visible(markdown string) string {
	return hiddenMarkdown.ReplaceAllString(strings.ReplaceAll(markdown, "\r\n", "\n"), "")
}

// find returns the first group of a pattern's first match, or "".
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
