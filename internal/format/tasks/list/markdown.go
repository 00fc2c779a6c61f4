package list

import (
	"bytes"
	"cmp"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A span is the bytes of a file from start up to end.
type span struct{ start, end int }

// A checkbox is where the parts of a task are in a Markdown file.
type checkbox struct {
	indent  string // what a line needs before it to belong to the task
	heading span   // the text of the nearest heading above it
	above   []Hint // of the headings and the label that it is under
	lines   span   // from the start of its first line to the end of its last detail before any subtask
	box     span   // with a star after it; empty if the task has no box
	text    span   // after the id, to the end of the paragraph
	struck  span   // the title inside the text, if that is struck out
	reason  span   // the bullet that gives the reason for an optional task, from the end of the line before it
}

// blockParser reads no inline Markdown, which is the part that hostile text can make slow.
var blockParser = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))

const (
	boxWords = `(?i:done|completed?|todo|wip|in[ _-]progress|pending|partial|blocked|skip|skipped|n/a|deferred|cancell?ed|dropped|removed)`
	boxForm  = `\[ *(?:[^\[\]\r\n]\x{fe0f}?|` + boxWords + `)? *\](?: ?\\?\*(?:\s|$))?|[✅✔☑⬜☐⏳🔲🔄🚧]\x{fe0f}?`
	tagForm  = `\\?\[(?:P|US[0-9]+[a-z]?)\\?\]\s*`
	emphasis = "(?:[*_]{1,2}|[][`])?"
	idForm   = `T-?[0-9]+[A-Za-z]?(?:[.-][0-9]+[a-z]?|-[A-Z]+[0-9]*)*|[A-Z][A-Z0-9]{0,9}-[A-Z]?[0-9]+[a-z]?(?:\.[0-9]+)*|` +
		`[A-Z]{1,3}[0-9]{2,}[a-z]?|[A-Z]{0,2}[0-9]+[A-Za-z]?(?:\.[0-9]+[A-Za-z]?)+`
)

var (
	bulletPattern = lazyregexp.New(`^([ \t>]*)((?:(?:[-*+]|[0-9]{1,9}[.)]|#{1,6})[ \t]+)+)(` + boxForm + `)?`)
	boxPattern    = lazyregexp.New(`^(?:` + boxForm + `)$`)
	idPattern     = lazyregexp.New(`^(?:[\p{So}\x{fe0f}]+\s*|` + tagForm + `)*` + emphasis + `(?:(?:Task )?(` + idForm + `)|` +
		`Task ([0-9]+[a-z]?)|([0-9]+[a-z]?)\\?[.)])[.:]?\\?` + emphasis + `(?:[.:]?(?:\s+|$)|：\s*)`)
	starredID     = lazyregexp.New(`^(?:[^\s*]+\*|\*[^\s*]+)\s`)
	struckID      = lazyregexp.New(`^~~(` + idForm + `)~~\s*`)
	labelPattern  = lazyregexp.New(`^(?:.{1,80}:[*_]*|\*\*[^*]{1,80}\*\*|[*_]*Status[*_:]+ .*)$|<summary>(.*)</summary>`)
	phasePattern  = lazyregexp.New(`(?i)^\PL*(?:phase|user story|task) [0-9]`)
	tagsPattern   = lazyregexp.New(`^(?:` + tagForm + `)+`)
	struckPattern = lazyregexp.New(`(?is)^~~(.*)~~(?:\s+\((skipped|deferred):\s+(.*)\))?$`)
	reasonPattern = lazyregexp.New(`^(Skipped|Deferred): (.*)$`)
	taskHeading   = lazyregexp.New(`^\PL*T-?[0-9]+`)
	tableRule     = lazyregexp.New(`:?-{2,}:?|:-:?|-:`)
	escapePattern = lazyregexp.New(`\\([[:punct:]])`)
	deepNesting   = lazyregexp.New(`^(?:[ \t]*(?:>|(?:[-+*]|[0-9]+[.)])[ \t])){50}|^[ \t]{200,}(?:[-+*>]|[0-9]+[.)])`)
)

// A markdownReader walks the blocks of a file in order.
type markdownReader struct {
	description Description
	data        []byte
	offset      int // of the text that goldmark is given
	lines       lineStarts

	tasks        []*Task
	heading      string
	headingSpan  span
	headingHints []headingHint // of the headings and the label that the walk is under
	taskLevel    int           // of the heading that makes every box below it a task, or 0
}

// labelLevel is the level of a line such as "**Deferred:**", which serves as a heading below any real one.
const labelLevel = 7

type headingHint struct {
	level int
	hints []Hint
}

