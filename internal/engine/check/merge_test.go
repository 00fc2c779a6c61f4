package check

import (
	"strings"
	"testing"
)

func TestSameLine(t *testing.T) {
	for _, tt := range []struct {
		name, from, to string
		line, want     int
	}{
		{"the base has added lines above", "new new a b c", "a b c", 4, 2},
		{"the base has removed lines above", "b c", "a a b c", 2, 4},
		{"a repeated line goes by its neighbours", "new a x b x c", "a x b x c", 5, 4},
		{"only the base has the line", "a new b", "a b", 2, 2},
		{"the line is past the end", "a", "b", 3, 3},
	} {
		if got := sameLine(strings.Fields(tt.from), strings.Fields(tt.to), tt.line); got != tt.want {
			t.Errorf("%s: line %d became %d, want %d", tt.name, tt.line, got, tt.want)
		}
	}
}
