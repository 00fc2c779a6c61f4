// Package conformance watches a snapshot of other people's documentation.
//
// Another job fetches those pages and writes down which watched words each
// lacks. This package only reads that, with the statuses, ledger and signature
// of the agentteams project, whose format it is. Nothing that it returns holds
// text from a page: the words enter digests alone.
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

// A Snapshot is what one fetch found.
type Snapshot struct {
	GeneratedAt *string // as it is written

	generated time.Time
	missing   map[string][]string // by framework, sorted
	troubled  []string            // the frameworks whose page has moved or is empty, sorted
	unfetched []string
	invalid   string // why it is unusable whatever its age
}

// An entry is what the fetch found on one page.
type entry struct {
	Status string `json:"fetch_status"`
	Diff   struct {
		Missing []string `json:"missing_upstream"`
	} `json:"keys_diff"`
}

// Parse reads a snapshot, which is nil if there is none. A faulty one is not conclusive.
func Parse(data []byte) Snapshot {
	var file struct {
		GeneratedAt json.RawMessage   `json:"generated_at"`
		Frameworks  map[string]*entry `json:"frameworks"`
	}
	err := json.Unmarshal(withoutBOM(data), &file)
	s := Snapshot{GeneratedAt: stringOrNil(file.GeneratedAt), generated: parseTime(file.GeneratedAt), missing: map[string][]string{}}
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
		case "failed", "skipped": // the writer then lists every word as missing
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
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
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

// Observe returns the snapshot as the gate sees it. What was told of a page that could not be fetched has not cleared.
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

// Signature identifies the drift. It is a digest of the JSON that Python would write for it.
func (s Snapshot) Signature() string {
	var members []string
	for _, id := range s.Drifted() {
		members = append(members, pythonString(id)+": "+pythonList(s.missing[id]))
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, `{"drift": {%s}, "fetch_issue": %s}`, strings.Join(members, ", "), pythonList(s.troubled))))
}

func pythonList(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = pythonString(word)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func pythonString(s string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		switch i := strings.IndexRune("\"\\\b\f\n\r\t", rune(unit)); {
		case i >= 0:
			b.WriteString(`\` + `"\bfnrt`[i:i+1])
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteRune(rune(unit))
		}
	}
	return `"` + b.String() + `"`
}
