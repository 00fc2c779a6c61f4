package andon

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/schema"
)

// A Record is one stage, gap or piece of evidence.
type Record struct {
	Path   string `json:"path"`
	Slug   string `json:"slug"`
	Fields Fields `json:"fields"` // those of a legacy record include what its tags and bullets say
	Body   string `json:"body"`

	folder  string // stages, gaps or evidence, even if a symbolic link leads elsewhere
	legacy  bool
	faults  []*Error
	reopens int      // as a legacy gap counts them
	feeds   []string // the stages that a legacy stage has wires to

	// nestedProposal is a proposal that is written as a YAML mapping. People read it, although the plugin does not.
	nestedProposal string
}

// folders gives the type of the records in each folder of a ledger.
var folders = map[string]string{"stages": "stage", "gaps": "gap", "evidence": "evidence"}

// newRecord makes a record of a file's text, or of the fault in reading it.
func newRecord(folder, file string, text *textfile.Text, err error) *Record {
	r := &Record{Path: file, Slug: strings.TrimSuffix(path.Base(file), ".md"), folder: folder}
	if faults, ok := errors.AsType[schema.Faults](err); ok {
		r.faults = []*Error{{Code: "UNREADABLE", Message: faults[0].Message, Line: faults[0].Line}}
		return r
	}
	front, body, ok := text.FrontMatter()
	if r.Fields, r.Body = parseFields(front), strings.TrimSpace(strings.Join(body, "\n")); !ok {
		r.faults = []*Error{refuse("UNREADABLE", "the document has no front matter; start it with its fields between two lines of ---")}
		return r
	}
	if line := r.line("proposal"); line > 0 {
		r.nestedProposal = textfile.Squeeze(indented(front[line-1:])...)
	}
	r.readLegacy(body, len(front)+3)
	r.faults = slices.DeleteFunc(Validate(r.Fields, r.Slug), func(e *Error) bool {
		return r.legacy && e.Code == "SCHEMA_MISSING_FIELD" && r.Fields.Text("type") == "stage" && r.Fields.has("title") // it had no order and no confidence
	})
	if kind, want := r.Fields.Text("type"), folders[folder]; required[kind] != nil && kind != want {
		r.faults = append(r.faults, &Error{Code: "SCHEMA_BAD_TYPE", Line: r.Fields.get("type").Line, Message: "a " + kind + " does not belong in this folder; move it"})
	}
	return r
}

var (
	// The first five mark a record as legacy.
	legacyLabels = []string{"stage", "wire", "verdict", "outgoing wires", "incoming wires", "resolved by", "on constraint", "non-overridable", "reopen count", "proposal"}

	bulletPattern = regexp.MustCompile(`^[-*+] \**([A-Za-z][A-Za-z -]*?)\**:\**\s*(.*)$`)
	radiusInProse = regexp.MustCompile("(?i)blast radius:[ *`]*([a-z+-]*[a-z])")
	linkPattern   = regexp.MustCompile(`\[\[(?:[^\]|#]*/)?([^\]|#/]+?)(?:\.md)?(?:[|#][^\]]*)?\]\]`)
)

// linked returns the slug in a [[folder/slug]] link, or in a bare path.
func linked(text string) string {
	if m := linkPattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return strings.TrimSuffix(text[strings.LastIndex(text, "/")+1:], ".md")
}

// readLegacy gives a record of the oldest dialect the fields that its tags and the bullets of its body stand for.
func (r *Record) readLegacy(body []string, firstLine int) {
	keys := required[r.Fields.Text("type")]
	if keys == nil || slices.ContainsFunc(keys[1:], r.Fields.has) {
		return
	}
	var bullets Fields
	for i, line := range body {
		if m := bulletPattern.FindStringSubmatch(line); m != nil && slices.Contains(legacyLabels, strings.ToLower(m[1])) {
			text := []string{m[2]}
			for j := i + 1; j < len(body) && strings.HasPrefix(body[j], " "); j++ {
				text = append(text, body[j])
			}
			bullets.put(Field{strings.ToLower(m[1]), encode(textfile.Squeeze(text...)), firstLine + i})
		}
	}
	if r.legacy = slices.ContainsFunc(legacyLabels[:5], bullets.has); !r.legacy {
		return
	}

	derive := func(key string, from Field, value string) {
		if value != "" && !r.Fields.has(key) {
			r.Fields.put(Field{key, parseValue(value), from.Line})
		}
	}
	for _, tag := range r.Fields.list("tags") {
		if name, value, _ := strings.Cut(tag, ":"); slices.Contains([]string{"kind", "status", "blast-radius", "strategy", "tier"}, name) {
			derive(strings.ReplaceAll(name, "-", "_"), r.Fields.get("tags"), value)
		}
	}
	firstWord := func(text string) string { return strings.Trim(append(strings.Fields(text), "")[0], "*`.,;") }
	for _, b := range bullets {
		switch text := bullets.Text(b.Key); b.Key {
		case "stage":
			derive("stage", b, linked(text))
		case "resolved by":
			derive("resolved_by", b, linkPattern.FindString(text))
		case "wire":
			derive("wire", b, string(encode(text)))
		case "verdict", "on constraint", "non-overridable":
			derive(strings.NewReplacer(" ", "_", "-", "_").Replace(b.Key), b, firstWord(text))
		case "reopen count":
			r.reopens = Fields{{Value: parseValue(firstWord(text))}}.number("")
		case "outgoing wires":
			r.feeds = strings.FieldsFunc(strings.Split(text, "(")[0], func(c rune) bool { return c == ',' || c == ' ' })
		case "proposal":
			if m := radiusInProse.FindStringSubmatch(text); m != nil {
				derive("blast_radius", b, m[1])
			}
			if !strings.HasPrefix(text, "(pending") {
				derive("proposal", b, string(encode(text)))
			}
		}
	}
}

// name returns what gaps and wires call a stage.
func (r *Record) name() string {
	if r.legacy {
		return r.Slug
	}
	return cmp.Or(r.Fields.Text("title"), r.Slug)
}

func (r *Record) line(key string) int { return r.Fields.get(key).Line }

func (r *Record) closed() bool { return r.Fields.Text("status") == "closed" }

func (r *Record) radius() string { return r.Fields.Text("blast_radius") }

func (r *Record) hasRadius() bool { return slices.Contains(Radii, r.radius()) }

func (r *Record) wire() Wire { return wireOf(r.Fields.Text("wire")) }

// verdict returns the record's own. Any other word than the three is unknown.
func (r *Record) verdict() string {
	if v := r.Fields.Text("verdict"); slices.Contains(verdicts, v) {
		return v
	}
	return unknown
}

// indexed reports whether evidence comes from the code index, which nothing overrides.
func (r *Record) indexed() bool {
	return r.Fields.number("tier") == 1 && (r.Fields.isTrue("non_overridable") || r.Fields.Text("strategy") == "e")
}

func (r *Record) contradicts() bool {
	return r.indexed() && strings.EqualFold(r.Fields.Text("verdict"), red)
}

// A Wire is the hand-off between two stages, as from->to. A legacy one may be any text.
type Wire string

var arrow = regexp.MustCompile(`\s*(->|→)\s*`)

// wireOf evens out the spelling of a wire, so that a space does not start its history afresh.
func wireOf(text string) Wire { return Wire(arrow.ReplaceAllString(strings.TrimSpace(text), "->")) }

func (w Wire) ends() (from, to string) {
	from, to, _ = strings.Cut(string(w), "->")
	return from, to
}
