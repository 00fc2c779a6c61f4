package andon

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/render"
)

// An entry is a heading of the log and what stands under it. The first has no heading: it is the preamble.
type entry struct {
	kind    entryKind // empty for one that means nothing to us
	heading string    // without its time
	time    string
	subject string // the wire, gap or record that the heading names
	count   int    // a pass's cycle, a converged cycle, or a reopening
	legacy  bool

	parts   []part            // all that stands under the heading, in order
	bullets map[string]string // the last value of each key, with dashes in the keys

	line int
	text string // the whole entry on one line, which goes into codes
}

// A part is one "- key: value" bullet of an entry. With no key, it is other text.
type part struct{ key, value string }

type entryKind string

// The kinds of entry, by the names that append-log takes.
const (
	pass      entryKind = "pass"
	converged entryKind = "cycle-converged"
	subCycle  entryKind = "sub-cycle"
	retire    entryKind = "retire"

	authorize entryKind = "authorize"
	override  entryKind = "override"
	deferral  entryKind = "defer"
	skip      entryKind = "skip"
	resume    entryKind = "resume"
)

// ownerHeadings gives the first word of each kind of entry that only an owner may add. The plugin ignores them.
var ownerHeadings = map[entryKind]string{
	authorize: "Authorized", override: "Overridden", deferral: "Deferred", skip: "Skipped", resume: "Resumed",
}

var (
	headingPattern = lazyregexp.New(`^(#{2,3}) +(.*?)(?: +(?:--|—|–) +([0-9]{4}-[0-9T:.Z+-]+))?\s*$`)

	// In each of these, the first group is the subject and the second the count.
	headings = map[entryKind]*lazyregexp.Regexp{
		pass:      lazyregexp.New(`^Pass [0-9]+ \(cycle ()([0-9]+)\)`),
		converged: lazyregexp.New(`^Cycle ()([0-9]+) converged after [0-9]+ pass`),
		subCycle:  lazyregexp.New(`^Sub-cycle: (.+) reopened \(count ([0-9]+)\)`),
		retire:    lazyregexp.New(`^Retired (\S+)()`),
	}
	ownerHeading = lazyregexp.New(`^(\w+) by the owner: (.+)$`)

	logBullet    = lazyregexp.New(`^[-*+] +([a-z_-]+): *(.*?)\s*$`)
	blockStart   = lazyregexp.New(`^\s*(?:[-*+](?:\s|$)|#+(?:\s|$)|>|\|)`)
	legacyLabel  = lazyregexp.New(` ([A-Z][a-z]+(?: to)?: )`)
	legacyBullet = lazyregexp.New(`(?:^|·\s*)(Stage|Wire|Gap|Verdict): ([^·]*)`)
)

// exactKeys are the bullets whose values are names, and not Markdown.
var exactKeys = []string{"stage", "wire", "gap", "verdict", "next-cursor", "evidence", "blast-radius", "digest", "source"}

// parseLog returns the entries of a log, and the block that it ends inside, if any.
func parseLog(text *textfile.Text) ([]entry, openBlock) {
	kinds, open := classifyLines(text.Lines)
	entries := []entry{{line: 1}}
	for i, line := range text.Lines {
		if m := headingPattern.FindStringSubmatch(line); m != nil && kinds[i] == shown {
			e := entry{legacy: m[1] == "##", heading: m[2], time: m[3], line: i + 1}
			e.readHeading()
			entries = append(entries, e)
		}
	}
	end := len(text.Lines)
	for i := range slices.Backward(entries) {
		e := &entries[i]
		start, body := e.line-1, e.line
		if i == 0 {
			body = start
		}
		e.text = oneLine(text.Lines[start:end])
		e.readBody(text.Lines[body:end], kinds[body:end])
		end = start
	}
	return entries, open
}

func (e *entry) readHeading() {
	heading := unescapeName(e.heading)
	for kind, pattern := range headings {
		if m := pattern.FindStringSubmatch(heading); m != nil && (!e.legacy || kind == pass || kind == converged) {
			e.kind, e.subject = kind, m[1]
			e.count, _ = strconv.Atoi(m[2]) // 0 if there is none
		}
	}
	if m := ownerHeading.FindStringSubmatch(heading); m != nil {
		for kind, word := range ownerHeadings {
			if m[1] == word {
				e.kind, e.subject = kind, m[2]
			}
		}
	}
}

