// Package setup works out what a repository needs in order to use stateward.
//
// It only ever adds: a file that is there is kept, and a list gains the lines
// that it lacks. So a plan for a repository that is set up has no edits.
package setup

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// releaseTag matches a version that is a tag, and not one that Go has made up for a commit.
var releaseTag = regexp.MustCompile(`^v[0-9]+\.[0-9]+\.[0-9]+(-[A-Za-z][0-9A-Za-z.]*)?$`)

// DefaultAction returns the Action's address in the workflows that a version of the program writes.
func DefaultAction(version string) string {
	if !releaseTag.MatchString(version) {
		version = "main"
	}
	return defaultSource + version
}

// defaultSource is only a guess at where the Action is, so whoever keeps it is told to look.
const defaultSource = "stateward/stateward@"

const (
	checkWorkflow    = ".github/workflows/stateward.yml"
	commandsWorkflow = ".github/workflows/stateward-commands.yml"
	watchWorkflow    = ".github/workflows/stateward-watch.yml"
	mergesWorkflow   = ".github/workflows/stateward-merges.yml"
	maxFile          = 1 << 20
)

// Driver is the name of git's merge driver for states.
const Driver = "stateward"

//go:embed templates
var templates embed.FS

// Options are what a plan needs beyond the files.
type Options struct {
	Formats       config.NewFormats
	Action        string // the value of `uses`
	DefaultBranch string // empty if it is not known
}

// A Plan is what to write, and what only a person can do.
type Plan struct {
	Edits  []contract.Edit
	Todo   []string
	Pinned []string // globs of the files that have a digest on record

	snap contract.Snapshot
}

// Limits returns what stateward cannot protect against.
func Limits() []string {
	return []string{
		"An agent that holds an owner's token is that owner. Give agents an account of their own, without admin permission.",
		"A pull request can edit the workflow that checks it. Require an owner's review of changes under .github/, or run stateward's App and pin its check in a ruleset.",
	}
}

var usesPattern = regexp.MustCompile(`^(\./[\w./-]*|docker://[\w./@:-]+|[\w.-]+/[\w./-]+@[\w./-]+)$`)

// New returns the plan for a repository.
// If the repository or an option is at fault, the error is a [contract.Problems] or a [*contract.Refusal].
func New(ctx context.Context, snap contract.Snapshot, o Options) (*Plan, error) {
	if !usesPattern.MatchString(o.Action) {
		return nil, &contract.Refusal{Cause: fmt.Sprintf("%q is no address of an Action; write it as OWNER/REPO@REF", o.Action)}
	}
	settings, faults, err := config.Load(ctx, snap)
	if err != nil {
		return nil, err
	}
	if faults != nil {
		return nil, faults
	}
	needs, err := o.Formats(settings).Setup(ctx, snap)
	if err != nil {
		return nil, err
	}
	p := &Plan{snap: snap, Todo: needs.Advice, Pinned: needs.Pinned}
	stateBranch := needs.Branch
	values := struct{ Action, Branch string }{o.Action, cmp.Or(settings.Branch, stateBranch, o.DefaultBranch, "main")}
	files := [][2]string{{checkWorkflow, "stateward.yml"}, {commandsWorkflow, "stateward-commands.yml"}, {watchWorkflow, "stateward-watch.yml"}, {config.Path, "config.yml"}}
	if settings.RecordMerges {
		files = append(files, [2]string{mergesWorkflow, "stateward-merges.yml"})
	}
	var guessed []string
	for _, file := range files {
		var content bytes.Buffer
		t := template.Must(template.New(file[1]).Funcs(template.FuncMap{"quote": strconv.Quote}).ParseFS(templates, "templates/"+file[1]))
		if err := t.Execute(&content, values); err != nil {
			return nil, err
		}
		now, err := p.create(ctx, file[0], content.Bytes())
		if err != nil {
			return nil, err
		}
		switch {
		case file[0] == config.Path:
		case bytes.Contains(now, []byte("uses: "+defaultSource)):
			guessed = append(guessed, path.Base(file[0]))
		case !strings.HasPrefix(o.Action, defaultSource) && !bytes.Contains(now, []byte(o.Action)):
			p.todo("%s was kept, and does not use %s. Change its `uses:`, or delete it and run this again.", file[0], o.Action)
		}
	}
	if effective := cmp.Or(settings.Branch, o.DefaultBranch); settings.Found && stateBranch != "" && stateBranch != effective {
		p.todo("The state's work goes to %s, but %s does not say so. Set `branch: %[1]s` there, if that is right.", stateBranch, config.Path)
	}
	if err := p.keepFormattersOff(ctx, needs); err != nil {
		return nil, err
	}

	if guessed != nil {
		p.todo("Point `uses:` in %s at a repository that holds stateward and that you trust, pinned to a commit.", contract.Enumerate(guessed))
	}
	p.todo("Get the files under .github/ onto GitHub's default branch%s: commands, schedules and settings are read only from there. The workflows must also be on %s.",
		parenthesis(o.DefaultBranch), values.Branch)
	if values.Branch != o.DefaultBranch {
		p.todo("Make sure that %s is the branch that work goes to, and that it is on GitHub and protected: whatever is on it counts as decided. "+
			"If it is not, correct it in %s and %s.", values.Branch, config.Path, checkWorkflow)
	}
	p.todo("In the rules of %s, require the status check \"stateward\".", values.Branch)
	p.todo("Where those rules refuse direct commits, decisions collect in a pull request. Allow GitHub Actions to create pull requests, in the repository's settings.")
	return p, nil
}

