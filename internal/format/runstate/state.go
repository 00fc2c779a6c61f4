// Package runstate is the contract for run states.
//
// A run is one attempt by an agent to analyse a frozen source and publish a
// review of it. Its [State] is running, and then complete or failed for good: a
// retry is a new run. A complete state pins its source and the SHA-256 of each
// output, and a review may in turn pin a retained result, or a manifest that
// pins its members.
//
// A pin only shows that two files agree. That they were not edited together
// shows against the base of a change, which is what the check adds.
package runstate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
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
	digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
	commitPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	idPattern     = regexp.MustCompile(`^([A-Za-z0-9]+)-([0-9]{4}-[0-9]{2}-[0-9]{2})-([a-z0-9]+(?:-[a-z0-9]+)*)-([0-9]{2})$`)
	absolutePath  = regexp.MustCompile(`^(/|[A-Za-z]:[/\\])`)

	stateKeys = []string{"type", "description", "run-id", "system", "run-status", "result-disposition", "source", "result", "generated-review", "failure"}

	// secondKeys are about a second review. The format later dropped both.
	secondKeys = []string{"memory-review-required", "legacy-review"}
)

// later reports whether one id can be that of a run after another. Within a day, only those with one slug have an order.
func later(id, than string) bool {
	a, b := idPattern.FindStringSubmatch(id), idPattern.FindStringSubmatch(than)
	return a != nil && b != nil && (a[2] > b[2] || a[2] == b[2] && (a[3] != b[3] || a[4] > b[4]))
}

// A reading collects what is wrong with the shape of one state.
type reading struct {
	*State
	settings Config
	problems contract.Problems
}

// parseState reads a state. With any error among the problems, the state is nil.
func parseState(settings Config, file string, text *textfile.Text) (*State, contract.Problems) {
	front, err := frontMatter(text)
	if faults, _ := invalid.ProblemsIn(file, err); faults != nil {
		return nil, faults
	}
	r := &reading{State: &State{Path: file, text: text, front: front}, settings: settings}
	keys := stateKeys
	if front.values[secondKeys[0]] != nil || front.values[secondKeys[1]] != nil {
		keys = slices.Concat(stateKeys, secondKeys)
	}
	r.exactly(front, 1, keys...)
	r.read()
	if r.problems == nil {
		r.checkIdentity()
		r.checkStatus()
		r.checkBody()
	}
	if r.problems != nil {
		return nil, r.problems
	}
	if n := len([]rune(r.Description)); n < 50 || n > 250 {
		r.problems = contract.Problems{invalid.At(file, front.line("description"), "the description has %d characters; give it 50 to 250", n).Inherit()}
	}
	return r.State, r.problems
}

func (r *reading) fault(line int, format string, args ...any) {
	r.problems = append(r.problems, invalid.At(r.Path, line, format, args...))
}

// exactly wants a mapping, which starts on a line, to have some keys and no others.
func (r *reading) exactly(m mapping, line int, keys ...string) {
	for _, key := range keys {
		if m.values[key] == nil {
			r.fault(line, "the key %s is missing; add it, as null if it has no value", key)
		}
	}
	for _, key := range m.keys {
		if !slices.Contains(keys, key) {
			r.fault(m.line(key), "%.40q is no key of a run state here; remove it", key)
		}
	}
}

func (r *reading) optional(m mapping, key string) *string {
	if m.null(key) {
		return nil
	}
	return new(r.required(m, key))
}

func (r *reading) required(m mapping, key string) string {
	if m.values[key] != nil && m.text(key) == "" {
		r.fault(m.line(key), "%s is blank, or is not text; give it a value", key)
	}
	return m.text(key)
}

// object returns the value of a key, if it is not null.
func (r *reading) object(key string, keys ...string) (mapping, bool) {
	if r.front.null(key) {
		return mapping{}, false
	}
	m, err := mappingOf(r.front.values[key])
	if faults, _ := invalid.ProblemsIn(r.Path, err); faults != nil {
		r.problems = append(r.problems, faults...)
		return m, false
	}
	r.exactly(m, r.front.line(key), keys...)
	return m, true
}

func (r *reading) read() {
	f := r.front
	r.Type, r.Description, r.ID = r.required(f, "type"), r.required(f, "description"), r.required(f, "run-id")
	r.System, r.Status = r.required(f, "system"), r.required(f, "run-status")
	r.Disposition, r.Failure = r.optional(f, "result-disposition"), r.optional(f, "failure")
	if !f.null(secondKeys[0]) && f.values[secondKeys[0]].Decode(&r.WantsSecond) != nil {
		r.fault(f.line(secondKeys[0]), "%s is neither true nor false; make it one of them, or null", secondKeys[0])
	}
	r.readSource()
	r.Result = r.pin("result", func(p string) bool { return p == path.Join(path.Dir(r.Path), resultName) }, resultName+" beside the state")
	r.Review = r.pin("generated-review", r.settings.isPublished, "a Markdown file in "+r.settings.Published)
	r.Second = r.pin("legacy-review", func(p string) bool { return path.Ext(p) == ".md" }, "a Markdown file")
}

