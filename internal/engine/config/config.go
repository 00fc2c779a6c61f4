// Package config reads .github/stateward.yml.
//
// The file says whom to trust, so whoever acts on it must take it from the
// default branch and never from the change that is being judged.
package config

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/schema"
)

// Path is where the configuration lives.
const Path = ".github/stateward.yml"

const (
	misnamedPath = ".github/stateward.yaml"
	botSuffix    = "[bot]"
	maxSize      = 1 << 20
)

// IsPath reports whether a change to a file can change what [Load] finds.
// That includes the folder's own name, since it could become a symbolic link.
func IsPath(file string) bool { return file == Path || file == misnamedPath || file == ".github" }

// Invalid is the rule that a faulty configuration breaks.
var Invalid = contract.Rule{
	ID: "config-invalid", Severity: contract.Error, Fixed: true,
	Meaning: "`.github/stateward.yml` is not valid.", Example: "`owner:` for `owners:`", Remedy: "Mend the named line.",
}

// A Config is a repository's settings. The zero Config is the default.
type Config struct {
	Owners        []string                     `json:"owners"` // logins and org/team; if empty, the admins
	Bots          Bots                         `json:"bots"`   // each as name[bot]; nil if it is not set, which an empty list is not
	Branch        string                       `json:"branch"` // the integration branch; if empty, the default branch
	OwnerProof    Proof                        `json:"owner-proof"`
	Severity      map[string]contract.Severity `json:"severity"` // by rule; a value may be [Off]
	CommitPrefix  string                       `json:"commit-prefix"`
	RequirePrefix bool                         `json:"require-prefix"`
	Exclude       []string                     `json:"exclude"` // globs of files that are no documents
	RecordMerges  bool                         `json:"record-merges"`

	Watch       Watch        `json:"watch"`
	Conformance *Conformance `json:"conformance"` // nil unless the watch includes it

	// Sections is the rest of the file: each format's own settings, by the format's name.
	Sections map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // the linter does not know this JSON package's option

	Found bool   `json:"-"` // there is a file, even an empty one
	Text  string `json:"-"` // the file's content
}

// SettingsOf returns what the configuration says to the format with a name.
func (c Config) SettingsOf(format string) contract.Settings {
	return contract.Settings{Section: c.Sections[format], Exclude: c.Exclude}
}

// LineOf returns the line on which a setting starts, or the section that has it. That is 1 if the file does not have it.
func (c Config) LineOf(setting string) int {
	key, _, _ := strings.Cut(setting, ".")
	for i, line := range strings.Split(c.Text, "\n") {
		if strings.HasPrefix(line, key+":") {
			return i + 1
		}
	}
	return 1
}

// NewFormats returns the formats with a repository's settings. The names of their commands are the same with any settings.
type NewFormats func(Config) contract.Formats

// Off is the severity of a rule that is not reported.
const Off contract.Severity = "off"

// Proof is the setting that says how grave an unproven decision is: "required", "warn" or "off".
type Proof string

// Severity returns the severity of an unproven decision.
func (p Proof) Severity() contract.Severity {
	switch p {
	case "warn":
		return contract.Warning
	case "off":
		return Off
	}
	return contract.Error
}

// Load returns a snapshot's configuration, and what is wrong with it.
// If there is no file, or the file has faults, the settings are the defaults.
func Load(ctx context.Context, snap contract.Snapshot) (_ Config, faults contract.Problems, _ error) {
	_, data, err := contract.ReadFile(ctx, snap, Path, maxSize)
	switch {
	case errors.Is(err, contract.ErrMissing), errors.Is(err, contract.ErrNotDir):
		faults, err = checkMisnamed(ctx, snap)
		return Config{}, faults, err
	case contract.IsUnusable(err):
		return Config{}, contract.Problems{Invalid.At(Path, 1, "the configuration %v; put a regular file in its place", err)}, nil
	case err != nil:
		return Config{}, nil, err
	}
	c, err := Parse(data)
	c.Found, c.Text = true, string(data)
	faults, err = Invalid.ProblemsIn(Path, err)
	return c, faults, err
}

// Guarded returns those of some paths that decide what a snapshot's configuration is:
// the file, its misnamed form, their folder, and where those are if the folder is a symbolic link.
func Guarded(ctx context.Context, snap contract.Snapshot, paths contract.Paths) (contract.Paths, error) {
	var resolved []string
	for _, name := range []string{Path, misnamedPath} {
		entry, err := contract.Stat(ctx, snap, name)
		if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		resolved = append(resolved, entry.Path)
	}
	return paths.Where(func(file string) bool { return IsPath(file) || slices.Contains(resolved, file) }), nil
}

// checkMisnamed reports a file that ends in .yaml, whose list of owners would otherwise be ignored in silence.
func checkMisnamed(ctx context.Context, snap contract.Snapshot) (contract.Problems, error) {
	_, err := contract.Stat(ctx, snap, misnamedPath)
	switch {
	case err == nil:
		return contract.Problems{Invalid.At(misnamedPath, 1, "the configuration is only read from %s; rename the file", Path)}, nil
	case contract.IsUnusable(err):
		return nil, nil
	}
	return nil, err
}

// Parse reads the file's content. Its error is a [schema.Faults].
func Parse(data []byte) (Config, error) {
	text, err := yamlToJSON(data)
	if err != nil {
		return Config{}, err
	}
	doc, err := schema.Parse(text)
	if err != nil {
		return Config{}, err
	}
	if err := doc.Validate(schema.Config); err != nil {
		return Config{}, err
	}
	var c Config
	err = doc.Decode(&c)
	for i, owner := range c.Owners {
		c.Owners[i] = strings.TrimPrefix(owner, "@")
	}
	for i, bot := range c.Bots {
		c.Bots[i] = strings.TrimSuffix(strings.TrimPrefix(bot, "@"), botSuffix) + botSuffix
	}
	return c, err
}
