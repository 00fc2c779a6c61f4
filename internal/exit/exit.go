// Package exit names the exit codes that stateward's programs share.
package exit

// The exit codes.
const (
	OK       = 0
	Refused  = 1 // bad usage, or a move that is not allowed
	Invalid  = 2 // an invalid file, or a failed check
	Internal = 3 // something broke: the machine, git, GitHub or stateward
)