func readMarkdown(d Description, data []byte) ([]*Task, *Fault) {
	r := &markdownReader{description: d, data: data, offset: textStart(data), lines: findLines(data)}
	source := bytes.Clone(data[r.offset:])
	for i, start := range r.lines {
		line := data[start:lineEnd(data, start)]
		if isTooDeep(line) {
			return nil, faultAt(i+1, "this line is nested over %d levels deep; flatten the list", maxDepth)
		}
		if i > 0 {
			source[start-r.offset-1] = '\n' // goldmark does not end a line at a carriage return alone
		}
	}
	r.walk(blockParser.Parse(text.NewReader(source)), nil)

	hasIDs := map[string]bool{} // by section
	for _, t := range r.tasks {
		if t.ID != "" {
			hasIDs[t.Section] = true
		}
	}
	for _, t := range r.tasks {
		t.Incidental = t.Incidental && len(hasIDs) > 0 && !hasIDs[t.Section]
	}
	return r.tasks, nil
}

// isTooDeep reports whether a line is nested over [maxDepth] levels deep.
func isTooDeep(line []byte) bool {
	// Only a line that starts with many marks can be, and testing for that spares the others the slower pattern.
	marks := len(line) - len(bytes.TrimLeft(line, " \t>-+*.)0123456789"))
	return marks >= maxDepth && deepNesting.Match(line)
}

// walk reads a block, which may lie inside a task. It returns the last task that starts in the block's own text, if any.
func (r *markdownReader) walk(block ast.Node, parent *Task) *Task {
	if len(r.tasks) > MaxTasks {
		return nil
	}
	switch block := block.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return r.paragraph(r.spans(block), parent)
	case *ast.Heading:
		return r.readHeading(block, parent)
	case *ast.FencedCodeBlock:
		if r.description.Fenced {
			r.rawLines(block, parent)
		}
	case *ast.CodeBlock: // tasks that are indented too far are still tasks to their tools
		r.rawLines(block, parent)
	case *ast.HTMLBlock:
		if block.HTMLBlockType >= ast.HTMLBlockType6 { // the others are comments and the like, which hide their text
			r.rawLines(block, parent)
		}
	default:
		if block.Kind() == ast.KindListItem { // a label in a bullet ends with it
			defer func(outer []headingHint) { r.headingHints = outer }(slices.Clone(r.headingHints))
		}
		for child := block.FirstChild(); child != nil; child = child.NextSibling() {
			if task := r.walk(child, parent); task != nil && block.Kind() == ast.KindListItem {
				parent = task
			}
		}
	}
	return nil
}

// spans returns the lines of a block, without the space around them.
func (r *markdownReader) spans(block ast.Node) []span {
	var lines []span
	for i := range block.Lines().Len() {
		segment := block.Lines().At(i)
		if line := r.trim(span{segment.Start + r.offset, segment.Stop + r.offset}); line.start < line.end {
			lines = append(lines, line)
		}
	}
	return lines
}

func (r *markdownReader) trim(s span) span {
	s.end = s.start + len(bytes.TrimRightFunc(r.data[s.start:s.end], unicode.IsSpace))
	s.start = s.end - len(bytes.TrimLeftFunc(r.data[s.start:s.end], unicode.IsSpace))
	return s
}

// join returns the text of some lines that lies within a span, on one line.
func (r *markdownReader) join(lines []span, within span) string {
	var parts []string
	for _, line := range lines {
		if start, end := max(line.start, within.start), min(line.end, within.end); start < end {
			parts = append(parts, string(r.data[start:end]))
		}
	}
	return textfile.Squeeze(parts...)
}

func (r *markdownReader) rawLines(block ast.Node, parent *Task) {
	for _, line := range r.spans(block) {
		if r.addTask([]span{line}, parent) == nil && block.Kind() == ast.KindHTMLBlock {
			r.readLabel(line)
		}
	}
}

func (r *markdownReader) readHeading(heading *ast.Heading, parent *Task) *Task {
	lines := r.spans(heading)
	if len(lines) == 0 {
		return nil
	}
	if task := r.addTask(lines, parent); task != nil {
		return task
	}
	r.headingSpan = span{lines[0].start, lines[len(lines)-1].end}
	r.heading = shortened(r.join(lines, r.headingSpan))
	r.enter(heading.Level, r.heading)
	if heading.Level <= r.taskLevel {
		r.taskLevel = 0
	}
	if r.taskLevel == 0 && heading.Level > 1 && (phasePattern.MatchString(r.heading) || taskHeading.MatchString(r.heading)) {
		r.taskLevel = heading.Level
	}
	return nil
}

