// Package shell works out what a Bash script would do, without running any of it.
//
// [Read] follows the script from top to bottom. It expands words as Bash does, and knows
// a few programs that only pass text on or write files, such as cat, tee and mv. It enters
// every branch and the body of every loop, since it cannot tell which of them would run.
//
// Whatever it cannot know, such as the output of another program, stands in a text as [Unknown].
package shell

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// Unknown stands for text that only running the script would reveal. It is a character for private use.
const Unknown = "\uf8f0"

// IsKnown reports whether all of a text is known.
func IsKnown(text string) bool { return !strings.Contains(text, Unknown) }

// madeUpFolder holds the temporary files whose real names are not known, so that what a script writes there can be read again.
const madeUpFolder = "/dev/temporary"

// The limits on the work for one script. What lies beyond them is unknown.
const (
	maxStatements = 10_000
	maxWords      = 1000    // of one command, once they are expanded
	maxText       = 8 << 20 // bytes of one variable, or of one command's output
)

// A Machine is what a script finds around it. Its methods take absolute paths.
type Machine interface {
	Getenv(name string) string
	ReadFile(path string) (content string, ok bool)
	ReadDir(path string) ([]fs.DirEntry, error)
	IsDir(path string) bool
}

// Effects are what a script may do, in order.
type Effects struct {
	Commands []Command
	Writes   []Write
}

// A Command is one run of a program.
type Command struct {
	Program string // without its folder
	Args    []string

	// ReadFile returns what the program would read from a file, which the script may have written before.
	// The name "-" is its standard input.
	ReadFile func(name string) string
}

// Read returns the effects of a script that starts in a directory. A script that cannot be parsed has none.
func Read(script, dir string, machine Machine) Effects {
	variables := map[string]string{"PWD": dir, "TMPDIR": cmp.Or(machine.Getenv("TMPDIR"), madeUpFolder), "$": "PID"}
	r := &reader{machine: machine, variables: variables, functions: map[string]*syntax.Stmt{}}
	r.script(script, "")
	return r.Effects
}

// A reader follows one script. Its methods take a part of the script with its standard input, and return its standard output.
type reader struct {
	Effects
	machine    Machine
	variables  map[string]string
	functions  map[string]*syntax.Stmt
	statements int  // that have been read
	inBranch   bool // the current statement may not run at all
}

func (r *reader) script(source, input string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return Unknown
	}
	return r.list(file.Stmts, input)
}

func (r *reader) list(statements []*syntax.Stmt, input string) string {
	var output strings.Builder
	for _, s := range statements {
		if text := r.statement(s, input); output.Len() < maxText {
			output.WriteString(text)
		}
	}
	return limited(output.String())
}

func limited(text string) string {
	if len(text) >= maxText {
		return Unknown
	}
	return text
}

// subshell calls a function, and then restores the variables and the directory.
func (r *reader) subshell(read func() string) string {
	outer := maps.Clone(r.variables)
	defer func() { r.variables = outer }()
	return read()
}

// branch reads statements that may not run.
func (r *reader) branch(statements []*syntax.Stmt, input string) string {
	outer := r.inBranch
	r.inBranch = true
	defer func() { r.inBranch = outer }()
	if r.list(statements, input) == "" {
		return ""
	}
	return Unknown
}

func (r *reader) statement(s *syntax.Stmt, input string) string {
	if r.statements++; r.statements > maxStatements {
		return Unknown
	}
	for _, redirect := range s.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = r.hereDocument(redirect)
		case syntax.WordHdoc:
			input = r.word(redirect.Word) + "\n"
		case syntax.RdrIn:
			input = r.readFile(r.word(redirect.Word))
		}
	}
	output := r.command(s.Cmd, input)
	for _, redirect := range s.Redirs {
		appends := redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
		replaces := redirect.Op == syntax.RdrOut || redirect.Op == syntax.RdrAll || redirect.Op == syntax.RdrClob
		switch {
		case !appends && !replaces:
		case redirect.N != nil && redirect.N.Value != "1":
			r.write(r.word(redirect.Word), Unknown, appends)
		default:
			r.write(r.word(redirect.Word), output, appends)
			output = ""
		}
	}
	return output
}

var leadingTabs = lazyregexp.New(`(?m)^\t+`)

