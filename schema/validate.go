package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Validate checks the document against a schema.
// If it does not conform, the error is a [Faults] in the order of the file, with at most a thousand.
func (d *Document) Validate(name Name) error {
	s, err := name.compile()
	if err != nil {
		return err
	}
	var invalid *jsonschema.ValidationError
	if err := s.Validate(d.root.generic()); !errors.As(err, &invalid) {
		return err
	}
	t := translator{doc: d, schemas: subschemas{}}
	t.translate(invalid)
	slices.SortFunc(t.faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return t.faults
}

// A translator turns the validator's tree of errors into faults that say what to do.
type translator struct {
	doc     *Document
	schemas subschemas
	faults  Faults
}

const maxFaults = 1000

// translate adds a fault for each error at the leaves of the tree e.
func (t *translator) translate(e *jsonschema.ValidationError) {
	if len(t.faults) == maxFaults {
		return
	}
	for _, cause := range e.Causes {
		t.translate(cause)
	}
	if len(e.Causes) > 0 {
		return
	}
	var pointer jsontext.Pointer
	for _, token := range e.InstanceLocation {
		pointer = pointer.AppendToken(token)
	}
	value, line := t.doc.find(string(pointer))
	subject := place(e.InstanceLocation)
	if _, ok := e.ErrorKind.(*kind.AdditionalProperties); !ok {
		t.add(line, pointer, subject+" "+t.complaint(e))
		return
	}
	// The validator gives one error for all the unknown keys of an object. Each gets a fault on its own line.
	known := t.schemas.at(e.SchemaURL).child("properties")
	for _, member := range value.children {
		key := member.key
		if known.child(key) == nil && len(t.faults) < maxFaults {
			message := fmt.Sprintf("%s has the unknown key %s; %s", subject, quote(key), suggestKey(key, known))
			t.add(member.line, pointer.AppendToken(key), message)
		}
	}
}

func (t *translator) add(line int, pointer jsontext.Pointer, message string) {
	t.faults = append(t.faults, Fault{Line: line, Pointer: string(pointer), Message: message})
}

// complaint completes a sentence whose subject is the value at fault.
func (t *translator) complaint(e *jsonschema.ValidationError) string {
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return "lacks " + quoteAll(k.Missing) + "; add what is missing"
	case *kind.Type:
		complaint := fmt.Sprintf("has the type %s; it must be %s", k.Got, strings.Join(k.Want, " or "))
		if k.Got == "string" && slices.Contains(k.Want, "array") {
			complaint += ", so put it in square brackets"
		}
		return complaint
	case *kind.Enum:
		return fmt.Sprintf("is %s; use one of %s", quote(k.Got), quoteAll(k.Want))
	case *kind.Const:
		return fmt.Sprintf("is %s; it must be %s", quote(k.Got), quote(k.Want))
	case *kind.Pattern:
		want, _ := t.schemas.at(e.SchemaURL).child("description").text()
		return fmt.Sprintf("is %s; write %s", quote(k.Got), want)
	case *kind.MinLength:
		return "is empty; give it a value"
	case *kind.MaxLength:
		return fmt.Sprintf("has %d characters; shorten it to %d", k.Got, k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("has %d entries; it needs at least %d", k.Got, k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("has %d entries; the format allows %d", k.Got, k.Want)
	case *kind.Minimum:
		return "is too small; it must be at least " + k.Want.RatString()
	case *kind.Maximum:
		return "is too large; it must be at most " + k.Want.RatString()
	}
	return "breaks the schema's rule " + strings.Join(e.ErrorKind.KeywordPath(), "/")
}

// suggestKey gives the remedy for an unknown key: the nearest of the known
// ones, if any is near.
func suggestKey(key string, known *node) string {
	const longest = 64 // nothing that we know is near a longer key
	if known == nil || len(key) > longest {
		return "remove it"
	}
	typed := strings.ToLower(key)
	distance := func(n *node) int {
		// A key that contains a known one, or is part of one, counts as near.
		if len(typed) > 2 && (strings.Contains(typed, n.key) || strings.Contains(n.key, typed)) {
			return min(2, levenshtein.ComputeDistance(typed, n.key))
		}
		return levenshtein.ComputeDistance(typed, n.key)
	}
	nearest := slices.MinFunc(known.children, func(a, b *node) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= max(2, len(key)/3) {
		return fmt.Sprintf("did you mean %q?", nearest.key)
	}
	keys := make([]string, len(known.children))
	for i, n := range known.children {
		keys[i] = n.key
	}
	return "remove it, or use one of " + quoteAll(keys)
}

// quote shows a JSON value briefly.
func quote(v any) string {
	const longest = 60
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		if runes := []rune(v); len(runes) > longest {
			v = string(runes[:longest]) + "..."
		}
		return strconv.Quote(v)
	case map[string]any:
		return "an object"
	case []any:
		return "an array"
	}
	return fmt.Sprint(v)
}

func quoteAll[T any](values []T) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = quote(v)
	}
	return strings.Join(quoted, ", ")
}
