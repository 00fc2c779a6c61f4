package hook

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/cli/hook/shell"
)

// The events that the hook answers.
const (
	SessionStart = "SessionStart"
	PreToolUse   = "PreToolUse"
)

// The limits in bytes. The hook lets a larger call through.
const (
	maxEvent  = 16 << 20
	maxScript = 256 << 10 // Parsing takes memory in proportion to the depth of nesting.
)

// An Event is what the agent's harness gives a hook on standard input.
type Event struct {
	Name  string         `json:"hook_event_name"`
	Dir   string         `json:"cwd"`
	Tool  string         `json:"tool_name"`
	Input jsontext.Value `json:"tool_input"`
}

// forgiving accepts what JavaScript writes and reads, such as half of a surrogate pair.
var forgiving = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// ReadEvent decodes an event. If it names no directory, the working directory stands in.
func ReadEvent(r io.Reader) (Event, error) {
	var e Event
	data, err := io.ReadAll(io.LimitReader(r, maxEvent))
	if err != nil {
		return e, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &e, forgiving); err != nil {
		return e, err
	}
	e.Dir, err = filepath.Abs(e.Dir)
	return e, err
}

// toolInput has the arguments of Bash, Write, Edit and MultiEdit.
type toolInput struct {
	Command string        `json:"command"`
	Path    string        `json:"file_path"`
	Content *string       `json:"content"`
	Edits   []replacement `json:"edits"`
	replacement
}

// A replacement is one edit of a file.
type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// An intent is what one call of a tool would do, as far as the hook cares.
type intent struct {
	comments []string // the bodies that it would post on GitHub
	writes   []shell.Write
}

// intentOf returns what the call in an event would do.
func intentOf(e Event, machine shell.Machine) intent {
	if strings.HasPrefix(e.Tool, "mcp__") {
		return intent{comments: postedByMCP(e.Tool, string(e.Input))}
	}
	var input toolInput
	if json.Unmarshal(e.Input, &input, forgiving) != nil {
		return intent{}
	}
	write := shell.Write{Path: filepath.Clean(input.Path)}
	if !filepath.IsAbs(write.Path) {
		write.Path = filepath.Join(e.Dir, write.Path)
	}
	switch {
	case e.Tool == "Bash" && len(input.Command) <= maxScript:
		effects := shell.Read(input.Command, e.Dir, machine)
		var comments []string
		for _, c := range effects.Commands {
			comments = append(comments, postedByProgram(c)...)
		}
		return intent{comments: comments, writes: effects.Writes}
	case e.Tool == "Write" && input.Content != nil:
		write.Content = *input.Content
	case e.Tool == "Edit":
		before, _ := machine.ReadFile(write.Path)
		write.Content = replace(before, input.replacement)
	case e.Tool == "MultiEdit":
		before, _ := machine.ReadFile(write.Path)
		write.Content = replace(before, input.Edits...)
	default:
		return intent{}
	}
	return intent{writes: []shell.Write{write}}
}

// replace returns a text after some replacements, or [shell.Unknown] if the tool would refuse one.
// Like the tool, it takes CRLF for LF.
func replace(text string, replacements ...replacement) string {
	withLF := strings.NewReplacer("\r\n", "\n").Replace
	text = withLF(text)
	for _, r := range replacements {
		old := withLF(r.Old)
		if count := strings.Count(text, old); count == 0 || count > 1 && (!r.All || old == "") {
			return shell.Unknown
		}
		text = strings.ReplaceAll(text, old, withLF(r.New))
	}
	return text
}
