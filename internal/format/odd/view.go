package odd

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A view is the parts of a file that matter to its owner, as a person sees them rendered.
//
// The rest of the package reads a file line by line, and the digests in approvals are made from that.
// But HTML, code blocks and link definitions can change a page while those lines stay the same, and
// a formatter can change the lines while the page stays the same. So the check compares views.
type view struct {
	goal    string            // all of every section that is headed as a Goal
	hard    map[string]string // the hard constraints by id
	hardIDs []string          // in the order of the file
	soft    map[string]string
	remarks string // whatever else stands among the constraints, such as an exception
	context string // which is the agent's, but should stay as it was approved

	lifecycle string // all that its section shows
	state     State  // empty if that does not show one state as the current one

	// matchesLines is true if the Goal and the constraints show just what their lines say.
	// A digest of those lines then stands for the view too.
	matchesLines bool

	fault error // why the file cannot be rendered
}

var (
	editorStamp = lazyregexp.New(`%% *Last Modified:?[0-9/:.,T -]*([AP]M)? *%%`)

	// These match the names of headings that a reader could take for the Goal or the constraints.
	goalHeading        = lazyregexp.New(`^` + qualifier + `goals?( *[(:—–-].*| v?[0-9.]+)?$`)
	constraintsHeading = lazyregexp.New(`^` + qualifier + `(hard )?constraints( *[(:—–-].*| v?[0-9.]+)?$`)
)

const qualifier = `(?:(?:the|new|revised|updated|amended|current|real|actual|approved|final) )*`

// view renders the file when that is first needed.
func (f *File) view() *view {
	if f.rendered != nil {
		return f.rendered
	}
	v := &view{hard: map[string]string{}, soft: map[string]string{}}
	f.rendered = v
	if f.text == nil {
		return v
	}
	var blocks []textfile.Block
	blocks, v.fault = textfile.Render(strings.Join(f.text.Lines, "\n"))
	blocks = withoutEditorStamps(blocks)

	v.goal = textOf(blocksUnder(blocks, goalSection, goalHeading))
	v.context = textOf(blocksUnder(blocks, contextSection, nil))
	v.readConstraints(blocksUnder(blocks, constraintsSection, constraintsHeading))
	for _, b := range blocksUnder(blocks, lifecycleSection, nil) {
		v.lifecycle += b.Visible + " "
		if v.state == "" && b.Level == 0 {
			v.state = currentState(b.Visible)
		}
	}
	v.compareWithLines(f)
	return v
}

// hidesState reports whether the page fails to show the state that the lifecycle's line has.
func (f *File) hidesState() bool {
	v := f.view()
	if f.State == "" || f.State == v.state {
		return false
	}
	// Prose just below the line can name further states. That leaves the page unclear, which only matters for the owner's word.
	isOwnersSuspension := f.State == Suspended && f.suspension().n > 0
	return isOwnersSuspension || v.state != "" || !strings.Contains(v.lifecycle, string(f.State))
}

func textOf(blocks []textfile.Block) string {
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		texts[i] = b.Text
	}
	return textfile.Squeeze(texts...)
}

func withoutEditorStamps(blocks []textfile.Block) []textfile.Block {
	var kept []textfile.Block
	for _, b := range blocks {
		b.Text = textfile.Squeeze(editorStamp.ReplaceAllString(b.Text, ""))
		if b.Text != "" {
			kept = append(kept, b)
		}
	}
	return kept
}

// blocksUnder returns the blocks of the sections with some name, and of those at any level whose names
// match lookalike, which may be nil. A heading is among them if it is a second one or says more than the name.
func blocksUnder(blocks []textfile.Block, name string, lookalike *lazyregexp.Regexp) []textfile.Block {
	var found []textfile.Block
	level := 0 // of the section that is being collected, or 0
	first := true
	for _, b := range blocks {
		if b.Level > 0 && b.Level <= level {
			level = 0
		}
		if level > 0 {
			found = append(found, b)
			continue
		}
		if b.Level == 0 {
			continue
		}
		heading := sectionName(b.Visible)
		isTitle := b.Level == 1 && titleSuffix.MatchString(b.Visible)
		looksAlike := lookalike != nil && lookalike.MatchString(heading) && !isTitle
		if b.Level == 2 && namesSection(heading, name) || looksAlike {
			if !first || sectionName(b.Text) != name {
				found = append(found, b)
			}
			level, first = max(2, b.Level), false
		}
	}
	return found
}

