package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/cli/hook/shell"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// objectToComments returns why an agent must not post some comments, or "" if it may.
func objectToComments(bodies []string, language command.Language) string {
	for _, body := range bodies {
		if c, found := language.OwnersCommand(body); found {
			return fmt.Sprintf("it would post %s, which only the repository's owner may say. "+
				"GitHub cannot tell you from the person whose token you use, so the comment would pass for their decision.\n"+
				"Give the owner the line to post, even if they have agreed in this chat. "+
				"To mention a command in a comment, put it in backticks within a sentence.", c.Invocation())
		}
	}
	return ""
}

// postedByProgram returns the texts that a run of a program may post as comments.
func postedByProgram(c shell.Command) []string {
	switch c.Program {
	case "gh":
		return postedByGH(c)
	case "curl":
		return postedByCurl(c)
	case "echo", "printf":
		return nil
	}
	if i := slices.Index(c.Args, "gh"); i >= 0 { // Many programs start another, as in `op run -- gh ...`.
		c.Args = c.Args[i+1:]
		return postedByGH(c)
	}
	return nil
}

func postedByGH(c shell.Command) []string {
	parse := func(withValue ...string) shell.Arguments {
		return shell.ParseArguments(c.Args, append(withValue, "-R", "--repo")...)
	}
	words := parse().Operands
	if len(words) < 2 {
		return nil
	}
	if words[0] == "api" {
		return postedByGHAPI(c)
	}
	switch words[0] + " " + words[1] {
	case "pr comment", "issue comment", "pr review":
		a := parse("-b", "--body", "-F", "--body-file")
		bodies := a.Values("-b", "--body")
		for _, file := range a.Values("-F", "--body-file") {
			bodies = append(bodies, c.ReadFile(file))
		}
		return bodies
	case "pr close", "pr reopen", "issue close", "issue reopen":
		return parse("-c", "--comment").Values("-c", "--comment")
	}
	return nil
}

func postedByGHAPI(c shell.Command) []string {
	a := shell.ParseArguments(c.Args, "-f", "--raw-field", "-F", "--field", "--input", "-X", "--method",
		"-H", "--header", "-q", "--jq", "-t", "--template", "-p", "--preview", "--hostname", "--cache")
	var fields []field
	for _, o := range a.Options {
		key, value, _ := strings.Cut(o.Value, "=")
		switch o.Name {
		case "-f", "--raw-field":
			fields = append(fields, field{key, value})
		case "-F", "--field":
			fields = append(fields, field{key, textOrFile(c, value)})
		case "--input":
			fields = append(fields, fieldsOf(c.ReadFile(o.Value))...)
		}
	}
	return postedByRequest(a.Values("-X", "--method"), a.Operands, fields)
}

func postedByCurl(c shell.Command) []string {
	data := []string{"-d", "--data", "--data-ascii", "--data-binary", "--json"}
	others := []string{"--data-raw", "-X", "--request", "--url", "-H", "--header", "-u", "--user", "--oauth2-bearer", "-o", "--output"}
	a := shell.ParseArguments(c.Args, slices.Concat(data, others)...)
	var fields []field
	for _, value := range a.Values(data...) {
		fields = append(fields, fieldsOf(textOrFile(c, value))...)
	}
	for _, value := range a.Values("--data-raw") {
		fields = append(fields, fieldsOf(value)...)
	}
	return postedByRequest(a.Values("-X", "--request"), append(a.Operands, a.Values("--url")...), fields)
}

// textOrFile returns a value, or the content of the file that it names as @FILE.
func textOrFile(c shell.Command, value string) string {
	if file, isFile := strings.CutPrefix(value, "@"); isFile {
		return c.ReadFile(file)
	}
	return value
}

// commentsAddress matches an address of GitHub's REST API that takes comments, or one whose end is not known.
var commentsAddress = lazyregexp.New(
	`(?:(?:repos/|` + shell.Unknown + `).*(?:issues|pulls)|` + shell.Unknown + `)/(?:.*/)?(?:comments|reviews)\b|^` + shell.Unknown + `$`)

// postedByRequest returns the comments in a request to one of some addresses.
func postedByRequest(methods, addresses []string, fields []field) []string {
	isGraphQL := func(address string) bool { return strings.HasSuffix(address, "graphql") }
	switch {
	case slices.ContainsFunc(methods, func(method string) bool { return strings.EqualFold(method, "GET") }):
		return nil
	case slices.ContainsFunc(addresses, isGraphQL):
		return postedByGraphQL(fields)
	case slices.ContainsFunc(addresses, commentsAddress.MatchString):
		return append(postedByGraphQL(fields), valuesOf(fields, bodyKey)...)
	}
	return nil
}

var commentMutation = lazyregexp.New(`(?s)\bmutation\b.*\b(?:add|update|submit)\w*(?:Comment|Review)\w*\s*\(`)

// postedByGraphQL returns every string of a request, if it has a mutation that writes a comment. A variable may have any name.
func postedByGraphQL(fields []field) []string {
	var literals, variables []string
	isComment := false
	for _, f := range fields {
		if commentMutation.MatchString(f.value) {
			isComment = true
			literals = append(literals, stringLiterals(f.value)...)
		} else {
			variables = append(variables, f.value)
		}
	}
	if !isComment {
		return nil
	}
	return append(literals, variables...)
}

var (
	// bodyKey matches the key of a comment's text in GitHub's API.
	bodyKey = lazyregexp.New(`^(?:body|.*\[body\])$`)

	// A call is for GitHub if its server or tool says so, or if it has an argument that names a place there.
	gitHubTool     = lazyregexp.New(`(?i)github|_gh_`)
	gitHubArgument = lazyregexp.New(`(?i)"(?:repo|repository|(?:issue|pull|pr)_?number)\\?"\s*:`)

	// Each MCP server names its tools and their arguments in its own way. These are matched in lower case.
	readingTool    = lazyregexp.New(`^(?:github[_-])?(?:get|list|search|read|find|fetch)`)
	commentingTool = lazyregexp.New(`comment|review|reply`)
	describingTool = lazyregexp.New(`issue|pull|(?:\b|_)pr(?:\b|_)|release|gist`)
	anyTextKey     = lazyregexp.New(`(?i)body|comment|content|text|message|markdown`)
	bodyOrComment  = lazyregexp.New(`(?i)body|comment`)
	commentKey     = lazyregexp.New(`(?i)comment`)
)

// postedByMCP returns the texts that a call of the tool mcp__SERVER__TOOL may post as comments on GitHub.
// A message by chat or mail is none: that is how an agent gives the owner the line to post.
func postedByMCP(tool, arguments string) []string {
	if !gitHubTool.MatchString(tool) && !gitHubArgument.MatchString(arguments) {
		return nil
	}
	name := strings.ToLower(tool[strings.LastIndex(tool, "__")+2:])
	fields := fieldsOf(arguments)
	switch {
	case readingTool.MatchString(name):
		return nil
	case commentingTool.MatchString(name):
		return valuesOf(fields, anyTextKey)
	case describingTool.MatchString(name): // Its body is a description, in which no command runs.
		return valuesOf(fields, commentKey)
	}
	return append(postedByGraphQL(fields), valuesOf(fields, bodyOrComment)...)
}
