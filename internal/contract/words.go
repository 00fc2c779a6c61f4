package contract

import (
	"fmt"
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
