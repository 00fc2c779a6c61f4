package andon

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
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
	r.Fields, r.Body = parseFields(front), strings.TrimSpace(strings.Join(body, "\n"))
	if !ok {
		r.faults = []*Error{refuse("UNREADABLE", "the document has no front matter; start it with its fields between two lines of ---")}
		return r
	}
	if line := r.line("proposal"); line > 0 {
		r.nestedProposal = textfile.Squeeze(indented(front[line-1:])...)
	}
	r.readLegacy(body, len(front)+3)
	r.faults = slices.DeleteFunc(Validate(r.Fields, r.Slug), func(e *Error) bool {
		// A legacy stage has no order and no confidence.
		return r.legacy && e.Code == "SCHEMA_MISSING_FIELD" && r.Fields.Text("type") == "stage" && r.Fields.has("title")
	})
	if kind, want := r.Fields.Text("type"), folders[folder]; required[kind] != nil && kind != want {
		r.faults = append(r.faults, &Error{Code: "SCHEMA_BAD_TYPE", Line: r.Fields.get("type").Line,
			Message: "a " + kind + " does not belong in this folder; move it"})
	}
	return r
}

var linkPattern = lazyregexp.New(`\[\[(?:[^\]|#]*/)?([^\]|#/]+?)(?:\.md)?(?:[|#][^\]]*)?\]\]`)

// linked returns the slug in a [[folder/slug]] link, or in a bare path.
func linked(text string) string {
	if m := linkPattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return strings.TrimSuffix(text[strings.LastIndex(text, "/")+1:], ".md")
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

// stated returns the value of a key or, if the record lacks the key, of the tag that mirrors it. The plugin's hook reads a gap so.
func (r *Record) stated(key string) string {
	if r.Fields.has(key) {
		return r.Fields.Text(key)
	}
	for _, tag := range r.Fields.list("tags") {
		if value, found := strings.CutPrefix(tag, strings.ReplaceAll(key, "_", "-")+":"); found {
			return value
		}
	}
	return ""
}

// isOpen reports whether a gap states a status other than closed. One that is not valid may be neither open nor closed.
func (r *Record) isOpen() bool {
	status := r.stated("status")
	return status != "" && status != "closed"
}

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

var arrow = lazyregexp.New(`\s*(->|→)\s*`)

// wireOf evens out the spelling of a wire, so that a space does not start its history afresh.
func wireOf(text string) Wire { return Wire(arrow.ReplaceAllString(strings.TrimSpace(text), "->")) }

func (w Wire) ends() (from, to string) {
	from, to, _ = strings.Cut(string(w), "->")
	return from, to
}