// readBody reads the lines under the heading. As in Markdown, a bullet goes on until an empty line or another block.
func (e *entry) readBody(lines []string, kinds []lineKind) {
	e.bullets = map[string]string{}
	continues := func(i int) bool {
		return i < len(lines) && kinds[i] == shown && strings.TrimSpace(lines[i]) != "" && !blockStart.MatchString(lines[i])
	}
	for i := 0; i < len(lines); i++ {
		switch {
		case kinds[i] == fenceMark, strings.TrimSpace(lines[i]) == "":
		case kinds[i] == hidden:
			// The end of a comment is left out, so that closing one at the end of the log changes no entry.
			e.addText(textfile.Squeeze(strings.Replace(lines[i], commentEnd, "", 1)))
		default:
			first := i
			for continues(i + 1) {
				i++
			}
			e.readParagraph(lines[first : i+1])
		}
	}
}

func (e *entry) readParagraph(lines []string) {
	if m := logBullet.FindStringSubmatch(lines[0]); m != nil {
		key := strings.ReplaceAll(m[1], "_", "-")
		value := textfile.Squeeze(m[2], strings.Join(lines[1:], " "))
		if slices.Contains(exactKeys, key) {
			value = unescapeName(value)
		} else {
			value = plainText(value)
		}
		e.parts = append(e.parts, part{key, value})
		e.bullets[key] = value
		return
	}
	text := oneLine(lines)
	e.addText(plainText(text))
	if e.legacy {
		// A formatter may move the line ends, so each label starts a new field wherever it stands.
		for _, m := range legacyBullet.FindAllStringSubmatch(legacyLabel.ReplaceAllString(text, " · $1"), -1) {
			e.bullets[strings.ToLower(m[1])] = strings.TrimSpace(m[2])
		}
	}
}

func (e *entry) addText(text string) {
	if text != "" {
		e.parts = append(e.parts, part{value: text})
	}
}

// oneLine returns lines as one, with single spaces and with a dash for each bullet.
func oneLine(lines []string) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "+ ") {
			lines[i] = "-" + line[1:]
		}
	}
	return textfile.Squeeze(lines...)
}

func (e entry) isOwners() bool { return ownerHeadings[e.kind] != "" }

func (e entry) wire() Wire { return wireOf(cmp.Or(e.subject, e.bullets["wire"])) }

func (e entry) gap() string { return linked(e.bullets["gap"]) }

func (e entry) comment() int64 { return contract.Cited(e.bullets["source"]) }

// meaning returns the entry as it was parsed. Two entries are the same if their meanings are.
func (e entry) meaning() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%t %q %q %q %q", e.legacy, e.kind, e.subject, plainText(e.heading), e.time)
	if e.legacy {
		verdict, _, _ := strings.Cut(e.bullets["verdict"], " ")
		fmt.Fprintf(&b, " %q %q %q %q", e.bullets["stage"], plainText(e.bullets["wire"]), e.gap(), verdict)
	}
	for i, p := range e.parts {
		if p.key != "" || i == 0 || e.parts[i-1].key != "" { // where other text is broken into paragraphs does not matter
			b.WriteString("\n" + p.key + ":")
		}
		b.WriteString(" " + p.value)
	}
	return b.String()
}

func meanings(log []entry) []string {
	all := make([]string, len(log))
	for i, e := range log {
		all[i] = e.meaning()
	}
	return all
}

// asWritten returns the entry's text without its time, which identifies it across a rebase.
func (e entry) asWritten() string {
	_, rest, _ := strings.Cut(e.text, e.heading)
	if i := strings.Index(rest, " - "); i >= 0 {
		return e.heading + rest[i:]
	}
	return e.heading
}

// asWeWrite returns what [entry.asWritten] gives for an entry of ours, whatever a formatter has done to it since.
func (e entry) asWeWrite() string {
	words := []string{unescapeName(e.heading)}
	for _, p := range e.parts {
		switch p.key {
		case "":
			words = append(words, "\n"+p.value)
		case "reason":
			words = append(words, "- reason: "+render.Text(p.value))
		default:
			words = append(words, "- "+p.key+": "+p.value)
		}
	}
	return strings.Join(words, " ")
}
