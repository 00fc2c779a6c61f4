package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Write is one change to a file. If it removes something, or its content is unknown, that may also be a directory.
type Write struct {
	Path    string // absolute
	Content string // all that the file then holds

	Removes bool
	MovesTo string // the new path of what it removes, if there is one

	// IsConditional is true if the change may not happen or last: it is in a branch of the script, or git may undo it.
	IsConditional bool
}

// resolve returns the absolute form of a name in a directory, or "" if that is not known.
func resolve(dir, name string) string {
	if name != "" && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	if !filepath.IsAbs(name) || !IsKnown(name) {
		return ""
	}
	return filepath.Clean(name)
}

func (r *reader) resolve(name string) string { return resolve(r.variables["PWD"], name) }

// contentAfter returns what a file holds after some writes.
func contentAfter(writes []Write, path string, machine Machine) string {
	for _, w := range slices.Backward(writes) {
		if w.Path == path {
			return w.Content
		}
	}
	if content, ok := machine.ReadFile(path); ok {
		return content
	}
	return Unknown
}

func (r *reader) readFile(name string) string {
	return contentAfter(r.Writes, r.resolve(name), r.machine)
}

// fileReader returns the value of [Command.ReadFile] for a command that starts now.
func (r *reader) fileReader(input string) func(string) string {
	dir, earlier := r.variables["PWD"], r.Writes
	return func(name string) string {
		if name == "-" || name == "/dev/stdin" {
			return input
		}
		return contentAfter(earlier, resolve(dir, name), r.machine)
	}
}

// isDir reports whether a name is that of a directory which the script has not removed.
func (r *reader) isDir(name string) bool {
	path := r.resolve(name)
	return r.machine.IsDir(path) && !slices.ContainsFunc(r.Writes, func(w Write) bool { return w.Removes && w.Path == path })
}

func (r *reader) write(name, content string, appends bool) {
	if appends {
		before := r.readFile(name)
		if _, exists := r.machine.ReadFile(r.resolve(name)); !exists && before == Unknown {
			before = ""
		}
		content = limited(before + content)
	}
	r.record(Write{Path: r.resolve(name), Content: content})
}

func (r *reader) record(w Write) {
	if w.Path != "" {
		w.IsConditional = r.inBranch
		r.Writes = append(r.Writes, w)
	}
}

// substituteProcess reads <(...), and returns the name of a made-up file that holds its output.
func (r *reader) substituteProcess(p *syntax.ProcSubst) (string, error) {
	output := r.subshell(func() string { return r.list(p.Stmts, "") })
	name := fmt.Sprint("/dev/fd/", 100+len(r.Writes))
	r.write(name, output, false)
	return name, nil
}

// copyOrMove reads the operands of cp or mv.
func (r *reader) copyOrMove(operands []string, moves bool) {
	if len(operands) < 2 {
		return
	}
	sources, destination := operands[:len(operands)-1], operands[len(operands)-1]
	for _, source := range sources {
		target := destination
		if len(sources) > 1 || strings.HasSuffix(destination, "/") || r.isDir(destination) {
			target = filepath.Join(destination, filepath.Base(source))
		}
		r.write(target, r.readFile(source), false) // The content of a directory is unknown.
		if moves && r.resolve(target) != "" {
			r.record(Write{Path: r.resolve(source), Removes: true, MovesTo: r.resolve(target)})
		}
	}
}
