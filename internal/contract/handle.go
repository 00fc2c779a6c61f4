package contract

import (
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// AsHandle returns a name as one word that can stand in a list of handles.
func AsHandle(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(name, ",", " ")), "-")
}

// numbered matches, in lower case, an id such as f4, f-004 or 4, or a range such as f3-f7. A label may come first.
var numbered = lazyregexp.New(`^(?:(.+):)?([a-z]?)-?([0-9]{1,9})(?:(?:-|–|\.\.)[a-z]?-?([0-9]{1,9}))?$`)

// IsNamedBy reports whether what an owner typed can mean the decision's subject: a handle, or several words of its title.
//
// It ignores letter case and leading zeros. A finding may be a bare number or lie in a range.
// The label of a state and the folders of a file may be left out, and may be given where the handle has none.
func (d Decision) IsNamedBy(typed string) bool {
	typed = strings.ReplaceAll(strings.ToLower(typed), "→", "->")
	handle, document := strings.ToLower(d.Handle), strings.ToLower(d.Subject.Document)
	if typed == "" || handle == "" {
		return false
	}
	if strings.Contains(typed, " ") {
		return strings.Contains(strings.ToLower(d.Title), typed)
	}
	if typed == handle || strings.HasSuffix(handle, ":"+typed) || endsInPath(handle, typed) {
		return true
	}
	if endsInPath(typed, handle) {
		return endsInPath(strings.ToLower(d.File), typed) || typed == strings.ToLower(d.Subject.Name)
	}
	if label, rest, ok := strings.Cut(typed, ":"); ok && rest == handle {
		return endsInPath(document, label)
	}

	want, have := numbered.FindStringSubmatch(typed), numbered.FindStringSubmatch(handle)
	if want == nil || have == nil || have[4] != "" {
		return false
	}
	sameState := want[1] == "" || endsInPath(document, want[1])
	sameKind := want[2] == have[2] || want[2] == "" && have[2] == "f"
	number, _ := strconv.Atoi(have[3]) // The pattern admits only numbers that fit.
	first, _ := strconv.Atoi(want[3])
	last, _ := strconv.Atoi(want[4]) // It is 0 if there is no range.
	return sameState && sameKind && first <= number && number <= max(first, last)
}

// endsInPath reports whether a path ends in some whole steps.
func endsInPath(path, steps string) bool { return strings.HasSuffix("/"+path, "/"+steps) }