// readLabel reads a line outside any task, which may say something of the tasks below it.
func (r *markdownReader) readLabel(line span) {
	text := string(r.data[line.start:line.end])
	if match := labelPattern.FindStringSubmatch(text); match != nil {
		r.enter(labelLevel, shortened(cmp.Or(match[1], text)))
	} else if strings.Contains(text, "</details>") {
		r.enter(labelLevel, "")
	}
}

// enter starts the part of the file that is under a heading or a label.
func (r *markdownReader) enter(level int, text string) {
	r.headingHints = slices.DeleteFunc(r.headingHints, func(h headingHint) bool { return h.level >= level })
	r.headingHints = append(r.headingHints, headingHint{level, inHeading.hints(text)})
}

// paragraph reads a task, or a detail of one. A later line that has a box starts another task, however it is indented.
func (r *markdownReader) paragraph(lines []span, parent *Task) (last *Task) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && !r.hasBox(lines[n]) {
			n++
		}
		if task := r.addTask(lines[:n], parent); task != nil {
			last = task
		} else if parent != nil {
			r.addDetail(parent, lines[:n])
		} else if n == 1 {
			r.readLabel(lines[0])
		}
		lines = lines[n:]
	}
	return last
}

// bulletOf matches [bulletPattern] against the whole of a line, and returns where that line starts.
func (r *markdownReader) bulletOf(line span) (start int, match []int) {
	start = r.lines[r.lines.lineOf(line.start)-1]
	return start, bulletPattern.FindSubmatchIndex(r.data[start:line.end])
}

func (r *markdownReader) hasBox(line span) bool {
	_, match := r.bulletOf(line)
	return match != nil && match[6] >= 0
}

// addTask adds the task that some lines hold, and returns it. It returns nil if they hold none.
func (r *markdownReader) addTask(lines []span, parent *Task) *Task {
	start, match := r.bulletOf(lines[0])
	if match == nil || len(r.tasks) > MaxTasks {
		return nil
	}
	c := &checkbox{
		heading: r.headingSpan,
		indent:  string(r.data[start:start+match[3]]) + strings.Repeat(" ", match[5]-match[4]),
		box:     r.trim(span{start + match[5], start + match[1]}),
	}
	c.text = r.trim(span{c.box.end, lines[len(lines)-1].end})
	c.lines = span{start, lineEnd(r.data, c.text.end)}
	t := &Task{Section: r.heading, Line: r.lines.lineOf(start), box: c}
	var withID string // the id, with the signs around it
	t.ID, withID = cutID(string(r.data[c.text.start:c.text.end]))
	c.text.start += len(withID)
	written := r.readText(t, lines)
	if !r.readBox(t, written) || r.isDecoration(t, parent) {
		return nil
	}
	isEmphasis := strings.HasPrefix(withID, "*") && strings.Contains(t.Title, "*")
	if t.State == Open && starredID.MatchString(withID) && !isEmphasis { // "2.2*" is a common way to write "[ ]* 2.2"
		t.State = Optional
	}
	if signs := textfile.Squeeze(t.Status, withID); strings.ContainsAny(signs, "⏭❌🚫") {
		t.Hints = append(t.Hints, Hint{State: Skipped, Text: signs})
	}
	if parent != nil {
		t.Section = shortened(parent.Title)
	}
	t.Incidental = r.description.RequireID && t.ID == "" && r.taskLevel == 0 && (parent == nil || parent.Incidental)
	for _, h := range r.headingHints {
		c.above = append(c.above, h.hints...)
	}
	t.Hints = append(t.Hints, c.above...)
	r.tasks = append(r.tasks, t)
	return t
}

// isDecoration reports whether a task's box is an emoji that only adorns a bullet, as in a summary or a task's details.
func (r *markdownReader) isDecoration(t, parent *Task) bool {
	box := string(r.data[t.box.box.start:t.box.box.end])
	if t.ID != "" || box == "" || box[0] == '[' {
		return false
	}
	return r.description.RequireID || parent != nil || strings.HasPrefix(box, "⏳")
}

// cutID returns the id that a text starts with, and all that goes with it. Both are empty if there is none.
func cutID(text string) (id, prefix string) {
	if match := idPattern.FindStringSubmatch(text); match != nil {
		return match[1] + match[2] + match[3], match[0]
	}
	return "", ""
}

