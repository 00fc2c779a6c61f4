package schema

import (
	"fmt"
	"strings"
)

// A Fault is one thing wrong with a file.
type Fault struct {
	Line    int    // counted from 1; 0 if the fault has no line
	Pointer string // the JSON Pointer of the value at fault, such as /items/3/status
	Message string // the cause and the remedy
}

// String returns the message, after the line if there is one.
func (f Fault) String() string {
	if f.Line == 0 {
		return f.Message
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Message)
}

// Faults is the error for a file that is not valid. It is never empty.
type Faults []Fault

// Error describes the first fault and counts the others.
func (fs Faults) Error() string {
	switch len(fs) {
	case 0:
		return "no faults"
	case 1:
		return fs[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", fs[0], len(fs)-1)
}

// Err returns fs as an error, or nil if it is empty.
func (fs Faults) Err() error {
	if len(fs) == 0 {
		return nil
	}
	return fs
}

// place writes the tokens of a JSON Pointer as people do: items[3].status.
func place(tokens []string) string {
	if len(tokens) == 0 {
		return "the file"
	}
	var b strings.Builder
	for i, token := range tokens {
		switch {
		case token != "" && strings.Trim(token, "0123456789") == "":
			b.WriteString("[" + token + "]")
		case i > 0:
			b.WriteString("." + token)
		default:
			b.WriteString(token)
		}
	}
	return b.String()
}
