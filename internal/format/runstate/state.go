// Package runstate is the format of run states.
//
// A run is one attempt by an agent to analyse a frozen source and publish a
// review of it. Its [State] is running, and then complete or failed for good: a
// retry is a new run. A complete state pins its source and the SHA-256 of each
// output, and a review may in turn pin a retained result, or a manifest that
// pins its members.
//
// A pin only shows that two files agree, and both could have been edited
// together. So the check also compares them with the base of a change.
package runstate

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// The limits of a state, and of a file that it pins.
const (
	maxStateSize  = 1 << 20
	maxOutputSize = 32 << 20
)

// The files in a run's folder.
const (
	stateName     = "run-state.md"
	resultName    = "result.md"
	CandidateName = "candidate.md"
)

// The statuses of a run.
const (
	Running  = "running"
	Complete = "complete"
	Failed   = "failed"
)

var dispositions = []string{Complete, "blocked", "out-of-scope"}

// A State is the front matter of one run's file.
type State struct {
	Type        string  `yaml:"type"`
	Description string  `yaml:"description"`
	ID          string  `yaml:"run-id"`
	System      string  `yaml:"system"`
	Status      string  `yaml:"run-status"`
	Disposition *string `yaml:"result-disposition"`
	Source      *Source `yaml:"source"`
	Result      *Pin    `yaml:"result"`
	Review      *Pin    `yaml:"generated-review"`
	WantsSecond *bool   `yaml:"memory-review-required"`
	Second      *Pin    `yaml:"legacy-review"`
	Failure     *string `yaml:"failure"`

	Path string `yaml:"-"`

	text  *textfile.Text
	front mapping
}

// A Source is what a run analyses: a commit in a checkout, or a captured file.
type Source struct {
	Kind     string  `yaml:"kind"`
	Identity string  `yaml:"identity"`
	Revision string  `yaml:"revision"`
	Path     string  `yaml:"path"` // absolute, on the machine that made the run
	SHA256   *string `yaml:"sha256"`
}

// A Pin is a file of the repository and the digest of its bytes.
type Pin struct {
	Path   string `yaml:"path"`
	SHA256 string `yaml:"sha256"`
}

var (
	digestPattern = lazyregexp.New(`^[0-9a-f]{64}$`)
	commitPattern = lazyregexp.New(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	idPattern     = lazyregexp.New(`^([A-Za-z0-9]+)-([0-9]{4}-[0-9]{2}-[0-9]{2})-([a-z0-9]+(?:-[a-z0-9]+)*)-([0-9]{2})$`)
	absolutePath  = lazyregexp.New(`^(/|[A-Za-z]:[/\\])`)

	stateKeys = []string{
		"type", "description", "run-id", "system", "run-status",
		"result-disposition", "source", "result", "generated-review", "failure",
	}
	secondKeys = []string{wantsSecondKey, secondKey}
)

// The keys about a second review. Later versions of the format have neither.
const (
	wantsSecondKey = "memory-review-required"
	secondKey      = "legacy-review"
)

// later reports whether one id can be that of a run after another. Within a day, only the runs with one slug have an order.
func later(id, than string) bool {
	const date, slug, counter = 2, 3, 4 // the groups of idPattern
	a, b := idPattern.FindStringSubmatch(id), idPattern.FindStringSubmatch(than)
	switch {
	case a == nil || b == nil:
		return false
	case a[date] != b[date]:
		return a[date] > b[date]
	}
	return a[slug] != b[slug] || a[counter] > b[counter]
}

// slug returns the part of the run's id between the date and the counter.
func (s *State) slug() string { return idPattern.FindStringSubmatch(s.ID)[3] }

// edit returns the edit that writes the state's file, with the body that it has.
func (s *State) edit(settings Config) (contract.Edit, error) {
	var b strings.Builder
	enc := yaml.NewEncoder(&b)
	enc.SetIndent(2)
	if err := enc.Encode(s); err != nil {
		return contract.Edit{}, err
	}
	_, body, _ := s.text.FrontMatter()
	data := fmt.Appendf(nil, "---\n%s---\n%s\n", &b, strings.Join(body, "\n"))
	text, err := textfile.Parse(data)
	if err != nil {
		return contract.Edit{}, contract.Refuse("the state would not be valid: %v", err)
	}
	if parsed, problems := parseState(settings, s.Path, text); parsed == nil {
		return contract.Edit{}, contract.Refuse("the state would not be valid: %v", problems)
	}
	return contract.Edit{Path: s.Path, Data: data}, nil
}

// Outcome says in a few words how the run stands.
func (s *State) Outcome() string {
	switch {
	case s.Failure != nil:
		return "failed (" + *s.Failure + ")"
	case s.Review != nil:
		return "complete, and published " + s.Review.Path
	case s.Disposition != nil:
		return "complete, and " + *s.Disposition
	}
	return s.Status
}
