package odd

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A State is where a run stands.
type State string

// The states.
const (
	Draft     State = "DRAFT"
	Ready     State = "READY"
	Active    State = "ACTIVE"
	Completed State = "COMPLETED"
	Failed    State = "FAILED"
	Suspended State = "SUSPENDED"
)

func (s State) final() bool { return s == Completed || s == Failed }

// working reports whether a run can only have this state after the gate.
func (s State) working() bool { return s == Active || s.final() }

var (
	stateName     = regexp.MustCompile(`\b(DRAFT|READY|ACTIVE|COMPLETED|FAILED|SUSPENDED)\b`)
	currentMarker = regexp.MustCompile(`←|<-|&lt;-`)
)

// readLifecycle finds the state just before the marker, or the only one on the line.
func (f *File) readLifecycle() {
	s := f.section(lifecycle)
	if f.stateLine = s.heading.n; len(s.lines) == 0 {
		return
	}
	f.stateLine = s.lines[0].n
	parts := currentMarker.Split(plain(s.lines[0].text), -1)
	if names := stateName.FindAllString(parts[0], -1); len(parts) == 2 && len(names) > 0 || len(parts) == 1 && len(names) == 1 {
		f.State = State(names[len(names)-1])
	}
}

// lifecycleLine returns the line that shows a state as the current one.
func lifecycleLine(current State) string {
	line := "`DRAFT` → `READY` → `ACTIVE` → `COMPLETED` | `FAILED` | `SUSPENDED`"
	return strings.Replace(line, "`"+string(current)+"`", "**`"+string(current)+"`** ← **current**", 1)
}

// mayBecome reports whether legal moves lead from the file's state to another. One commit can span many.
func (f *File) mayBecome(to State) bool {
	switch {
	case f.State == to || f.State == "" || to == "":
		return true
	case f.State.final():
		return false
	}
	return to != Draft && to != Ready || !f.pastGate() || f.State == Draft
}

var (
	namesGate = regexp.MustCompile(`(?i)\[e\]|hard gate`)
	approves  = regexp.MustCompile(`(?i)\b(approved|cleared|validated|confirmed)\b`)
	awaits    = regexp.MustCompile(`(?i)[^.;]*\b(a?wait(s|ing)?|pending|asked)\b[^.;]*`)
	notYet    = regexp.MustCompile(`(?i)(\bnot|n't|\bnever|\buntil|\bonce|\bto be|\bmust be)( \S+){0,3} (approved|cleared|validated|confirmed)\b`)

	escalates = regexp.MustCompile(`\bESCALATE|\[l\]`)
	replans   = regexp.MustCompile(`\bREPLAN|\[k\]|\bESCALATE|\[l\]`)
	denied    = regexp.MustCompile(`\b(?i:no|not|without)( \w+){0,2} (REPLAN|ESCALATE)\b`)

	// stamp ends each entry that a command writes. What a person typed comes before it, and cannot pass for it.
	stamp = regexp.MustCompile(`\((comment-[0-9]+)(?:, digest ([0-9a-f]{24}), goal ([0-9a-f]{24}))?\)$`)

	entryNumber = regexp.MustCompile(`^\W*T([0-9]{1,6})\b`)
	thisWrite   = regexp.MustCompile(` *\(this write\)`)
	ownersMove  = regexp.MustCompile(`^T[0-9]+: The owner (suspended|resumed) the run\b`)
)

// own returns an entry without the reason that it quotes, whose words decide nothing.
func own(entry line) string {
	if before, _, quotes := strings.Cut(entry.text, " Reason: "); quotes {
		return plain(before)
	}
	return plain(entry.text)
}

func isApproval(entry line) bool {
	text := own(entry)
	if !namesGate.MatchString(text) {
		return false
	}
	text = awaits.ReplaceAllString(text, "")
	return namesGate.MatchString(text) && approves.MatchString(notYet.ReplaceAllString(text, ""))
}

func (f *File) approved() bool { return slices.ContainsFunc(f.log, isApproval) }

func (f *File) pastGate() bool { return f.State.working() || f.approved() }

func logged(entries []line, pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(entries, func(e line) bool { return pattern.MatchString(denied.ReplaceAllString(own(e), "")) })
}

// A seal is the stamp of an entry. It is zero if there is none.
type seal struct {
	comment      int64
	digest, goal string // of an approval
}

func sealOf(entry line) seal {
	if m := stamp.FindStringSubmatch(entry.text); m != nil {
		return seal{contract.Cited(m[1]), m[2], m[3]}
	}
	return seal{}
}

// entries returns the log as it is compared: an entry may stop being "this write".
func (f *File) entries() []string {
	texts := make([]string, len(f.log))
	for i, e := range f.log {
		texts[i] = thisWrite.ReplaceAllString(plain(e.text), "")
	}
	return texts
}

// record adds an entry to the change log and moves the lifecycle, and touches no other line.
func (f *File) record(to State, format string, args ...any) {
	next := 0
	for _, e := range f.log {
		if m := entryNumber.FindStringSubmatch(e.text); m != nil {
			n, _ := strconv.Atoi(m[1]) // the pattern admits only what fits
			next = max(next, n+1)
		}
	}
	if to != f.State {
		f.text.Lines[f.stateLine-1] = lifecycleLine(to)
	}
	lines := []string{fmt.Sprintf("- T%d: %s", next, fmt.Sprintf(format, args...))}
	if len(f.log) == 0 {
		lines = slices.Insert(lines, 0, "")
	}
	f.text.Insert(f.logEnd, lines...)
	*f = *Parse(f.Path, f.text)
}

// Edit returns the file as it now is.
func (f *File) Edit() contract.Edit { return contract.Edit{Path: f.Path, Data: f.text.Bytes()} }
