// Package state reads, changes and compares readiness states.
//
// A readiness state is the JSON file in which a coding agent tracks the
// findings of an audit. Each finding that the owner accepted is an [Item],
// which belongs to one of eight [Theme]s and moves between [Status]es. The
// owner's standing answers are [Preference]s. Every change appends a
// [LogEntry] in a fixed wording, which [ParseEvent] reads back.
//
// [Parse] a file, call moves such as [State.Skip], then [State.Encode]. A move
// checks what it needs and either happens whole or returns a [Refusal];
// Encode checks everything, so an invalid state is never written.
//
// [Compare] judges two versions of a state by their history. It replays the
// new log entries instead of comparing statuses, because one pull request
// normally holds several moves of one item. [Merge] joins two versions by
// their history too.
//
// The package does no I/O and reads no clock.
package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/schema"
)

const (
	// Version is the schema version that this package reads and writes.
	Version = "0.3"

	// Release is how this package names itself in [State.LastFramework]: the
	// newest release of the readiness framework whose formats it reads.
	Release = "0.4.2-stateward"

	// MaxSize is the size in bytes of the largest valid state file.
	MaxSize = 8 << 20
)

// A State is the content of one state file.
type State struct {
	SchemaVersion string         `json:"schema_version"`
	Repo          Repo           `json:"repo"`
	Framework     Framework      `json:"framework"`      // the tool that created the state
	LastFramework Tool           `json:"last_framework"` // the tool that last changed it
	SourceReports []SourceReport `json:"source_reports"`
	Preferences   []Preference   `json:"preferences"`
	Themes        []Theme        `json:"themes"`
	Items         []Item         `json:"items"`
	NotQueued     []Rejection    `json:"not_queued"`
	Log           []LogEntry     `json:"log"` // oldest first

	source []byte           // the file that the state was parsed from, if any
	doc    *schema.Document // its layout
}

// Repo names the audited repository.
type Repo struct {
	Label         string `json:"label"` // also the start of the state's file name
	DefaultBranch string `json:"default_branch"`
}

// A Tool is one version of the readiness framework.
type Tool struct {
	Release  string   `json:"release"`
	Revision Optional `json:"revision"`
}

// String returns the tool as the log names it, such as "v0.3.4 at 0123456789ab".
func (t Tool) String() string {
	if t.Revision == "" {
		return "v" + t.Release
	}
	return "v" + t.Release + " at " + string(t.Revision)
}

// A Framework is a [Tool] and the way it was installed.
type Framework struct {
	Tool
	Install string `json:"install"` // checkout, bundle or copy
}

// A SourceReport pins an audit report that the state was made from.
type SourceReport struct {
	Path             string   `json:"path"`    // from the repository's root
	GitSHA           Optional `json:"git_sha"` // the audited commit
	CatalogueVersion string   `json:"catalogue_version"`
	Tool                      // what made the report
	SHA256           string   `json:"sha256"` // of the report's bytes
}

// A Preference is a standing answer of the owner that binds every agent.
type Preference struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
	By     Actor  `json:"by"`
	Date   string `json:"date"`
	Phase  string `json:"phase"`
}

// A Theme is a group of items that is worked on in one branch.
type Theme struct {
	ID        string      `json:"id"` // T1 to T8
	Title     string      `json:"title"`
	Status    ThemeStatus `json:"status"`
	Phase     Optional    `json:"phase"`
	Branch    Optional    `json:"branch"`
	PR        *int        `json:"pr"`
	MergedSHA Optional    `json:"merged_sha"`
}

// An Item is the work on one finding.
type Item struct {
	Finding      string        `json:"finding"` // such as F-012
	Check        string        `json:"check"`
	Severity     Severity      `json:"severity"`
	Theme        string        `json:"theme"`
	Statement    string        `json:"statement"`
	Status       Status        `json:"status"`
	By           Actor         `json:"by"` // a claim about who last touched the item
	Date         string        `json:"date"`
	Reason       Optional      `json:"reason"`
	Commits      []string      `json:"commits"`
	Verification *Verification `json:"verification"`
	Debt         []Debt        `json:"debt"`
	Notes        string        `json:"notes"`
}

// A Verification is a command that was run to check a fix, and what it showed.
type Verification struct {
	Command string `json:"command"`
	Result  string `json:"result"`
}

// Debt is a counted remainder of an item's work.
type Debt struct {
	What         string   `json:"what"`
	Count        int      `json:"count"`
	BaselineFile Optional `json:"baseline_file"`
}

// A Rejection is a finding that the owner rejected during the audit.
type Rejection struct {
	Finding  string   `json:"finding"`
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Note     string   `json:"note"`
}

// A LogEntry records one change.
type LogEntry struct {
	Date  string `json:"date"`
	Phase string `json:"phase"`
	Event string `json:"event"`
}

// An Actor is who a change claims to come from.
type Actor string

// The actors.
const (
	Owner Actor = "owner"
	Agent Actor = "agent"
)

// Severity says how much a finding hinders an agent.
type Severity string

// The severities, gravest first.
const (
	Blocker  Severity = "BLOCKER"
	Degrader Severity = "DEGRADER"
	Cosmetic Severity = "COSMETIC"
)

// Optional is text that is either not empty or null in the file.
// The empty string stands for null.
type Optional string

// MarshalJSON writes the empty string as null.
func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return jsontext.AppendQuote(nil, o)
}

// Item returns the item of a finding, or nil.
func (s *State) Item(finding string) *Item {
	for i := range s.Items { // An item is large, and find would copy each.
		if s.Items[i].Finding == finding {
			return &s.Items[i]
		}
	}
	return nil
}

// Rejection returns the rejection of a finding, or nil.
func (s *State) Rejection(finding string) *Rejection {
	return find(s.NotQueued, func(r Rejection) bool { return r.Finding == finding })
}

// Theme returns the theme with an id, or nil.
func (s *State) Theme(id string) *Theme {
	return find(s.Themes, func(t Theme) bool { return t.ID == id })
}

// Preference returns the preference with a key, or nil.
func (s *State) Preference(key string) *Preference {
	return find(s.Preferences, func(p Preference) bool { return p.Key == key })
}

func find[T any](list []T, match func(T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return &list[i]
	}
	return nil
}

// Count returns how many items have each status.
func Count(items []Item) map[Status]int {
	counts := make(map[Status]int)
	for _, it := range items {
		counts[it.Status]++
	}
	return counts
}

// ItemsOf returns copies of a theme's items, ordered by finding number.
func (s *State) ItemsOf(theme string) []Item {
	items := slices.DeleteFunc(slices.Clone(s.Items), func(it Item) bool { return it.Theme != theme })
	slices.SortStableFunc(items, func(a, b Item) int { return CompareFindings(a.Finding, b.Finding) })
	return items
}

// CompareFindings orders finding ids by their number, so that F-999 comes before F-1000.
func CompareFindings(a, b string) int {
	a, b = strings.TrimLeft(a, "F-0"), strings.TrimLeft(b, "F-0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