func parenthesis(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

func (p *Plan) todo(format string, args ...any) {
	p.Todo = append(p.Todo, fmt.Sprintf(format, args...))
}

// read returns where a file is and its content, which is nil if it does not exist.
func (p *Plan) read(ctx context.Context, name string) (string, []byte, error) {
	e, data, err := contract.ReadText(ctx, p.snap, name, maxFile)
	switch {
	case errors.Is(err, contract.ErrMissing):
		return e.Path, nil, nil
	case contract.IsUnusable(err):
		return "", nil, &contract.Refusal{Cause: fmt.Sprintf("%s %v; mend that and try again", name, err)}
	}
	return e.Path, append([]byte{}, data...), err
}

// create adds a file unless it is there, and returns what it will hold.
func (p *Plan) create(ctx context.Context, name string, content []byte) ([]byte, error) {
	at, old, err := p.read(ctx, name)
	if err != nil || old != nil {
		return old, err
	}
	p.Edits = append(p.Edits, contract.Edit{Path: at, Data: content})
	return content, nil
}

// extend adds to a file the lines that it lacks.
func (p *Plan) extend(ctx context.Context, name string, lines ...string) error {
	at, old, err := p.read(ctx, name)
	present := strings.Split(strings.NewReplacer("\r", "", "\ufeff", "").Replace(string(old)), "\n")
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(present, line) })
	if err == nil && len(lines) > 0 {
		p.Edits = append(p.Edits, contract.Append(at, old, append([]string{"# For stateward, which checks its files byte for byte and merges them by meaning."}, lines...)...))
	}
	return err
}

// keepFormattersOff shields what is checked byte for byte from git's conversion of line ends
// and from the formatters that have a list to ignore, and names the others.
func (p *Plan) keepFormattersOff(ctx context.Context, needs contract.Setup) error {
	root, err := p.snap.List(ctx, contract.Entry{})
	if err != nil {
		return err
	}
	var attributes []string
	for _, glob := range p.Pinned {
		attributes = append(attributes, strings.ReplaceAll(glob, " ", "[[:space:]]")+" -text")
	}
	for _, pattern := range needs.DriverPatterns {
		attributes = append(attributes, pattern+" merge="+Driver)
	}
	folders := needs.Unformatted
	err = errors.Join(p.extend(ctx, ".gitattributes", attributes...), p.extend(ctx, ".prettierignore", folders...))
	if slices.ContainsFunc(root, func(e contract.Entry) bool { return strings.HasPrefix(e.Path, ".markdownlint") }) {
		err = errors.Join(err, p.extend(ctx, ".markdownlintignore", folders...))
	}
	for _, e := range root {
		name := strings.TrimPrefix(strings.TrimSuffix(e.Path, path.Ext(e.Path)), ".")
		if e.Kind != contract.File || !slices.Contains([]string{"biome", "dprint", "deno", "mdformat", "pre-commit-config", "markdownlint-cli2", "treefmt"}, name) {
			continue
		}
		if _, data, err := p.read(ctx, e.Path); err != nil || !bytes.Contains(data, []byte(strings.TrimSuffix(folders[0], "/"))) {
			p.todo("Exclude %s in %s, so that no formatter rewrites them.", contract.Enumerate(folders), e.Path)
		}
	}
	return err
}
