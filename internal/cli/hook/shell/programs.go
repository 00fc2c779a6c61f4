package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// wrappers are the programs that run another one, each with those of its options that take a value.
var wrappers = map[string][]string{
	"builtin": nil, "command": nil, "exec": nil, "nohup": nil, "timeout": {"-k", "-s"}, "env": {"-u"},
	"nice": {"-n"}, "sudo": {"-u", "-g"}, "xargs": {"-I", "-n", "-P", "-L", "-d"},
}

// maxConcatenated is how many files of one cat are read.
const maxConcatenated = 10

// run records a command, and does what the program would if it is one that this package knows.
func (r *reader) run(words []string, input string) string {
	if len(words) == 0 {
		return Unknown
	}
	c := Command{Program: strings.TrimSuffix(path.Base(words[0]), ".exe"), Args: words[1:], ReadFile: r.fileReader(input)}
	if body := r.functions[words[0]]; body != nil {
		return r.callFunction(words[0], body, c.Args, input)
	}
	if c.Program == "command" && len(c.Args) > 0 && strings.EqualFold(c.Args[0], "-v") {
		return Unknown // It only looks the program up.
	}
	if withValue, isWrapper := wrappers[c.Program]; isWrapper {
		return r.run(r.unwrap(c.Args, withValue), input)
	}
	r.Commands = append(r.Commands, c)

	a := ParseArguments(c.Args)
	switch c.Program {
	case "cd", "pushd", "popd":
		r.changeDirectory(a.Operands)
	case "bash", "sh", "zsh", "dash":
		return r.subshell(func() string { return r.startShell(c, input) })
	case "eval":
		return r.script(strings.Join(c.Args, " "), input)
	case "read":
		r.readVariable(c.Args, input)
	case ":", "true":
	case "echo":
		return echo(c.Args)
	case "printf":
		return printf(c.Args)
	case "cat":
		return concatenate(c, a)
	case "jq":
		return jq(c)
	case "tee", "sponge":
		for _, file := range a.Operands {
			r.write(file, input, a.Has("-a", "--append"))
		}
		return input
	case "sed", "gsed":
		return r.sed(c)
	case "perl":
		r.perl(c.Args)
		return Unknown
	case "cp", "mv":
		if !a.Has("-t", "--target-directory", "-n", "--no-clobber") {
			r.copyOrMove(a.Operands, c.Program == "mv")
		}
	case "rm":
		for _, file := range a.Operands {
			if a.Has("-r", "-R", "--recursive") || !r.isDir(file) {
				r.record(Write{Path: r.resolve(file), Removes: true})
			}
		}
	case "ln":
		if len(a.Operands) == 2 {
			r.write(a.Operands[1], Unknown, false)
		}
	case "mktemp":
		return path.Join(madeUpFolder, strconv.Itoa(r.statements)) + "\n"
	case "git":
		return r.git(c.Args)
	default:
		return Unknown
	}
	return ""
}

// callFunction reads the body of a function with its arguments. It does not follow a function into itself.
func (r *reader) callFunction(name string, body *syntax.Stmt, args []string, input string) string {
	r.functions[name] = nil
	for i, value := range args {
		r.variables[strconv.Itoa(i+1)] = value
	}
	output := r.branch([]*syntax.Stmt{body}, input)
	for i := range args {
		r.variables[strconv.Itoa(i+1)] = Unknown
	}
	r.functions[name] = body
	return output
}

// unwrap returns the command among a wrapper's arguments, and sets the variables that come before it.
func (r *reader) unwrap(args, withValue []string) []string {
	for len(args) > 0 {
		name, value, hasValue := strings.Cut(args[0], "=")
		isOptionOrDuration := strings.IndexAny(args[0], "-0123456789") == 0
		switch {
		case hasValue && syntax.ValidName(name):
			r.variables[name] = value
		case slices.Contains(withValue, args[0]) && len(args) > 1:
			args = args[1:]
		case !isOptionOrDuration:
			return args
		}
		args = args[1:]
	}
	return nil
}

func (r *reader) changeDirectory(operands []string) {
	dir := Unknown
	if len(operands) == 1 && operands[0] != "-" {
		dir = cmp.Or(r.resolve(operands[0]), Unknown)
	}
	r.variables["PWD"] = dir
}

// startShell reads the script that another shell gets with -c, or on its standard input.
func (r *reader) startShell(c Command, input string) string {
	a := ParseArguments(c.Args, "-o")
	switch {
	case len(a.Operands) == 0:
		return r.script(input, "")
	case !a.Has("-c"):
		return Unknown
	}
	for i, value := range a.Operands[1:] {
		r.variables[strconv.Itoa(i)] = value
	}
	return r.script(a.Operands[0], input)
}

// readVariable knows the form of read that takes a whole here-document. Any other makes its variables unknown.
func (r *reader) readVariable(args []string, input string) {
	a := ParseArguments(args, "-d", "-p", "-t", "-n")
	for _, name := range a.Operands {
		r.variables[name] = Unknown
	}
	if len(a.Operands) == 1 && slices.Equal(a.Values("-d"), []string{""}) {
		r.variables[a.Operands[0]] = strings.TrimSpace(input)
	}
}

var echoOptions = lazyregexp.New(`^-[neE]+$`)

func echo(args []string) string {
	var options string
	for len(args) > 0 && echoOptions.MatchString(args[0]) {
		options, args = options+args[0], args[1:]
	}
	text := strings.Join(args, " ")
	if strings.Contains(options, "e") {
		text = printf([]string{"%b", text})
	}
	if strings.Contains(options, "n") {
		return text
	}
	return text + "\n"
}

func printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	var output strings.Builder
	for format, values := args[0], args[1:]; ; { // The format is used again while values are left.
		text, used, err := expand.Format(&expand.Config{}, format, values)
		output.WriteString(orUnknown(text, err))
		if values = values[used:]; used == 0 || len(values) == 0 || output.Len() >= maxText {
			return limited(output.String())
		}
	}
}

func concatenate(c Command, a Arguments) string {
	if a.Options != nil || len(a.Operands) > maxConcatenated {
		return Unknown
	}
	if a.Operands == nil {
		return c.ReadFile("-")
	}
	var output strings.Builder
	for _, file := range a.Operands {
		output.WriteString(c.ReadFile(file))
	}
	return limited(output.String())
}

// jq returns an unknown text, and after it the strings that jq is given and so may print, in quotes.
// Scripts often use it to wrap a text in JSON.
func jq(c Command) string {
	parts := []string{Unknown}
	for i, arg := range c.Args {
		switch {
		case i >= 2 && c.Args[i-2] == "--arg":
			arg = strconv.Quote(arg)
		case i >= 2 && c.Args[i-2] == "--rawfile":
			arg = strconv.Quote(c.ReadFile(arg))
		}
		parts = append(parts, arg)
	}
	if ParseArguments(c.Args).Has("-R", "--raw-input") {
		parts = append(parts, strconv.Quote(c.ReadFile("-")))
	}
	return strings.Join(parts, " ")
}

// perl records the files that perl -i edits.
func (r *reader) perl(args []string) {
	if a := ParseArguments(args, "-e", "-E", "-M", "-m", "-I"); a.Has("-i") && a.Has("-e", "-E") {
		for _, file := range a.Operands {
			r.write(file, Unknown, false)
		}
	}
}
