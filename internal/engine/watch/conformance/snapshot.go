// Package conformance watches a snapshot of other people's documentation.
//
// Another job fetches those pages and writes down which watched words each
// lacks. That file is the snapshot, and this package only reads it. The snapshot,
// the statuses, the ledger and the signature are as the agentteams project defines
// them. That project calls each watched page a framework.
//
// Nothing that this package returns holds text from a page. The missing words are
// only ever hashed.
package conformance

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/stateward/stateward/internal/engine/watch/gate"
)

// MaxSize is the size in bytes of the largest snapshot or ledger that is read.
const MaxSize = 8 << 20

// A Snapshot is what one fetch of all the pages found.
type Snapshot struct {
	GeneratedAt *string // generated_at as the file has it; nil if it is not a string

	generated time.Time
	missing   map[string][]string // the words that each framework's page lacks, sorted
	troubled  []string            // the frameworks whose page has moved or is empty, sorted
	unfetched []string            // the frameworks whose page could not be fetched
	invalid   string              // why the snapshot is unusable whatever its age, or ""
}

// An entry is what the fetch found on one page.
type entry struct {
	Status string `json:"fetch_status"`
	Diff   struct {
		Missing []string `json:"missing_upstream"`
	} `json:"keys_diff"`
}

// Parse reads a snapshot. Data is nil if there is no file. Parse never fails:
// [Snapshot.Unusable] says what is wrong with a missing or invalid snapshot.
func Parse(data []byte) Snapshot {
	var file struct {
		GeneratedAt json.RawMessage   `json:"generated_at"`
		Frameworks  map[string]*entry `json:"frameworks"`
	}
	err := json.Unmarshal(withoutBOM(data), &file)
	s := Snapshot{
		GeneratedAt: stringOrNil(file.GeneratedAt),
		generated:   parseTime(file.GeneratedAt),
		missing:     map[string][]string{},
	}
	maps.DeleteFunc(file.Frameworks, func(_ string, e *entry) bool { return e == nil })
	switch {
	case data == nil:
		s.invalid = "it does not exist, or is no regular file within the limit"
	case err != nil:
		s.invalid = "it is not JSON of the expected shape, in UTF-8"
	case s.generated.IsZero():
		s.invalid = "its generated_at is no time"
	case len(file.Frameworks) == 0:
		s.invalid = "it lists no frameworks"
	}
	for _, id := range slices.Sorted(maps.Keys(file.Frameworks)) {
		e := file.Frameworks[id]
		switch e.Status {
		case "failed", "skipped": // The fetching job then lists every word as missing, which is not drift.
			s.unfetched = append(s.unfetched, id)
			continue
		case "moved", "empty":
			s.troubled = append(s.troubled, id)
		}
		if len(e.Diff.Missing) > 0 {
			s.missing[id] = slices.Sorted(slices.Values(e.Diff.Missing))
		}
	}
	return s
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// stringOrNil returns a JSON string, or nil for any other value.
func stringOrNil(value json.RawMessage) (s *string) {
	if json.Unmarshal(value, &s) != nil {
		return nil
	}
	return s
}

// parseTime reads a JSON string, or gives the zero time.
func parseTime(value json.RawMessage) time.Time {
	if s := stringOrNil(value); s != nil {
		return ParseTime(*s)
	}
	return time.Time{}
}

// ParseTime reads a time in ISO 8601, or gives the zero time. One with no zone is in UTC.
func ParseTime(s string) time.Time {
	layouts := []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Replace(s, " ", "T", 1)); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// Unusable says why nothing can be concluded from the snapshot, or returns "".
func (s Snapshot) Unusable(g gate.Gate) string {
	switch {
	case s.invalid != "":
		return s.invalid
	case g.Future(s.generated):
		return "its generated_at is in the future"
	case !g.Recent(s.generated):
		return "it is too old"
	}
	return ""
}

// Drifted returns the frameworks whose page lacks a watched word, sorted.
func (s Snapshot) Drifted() []string { return slices.Sorted(maps.Keys(s.missing)) }

// Troubled returns the frameworks whose page has moved or is empty, sorted.
func (s Snapshot) Troubled() []string { return s.troubled }

// Observe returns the snapshot as an observation for the gate. A page that could
// not be fetched is marked as unseen, so drift that was told of it is not forgotten.
func (s Snapshot) Observe(g gate.Gate) gate.Observation {
	o := gate.Observation{Conclusive: s.Unusable(g) == "", Unseen: func(key string) bool {
		return slices.ContainsFunc(s.unfetched, func(id string) bool { return gate.Concerns(key, id) })
	}}
	for id, words := range s.missing {
		for _, word := range words {
			o.Keys = append(o.Keys, gate.Key(id, "lacks "+word))
		}
	}
	for _, id := range s.troubled {
		o.Keys = append(o.Keys, gate.Key(id, "troubled"))
	}
	return o
}

// Signature identifies the drift. It must equal the signature that the agentteams
// project computes, so it hashes the exact bytes that Python's json.dumps would write.
func (s Snapshot) Signature() string {
	var members []string
	for _, id := range s.Drifted() {
		members = append(members, pythonString(id)+": "+pythonList(s.missing[id]))
	}
	drift := fmt.Appendf(nil, `{"drift": {%s}, "fetch_issue": %s}`, strings.Join(members, ", "), pythonList(s.troubled))
	return fmt.Sprintf("%.6x", sha256.Sum256(drift))
}

// pythonList encodes a list of strings as json.dumps does.
func pythonList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = pythonString(word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// shortEscapes holds the characters that json.dumps does not write as \uXXXX, although it escapes them.
var shortEscapes = map[uint16]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// pythonString encodes a string as json.dumps does, in ASCII only.
func pythonString(s string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case shortEscapes[unit] != "":
			b.WriteString(shortEscapes[unit])
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteRune(rune(unit))
		}
	}
	return `"` + b.String() + `"`
}
