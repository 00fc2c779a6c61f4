// Package setup works out what a repository needs in order to use stateward.
//
// It only ever adds: a file that is there is kept, and gains the lines or settings that it
// lacks. The one thing that it replaces is its own placeholder for the Action's address.
// So a plan for a repository that is set up has no edits.
package setup

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// PlaceholderAction stands in the workflows until someone says where the Action is.
// No account on GitHub can have a dot in its name, so nobody can publish an Action at this address.
const PlaceholderAction = "replace-me.invalid/stateward@COMMIT"

// formerSource starts the address that the first release wrote by default. It is someone else's to publish at.
const formerSource = "stateward/stateward@"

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
	Branch        string // the integration branch, if the user has named it
	Agents        bool   // add the skill and the hooks
}

// A Plan is what to write, and what only a person can do.
type Plan struct {
	Edits  []contract.Edit
	Todo   []string
	Pinned []string // globs of the files that have a digest on record

	// Guarded names the files that the configuration did not guard before. The last entry may count the rest.
	Guarded []string

	snap *contract.Overlay // with the edits so far
}

// Limits returns what stateward cannot protect against.
func Limits() []string {
	return []string{
		"An agent that holds an owner's token is that owner. Give agents an account of their own, without admin permission.",
		"A pull request can edit the workflow that checks it. " +
			"Require an owner's review of changes under .github/, or run stateward's App and pin its check in a ruleset.",
	}
}

var usesPattern = lazyregexp.New(`^(\./[\w./-]*|docker://[\w./@:-]+|[\w.-]+/[\w./-]+@[\w./-]+)$`)

// New returns the plan for a repository.
// If the repository or an option is at fault, the error is a [contract.Problems] or a [*contract.Refusal].
func New(ctx context.Context, snap contract.Snapshot, o Options) (*Plan, error) {
	if !usesPattern.MatchString(o.Action) {
		return nil, &contract.Refusal{Cause: fmt.Sprintf("%q is no address of an Action; write it as OWNER/REPO@REF", o.Action)}
	}
	if strings.HasSuffix(o.Action, "@COMMIT") { // This was pasted from the manual, and its OWNER may be a stranger's account.
		o.Action = PlaceholderAction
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
	p := &Plan{snap: &contract.Overlay{Snapshot: snap}, Todo: needs.Advice, Pinned: needs.Pinned}
	branch, err := p.chooseBranch(settings, needs, o)
	if err != nil {
		return nil, err
	}
	values := templateValues{Action: o.Action, Branch: branch, DefaultBranch: cmp.Or(o.DefaultBranch, branch)}
	if err := p.addWorkflows(ctx, settings, values); err != nil {
		return nil, err
	}
	if settings, err = p.addSettings(ctx, needs.Additions); err != nil {
		return nil, err
	}
	if p.Guarded != nil { // The formats have instructions for what they now guard.
		if needs, err = o.Formats(settings).Setup(ctx, snap); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(p.addInstructions(ctx, needs.Instructions), p.keepFormattersOff(ctx, needs)); err != nil {
		return nil, err
	}
	p.addGitHubSteps(branch, o.DefaultBranch)
	if o.Agents {
		err = p.addAgentFiles(ctx)
	}
	return p, err
}

// addGitHubSteps lists what a person must do on GitHub.
func (p *Plan) addGitHubSteps(branch, defaultBranch string) {
	p.todo("Get the files under .github/ onto GitHub's default branch%s: commands, schedules and settings are read only from there.",
		parenthesis(defaultBranch))
	if branch != defaultBranch {
		p.todo("The workflows must also be on %s.", branch)
		p.todo("Make sure that %s is the branch that work goes to, and that it is on GitHub and protected: "+
			"whatever is on it counts as decided. If it is not, correct it in %s and %s.", branch, config.Path, checkWorkflow)
	}
	p.todo("In the rules of %s, require the status check \"stateward\".", branch)
	p.todo("Where those rules refuse direct commits, decisions collect in a pull request. " +
		"Allow GitHub Actions to create pull requests, in the repository's settings.")
}

// templateValues are what the templates refer to.
type templateValues struct{ Action, Branch, DefaultBranch string }

// addWorkflows adds the workflows and the configuration where they are missing, and puts the Action in place of the placeholder.
func (p *Plan) addWorkflows(ctx context.Context, settings config.Config, values templateValues) error {
	files := []string{checkWorkflow, commandsWorkflow, watchWorkflow, config.Path}
	if settings.RecordMerges {
		files = append(files, mergesWorkflow)
	}
	var withPlaceholder, withFormerSource []string
	for _, file := range files {
		fresh, err := renderTemplate(file, values)
		if err != nil {
			return err
		}
		kept, err := p.create(ctx, file, fresh)
		if err != nil {
			return err
		}
		has := func(text string) bool { return bytes.Contains(kept.Data, []byte(text)) }
		isActionChosen := values.Action != PlaceholderAction
		switch {
		case file == config.Path:
		case has(PlaceholderAction) && isActionChosen:
			kept.Data = bytes.ReplaceAll(kept.Data, []byte(PlaceholderAction), []byte(values.Action))
			p.write(kept)
		case has(PlaceholderAction):
			withPlaceholder = append(withPlaceholder, path.Base(file))
		case has("uses: " + formerSource):
			withFormerSource = append(withFormerSource, path.Base(file))
		case isActionChosen && !has(values.Action):
			p.todo("%s was kept, and does not use %s. Change its `uses:`, or delete it and run this again.", file, values.Action)
		}
	}
	if withPlaceholder != nil {
		p.todo("The `uses:` in %s is a placeholder, so no job can start yet. Put a copy of stateward in a repository that you trust, "+
			"and run `stateward setup --action OWNER/REPO@COMMIT`, which replaces it.", contract.Enumerate(withPlaceholder))
	}
	if withFormerSource != nil {
		p.todo("Point `uses:` in %s at a repository that holds stateward and that you trust, pinned to a commit.",
			contract.Enumerate(withFormerSource))
	}
	return nil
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

// write adds an edit to the plan, in place of an earlier one of the same file.
func (p *Plan) write(edit contract.Edit) {
	p.snap.Add([]contract.Edit{edit})
	p.Edits = append(slices.DeleteFunc(p.Edits, func(e contract.Edit) bool { return e.Path == edit.Path }), edit)
}

// create adds a file unless it is there, and returns where it is and what it will hold.
func (p *Plan) create(ctx context.Context, name string, content []byte) (contract.Edit, error) {
	at, old, err := p.read(ctx, name)
	if err != nil || old != nil {
		return contract.Edit{Path: at, Data: old}, err
	}
	edit := contract.Edit{Path: at, Data: content}
	p.write(edit)
	return edit, nil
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
		p.write(contract.Append(at, old, added...))
	}
	return nil
}
