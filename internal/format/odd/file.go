// Package odd is the format of the state files of Outcome-Driven Development.
//
// Such a [File] is Markdown that an agent writes by hand: a Goal, weighted
// criteria, constraints, rounds of outcomes and a change log. Before any work
// starts, a person must approve the first three at the hard gate.
//
// The format has no parser of its own, so this one is lenient about spelling
// and strict about meaning. It reads only the sections that matter, since the
// others name every state and judgment as boilerplate. The ten anti-patterns
// of the method are rules under their own names. Passing the gate is an
// owner's decision, bound to a digest of what was approved.
package odd

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A line is a line of prose and its number.
type line struct {
	text string
	n    int // from 1; the zero line stands for none
}

// A section is a heading of level 2 and the lines under it, apart from blank ones, rules and editors' time stamps.
type section struct {
	name    string // in lower case, without a T3 — before it
	heading line
	lines   []line
}

// A File is one state file, as far as it could be understood.
type File struct {
	Path, Title string
	text        *textfile.Text
	sections    []section

	State     State // empty if the lifecycle line names none
	stateLine int
	stateEnd  int // the last line of the lifecycle, which a formatter may have wrapped

	goal              string // its section up to the first bold label
	besideGoal        string // the rest of that section
	besideConstraints string // what the section of the constraints has apart from them and their labels
	criteria          []criterion
	constraints       []constraint
	tasks             []task
	rounds            []round // oldest first
	log               []line  // each entry on one line
	logEnd            int     // the last line of the last entry, or else of the heading

	unlisted bool  // commands and the dashboard do not find the file
	rendered *view // nil until it is needed
}

// These are the words with which the names of the sections start.
const (
	lifecycleSection   = "lifecycle"
	tasksSection       = "tasks"
	goalSection        = "goal"
	criteriaSection    = "success criteria"
	constraintsSection = "constraints"
	contextSection     = "context"
	outcomesSection    = "outcomes"
	nextActionSection  = "next action"
	logSection         = "change log"
)

var (
	headingPattern = lazyregexp.New(`^ {0,3}(#{1,2})[ \t]+(.*?)[ #]*$`)
	headingPrefix  = lazyregexp.New(`^t[0-9]+ *[—–:.-]+ *`)
	noise          = lazyregexp.New(`^\s*(%% *\*?Last Modified.*%%|-{3,}|\*{3,}|_{3,})?\s*$`)
	boldLabel      = lazyregexp.New(`^(\*\*|__)[^*_]+(:(\*\*|__)|(\*\*|__):)`)
	bareLabel      = lazyregexp.New(`(?i)^[#*_ ]*(hard|soft)[*_: ]*$`)
	titleSuffix    = lazyregexp.New(` *[—–-]+ *State$`)
)

// These undo the differences between editors and formatters: escapes, no-break spaces, and _this_ for *this*.
var (
	respelt  = strings.NewReplacer("\u00a0", " ", `\*`, "*", `\_`, "_")
	emphasis = lazyregexp.New(`(^|\W)_([^_\s](?:[^_]*[^_\s])?)_(\W|$)`)
)

// Parse reads a text. It returns nil if that is no state file.
func Parse(path string, text *textfile.Text) *File {
	f := &File{Path: path, text: text}
	for i, prose := range text.Prose() {
		if prose = respelt.Replace(prose); strings.Count(prose, "_") > 1 { // Every changed Markdown file comes here, and the pattern is slow.
			prose = emphasis.ReplaceAllString(prose, "$1*$2*$3")
		}
		switch m := headingPattern.FindStringSubmatch(prose); {
		case m != nil && m[1] == "##":
			f.sections = append(f.sections, section{name: sectionName(m[2]), heading: line{m[2], i + 1}})
		case m != nil && f.Title == "":
			f.Title = titleSuffix.ReplaceAllString(m[2], "")
		case len(f.sections) > 0 && !noise.MatchString(prose):
			last := &f.sections[len(f.sections)-1]
			last.lines = append(last.lines, line{prose, i + 1})
		}
	}
	if len(f.sectionsNamed(lifecycleSection)) == 0 || len(f.sectionsNamed(goalSection))+len(f.sectionsNamed(criteriaSection)) == 0 {
		return nil
	}
	f.readLifecycle()
	f.readGoal()
	f.besideConstraints = textBesideConstraints(f.section(constraintsSection).lines)
	f.criteria = readCriteria(f.section(criteriaSection))
	f.constraints = readConstraints(f.section(constraintsSection))
	f.tasks = readTasks(f.section(tasksSection))
	f.rounds = readRounds(f.sectionsNamed(outcomesSection))
	f.log, f.logEnd = bullets(f.section(logSection).lines), f.section(logSection).heading.n
	if lines := f.section(logSection).lines; len(lines) > 0 {
		f.logEnd = lines[len(lines)-1].n
	}
	return f
}