func (v *view) readConstraints(blocks []textfile.Block) {
	var remarks []string
	underHard := false
	for _, b := range blocks {
		id := ""
		if m := constraintPattern.FindStringSubmatch(plain(b.Text)); m != nil && b.IsItem {
			id = m[1]
		}
		if m := labelStart.FindStringSubmatch(b.Visible); m != nil && !b.IsItem {
			underHard = strings.EqualFold(m[1], "hard")
		}
		switch {
		case strings.HasPrefix(id, "S"):
			v.soft[id] = textfile.Squeeze(v.soft[id], b.Text)
		case id != "" && underHard:
			v.addHard(id, b.Text)
		case !bareLabel.MatchString(b.Text):
			remarks = append(remarks, b.Text)
		}
	}
	v.remarks = textfile.Squeeze(remarks...)
}

var labelStart = lazyregexp.New(`(?i)^(hard|soft)\b`)

func (v *view) addHard(id, text string) {
	if v.hard[id] == "" {
		v.hardIDs = append(v.hardIDs, id)
	}
	v.hard[id] = textfile.Squeeze(v.hard[id], text)
}

// compareWithLines sets matchesLines. It also adds to the view what the lines of the Goal
// or of a hard constraint say and the page does not show, since an agent reads the lines.
func (v *view) compareWithLines(f *File) {
	const hidden = "(the file's text has: %s)"
	goalText := textfile.Squeeze(f.goal, f.besideGoal)
	goalWords := renderedWords(goalText)
	v.matchesLines = slices.Equal(goalWords, words(v.goal))
	if !isSubsequence(goalWords, words(v.goal)) {
		v.goal = textfile.Squeeze(v.goal, fmt.Sprintf(hidden, goalText))
	}

	shown := words(textfile.Squeeze(slices.Concat(slices.Collect(maps.Values(v.hard)), slices.Collect(maps.Values(v.soft)))...))
	remarkWords := words(v.remarks)
	shown = append(shown, remarkWords...)
	written := renderedWords(f.besideConstraints)
	for _, c := range f.constraints {
		own := renderedWords(c.text)
		written = append(written, own...)
		if strings.HasPrefix(c.id, "H") && !isSubsequence(own, append(words(v.hard[c.id]), remarkWords...)) {
			v.addHard(c.id, fmt.Sprintf(hidden, c.text))
		}
	}
	slices.Sort(shown)
	slices.Sort(written)
	v.matchesLines = v.matchesLines && slices.Equal(shown, written)
}

// renderedWords returns the words that a line of Markdown shows in the middle of a paragraph.
func renderedWords(line string) []string {
	blocks, err := textfile.Render(". " + line)
	if err != nil {
		return words(line)
	}
	var all []string
	for _, b := range blocks {
		all = append(all, words(b.Text)...)
	}
	return all
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

// isSubsequence reports whether whole has all of part, in the same order.
func isSubsequence(part, whole []string) bool {
	for _, s := range whole {
		if len(part) > 0 && part[0] == s {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// goalDigest identifies the Goal of the file at a path.
func (v *view) goalDigest(path string) string { return digest(path, v.goal) }

// hardDigest identifies some of the hard constraints of the file at a path, with the remarks on them.
func (v *view) hardDigest(path string, ids []string) string {
	parts := []string{path, v.remarks}
	for _, id := range ids {
		parts = append(parts, v.hard[id])
	}
	return digest(parts...)
}

// describe shows the Goal and the hard constraints in whole, one to a line.
func (v *view) describe() []string {
	lines := []string{"Goal: " + v.goal}
	for _, id := range v.hardIDs {
		lines = append(lines, v.hard[id])
	}
	if v.remarks != "" {
		lines = append(lines, "Beside the constraints: "+v.remarks)
	}
	return lines
}

// hardChanges describes what a later view does to the hard constraints, other than adding one.
func (v *view) hardChanges(later *view) []string {
	var changes []string
	for _, id := range v.hardIDs {
		changes = appendChange(changes, v.hard[id], later.hard[id])
	}
	return appendChange(changes, v.remarks, later.remarks)
}

// appendChange describes how a text changes, if it does.
func appendChange(changes []string, before, after string) []string {
	switch {
	case before == after:
		return changes
	case before == "":
		return append(changes, "New: "+after)
	case after == "":
		return append(changes, "Removed: "+before)
	}
	return append(changes, fmt.Sprintf("Changed: %s (was: %s)", after, before))
}