func (r *reading) readSource() {
	m, ok := r.object("source", "kind", "identity", "revision", "path", "sha256")
	if !ok {
		return
	}
	s := &Source{r.required(m, "kind"), r.required(m, "identity"), r.required(m, "revision"), r.required(m, "path"), r.optional(m, "sha256")}
	switch r.Source = s; {
	case s.Kind != "git" && s.Kind != "capture":
		r.fault(m.line("kind"), "the source's kind is %.40q; use git or capture", s.Kind)
	case !absolutePath.MatchString(s.Path):
		r.fault(m.line("path"), "the source's path is not absolute; give it in full")
	case s.Kind == "git" && (!commitPattern.MatchString(s.Revision) || s.SHA256 != nil):
		r.fault(m.line("revision"), "a git source has a whole commit id in lower case as its revision, and no sha256; correct them")
	case s.Kind == "capture" && (s.SHA256 == nil || !digestPattern.MatchString(*s.SHA256)):
		r.fault(m.line("sha256"), "a capture needs its SHA-256; give 64 lower-case hex digits")
	}
}

func (r *reading) pin(key string, fits func(path string) bool, place string) *Pin {
	m, ok := r.object(key, "path", "sha256")
	if !ok {
		return nil
	}
	p := &Pin{r.required(m, "path"), r.required(m, "sha256")}
	if !normal(p.Path) || !fits(p.Path) {
		r.fault(m.line("path"), "%.200q cannot be the %s; name %s, from the repository's root and without . or ..", p.Path, key, place)
	}
	if !digestPattern.MatchString(p.SHA256) {
		r.fault(m.line("sha256"), "this is no SHA-256; give 64 lower-case hex digits")
	}
	return p
}

func normal(file string) bool {
	return file == path.Clean(file) && !contract.Escapes(file) && !strings.Contains(file, `\`)
}

func (r *reading) checkIdentity() {
	if r.Type != r.settings.StateType {
		r.fault(r.front.line("type"), "the type is %.100q; make it %s", r.Type, r.settings.StateType)
	}
	if m := idPattern.FindStringSubmatch(r.ID); m == nil || m[1] != r.settings.IDPrefix {
		r.fault(r.front.line("run-id"), "%.100q is no run id; write it as %s-YYYY-MM-DD-slug-NN", r.ID, r.settings.IDPrefix)
	} else if folder := path.Base(path.Dir(r.Path)); folder != r.ID {
		r.fault(r.front.line("run-id"), "the id is %s, but the folder is %.100q; make them agree", r.ID, folder)
	}
}

// checkStatus wants each key to be set or null, as the status has it.
func (r *reading) checkStatus() {
	if !slices.Contains([]string{Running, Complete, Failed}, r.Status) {
		r.fault(r.front.line("run-status"), "the status is %.40q; use running, complete or failed", r.Status)
		return
	}
	if r.Disposition != nil && !slices.Contains(dispositions, *r.Disposition) {
		r.fault(r.front.line("result-disposition"), "the disposition is %.40q; use one of %s", *r.Disposition, strings.Join(dispositions, ", "))
	}
	complete, kind := r.Status == Complete, r.Status
	publishes := complete && r.Disposition != nil && *r.Disposition == Complete
	if complete && r.Disposition != nil && !publishes {
		kind = *r.Disposition
	}
	want := func(key string, set bool) {
		if r.front.values[key] != nil && r.front.null(key) == set {
			r.fault(r.front.line(key), "a run that is %.40s %s; correct the one or the other", kind, map[bool]string{true: "needs " + key, false: "has no " + key}[set])
		}
	}
	want("result-disposition", complete)
	want("result", complete)
	want("generated-review", publishes)
	want("failure", r.Status == Failed)
	want("memory-review-required", complete)
	want("legacy-review", publishes && r.WantsSecond != nil && *r.WantsSecond)
	if publishes {
		want("source", true)
	} else if r.WantsSecond != nil && *r.WantsSecond {
		r.fault(r.front.line(secondKeys[0]), "a run that publishes nothing needs no second review; make this false")
	}
}

func (r *reading) checkBody() {
	var found []string
	for _, line := range r.text.Prose() {
		if heading := strings.TrimSpace(line); heading == "## Run" || heading == "## Outcome" {
			found = append(found, heading)
		}
	}
	if !slices.Equal(found, []string{"## Run", "## Outcome"}) {
		r.fault(len(r.text.Lines), `the body needs the headings "## Run" and then "## Outcome", once each; add or correct them`)
	}
}

// edit returns the state's file, with the body that it has.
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
