package readiness

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mtibben/confusables"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// maxOtherMarkdown is how many changed Markdown files are read to see whether they
// copy a view, if neither their names nor AGENTS.md would lead an agent to them.
const maxOtherMarkdown = 4

var (
	// similarLetters finishes what lower-casing undoes of Unicode's table of confusable characters.
	similarLetters = strings.NewReplacer("i", "l", "m", "rn")

	// viewStart matches the marker or the title of a view, ours or the framework's.
	viewStart = lazyregexp.New(`(?m)^(?:\x{feff})?(?:<!-- stateward:view |# Agentic readiness state: |# Readiness of \S+\s+stateward writes)`)

	foldedFolder = fold(Folder)
	foldedView   = fold(viewSuffix)
	foldedState  = fold(stateSuffix)
	foldedAgents = fold(agentsPath)
	foldedWord   = fold("readiness")
)

// fold returns a text that is the same for names that look alike. It ignores letter
// case, accents, punctuation, invisible characters and the script that a letter is from.
func fold(name string) string {
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, confusables.Skeleton(name))
	return similarLetters.Replace(letters)
}

// isNamedLikeDocument reports whether a text has in it what looks like the name of a state or a view.
func isNamedLikeDocument(name string) bool {
	folded := fold(name)
	return strings.Contains(folded, foldedView) || strings.Contains(folded, foldedState)
}

// isInTwinFolder reports whether a path is, or lies in, a folder that only looks like the states' folder.
func isInTwinFolder(file string) bool {
	steps := strings.SplitN(file, "/", 3)
	folder := strings.Join(steps[:min(2, len(steps))], "/")
	return folder != Folder && fold(folder) == foldedFolder
}

// hasGuardedName reports whether a file has, or imitates, the name of one that the format guards.
func hasGuardedName(file string) bool {
	return isInTwinFolder(file) || isNamedLikeDocument(path.Base(file)) || fold(file) == foldedAgents
}

func isMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx", ".txt"}, strings.ToLower(path.Ext(file)))
}

// leadsAgents reports whether a file is Markdown that an agent could be led to, by its name or by AGENTS.md.
func leadsAgents(file string, agents agentsFile) bool {
	return isMarkdown(file) && (strings.Contains(fold(file), foldedWord) || strings.Contains(agents.text, path.Base(file)))
}

// checkLookalikes records each file of the change that an agent could take for a state, its view or AGENTS.md.
func (r *review) checkLookalikes(ctx context.Context, before, after agentsFile) error {
	genuine := []string{agentsPath, after.path}
	for _, d := range slices.Concat(r.heads, r.states.excluded) {
		genuine = append(genuine, d.Path, d.ViewPath)
	}
	candidates := slices.Clone(r.Touched)
	for _, word := range words(after.text) { // a copy may have been added earlier, and only now be pointed at
		if name := cleanMention(word); isMarkdown(name) && !strings.Contains(before.text, name) {
			candidates = append(candidates, name)
		}
	}
	slices.Sort(candidates)
	readsAll := len(r.Touched.Where(isMarkdown)) <= maxOtherMarkdown

	for _, file := range slices.Compact(candidates) {
		isSuspect := hasGuardedName(file) || leadsAgents(file, after) || readsAll && isMarkdown(file)
		if !isSuspect || slices.Contains(genuine, file) || r.states.settings.Excludes(file) {
			continue
		}
		if err := r.checkLookalike(ctx, file, genuine); err != nil {
			return err
		}
	}
	return nil
}

func (r *review) checkLookalike(ctx context.Context, file string, genuine []string) error {
	entry, err := contract.Stat(ctx, r.Head, file)
	if contract.IsUnusable(err) || err == nil && (entry.Kind == contract.Dir || slices.Contains(genuine, entry.Path)) {
		return nil
	}
	if err != nil {
		return err
	}
	data := []byte(entry.ID) // stands for content that cannot be read
	if entry.Kind != contract.Other && entry.Size <= maxView {
		if data, err = r.Head.Read(ctx, entry); err != nil {
			return err
		}
	}
	if !hasGuardedName(file) && !viewStart.Match(data) {
		return nil
	}
	r.Decide(Folder, file, 1, contract.Decision{
		Key: lookalikePrefix + file, New: textDigest(data),
		Summary: fmt.Sprintf(
			"Accept %+q as it now is, though agents could take it for a readiness state, its view or %s", file, agentsPath),
		Breaches: contract.Problems{stateLookalike.At(file, 1,
			"agents could take this file for a readiness state, its view or %s, but nothing checks what it says; "+
				"remove it, or ask the owner to confirm it or to exclude it in the configuration", agentsPath)},
	})
	return nil
}

// textDigest identifies a file's content, whatever its line ends.
func textDigest(data []byte) string {
	return audit.Digest([]byte(strings.ReplaceAll(string(data), "\r\n", "\n")))
}
