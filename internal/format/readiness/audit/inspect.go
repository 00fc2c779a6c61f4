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

// What an inspector does at most, since through GitHub's API each file costs requests.
const (
	maxDescribed = 10      // paths of one finding
	maxCompared  = 40      // files whose lines are compared
	maxSearched  = 2000    // changed paths among which a deleted file is sought
	maxFileSize  = 1 << 20 // bytes of such a file
)

// An Inspector says what became of the files that findings cite.
type Inspector struct {
	Drift
	head contract.Snapshot

	added    []contract.Entry // nil until a file is sought
	compared map[string]bool
}

// NewInspector returns the inspector of the drift to a commit.
func NewInspector(drift Drift, head contract.Snapshot) *Inspector {
	return &Inspector{Drift: drift, head: head, compared: map[string]bool{}}
}

// Describe returns a line for each of some changed paths that a finding cites.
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
		if now, err = in.findMoved(ctx, *was); now == nil {
			return name + " was deleted", err
		}
		if line = name + " was moved to " + now.Path; now.ID != was.ID {
			line = name + " seems to have been moved to " + now.Path + ", and changed"
		}
	}
	for _, e := range f.Evidence {
		if e.Kind == "file" && e.Lines != "" && strings.Trim(e.Path, "/") == name {
			fate, err := in.compareLines(ctx, *was, *now, e.Lines)
			if err != nil {
				return "", err
			}
			line += fmt.Sprintf("; the cited lines %s %s", e.Lines, fate)
		}
	}
	return line, nil
}

// versions returns a file as it was audited and as it is. Either is nil if there is none.
func (in *Inspector) versions(ctx context.Context, name string) (was, now *contract.Entry, _ error) {
	var found [2]*contract.Entry
	for i, snap := range []contract.Snapshot{in.Audited, in.head} {
		if e, err := contract.Stat(ctx, snap, name); err == nil && e.Kind != contract.Dir {
			found[i] = &e
		} else if err != nil && !contract.IsUnusable(err) {
			return nil, nil, err
		}
	}
	return found[0], found[1], nil
}

// findMoved returns the new file with a deleted one's content, or else the only new file with its name, or nil.
func (in *Inspector) findMoved(ctx context.Context, gone contract.Entry) (*contract.Entry, error) {
	if in.added == nil {
		in.added = []contract.Entry{}
		for _, name := range in.Changed[:min(len(in.Changed), maxSearched)] {
			if was, now, err := in.versions(ctx, name); err != nil {
				return nil, err
			} else if was == nil && now != nil {
				in.added = append(in.added, *now)
			}
		}
	}
	if i := slices.IndexFunc(in.added, func(e contract.Entry) bool { return e.ID == gone.ID && e.Size > 0 }); i >= 0 {
		return &in.added[i], nil
	}
	if named := slices.DeleteFunc(slices.Clone(in.added), func(e contract.Entry) bool { return path.Base(e.Path) != path.Base(gone.Path) }); len(named) == 1 {
		return &named[0], nil
	}
	return nil, nil
}

func (in *Inspector) compareLines(ctx context.Context, was, now contract.Entry, span string) (string, error) {
	if was.Kind != contract.File || now.Kind != contract.File || max(was.Size, now.Size) > maxFileSize || !in.compared[was.Path] && len(in.compared) == maxCompared {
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

// describeLines says what became of the lines N or N-M of a text.
func describeLines(before, after, span string) string {
	split := func(text string) []string {
		return strings.Split(strings.TrimSuffix(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n"), "\n")
	}
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(from) // 0 is out of range
	last, _ := strconv.Atoi(to)
	old, now := split(before), split(after)
	if last = min(last, len(old)); first < 1 || first > last {
		return "were not in the audited file"
	}
	cited := old[first-1 : last]
	if last <= len(now) && slices.Equal(cited, now[first-1:last]) {
		return "are unchanged"
	}
	text, block := "\n"+strings.Join(now, "\n")+"\n", "\n"+strings.Join(cited, "\n")+"\n"
	if at := strings.Index(text, block); at >= 0 && strings.Count(text, block) >= strings.Count("\n"+strings.Join(old, "\n")+"\n", block) {
		return fmt.Sprintf("are unchanged, and now start at line %d", 1+strings.Count(text[:at], "\n"))
	}
	return "changed too"
}
