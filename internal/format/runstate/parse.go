package runstate

import (
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// A parser reads one state, and collects what is wrong with its shape.
type parser struct {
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
	p := &parser{State: &State{Path: file, text: text, front: front}, settings: settings}
	keys := stateKeys
	if front.values[wantsSecondKey] != nil || front.values[secondKey] != nil {
		keys = slices.Concat(stateKeys, secondKeys)
	}
	p.requireKeys(front, 1, keys...)
	p.read()
	if p.problems == nil {
		p.checkIdentity()
		p.checkStatus()
		p.checkBody()
	}
	if p.problems != nil {
		return nil, p.problems
	}
	if n := len([]rune(p.Description)); n < 50 || n > 250 {
		problem := invalid.At(file, front.line("description"), "the description has %d characters; give it 50 to 250", n)
		p.problems = contract.Problems{problem.Inherit()} // the format only warns of this
	}
	return p.State, p.problems
}

func (p *parser) fault(line int, format string, args ...any) {
	p.problems = append(p.problems, invalid.At(p.Path, line, format, args...))
}

// requireKeys reports each of some keys that a mapping lacks, and each other key that it has. The mapping starts on the line.
func (p *parser) requireKeys(m mapping, line int, keys ...string) {
	for _, key := range keys {
		if m.values[key] == nil {
			p.fault(line, "the key %s is missing; add it, as null if it has no value", key)
		}
	}
	for _, key := range m.keys {
		if !slices.Contains(keys, key) {
			p.fault(m.line(key), "%.40q is no key of a run state here; remove it", key)
		}
	}
}

func (p *parser) optional(m mapping, key string) *string {
	if m.null(key) {
		return nil
	}
	return new(p.required(m, key))
}

func (p *parser) required(m mapping, key string) string {
	if m.values[key] != nil && m.text(key) == "" {
		p.fault(m.line(key), "%s is blank, or is not text; give it a value", key)
	}
	return m.text(key)
}

// object returns the value of a key, if it is not null.
func (p *parser) object(key string, keys ...string) (mapping, bool) {
	if p.front.null(key) {
		return mapping{}, false
	}
	m, err := mappingOf(p.front.values[key])
	if faults, _ := invalid.ProblemsIn(p.Path, err); faults != nil {
		p.problems = append(p.problems, faults...)
		return m, false
	}
	p.requireKeys(m, p.front.line(key), keys...)
	return m, true
}

func (p *parser) read() {
	f := p.front
	p.Type, p.Description, p.ID = p.required(f, "type"), p.required(f, "description"), p.required(f, "run-id")
	p.System, p.Status = p.required(f, "system"), p.required(f, "run-status")
	p.Disposition, p.Failure = p.optional(f, "result-disposition"), p.optional(f, "failure")
	if !f.null(wantsSecondKey) && f.values[wantsSecondKey].Decode(&p.WantsSecond) != nil {
		p.fault(f.line(wantsSecondKey), "%s is neither true nor false; make it one of them, or null", wantsSecondKey)
	}
	p.readSource()
	isResult := func(file string) bool { return file == path.Join(path.Dir(p.Path), resultName) }
	p.Result = p.pin("result", isResult, resultName+" beside the state")
	p.Review = p.pin("generated-review", p.settings.isPublished, "a Markdown file in "+p.settings.Published)
	p.Second = p.pin("legacy-review", func(file string) bool { return path.Ext(file) == ".md" }, "a Markdown file")
}

func (p *parser) readSource() {
	m, ok := p.object("source", "kind", "identity", "revision", "path", "sha256")
	if !ok {
		return
	}
	s := &Source{
		Kind: p.required(m, "kind"), Identity: p.required(m, "identity"), Revision: p.required(m, "revision"),
		Path: p.required(m, "path"), SHA256: p.optional(m, "sha256"),
	}
	p.Source = s
	switch {
	case s.Kind != "git" && s.Kind != "capture":
		p.fault(m.line("kind"), "the source's kind is %.40q; use git or capture", s.Kind)
	case !absolutePath.MatchString(s.Path):
		p.fault(m.line("path"), "the source's path is not absolute; give it in full")
	case s.Kind == "git" && (!commitPattern.MatchString(s.Revision) || s.SHA256 != nil):
		p.fault(m.line("revision"), "a git source has a whole commit id in lower case as its revision, and no sha256; correct them")
	case s.Kind == "capture" && (s.SHA256 == nil || !digestPattern.MatchString(*s.SHA256)):
		p.fault(m.line("sha256"), "a capture needs its SHA-256; give 64 lower-case hex digits")
	}
}

// pin reads a pin whose path must fit. Place says in words which paths do.
func (p *parser) pin(key string, fits func(path string) bool, place string) *Pin {
	m, ok := p.object(key, "path", "sha256")
	if !ok {
		return nil
	}
	pin := &Pin{p.required(m, "path"), p.required(m, "sha256")}
	if !normal(pin.Path) || !fits(pin.Path) {
		p.fault(m.line("path"),
			"%.200q cannot be the %s; name %s, from the repository's root and without . or ..", pin.Path, key, place)
	}
	if !digestPattern.MatchString(pin.SHA256) {
		p.fault(m.line("sha256"), "this is no SHA-256; give 64 lower-case hex digits")
	}
	return pin
}

// normal reports whether a path is written in its plainest form, and stays inside the repository.
func normal(file string) bool {
	return file == path.Clean(file) && !contract.Escapes(file) && !strings.Contains(file, `\`)
}

func (p *parser) checkIdentity() {
	if p.Type != p.settings.StateType {
		p.fault(p.front.line("type"), "the type is %.100q; make it %s", p.Type, p.settings.StateType)
	}
	if m := idPattern.FindStringSubmatch(p.ID); m == nil || m[1] != p.settings.IDPrefix {
		p.fault(p.front.line("run-id"), "%.100q is no run id; write it as %s-YYYY-MM-DD-slug-NN", p.ID, p.settings.IDPrefix)
	} else if folder := path.Base(path.Dir(p.Path)); folder != p.ID {
		p.fault(p.front.line("run-id"), "the id is %s, but the folder is %.100q; make them agree", p.ID, folder)
	}
}

// checkStatus requires each key to have a value or to be null, according to the status.
func (p *parser) checkStatus() {
	if !slices.Contains([]string{Running, Complete, Failed}, p.Status) {
		p.fault(p.front.line("run-status"), "the status is %.40q; use running, complete or failed", p.Status)
		return
	}
	if p.Disposition != nil && !slices.Contains(dispositions, *p.Disposition) {
		p.fault(p.front.line("result-disposition"),
			"the disposition is %.40q; use one of %s", *p.Disposition, strings.Join(dispositions, ", "))
	}
	complete, kind := p.Status == Complete, p.Status
	publishes := complete && p.Disposition != nil && *p.Disposition == Complete
	if complete && p.Disposition != nil && !publishes {
		kind = *p.Disposition
	}
	want := func(key string, set bool) {
		switch {
		case p.front.values[key] == nil: // a missing key has been reported
		case set && p.front.null(key):
			p.fault(p.front.line(key), "a run that is %.40s needs %s; correct the one or the other", kind, key)
		case !set && !p.front.null(key):
			p.fault(p.front.line(key), "a run that is %.40s has no %s; correct the one or the other", kind, key)
		}
	}
	want("result-disposition", complete)
	want("result", complete)
	want("generated-review", publishes)
	want("failure", p.Status == Failed)
	want("memory-review-required", complete)
	want("legacy-review", publishes && p.WantsSecond != nil && *p.WantsSecond)
	if publishes {
		want("source", true)
	} else if p.WantsSecond != nil && *p.WantsSecond {
		p.fault(p.front.line(wantsSecondKey), "a run that publishes nothing needs no second review; make this false")
	}
}

func (p *parser) checkBody() {
	var found []string
	for _, line := range p.text.Prose() {
		if heading := strings.TrimSpace(line); heading == "## Run" || heading == "## Outcome" {
			found = append(found, heading)
		}
	}
	if !slices.Equal(found, []string{"## Run", "## Outcome"}) {
		p.fault(len(p.text.Lines), `the body needs the headings "## Run" and then "## Outcome", once each; add or correct them`)
	}
}
