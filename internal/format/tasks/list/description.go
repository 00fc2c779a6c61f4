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
	Preset  string   `yaml:"preset"`
	Name    string   `yaml:"name"` // the preset's, unless it has its own
	Files   []string `yaml:"files"`
	Archive []string `yaml:"archive"`
	Frozen  bool     `yaml:"frozen"`

	Reader   Reader             `yaml:"reader"`
	Statuses map[State][]string `yaml:"statuses"`
	Strict   bool               `yaml:"strict"`
	Skip     Skip               `yaml:"skip"`

	// These are for Markdown.
	RequireID bool `yaml:"require-id"`
	Fenced    bool `yaml:"fenced"`

	// These are for JSON and YAML.
	Items    []string `yaml:"items"`
	ID       string   `yaml:"id"`
	Title    []string `yaml:"title"`
	Criteria []string `yaml:"criteria"`
	Notes    []string `yaml:"notes"`
	Status   []string `yaml:"status"`
	Children string   `yaml:"children"`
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
	By   Method `yaml:"by"`
	At   string `yaml:"at"`   // the key under which the method writes
	Note string `yaml:"note"` // what the owner should know of it, in plain text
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

// presetNames is in the order in which the presets claim a file.
var presetNames = []string{"spec-kit", "openspec", "kiro", "taskmaster", "ralph", "feature-list", "bmad", "checklist"}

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
	return stateOfWord(status), len(d.Statuses) == 0
}

// KnownStatuses returns the statuses that the description lists.
func (d Description) KnownStatuses() []string {
	s := d.Statuses
	return slices.Concat(s[Open], s[Done], s[Skipped], s[Deferred], s[Optional])
}
