package audit

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// These limit an inspector's work, because through GitHub's API each file costs requests.
const (
	maxDescribed = 10      // the paths that are described for one finding
	maxCompared  = 40      // the files whose lines are compared
	maxSearched  = 2000    // the changed paths that are searched for a file that has moved
	maxFileSize  = 1 << 20 // the size in bytes of a file whose lines are compared
)

// An Inspector says what became of the files that findings cite.
type Inspector struct {
	Drift
	head contract.Snapshot

	added    []contract.Entry // the files that are new since the audit; nil until they are needed
	compared map[string]bool  // the paths that count towards maxCompared
}

// NewInspector returns an inspector for the drift from the audited commit to head.
func NewInspector(drift Drift, head contract.Snapshot) *Inspector {
	return &Inspector{Drift: drift, head: head, compared: map[string]bool{}}
}

// Describe returns a line for each of the changed paths that a finding cites.
// If there are many, a last line counts those that are left out.
func (in *Inspector) Describe(ctx context.Context, f Finding, changed []string) (lines []string, _ error) {
	for _, name := range changed[:min(len(changed), maxDescribed)] {
		line, err := in.describe(ctx, f, name)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	if rest := len(changed) - len(lines); rest > 0 {
		lines = append(lines, "and "+contract.Count(rest, "more path"))
	}
	return lines, nil
}

func (in *Inspector) describe(ctx context.Context, f Finding, name string) (string, error) {
	was, now, err := in.versions(ctx, name)
	line := name + " changed"
	switch {
	case err != nil:
		return "", err
	case was == nil:
		return name + " is new", nil
	case now == nil:
		now, err = in.findMoved(ctx, *was)
		if now == nil {
			return name + " was deleted", err
		}
		line = name + " was moved to " + now.Path
		if now.ID != was.ID {
			line = name + " seems to have been moved to " + now.Path + ", and changed"
		}
	}
	for _, e := range f.Evidence {
		if e.Kind == "file" && e.Lines != "" && strings.Trim(e.Path, "/") == name {
			comparison, err := in.compareLines(ctx, *was, *now, e.Lines)
			if err != nil {
				return "", err
			}
			line += fmt.Sprintf("; the cited lines %s %s", e.Lines, comparison)
		}
	}
	return line, nil
}

// versions returns a file as it was audited and as it is now. Either is nil if the file does not exist there.
func (in *Inspector) versions(ctx context.Context, name string) (was, now *contract.Entry, err error) {
	if was, err = statFile(ctx, in.Audited, name); err != nil {
		return nil, nil, err
	}
	if now, err = statFile(ctx, in.head, name); err != nil {
		return nil, nil, err
	}
	return was, now, nil
}

// statFile returns the entry at a path, or nil if there is none or it is a directory.
func statFile(ctx context.Context, snapshot contract.Snapshot, name string) (*contract.Entry, error) {
	entry, err := contract.Stat(ctx, snapshot, name)
	switch {
	case err != nil && !contract.IsUnusable(err):
		return nil, err
	case err != nil || entry.Kind == contract.Dir:
		return nil, nil
	}
	return &entry, nil
}

// findMoved looks for the place that a deleted file has moved to. That is a new file with the
// same content, or else the only new file with the same base name. It returns nil if there is neither.
func (in *Inspector) findMoved(ctx context.Context, deleted contract.Entry) (*contract.Entry, error) {
	if err := in.listAdded(ctx); err != nil {
		return nil, err
	}
	var sameName []contract.Entry
	for _, added := range in.added {
		if added.ID == deleted.ID && added.Size > 0 {
			return &added, nil
		}
		if path.Base(added.Path) == path.Base(deleted.Path) {
			sameName = append(sameName, added)
		}
	}
	if len(sameName) == 1 {
		return &sameName[0], nil
	}
	return nil, nil
}

// listAdded fills in.added, unless that has been done.
func (in *Inspector) listAdded(ctx context.Context) error {
	if in.added != nil {
		return nil
	}
	in.added = []contract.Entry{}
	for _, name := range in.Changed[:min(len(in.Changed), maxSearched)] {
		was, now, err := in.versions(ctx, name)
		if err != nil {
			return err
		}
		if was == nil && now != nil {
			in.added = append(in.added, *now)
		}
	}
	return nil
}

// compareLines reads both versions of a file and calls [describeLines], if the inspector's limits allow.
func (in *Inspector) compareLines(ctx context.Context, was, now contract.Entry, span string) (string, error) {
	regular := was.Kind == contract.File && now.Kind == contract.File
	tooLarge := max(was.Size, now.Size) > maxFileSize
	tooMany := !in.compared[was.Path] && len(in.compared) == maxCompared
	if !regular || tooLarge || tooMany {
		return "were not compared", nil
	}
	in.compared[was.Path] = true
	before, err := in.Audited.Read(ctx, was)
	if err != nil {
		return "", err
	}
	after, err := in.head.Read(ctx, now)
	return describeLines(string(before), string(after), span), err
}

// describeLines says what became of a span of lines, written N or N-M.
// Its result completes a sentence that starts "the cited lines".
func describeLines(before, after, span string) string {
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(from) // Text that is not a number gives 0, which is out of range.
	last, _ := strconv.Atoi(to)
	old, now := splitLines(before), splitLines(after)
	last = min(last, len(old))
	if first < 1 || first > last {
		return "were not in the audited file"
	}
	cited := old[first-1 : last]
	if last <= len(now) && slices.Equal(cited, now[first-1:last]) {
		return "are unchanged"
	}

	// The lines may have moved. But if the file has fewer copies of them than it had, the cited copy may be the one that is gone.
	oldText, nowText, citedText := joinLines(old), joinLines(now), joinLines(cited)
	at := strings.Index(nowText, citedText)
	if at >= 0 && strings.Count(nowText, citedText) >= strings.Count(oldText, citedText) {
		return fmt.Sprintf("are unchanged, and now start at line %d", 1+strings.Count(nowText[:at], "\n"))
	}
	return "changed too"
}

// splitLines returns the lines of a text, without a byte order mark or line ends.
func splitLines(text string) []string {
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// joinLines joins lines with a newline at both ends too, so that a search matches only whole lines.
func joinLines(lines []string) string { return "\n" + strings.Join(lines, "\n") + "\n" }
