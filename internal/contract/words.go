package contract

import (
	"fmt"
	"slices"
	"strings"
)

// Count returns a number with its noun: "1 error", "2 errors".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case noun == "criterion":
		return fmt.Sprintf("%d criteria", n)
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Enumerate joins the first few of some words and counts the rest.
func Enumerate(words []string) string {
	const most = 5
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}

// A Section is a titled list, in plain text.
type Section struct {
	Title string
	Lines []string
}

// ChangedWords returns a sentence and a space to put before the summary of a rewording, whose end people see only
// if they unfold it. The sentence leaves out what two texts share at their start and their end, but for a word of each.
// It is empty if the texts are short, or if it would not be much shorter than they are.
func ChangedWords(before, after string) string {
	const short = 60 // bytes
	old, now := strings.Fields(before), strings.Fields(after)
	for min(len(old), len(now)) > 2 && slices.Equal(old[:2], now[:2]) {
		old, now = old[1:], now[1:]
	}
	for min(len(old), len(now)) > 2 && slices.Equal(old[len(old)-2:], now[len(now)-2:]) {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	was, is := strings.Join(old, " "), strings.Join(now, " ")
	if len(after) <= short || was == is || len(was)+len(is) > (len(before)+len(after))*3/4 {
		return ""
	}
	return fmt.Sprintf("Write %q in place of %q. ", is, was)
}
