package andon

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

var (
	// legacyMarks are the labels of the bullets that show a record to be legacy, and legacyLabels all that are read.
	legacyMarks  = []string{"stage", "wire", "verdict", "outgoing wires", "incoming wires"}
	legacyLabels = slices.Concat(legacyMarks, []string{"resolved by", "on constraint", "non-overridable", "reopen count", "proposal"})

	// legacyTags are the tags that stand for fields.
	legacyTags = []string{"kind", "status", "blast-radius", "strategy", "tier"}

	bulletPattern = lazyregexp.New(`^[-*+] \**([A-Za-z][A-Za-z -]*?)\**:\**\s*(.*)$`)
	radiusInProse = lazyregexp.New("(?i)blast radius:[ *`]*([a-z+-]*[a-z])")
)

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
	r.legacy = slices.ContainsFunc(legacyMarks, bullets.has)
	if !r.legacy {
		return
	}

	derive := func(key string, from Field, value string) {
		if value != "" && !r.Fields.has(key) {
			r.Fields.put(Field{key, parseValue(value), from.Line})
		}
	}
	for _, tag := range r.Fields.list("tags") {
		if name, value, _ := strings.Cut(tag, ":"); slices.Contains(legacyTags, name) {
			derive(strings.ReplaceAll(name, "-", "_"), r.Fields.get("tags"), value)
		}
	}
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

// firstWord returns the first word of a text, without emphasis or punctuation.
func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return strings.Trim(word, "*`.,;")
}
