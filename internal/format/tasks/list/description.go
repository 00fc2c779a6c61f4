package list

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// A Description says where one kind of list is, and how it is written. [Schema] explains each key.
type Description struct {
	Preset  string   `yaml:"preset,omitempty"`
	Name    string   `yaml:"name,omitempty"` // the preset's, unless it has its own
	Files   []string `yaml:"files,omitempty"`
	Archive []string `yaml:"archive,omitempty"`
	Frozen  bool     `yaml:"frozen,omitempty"`

	Reader   Reader             `yaml:"reader,omitempty"`
	Statuses map[State][]string `yaml:"statuses,omitempty"`
	Strict   bool               `yaml:"strict,omitempty"`
	Skip     Skip               `yaml:"skip,omitempty"`

	// These are for Markdown.
	RequireID bool `yaml:"require-id,omitempty"`
	Fenced    bool `yaml:"fenced,omitempty"`

	// These are for JSON and YAML.
	Items    []string `yaml:"items,omitempty"`
	ID       string   `yaml:"id,omitempty"`
	Title    []string `yaml:"title,omitempty"`
	Criteria []string `yaml:"criteria,omitempty"`
	Notes    []string `yaml:"notes,omitempty"`
	Status   []string `yaml:"status,omitempty"`
	Children string   `yaml:"children,omitempty"`
}

// A Reader is a syntax in which lists are written.
type Reader string

// The readers.
const (
	Markdown Reader = "markdown"
	JSON     Reader = "json"
	YAML     Reader = "yaml"
)

// Skip says how a skip or a deferral is written.
type Skip struct {
	By   Method `yaml:"by,omitempty"`
	At   string `yaml:"at,omitempty"`   // the key under which the method writes
	Note string `yaml:"note,omitempty"` // what the owner should know of it, in plain text
}

// A Method is a way to write a skip.
type Method string

// The methods. The first three are for Markdown.
const (
	ByStrike   Method = "strike"   // - [ ] ~~text~~ (skipped: reason)
	ByUnbox    Method = "unbox"    // the same, with no box
	ByOptional Method = "optional" // - [ ]* text, with the reason in a bullet below
	ByStatus   Method = "status"   // the tool's own status, with the reason in a key
	ByKey      Method = "key"      // a key of the task holds the reason
	ByMove     Method = "move"     // the same, and the task moves to another array
	BySection  Method = "section"  // a map at the top of the file holds the reasons
	ByNone     Method = "none"
)

// Schema is the JSON Schema of a list of descriptions.
//
//go:embed schema.json
var Schema string

//go:embed presets/*.yml
var presetFiles embed.FS

// presetNames is in the order in which the presets claim a file. Kiro's lists would also pass for spec-kit's in a folder.
var presetNames = []string{"kiro", "openspec", "spec-kit", "taskmaster", "ralph", "feature-list", "bmad", "checklist"}

// Presets returns the descriptions that come with stateward.
func Presets() []Description {
	var all []Description
	for _, name := range presetNames {
		d, err := Preset(name)
		if err != nil {
			panic(err) // they are a part of the program
		}
		all = append(all, d)
	}
	return all
}

// Preset returns the preset with a name.
func Preset(name string) (Description, error) {
	d := Description{Preset: name, Name: name}
	text, err := presetFiles.ReadFile("presets/" + name + ".yml")
	if err != nil {
		return d, fmt.Errorf("there is no preset %q; use one of %s", name, strings.Join(presetNames, ", "))
	}
	err = yaml.Unmarshal(text, &d)
	return d, err
}

// ParseDescriptions reads a list of descriptions that fits [Schema], in YAML or JSON.
// The keys beside a preset replace the preset's own.
func ParseDescriptions(section []byte) ([]Description, error) {
	var entries []yaml.Node
	if err := yaml.Unmarshal(section, &entries); err != nil {
		return nil, err
	}
	var all []Description
	for _, entry := range entries {
		d := Description{
			Items: []string{".", "tasks"}, ID: "id", Title: []string{"title", "name", "description"}, Status: []string{"status", "done"},
		}
		err := entry.Decode(&d)
		if err == nil && d.Preset != "" {
			if d, err = Preset(d.Preset); err == nil {
				err = entry.Decode(&d)
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, d)
	}
	return all, nil
}

// Anywhere returns a description that also finds its lists below any folder, as in a repository of several projects.
func (d Description) Anywhere() Description {
	widen := func(globs []string) []string {
		var wide []string
		for _, glob := range globs {
			wide = append(wide, "**/"+glob)
		}
		return wide
	}
	d.Files, d.Archive = widen(d.Files), widen(d.Archive)
	return d
}

// Matches reports whether a file is one of the description's lists, archived or not.
func (d Description) Matches(file string) bool {
	return matchesAny(d.Files, file) || matchesAny(d.Archive, file)
}

func matchesAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = path.Clean(glob)
		matches, _ := doublestar.Match(glob, file) // a bad pattern can still be a name
		return matches || glob == file
	})
}

// readerOf returns the reader for a file. Unless the description names one, the file's extension does.
func (d Description) readerOf(file string) Reader {
	if d.Reader != "" {
		return d.Reader
	}
	switch strings.ToLower(path.Ext(file)) {
	case ".json":
		return JSON
	case ".yml", ".yaml":
		return YAML
	}
	return Markdown
}

// stateOf returns what a status means, and whether the description lists it.
// One that it does not list is understood by its words, and is otherwise open.
func (d Description) stateOf(status string) (state State, known bool) {
	for _, state := range []State{Open, Skipped, Deferred, Optional, Done} {
		if slices.Contains(d.Statuses[state], status) {
			return state, true
		}
	}
	return stateOfStatus(status), len(d.Statuses) == 0
}

// KnownStatuses returns the statuses that the description lists.
func (d Description) KnownStatuses() []string {
	s := d.Statuses
	return slices.Concat(s[Open], s[Done], s[Skipped], s[Deferred], s[Optional])
}

// Expectation says how the list's tasks must be written, for a file in which none was found.
func (l *List) Expectation() string {
	d := l.Description
	if d.readerOf(l.Path) == Markdown {
		return `no line outside code and comments is a checkbox, such as "- [ ] text"`
	}
	return fmt.Sprintf("%s looks for them at %q, and the setting items names another place", d.Name, d.Items)
}

// Covers reports whether the description's files surely include all that a glob matches.
func (d Description) Covers(glob string) bool {
	return slices.ContainsFunc(d.Files, func(own string) bool {
		isLiteral := !strings.ContainsAny(glob, "*?[{")
		return own == glob || own == "**/"+glob || isLiteral && matchesAny([]string{own}, path.Clean(glob))
	})
}

// GuardsAsWellAs reports whether the description reads a list just as another does, and is no more lenient.
func (d Description) GuardsAsWellAs(other Description) bool {
	hasNewArchive := slices.ContainsFunc(d.Archive, func(glob string) bool { return !slices.Contains(other.Archive, glob) })
	if hasNewArchive || other.Frozen && !d.Frozen || other.Strict && !d.Strict {
		return false
	}
	d.Archive, d.Frozen, d.Strict = other.Archive, other.Frozen, other.Strict
	return d.Rules() == other.Rules()
}

// Rules returns, on one line, the keys that say how a list is read and judged.
func (d Description) Rules() string {
	d.Preset, d.Name, d.Files, d.Skip.Note = "", "", nil, ""
	var flow yaml.Node
	_ = flow.Encode(d) // strings and lists of them cannot fail
	flow.Style = yaml.FlowStyle
	text, _ := yaml.Marshal(&flow)
	return strings.TrimSpace(string(text))
}
