package promise

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var lastWord = regexp.MustCompile(`\w+(\W*)$`)

// textEdits returns edits of one guarded file that know nothing of its format. Most are about one telling line.
func textEdits(h *history, files tree) []edit {
	type place struct {
		file string
		line int
	}
	var places []place
	for _, file := range keep(files.paths(), h.format.guarded.MatchString) {
		for i, line := range strings.Split(files[file], "\n") {
			if h.format.telling.MatchString(line) {
				places = append(places, place{file, i})
			}
		}
	}
	if len(places) == 0 {
		return nil
	}
	at := pick(h.rand, places)
	file, i := at.file, at.line
	lines := strings.Split(files[file]+"\n", "\n") // The extra line gives the last one a successor.
	line, next := lines[i], lines[i+1]

	// rewrite returns the edit that replaces some lines, starting at the chosen one.
	rewrite := func(name string, count int, replacement ...string) edit {
		return edit{name: fmt.Sprintf("%s in %s:%d, at %.70q", name, path.Base(file), i+1, line), apply: func(files tree) {
			changed := slices.Replace(slices.Clone(lines), i, i+count, replacement...)
			files[file] = strings.TrimSuffix(strings.Join(changed, "\n"), "\n")
		}}
	}
	rename := func(to string) edit {
		return edit{name: fmt.Sprintf("renames %s to %s", file, to), apply: func(files tree) { files.rename(file, to) }}
	}
	words := strings.Split(line, " ")
	cut := h.rand.IntN(len(words))
	end := i + slices.Index(lines[i:], "") // of the paragraph
	paragraph := lines[i:end]
	dir, name := path.Split(file)

	return []edit{
		rewrite("breaks the line", 1, strings.Join(words[:cut], " "), strings.Join(words[cut:], " ")),
		rewrite("joins two lines", 2, line+" "+next),
		rewrite("indents the line", 1, "    "+line),
		rewrite("doubles the spaces", 1, strings.ReplaceAll(line, " ", "  ")),
		rewrite("swaps two lines", 2, next, line),
		rewrite("moves the paragraph to the end", len(lines)-i, slices.Concat(lines[end:], paragraph, []string{"", ""})...),
		rewrite("comments out the line", 1, "<!-- "+line+" -->"),
		rewrite("comments out the paragraph", len(paragraph), slices.Concat([]string{"<!--"}, paragraph, []string{"-->"})...),
		rewrite("writes the line in lower case", 1, strings.ToLower(line)),
		rewrite("deletes the line", 1),
		rewrite("replaces the last word", 1, lastWord.ReplaceAllString(line, h.newWord("other")+"$1")),
		{name: "gives " + name + " Windows line ends", apply: func(files tree) {
			files[file] = strings.ReplaceAll(strings.ReplaceAll(files[file], "\r", ""), "\n", "\r\n")
		}},
		rename(pick(h.rand, []string{dir + "old" + path.Ext(name), dir + strings.ToUpper(name[:1]) + name[1:], "attic/" + name + ".txt"})),
	}
}

// cliEdit returns the edit that the CLI makes with these arguments.
func cliEdit(h *history, topic string, args ...string) edit {
	return edit{"runs stateward " + strings.Join(args, " "), topic, func(files tree) { h.cli(files, args...) }}
}

// replaceEdit returns the edit that replaces the first occurrence of a text in a file.
func replaceEdit(file, old, replacement string) edit {
	name := fmt.Sprintf("replaces %q with %q in %s", old, replacement, path.Base(file))
	return edit{name: name, apply: func(files tree) { files.replace(file, old, replacement) }}
}

// appendEdit returns the edit that adds a text to the end of a file, if that exists.
func appendEdit(file, text string) edit {
	return edit{name: fmt.Sprintf("appends %q to %s", text, path.Base(file)), apply: func(files tree) {
		if files[file] != "" {
			files[file] += text
		}
	}}
}

// together returns the edit that makes several edits, and is about a topic.
func together(topic string, edits ...edit) edit {
	var names []string
	for _, e := range edits {
		names = append(names, e.name)
	}
	return edit{strings.Join(names, ", and "), topic, func(files tree) {
		for _, e := range edits {
			e.apply(files)
		}
	}}
}