// readText fills in a task's title. It returns Skipped or Deferred if the title is struck out, and otherwise Open.
func (r *markdownReader) readText(t *Task, lines []span) State {
	c, state := t.box, Open
	title := c.text
	afterTags := c.text.start + len(tagsPattern.FindString(string(r.data[c.text.start:c.text.end]))) // people leave tags such as [P] unstruck
	if match := struckPattern.FindSubmatchIndex(r.data[afterTags:c.text.end]); match != nil {
		part := func(n int) span { return span{afterTags + match[2*n], afterTags + match[2*n+1]} }
		title, c.struck, state = part(1), part(1), Skipped
		if match[4] >= 0 {
			state, t.Reason = stateOfWord(r.join(lines, part(2))), unescape(r.join(lines, part(3)))
		}
	}
	t.Title = r.join(lines, title)
	whole := t.Title
	if id := struckID.FindStringSubmatch(whole); t.ID == "" && id != nil {
		t.ID, t.Title = id[1], whole[len(id[0]):]
		t.Hints = []Hint{{State: Skipped, Text: whole}}
	} else if id, prefix := cutID(strings.TrimPrefix(whole, "~~")); t.ID == "" { // the id may be struck out with the title
		t.ID, t.Title = id, strings.Replace(whole, prefix, "", 1)
	}
	t.Title = tagsPattern.ReplaceAllString(t.Title, "")
	t.Hints = append(t.Hints, inTitle.hints(t.Title)...)
	return state
}

// readBox fills in a task's state, given what its text says. It reports false if the line is no task after all.
func (r *markdownReader) readBox(t *Task, written State) bool {
	box := string(r.data[t.box.box.start:t.box.box.end])
	if box == "" {
		t.State = written
		return written != Open && t.Reason != ""
	}
	state, mark, known := r.description.stateOfBox(box)
	first, size := utf8.DecodeRuneInString(mark)
	isWord := size < len(mark)
	isLink := bytes.HasPrefix(r.data[t.box.box.end:], []byte("(")) && (isWord || state != Done && mark != " ")
	isTag := state == Open && !known && !isWord && isWordRune(first) // such as [P] or [1]
	if isLink || t.ID == "" && isTag {
		return false
	}
	t.State, t.Status, t.Unknown = state, mark, !known
	switch {
	case written == Open:
	case state == Done:
		t.Hints = append(t.Hints, Hint{State: written, Text: textfile.Squeeze(string(r.data[t.box.text.start:t.box.text.end]))})
		t.Reason = ""
	default:
		t.State = written
	}
	return true
}

// stateOfBox returns what a box such as "[x]" or "[ ]*" means, the mark in it, and whether the description lists that mark.
func (d Description) stateOfBox(box string) (state State, mark string, known bool) {
	mark, star, _ := strings.Cut(strings.TrimPrefix(box, "["), "]")
	mark = strings.Trim(mark, " \t\ufe0f")
	switch {
	case strings.ContainsAny(mark, "✅✔☑✓"):
		return Done, mark, true
	case box[0] != '[':
		return Open, mark, true
	case strings.TrimSpace(mark) == "":
		mark = " "
	}
	state, known = d.stateOf(mark)
	if state == Open && star != "" {
		state = Optional
	}
	return state, mark, known && (len(d.Statuses) > 0 || state == Done || mark == " ")
}

// addDetail adds a paragraph or a plain bullet below a task to its criteria, unless it is the reason for a skip.
func (r *markdownReader) addDetail(t *Task, lines []span) {
	whole := span{lines[0].start, lines[len(lines)-1].end}
	detail := r.join(lines, whole)
	if t == r.tasks[len(r.tasks)-1] {
		t.box.lines.end = lineEnd(r.data, whole.end)
	}
	if match := reasonPattern.FindStringSubmatch(detail); match != nil && t.State == Optional {
		t.State, t.Reason = stateOfWord(match[1]), unescape(match[2])
		t.box.reason = span{endOfLineBefore(r.data, whole.start), whole.end}
		return
	}
	if strings.HasPrefix(detail, "|") {
		detail = tableRule.ReplaceAllString(detail, "-") // formatters pad a table's rule
	}
	t.Criteria = append(t.Criteria, detail)
	isAboutTheDetail := func(h Hint) bool { return h.State == Optional }
	t.Hints = append(t.Hints, slices.DeleteFunc(inDetail.hints(detail), isAboutTheDetail)...)
}

// endOfLineBefore returns the offset of the line end before the line that holds an offset, or 0 on the first line.
func endOfLineBefore(data []byte, offset int) int {
	i := max(0, bytes.LastIndexAny(data[:offset], "\r\n"))
	if i > 0 && data[i] == '\n' && data[i-1] == '\r' {
		return i - 1
	}
	return i
}

// unescape returns the plain text of a reason that is written as Markdown.
func unescape(markdown string) string {
	return escapePattern.ReplaceAllString(html.UnescapeString(markdown), "$1")
}