func (r *reader) hereDocument(redirect *syntax.Redirect) string {
	if redirect.Hdoc == nil {
		return ""
	}
	text := redirect.Hdoc.Lit()
	delimiter := redirect.Word.Lit() // empty if it has quotes
	if delimiter != "" && !strings.Contains(delimiter, `\`) {
		text = orUnknown(expand.Document(r.expansion(), redirect.Hdoc))
	}
	if redirect.Op == syntax.DashHdoc {
		return leadingTabs.ReplaceAllString(text, "")
	}
	return text
}

func (r *reader) command(command syntax.Command, input string) string {
	switch c := command.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return r.call(c, input)
	case *syntax.DeclClause:
		r.assign(c.Args)
		return ""
	case *syntax.Block:
		return r.list(c.Stmts, input)
	case *syntax.Subshell:
		return r.subshell(func() string { return r.list(c.Stmts, input) })
	case *syntax.BinaryCmd:
		return r.pair(c, input)
	case *syntax.ForClause:
		return r.loop(c, input)
	case *syntax.FuncDecl:
		if c.Name != nil {
			r.functions[c.Name.Value] = c.Body
		}
	}
	// Anything else, such as an if, a case or a function, is only searched for the statements in it.
	syntax.Walk(command, func(node syntax.Node) bool {
		s, isStatement := node.(*syntax.Stmt)
		if isStatement {
			r.branch([]*syntax.Stmt{s}, input)
		}
		return !isStatement
	})
	return Unknown
}

// pair reads two statements that a pipe, && or || joins.
func (r *reader) pair(c *syntax.BinaryCmd, input string) string {
	first := r.statement(c.X, input)
	switch {
	case c.Op == syntax.Pipe || c.Op == syntax.PipeAll:
		return r.statement(c.Y, first)
	case c.Op == syntax.OrStmt || isTest(c.X):
		return first + r.branch([]*syntax.Stmt{c.Y}, input)
	}
	return first + r.statement(c.Y, input)
}

// isTest reports whether a statement is a condition, which is as likely to fail as to succeed.
func isTest(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.TestClause:
		return true
	case *syntax.BinaryCmd:
		return isTest(c.X) || isTest(c.Y)
	case *syntax.CallExpr:
		return s.Negated || len(c.Args) > 0 && slices.Contains([]string{"[", "test", "grep"}, c.Args[0].Lit())
	}
	return false
}

func (r *reader) loop(c *syntax.ForClause, input string) string {
	over, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return r.branch(c.Do, input)
	}
	for _, value := range r.words(over.Items) {
		r.variables[over.Name.Value] = value
		r.list(c.Do, input)
	}
	return Unknown
}

func (r *reader) call(c *syntax.CallExpr, input string) string {
	words := r.words(c.Args)
	if len(words) == 0 {
		r.assign(c.Assigns)
		return ""
	}
	if len(c.Assigns) == 0 {
		return r.run(words, input)
	}
	return r.subshell(func() string {
		r.assign(c.Assigns)
		return r.run(words, input)
	})
}

func (r *reader) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		switch {
		case a.Name == nil || a.Naked:
		case a.Array != nil || a.Index != nil:
			r.variables[a.Name.Value] = Unknown
		case a.Append:
			r.variables[a.Name.Value] = limited(r.variables[a.Name.Value] + r.word(a.Value))
		default:
			r.variables[a.Name.Value] = limited(r.word(a.Value))
		}
	}
}

func (r *reader) variable(name string) string {
	if value, isSet := r.variables[name]; isSet {
		return value
	}
	if value := r.machine.Getenv(name); value != "" || name == "IFS" {
		return value
	}
	return Unknown // An earlier command in the agent's shell may have set it.
}

// expansion returns a new configuration each time, because a substitution expands words while another word is being expanded.
func (r *reader) expansion() *expand.Config {
	return &expand.Config{Env: expand.FuncEnviron(r.variable), ReadDir2: r.machine.ReadDir, CmdSubst: r.substitute, ProcSubst: r.substituteProcess}
}

func (r *reader) substitute(w io.Writer, c *syntax.CmdSubst) error {
	output := r.subshell(func() string {
		if len(c.Stmts) == 1 && c.Stmts[0].Cmd == nil && c.Stmts[0].Redirs[0].Op == syntax.RdrIn {
			return r.readFile(r.word(c.Stmts[0].Redirs[0].Word)) // $(<FILE)
		}
		return r.list(c.Stmts, "")
	})
	_, err := io.WriteString(w, output)
	return err
}

func (r *reader) word(word *syntax.Word) string {
	return orUnknown(expand.Literal(r.expansion(), word))
}

func (r *reader) words(words []*syntax.Word) []string {
	var fields []string
	for field, err := range expand.FieldsSeq(r.expansion(), words...) {
		if err != nil || len(fields) == maxWords {
			return append(fields, Unknown)
		}
		fields = append(fields, field)
	}
	return fields
}

func orUnknown(text string, err error) string {
	if err != nil {
		return Unknown
	}
	return text
}
