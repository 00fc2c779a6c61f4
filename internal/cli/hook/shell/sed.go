package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// sed records the files that sed -i edits, and otherwise returns its output.
// It knows the result only of a script that deletes lines.
func (r *reader) sed(c Command) string {
	args := slices.Clone(c.Args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-i.") {
			args[i] = "-i" // The rest is a suffix for the backup, and no further options.
		}
	}
	a := ParseArguments(args, "-e", "--expression", "-f", "--file")
	scripts := a.Values("-e", "--expression")
	files := slices.DeleteFunc(a.Operands, func(arg string) bool { return arg == "" }) // BSD's sed takes -i ''.
	if !a.Has("-e", "--expression", "-f", "--file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	edit := func(file string) string {
		if a.Has("-n", "--quiet", "-f", "--file", "-z") {
			return Unknown
		}
		return deleteLines(c.ReadFile(file), strings.Join(scripts, ";"), a.Has("-E", "-r", "--regexp-extended"))
	}
	switch {
	case a.Has("-i", "--in-place"):
		for _, file := range files {
			r.write(file, edit(file), false)
		}
		return ""
	case len(files) == 1:
		return edit(files[0])
	}
	return Unknown
}

// deletion matches one of sed's commands /PATTERN/d, LINEd and FIRST,LASTd.
var deletion = lazyregexp.New(`^\s*(?:/((?:[^/\\]|\\.)+)/|([0-9]+)(?:,([0-9]+))?)\s*d\s*(?:;|$)`)

// deleteLines applies a script of sed to a text. If the script does more than delete lines, the result is unknown.
func deleteLines(text, script string, isExtended bool) string {
	lines := strings.SplitAfter(text, "\n")
	kept := slices.Clone(lines)
	for script != "" {
		m := deletion.FindStringSubmatch(script)
		if m == nil || !IsKnown(script) {
			return Unknown
		}
		script = script[len(m[0]):]
		source := m[1]
		if !isExtended {
			source = toExtended(source)
		}
		pattern, err := regexp.Compile(source)
		if err != nil {
			return Unknown
		}
		first, _ := strconv.Atoi(m[2]) // 0 if there is a pattern instead
		last, _ := strconv.Atoi(cmp.Or(m[3], m[2]))
		for i, line := range lines {
			if source != "" && pattern.MatchString(strings.TrimSuffix(line, "\n")) || first <= i+1 && i+1 <= last {
				kept[i] = ""
			}
		}
	}
	if !IsKnown(text) {
		return Unknown
	}
	return strings.Join(kept, "")
}

// toExtended turns a basic regular expression into an extended one, in which a backslash before some signs means the opposite.
var toExtended = strings.NewReplacer(`\\`, `\\`,
	`\(`, `(`, `\)`, `)`, `\{`, `{`, `\}`, `}`, `\|`, `|`, `\+`, `+`, `\?`, `?`,
	`(`, `\(`, `)`, `\)`, `{`, `\{`, `}`, `\}`, `|`, `\|`, `+`, `\+`, `?`, `\?`,
).Replace