// readGoal splits the Goal's section at the first bold label after its first line.
func (f *File) readGoal() {
	lines := f.section(goalSection).lines
	var paragraph []string
	for i, l := range lines {
		if i > 0 && boldLabel.MatchString(l.text) {
			break
		}
		paragraph = append(paragraph, l.text)
	}
	f.goal = textfile.Squeeze(paragraph...)
	f.besideGoal = flatten(lines[len(paragraph):])
}

// sectionName returns the name of the section that has some heading.
func sectionName(heading string) string {
	name := headingPrefix.ReplaceAllString(strings.ToLower(plain(heading)), "")
	return strings.Replace(name, "changelog", logSection, 1)
}

// namesSection reports whether the name of a section starts with some words.
func namesSection(name, start string) bool {
	rest, ok := strings.CutPrefix(name, start)
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == ':')
}

// sectionsNamed returns the sections whose names start with some words.
func (f *File) sectionsNamed(start string) []section {
	return slices.DeleteFunc(slices.Clone(f.sections), func(s section) bool { return !namesSection(s.name, start) })
}

// section returns the first section whose name starts with some words. It is zero if there is none.
func (f *File) section(start string) section {
	if named := f.sectionsNamed(start); len(named) > 0 {
		return named[0]
	}
	return section{}
}

// plain returns text without Markdown's emphasis and backticks.
func plain(text string) string { return strings.TrimSpace(markup.Replace(text)) }

var markup = strings.NewReplacer("**", "", "__", "", "`", "", `\[`, "[", `\]`, "]")

var bulletStart = lazyregexp.New(`^ ?(?:[-*+]|[0-9]+[.)])\s+`)

// bullets returns the items of the outermost lists, each with what follows it up to the next, a heading or a label.
func bullets(lines []line) (items []line) {
	var parts []string
	flush := func() {
		if parts != nil {
			items[len(items)-1].text, parts = textfile.Squeeze(parts...), nil
		}
	}
	for _, l := range lines {
		switch marker := bulletStart.FindString(l.text); {
		case marker != "":
			flush()
			items, parts = append(items, l), []string{l.text[len(marker):]}
		case endsItem(l):
			flush()
		case parts != nil:
			parts = append(parts, l.text)
		}
	}
	flush()
	return items
}

// flatten returns lines as one, without the marks of their lists.
func flatten(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = bulletStart.ReplaceAllString(strings.TrimSpace(l.text), "")
	}
	return textfile.Squeeze(texts...)
}

// textBesideConstraints returns what stands among the constraints, and is neither a part of one nor a bare label.
func textBesideConstraints(lines []line) string {
	var beside []line
	inItem := false
	for _, l := range lines {
		inItem = bulletStart.MatchString(l.text) || inItem && !endsItem(l)
		if !inItem && !bareLabel.MatchString(l.text) {
			beside = append(beside, l)
		}
	}
	return flatten(beside)
}

func endsItem(l line) bool { return boldLabel.MatchString(l.text) || strings.HasPrefix(l.text, "#") }

func digest(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Digest identifies what an owner approves: the Goal, the criteria and the constraints.
func (f *File) Digest() string {
	v := f.view()
	if v.matchesLines {
		return f.linesDigest()
	}
	return digest(f.linesDigest(), v.goalDigest(""), v.hardDigest("", v.hardIDs))
}

// linesDigest identifies the lines of the Goal, the criteria and the constraints, whatever their layout.
// Stored approvals hold it, so the way in which it is made must not change.
func (f *File) linesDigest() string {
	var terms [][]string // each is an id and a text
	for _, c := range f.criteria {
		terms = append(terms, []string{c.id, strings.Join(c.cells, " | ")})
	}
	for _, c := range f.constraints {
		terms = append(terms, []string{c.id, c.text + " (" + c.under + ")"})
	}
	if f.besideGoal != "" {
		terms = append(terms, []string{"proviso 0", f.besideGoal})
	}
	if f.besideConstraints != "" {
		terms = append(terms, []string{"proviso 1", f.besideConstraints})
	}
	return digest(f.goal, fmt.Sprintf("%q", terms))
}

func (f *File) goalDigest() string { return digest(f.goal) }
