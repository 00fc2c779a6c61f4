package andon

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// An Error is a refusal, with the code that the andon plugin gives it.
type Error struct {
	Code, Message string
	Line          int // of a document, if it is about one
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

func refuse(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// The words that fields take, each in its order.
var (
	Radii      = []string{"local+reversible", "hard-to-reverse", "shared-state-visible"}
	kinds      = []string{"wire", "bug", "feature"}
	verdicts   = []string{green, red, unknown}
	strategies = strings.Split("abcdefg", "")

	// The second is an older name of the first.
	confidences = []string{"befund-backed", "self-assess-backed", "heuristic", "single-package"}
)

// The verdicts.
const (
	green   = "green"
	red     = "red"
	unknown = "unknown"
)

// rank returns the place of a word in its list. Any other word comes last.
func rank(words []string, word string) int {
	if i := slices.Index(words, word); i >= 0 {
		return i
	}
	return len(words)
}

var (
	required = map[string][]string{
		"stage":    {"title", "order", "confidence"},
		"gap":      {"title", "stage", "kind", "status"},
		"evidence": {"title", "wire", "strategy", "verdict"},
	}
	lifecycleKeys = []string{"superseded_by", "measured_against", "valid_until"}

	tagPattern  = lazyregexp.New(`^[a-z0-9]+(-[a-z0-9]+)*(:[a-z0-9+.-]+)?$`)
	slugPattern = lazyregexp.New(`^[\pL\pN][\pL\pN._-]*$`)
)

// A validation collects the faults of one document.
type validation struct {
	Fields
	faults []*Error
}

// Validate returns what is wrong with a document's fields, in the plugin's order. The slug may be empty.
func Validate(fields Fields, slug string) []*Error {
	v := &validation{Fields: fields}
	kind := v.Text("type")
	if required[kind] == nil {
		v.fault("SCHEMA_BAD_TYPE", "type", "type is %q; use stage, gap or evidence", kind)
		return v.faults
	}
	for _, key := range required[kind] {
		if !v.has(key) {
			v.fault("SCHEMA_MISSING_FIELD", key, "the %s has no %s; give it one", kind, key)
		}
	}
	switch kind {
	case "stage":
		v.oneOf("confidence", confidences)
	case "gap":
		v.gap()
	case "evidence":
		v.evidence(slug)
	}
	for _, key := range lifecycleKeys {
		if kind != "evidence" && v.has(key) {
			v.fault("SCHEMA_LIFECYCLE_FIELD_NOT_EVIDENCE", key, "only evidence has %s; remove it", key)
		}
	}
	for _, tag := range v.list("tags") {
		if !tagPattern.MatchString(tag) {
			v.fault("SCHEMA_BAD_TAG", "tags", "%.80q is no tag; write it in lower case as name or name:value", tag)
		}
	}
	return v.faults
}

func (v *validation) fault(code, key, format string, args ...any) {
	v.faults = append(v.faults, &Error{Code: code, Message: fmt.Sprintf(format, args...), Line: v.get(key).Line})
}

func (v *validation) oneOf(key string, words []string) {
	if v.has(key) && !slices.Contains(words, v.Text(key)) {
		v.fault("SCHEMA_BAD_"+strings.ToUpper(key), key, "%s is %.80q; use one of %s", key, v.Text(key), strings.Join(words, ", "))
	}
}

func (v *validation) gap() {
	v.oneOf("kind", kinds)
	v.oneOf("status", []string{"open", "closed"})
	if v.Text("status") == "closed" && !v.has("resolved_by") {
		v.fault("SCHEMA_CLOSED_WITHOUT_EVIDENCE", "status",
			`the gap is closed without evidence; add resolved_by: "[[evidence/SLUG]]", or reopen it`)
	}
	choices := "one of " + strings.Join(Radii, ", ")
	switch {
	case !v.has("proposal"):
	case !v.has("blast_radius"):
		v.fault("BLAST_RADIUS_MISSING", "proposal",
			"the gap has a proposal and no blast radius, which is never inferred; stop and give it %s", choices)
	case v.get("blast_radius").Value.Kind() == '[':
		v.fault("BLAST_RADIUS_MULTIPLE", "blast_radius", "the blast radius is a list; give just %s", choices)
	case !slices.Contains(Radii, v.Text("blast_radius")):
		v.fault("BLAST_RADIUS_UNDEFINED", "blast_radius", "the blast radius is %.80q; use %s", v.Text("blast_radius"), choices)
	}
}

func (v *validation) evidence(slug string) {
	v.oneOf("verdict", verdicts)
	v.oneOf("strategy", strategies)
	structural, tier, ceiling := v.Text("strategy") == "e", v.number("tier"), v.number("tier_ceiling")
	switch {
	case structural && (tier < 1 || tier > 3):
		v.fault("SCHEMA_MISSING_TIER", "strategy", "strategy e needs a tier; give 1, 2 or 3")
	case !structural && v.has("tier"):
		v.fault("SCHEMA_TIER_ONLY_FOR_E", "tier", "only strategy e has a tier; remove it")
	case tier == 1 && !v.isTrue("non_overridable"):
		v.fault("SCHEMA_TIER1_MUST_BE_NON_OVERRIDABLE", "tier", "tier 1 cannot be overridden; set non_overridable: true")
	}
	// Older ledgers have no ceiling, and none of the keys that came with it.
	switch current := v.has("tier_ceiling") || slices.ContainsFunc(lifecycleKeys, v.has); {
	case !structural && v.has("tier_ceiling"):
		v.fault("SCHEMA_TIER_CEILING_ONLY_FOR_E", "tier_ceiling", "only strategy e has a tier_ceiling; remove it")
	case structural && current && ceiling != 1 && ceiling != 2:
		v.fault("SCHEMA_MISSING_TIER_CEILING", "tier", "strategy e needs a tier_ceiling; give 1 if there is a code index, else 2")
	case structural && tier > 0 && tier < ceiling:
		v.fault("SCHEMA_TIER_ABOVE_CEILING", "tier",
			"tier %d claims more than the ceiling of %d allows; give the tier that was reached", tier, ceiling)
	}

	switch successor := v.Text("superseded_by"); {
	case successor != "" && !slugPattern.MatchString(successor):
		v.fault("SCHEMA_BAD_SUPERSEDED_BY", "superseded_by", "superseded_by is %.80q; give the bare slug of other evidence", successor)
	case successor != "" && successor == slug:
		v.fault("SCHEMA_SUPERSEDED_BY_SELF", "superseded_by", "the evidence supersedes itself; name the newer one")
	}
	kind := v.get("measured_against").Value.Kind()
	if kind != 'n' && (kind != '"' || strings.TrimSpace(v.Text("measured_against")) == "") {
		v.fault("SCHEMA_BAD_MEASURED_AGAINST", "measured_against", "measured_against is not text; say what was measured, or remove it")
	}
	if _, err := time.Parse(time.DateOnly, v.Text("valid_until")); err != nil && v.has("valid_until") {
		v.fault("SCHEMA_BAD_VALID_UNTIL", "valid_until", "valid_until is %.80q; write it as YYYY-MM-DD", v.Text("valid_until"))
	}
}
