package readiness

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

var saysFinal = lazyregexp.New(`(?is)skip.*\bfinal\b|\bfinal\b.*skip`)

// An agentsFile is the root AGENTS.md of one snapshot.
type agentsFile struct {
	path     string // where symbolic links lead
	text     string // empty if the file is not usable
	passages []passage
}

func newAgentsFile(file string, data []byte) agentsFile {
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	return agentsFile{path: file, text: text, passages: readPassages(text)}
}

func readAgents(ctx context.Context, snap contract.Snapshot) (agentsFile, error) {
	entry, data, err := contract.ReadText(ctx, snap, agentsPath, maxAgents)
	if contract.IsUnusable(err) {
		return agentsFile{path: agentsPath}, nil
	}
	return newAgentsFile(entry.Path, data), err
}

// words splits a text at white space and at the punctuation that Markdown and prose put around a path.
func words(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(text, `\_`, "_"), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("`*()[]<>\"'|,;#“”‘’—", r)
	})
}

// cleanMention returns the path that a word names, from the repository's root.
func cleanMention(word string) string {
	return strings.TrimPrefix(path.Clean(strings.TrimRight(strings.TrimLeft(word, "@_"), ".:!?_")), "/")
}

// names reports whether a word of the file is the path or the bare name of one of a state's files.
// The bare name is enough, since adding another file of that name needs an owner.
func (a agentsFile) names(word, file string) bool {
	name, base := cleanMention(word), path.Base(file)
	return name == file || name == base || name == path.Join(Folder, base) || path.Join(path.Dir(a.path), name) == file
}

// findViewLine returns the first line at which a reader sees a state's view named, or 0,
// and whether a passage that names it says that skips are final.
func (a agentsFile) findViewLine(d *Document) (line int, final bool) {
	for _, p := range slices.Backward(a.passages) {
		if slices.ContainsFunc(words(p.visible), func(word string) bool { return a.names(word, d.ViewPath) }) {
			line = p.line
			final = final || saysFinal.MatchString(p.visible)
		}
	}
	return line, final
}

// mentionsView reports whether a passage names the view of one of the documents.
func (a agentsFile) mentionsView(p passage, docs []*Document) bool {
	return slices.ContainsFunc(words(p.source+" "+p.visible), func(word string) bool {
		return slices.ContainsFunc(docs, func(d *Document) bool { return a.names(word, d.ViewPath) })
	})
}

// mentionsUnreal reports whether a passage names what looks like a state, a view or their folder, but is none.
func (a agentsFile) mentionsUnreal(p passage, docs []*Document) bool {
	return slices.ContainsFunc(words(p.source+" "+p.visible), func(word string) bool {
		name := cleanMention(word)
		isPattern := name == viewSuffix || name == stateSuffix // what is left of *-agentic-readiness-STATE.md
		isReal := slices.ContainsFunc(docs, func(d *Document) bool { return a.names(word, d.ViewPath) || a.names(word, d.Path) })
		return !isPattern && !isReal && (isNamedLikeDocument(name) || isInTwinFolder(name))
	})
}

// rewordedPassages returns the passages that a change removes and adds, of those that lead agents to a view, real or not.
//
// It is no decision to add the line that we write ourselves, to word the line freely
// along with a repository's first state, or to remove what leads to no view of the head.
func (r *review) rewordedPassages(before, after agentsFile) (removed, added []passage) {
	isFirst := len(r.bases) == 0
	genuine := slices.Concat(r.heads, r.states.excluded)
	removed = slices.DeleteFunc(missingFrom(after, before), func(p passage) bool {
		return isFirst || !before.mentionsView(p, r.heads)
	})
	added = slices.DeleteFunc(missingFrom(before, after), func(p passage) bool {
		isOurs := slices.ContainsFunc(r.heads, func(d *Document) bool { return p.wording() == passage{source: d.agentsLine()}.wording() })
		if isOurs && len(removed) == 0 {
			return true
		}
		return !after.mentionsUnreal(p, genuine) && (isFirst || !after.mentionsView(p, r.heads))
	})
	return removed, added
}

// checkAgentsWording records a change to those passages of AGENTS.md.
func (r *review) checkAgentsWording(before, after agentsFile) {
	removed, added := r.rewordedPassages(before, after)
	if len(removed)+len(added) == 0 {
		return
	}

	d := contract.Decision{Key: "readiness line"}
	var changes []string
	for _, p := range removed {
		d.Old += p.wording() + "\n"
		changes = append(changes, fmt.Sprintf("remove %q", p))
	}
	line := 1
	for _, p := range added {
		d.New += p.wording() + "\n"
		changes = append(changes, fmt.Sprintf("add %q", p))
		line = p.line
	}
	d.Summary = fmt.Sprintf("Change what %s tells agents about the readiness state: %s", agentsPath, strings.Join(changes, "; "))
	d.Summary = contract.ChangedWords(d.Old, d.New) + d.Summary
	r.Decide(agentsPath, after.path, line, d)
}

// missingFrom returns the passages of another file that a file lacks.
func missingFrom(file, other agentsFile) []passage {
	has := make(map[string]bool, len(file.passages))
	for _, p := range file.passages {
		has[p.wording()] = true
	}
	return slices.DeleteFunc(slices.Clone(other.passages), func(p passage) bool { return has[p.wording()] })
}
