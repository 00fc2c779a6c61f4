package odd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

var (
	namesGate = lazyregexp.New(`(?i)\[e\]|hard gate`)
	approves  = lazyregexp.New(`(?i)\b(approved|cleared|validated|confirmed)\b`)
	awaits    = lazyregexp.New(`(?i)[^.;]*\b(a?wait(s|ing)?|pending|asked)\b[^.;]*`)
	notYet    = lazyregexp.New(`(?i)(\bnot|n't|\bnever|\buntil|\bonce|\bto be|\bmust be)( \S+){0,3} (approved|cleared|validated|confirmed)\b`)

	escalates = lazyregexp.New(`\bESCALATE|\[l\]`)
	replans   = lazyregexp.New(`\bREPLAN|\[k\]|\bESCALATE|\[l\]`)
	denied    = lazyregexp.New(`\b(?i:no|not|without)( \w+){0,2} (REPLAN|ESCALATE)\b`)

	// stampPattern ends each entry that a command writes. What a person typed comes before it, and cannot pass for it.
	stampPattern = lazyregexp.New(`(?:As rendered: Goal ([0-9a-f]{24}), hard constraints((?: HC[0-9]+)*) ([0-9a-f]{24})\. )?` +
		`\((comment-[0-9]+)(?:, digest ([0-9a-f]{24}), goal ([0-9a-f]{24}))?\)$`)

	entryNumber = lazyregexp.New(`^\W*T([0-9]{1,6})\b`)
	thisWrite   = lazyregexp.New(` *\(this write\)`)
	ownersMove  = lazyregexp.New(`^T[0-9]+: The owner (suspended|resumed) the run\b`)
)

// meaning returns an entry of the log without its markup, and without the words "(this write)", which it may lose.
// Entries are both compared and understood in this form alone, so that two that are equal mean the same.
func meaning(entry line) string { return thisWrite.ReplaceAllString(plain(entry.text), "") }

// entries returns the meaning of each entry of the log.
func (f *File) entries() []string {
	texts := make([]string, len(f.log))
	for i, e := range f.log {
		texts[i] = meaning(e)
	}
	return texts
}

// withoutReason returns the meaning of an entry up to the reason that it quotes, whose words decide nothing.
func withoutReason(entry line) string {
	before, _, _ := strings.Cut(meaning(entry), " Reason: ")
	return before
}

// logged reports whether one of some entries names a state or a judgment, other than to deny it.
func logged(entries []line, pattern *lazyregexp.Regexp) bool {
	return slices.ContainsFunc(entries, func(e line) bool { return pattern.MatchString(denied.ReplaceAllString(withoutReason(e), "")) })
}

func isApproval(entry line) bool {
	text := withoutReason(entry)
	if !namesGate.MatchString(text) {
		return false
	}
	text = awaits.ReplaceAllString(text, "")
	return namesGate.MatchString(text) && approves.MatchString(notYet.ReplaceAllString(text, ""))
}

func isStampedApproval(entry line) bool { return isApproval(entry) && stampOf(entry).digest != "" }

// ownersCommand returns "suspend" or "resume" for an entry which says that the owner did so, and otherwise "".
func ownersCommand(entry line) string {
	m := ownersMove.FindStringSubmatch(meaning(entry))
	switch {
	case m == nil:
		return ""
	case m[1] == "suspended":
		return "suspend"
	}
	return "resume"
}

// isOwnersEntry reports whether an entry is of a kind that the owner's commands write.
func isOwnersEntry(entry line) bool { return ownersCommand(entry) != "" || isStampedApproval(entry) }

func (f *File) approved() bool { return slices.ContainsFunc(f.log, isApproval) }

func (f *File) pastGate() bool { return f.State.working() || f.approved() }

// suspension returns the entry by which the owner suspended the run, unless the owner has since let it go on.
func (f *File) suspension() line {
	for _, e := range slices.Backward(f.log) {
		if ownersCommand(e) == "suspend" {
			return e
		}
		if isOwnersEntry(e) {
			break
		}
	}
	return line{}
}

// A stamp is the end of an entry that a command wrote. It is zero for any other entry.
type stamp struct {
	comment int64

	// An approval has [File.Digest], and a digest of the lines of the Goal's first paragraph.
	digest, goal string

	// It also has digests of its file's [view], unless an older version of stateward wrote it.
	// HardIDs tells the hard constraints that were approved from those that an agent adds later.
	renderedGoal, renderedHard string
	hardIDs                    []string
}

func stampOf(entry line) stamp {
	m := stampPattern.FindStringSubmatch(meaning(entry))
	if m == nil {
		return stamp{}
	}
	return stamp{
		renderedGoal: m[1], hardIDs: strings.Fields(m[2]), renderedHard: m[3],
		comment: contract.Cited(m[4]), digest: m[5], goal: m[6],
	}
}

// approvalStamp returns the stamp for an approval of the file as it is.
func (f *File) approvalStamp(citation string) string {
	v := f.view()
	hard := append(slices.Clone(v.hardIDs), v.hardDigest(f.Path, v.hardIDs))
	return fmt.Sprintf("As rendered: Goal %s, hard constraints %s. (%s, digest %s, goal %s)",
		v.goalDigest(f.Path), strings.Join(hard, " "), citation, f.Digest(), f.goalDigest())
}

// lastApproval returns the stamp of the last approval, which is zero unless a command made it.
func (f *File) lastApproval() stamp {
	for _, e := range slices.Backward(f.log) {
		if isApproval(e) {
			return stampOf(e)
		}
	}
	return stamp{}
}

// numberOf returns the number of an entry, such as 3 for T3, or -1 if it has none.
func numberOf(entry line) int {
	m := entryNumber.FindStringSubmatch(meaning(entry))
	if m == nil {
		return -1
	}
	n, _ := strconv.Atoi(m[1]) // the pattern admits only what fits
	return n
}

// writtenBefore reports whether two entries cite comments, and the first entry is known to be the older.
func writtenBefore(a, b line) bool {
	first, second := stampOf(a).comment, stampOf(b).comment
	if first == 0 || second == 0 {
		return false
	}
	return first < second || first == second && numberOf(a) < numberOf(b)
}

// record adds an entry to the change log and moves the lifecycle, and touches no other line.
func (f *File) record(to State, format string, args ...any) {
	next := 0
	for _, e := range f.log {
		next = max(next, numberOf(e)+1)
	}
	lines := []string{fmt.Sprintf("- T%d: %s", next, fmt.Sprintf(format, args...))}
	if len(f.log) == 0 {
		lines = slices.Insert(lines, 0, "")
	}
	f.text.Insert(f.logEnd, lines...)
	*f = *Parse(f.Path, f.text)
	if to != f.State {
		f.text.Lines[f.stateLine-1] = lifecycleLine(to)
		f.text.Delete(f.stateLine+1, f.stateEnd)
		*f = *Parse(f.Path, f.text)
	}
}

// Edit returns the file as it now is.
func (f *File) Edit() contract.Edit { return contract.Edit{Path: f.Path, Data: f.text.Bytes()} }
