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

// defaultSource is only a guess at where the Action is published, so the plan asks the user to check each workflow
// that has it.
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
		"A pull request can edit the workflow that checks it. " +
			"Require an owner's review of changes under .github/, or run stateward's App and pin its check in a ruleset.",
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
	branch := cmp.Or(settings.Branch, needs.Branch, o.DefaultBranch, "main")
	values := templateValues{Action: o.Action, Branch: branch, DefaultBranch: cmp.Or(o.DefaultBranch, branch)}

	usingDefault, err := p.addWorkflows(ctx, settings, values)
	if err != nil {
		return nil, err
	}
	configured := cmp.Or(settings.Branch, o.DefaultBranch)
	if settings.Found && needs.Branch != "" && needs.Branch != configured {
		p.todo("The state's work goes to %s, but %s does not say so. Set `branch: %[1]s` there, if that is right.",
			needs.Branch, config.Path)
	}
	if err := p.keepFormattersOff(ctx, needs); err != nil {
		return nil, err
	}
	p.addGitHubSteps(usingDefault, branch, o.DefaultBranch)
	return p, nil
}

// addGitHubSteps lists what a person must do on GitHub. usingDefault names the workflows that use [defaultSource].
func (p *Plan) addGitHubSteps(usingDefault []string, branch, defaultBranch string) {
	if usingDefault != nil {
		p.todo("Point `uses:` in %s at a repository that holds stateward and that you trust, pinned to a commit.",
			contract.Enumerate(usingDefault))
	}
	p.todo("Get the files under .github/ onto GitHub's default branch%s: commands, schedules and settings are read only from there. "+
		"The workflows must also be on %s.", parenthesis(defaultBranch), branch)
	if branch != defaultBranch {
		p.todo("Make sure that %s is the branch that work goes to, and that it is on GitHub and protected: "+
			"whatever is on it counts as decided. If it is not, correct it in %s and %s.", branch, config.Path, checkWorkflow)
	}
	p.todo("In the rules of %s, require the status check \"stateward\".", branch)
	p.todo("Where those rules refuse direct commits, decisions collect in a pull request. " +
		"Allow GitHub Actions to create pull requests, in the repository's settings.")
}

// templateValues are what the templates refer to.
type templateValues struct{ Action, Branch, DefaultBranch string }

// addWorkflows adds the workflows and the configuration where they are missing.
// It returns the names of the workflows that take the Action from [defaultSource].
func (p *Plan) addWorkflows(ctx context.Context, settings config.Config, values templateValues) (usingDefault []string, _ error) {
	files := []string{checkWorkflow, commandsWorkflow, watchWorkflow, config.Path}
	if settings.RecordMerges {
		files = append(files, mergesWorkflow)
	}
	for _, file := range files {
		fresh, err := renderTemplate(file, values)
		if err != nil {
			return nil, err
		}
		content, err := p.create(ctx, file, fresh)
		if err != nil {
			return nil, err
		}
		if file == config.Path {
			continue
		}
		actionChosen := !strings.HasPrefix(values.Action, defaultSource)
		switch {
		case bytes.Contains(content, []byte("uses: "+defaultSource)):
			usingDefault = append(usingDefault, path.Base(file))
		case actionChosen && !bytes.Contains(content, []byte(values.Action)):
			p.todo("%s was kept, and does not use %s. Change its `uses:`, or delete it and run this again.", file, values.Action)
		}
	}
	return usingDefault, nil
}

// renderTemplate returns the content for a workflow or the configuration. A workflow's template has the workflow's name.
func renderTemplate(file string, values templateValues) ([]byte, error) {
	name := path.Base(file)
	if file == config.Path {
		name = "config.yml"
	}
	funcs := template.FuncMap{"quote": strconv.Quote, "commandTests": commandTests}
	t := template.Must(template.New(name).Funcs(funcs).ParseFS(templates, "templates/"+name))
	var content bytes.Buffer
	err := t.Execute(&content, values)
	return content.Bytes(), err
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
	if data == nil {
		data = []byte{} // the file is empty, not missing
	}
	return e.Path, data, err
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

// addedLinesHeading comes before the lines that are added to a file.
const addedLinesHeading = "# For stateward, which checks its files byte for byte and merges them by meaning."

// extend adds to a file the lines that it lacks.
func (p *Plan) extend(ctx context.Context, name string, lines ...string) error {
	at, old, err := p.read(ctx, name)
	if err != nil {
		return err
	}
	text := strings.NewReplacer("\r", "", "\ufeff", "").Replace(string(old))
	present := strings.Split(text, "\n")
	missing := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(present, line) })
	if len(missing) > 0 {
		added := append([]string{addedLinesHeading}, missing...)
		p.Edits = append(p.Edits, contract.Append(at, old, added...))
	}
	return nil
}
