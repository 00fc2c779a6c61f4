package textfile

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// The file of instructions for agents, and the most bytes of it that are read.
const (
	AgentsPath = "AGENTS.md"
	MaxAgents  = 1 << 20
)

// AppendInstructions returns the edit that adds paragraphs to a file of instructions for agents, such as AGENTS.md.
// It wraps them, and gives a new file a heading, as the default rules of markdownlint demand.
func AppendInstructions(path string, old []byte, paragraphs ...string) contract.Edit {
	if len(old) == 0 {
		paragraphs = slices.Concat([]string{"# Instructions for agents"}, paragraphs)
	}
	edit := contract.Edit{Path: path, Data: old}
	for _, paragraph := range paragraphs {
		edit = contract.Append(path, edit.Data, wrap(paragraph)...)
	}
	return edit
}

// wrap breaks a paragraph of Markdown into lines of up to 80 characters, but never inside code.
func wrap(paragraph string) []string {
	const width = 80
	var words, lines []string
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(words) - 1; last >= 0 && strings.Count(words[last], "`")%2 == 1 {
			words[last] += " " + word
		} else {
			words = append(words, word)
		}
	}
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
