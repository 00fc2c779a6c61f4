package readiness

import (
	"context"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// restoreAgents returns the edit that gives AGENTS.md the base's passages about some files.
// With wording, it also takes back what [review.checkAgentsWording] finds. Other passages stay if they can.
func (r *review) restoreAgents(ctx context.Context, wording bool, files []string) ([]contract.Edit, error) {
	if !wording && len(files) == 0 {
		return nil, nil
	}
	before, err := readAgents(ctx, r.Base)
	if err != nil {
		return nil, err
	}
	after, err := readAgents(ctx, r.Head)
	if err != nil {
		return nil, err
	}
	differences := func(now agentsFile) (removed, added []passage) {
		if wording {
			removed, added = r.rewordedPassages(before, now)
		}
		return withMentions(removed, now, before, files), withMentions(added, before, now, files)
	}
	removed, added := differences(after)
	if len(removed)+len(added) == 0 {
		return nil, nil
	}

	_, file, err := textfile.Read(ctx, r.Head, after.path, maxAgents)
	if err != nil || before.path != after.path {
		return r.Restore(ctx, agentsPath, before.path)
	}
	// The old place may be inside something that hides the passage now, so the file's end is tried too.
	for _, atEnd := range []bool{false, true} {
		data := replacePassages(file.Clone(), added, before.linesOf(removed), atEnd)
		result := newAgentsFile(after.path, data)
		if slices.Equal(strings.Fields(result.text), strings.Fields(before.text)) {
			break
		}
		if removed, added := differences(result); len(removed)+len(added) == 0 {
			return []contract.Edit{{Path: after.path, Data: data}}, nil
		}
	}
	return r.Restore(ctx, after.path)
}

// withMentions adds to some passages those of another file that a file lacks, and that name one of some files.
func withMentions(passages []passage, file, other agentsFile, files []string) []passage {
	for _, p := range missingFrom(file, other) {
		isNamed := func(name string) bool {
			return slices.ContainsFunc(words(p.source+" "+p.visible), func(word string) bool { return other.names(word, name) })
		}
		if slices.ContainsFunc(files, isNamed) && !slices.Contains(passages, p) {
			passages = append(passages, p)
		}
	}
	slices.SortFunc(passages, func(a, b passage) int { return a.line - b.line })
	return passages
}

// linesOf returns the lines of some passages, with an empty one between two passages.
func (a agentsFile) linesOf(passages []passage) []string {
	all := strings.Split(a.text, "\n")
	var lines []string
	for i, p := range passages {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, all[p.line-1:p.lastLine]...)
	}
	return lines
}

// replacePassages returns a file without some passages, and with other lines in the place of the first or at its end.
func replacePassages(file *textfile.Text, passages []passage, lines []string, atEnd bool) []byte {
	for _, p := range slices.Backward(passages) {
		file.Delete(min(p.line, len(file.Lines)+1), min(p.lastLine, len(file.Lines)))
	}
	switch {
	case len(lines) == 0:
	case atEnd || len(passages) == 0:
		file.Insert(len(file.Lines), slices.Concat([]string{""}, lines)...)
	default:
		file.Insert(min(passages[0].line-1, len(file.Lines)), lines...)
	}
	return file.Bytes()
}
