package shell

import (
	"slices"
	"strings"
)

// Arguments are a program's arguments, read in the usual way of Unix.
type Arguments struct {
	Options  []Option
	Operands []string
}

// An Option is one option, such as -b or --body, with its value if it takes one.
type Option struct{ Name, Value string }

// ParseArguments sorts arguments into options and operands. It must be told which options take a value.
// It understands --name=value, --name value, -nvalue, -n value, and several letters after one dash.
func ParseArguments(args []string, withValue ...string) Arguments {
	var a Arguments
	next := func() (arg string) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	for len(args) > 0 {
		switch arg := next(); {
		case arg == "--":
			a.Operands, args = append(a.Operands, args...), nil
		case strings.HasPrefix(arg, "--"):
			name, value, hasValue := strings.Cut(arg, "=")
			if !hasValue && slices.Contains(withValue, name) {
				value = next()
			}
			a.Options = append(a.Options, Option{name, value})
		case len(arg) > 1 && arg[0] == '-':
			for letters := arg[1:]; letters != ""; {
				option := Option{Name: "-" + letters[:1]}
				letters = letters[1:]
				if slices.Contains(withValue, option.Name) {
					option.Value, letters = strings.TrimPrefix(letters, "="), ""
					if option.Value == "" {
						option.Value = next()
					}
				}
				a.Options = append(a.Options, option)
			}
		default:
			a.Operands = append(a.Operands, arg)
		}
	}
	return a
}

// Values returns the value of each option that has one of some names.
func (a Arguments) Values(names ...string) []string {
	var values []string
	for _, o := range a.Options {
		if slices.Contains(names, o.Name) {
			values = append(values, o.Value)
		}
	}
	return values
}

// Has reports whether an option has one of some names.
func (a Arguments) Has(names ...string) bool { return a.Values(names...) != nil }
