package runner

import (
	"strings"
	"unicode"
)

// A Command is a workflow command, with its escapes undone.
type Command struct {
	Name       string            // in lower case
	Properties map[string]string // by lower-case name; nil if there are none
	Value      string
}

// knownCommands holds the names that the runner obeys. It prints a line with any
// other name like ordinary text.
var knownCommands = map[string]bool{
	"add-mask": true, "add-matcher": true, "add-path": true, "debug": true, "echo": true,
	"endgroup": true, "error": true, "group": true, "notice": true, "remove-matcher": true,
	"save-state": true, "set-env": true, "set-output": true, "stop-commands": true, "warning": true,
}

// A syntax is one of the two ways to write a command.
type syntax struct {
	start, end string // around the name and the properties
	separator  string // between properties
	anywhere   bool   // whether text may come before start
	value      *strings.Replacer
	property   *strings.Replacer
}

var oldEscapes = strings.NewReplacer("%3B", ";", "%0D", "\r", "%0A", "\n", "%5D", "]", "%25", "%")

// syntaxes lists the syntaxes in the order that the runner tries them.
var syntaxes = []syntax{
	{
		start: "::", end: "::", separator: ",",
		value:    strings.NewReplacer("%0D", "\r", "%0A", "\n", "%25", "%"),
		property: strings.NewReplacer("%0D", "\r", "%0A", "\n", "%3A", ":", "%2C", ",", "%25", "%"),
	},
	{start: "##[", end: "]", separator: ";", anywhere: true, value: oldEscapes, property: oldEscapes},
}

// parse finds something of a command's form in line, whatever its name.
func (s syntax) parse(line string) (Command, bool) {
	before, rest, started := strings.Cut(line, s.start)
	header, value, ended := strings.Cut(rest, s.end)
	if !started || !ended || !s.anywhere && strings.TrimLeftFunc(before, unicode.IsSpace) != "" {
		return Command{}, false
	}

	name, properties, _ := strings.Cut(header, " ")
	c := Command{Name: strings.ToLower(name), Value: s.value.Replace(value)}
	for property := range strings.SplitSeq(strings.TrimSpace(properties), s.separator) {
		if key, value, _ := strings.Cut(property, "="); key != "" && value != "" {
			if c.Properties == nil {
				c.Properties = make(map[string]string)
			}
			c.Properties[strings.ToLower(key)] = s.property.Replace(value)
		}
	}
	return c, true
}
