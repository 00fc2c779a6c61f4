package odd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// A state file has no fixed name, and each file that is read costs a request to GitHub.
const (
	maxGuesses = 20 // files that are read for ending in state.md
	maxStrays  = 4  // other Markdown files that are read because a change touches them
)

// declared reports whether a file is a state file by its name or by the settings, whatever it holds.
func (c Config) declared(file string) bool {
	return strings.HasSuffix(file, "odd-state.md") || slices.ContainsFunc(c.Files, func(glob string) bool {
		matches, _ := doublestar.Match(glob, file) // a bad pattern can still be a name
		return matches || glob == file
	})
}

func guessed(file string) bool {
	return strings.HasSuffix(file, "state.md") && path.Base(file) != "run-state.md"
}

// listed returns the paths that may be state files by their names or by the settings.
func (c Config) listed(ctx context.Context, snap contract.Snapshot) (contract.Paths, error) {
	suffix := "state.md"
	if len(c.Files) > 0 {
		suffix = ".md"
	}
	found, err := snap.Find(ctx, suffix)
	guesses := 0
	found = slices.DeleteFunc(slices.Clone(found), func(file string) bool {
		if c.declared(file) {
			return false
		}
		if guessed(file) {
			guesses++
		}
		return !guessed(file) || guesses > maxGuesses
	})
	for _, glob := range c.Files {
		if !strings.ContainsAny(glob, "*?[{") {
			found = append(found, glob)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// strays returns the likeliest of the Markdown files that a change touches and that have no telling name.
func (c Config) strays(changed contract.Paths) []string {
	unlikely := func(file string) int {
		name := strings.ToLower(file)
		return slices.IndexFunc([]string{"odd", "state", "plan", "goal", ""}, func(hint string) bool { return strings.Contains(name, hint) })
	}
	files := slices.DeleteFunc(changed.Ending(".md"), func(file string) bool {
		return c.declared(file) || guessed(file) || strings.HasSuffix(file, "-readiness-STATE.md") ||
			slices.Contains([]string{"README.md", "AGENTS.md", "CLAUDE.md", "CHANGELOG.md", "run-state.md"}, path.Base(file))
	})
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(unlikely(a), unlikely(b)) })
	return files[:min(maxStrays, len(files))]
}

// Open returns the state file at a path, or nil if there is none or it is something else.
// If it cannot be read, the error is a [contract.Problems].
func Open(ctx context.Context, snap contract.Snapshot, file string) (*File, error) {
	at, text, err := textfile.Read(ctx, snap, file, MaxSize)
	if errors.Is(err, contract.ErrMissing) {
		return nil, nil
	}
	if err == nil && len(text.Lines) > maxLines {
		err = textfile.Fault(maxLines+1, fmt.Sprintf("the file has over %d lines; remove old rounds of outcomes", maxLines))
	}
	if faults, _ := invalid.ProblemsIn(file, err); faults != nil {
		return nil, faults
	}
	if err != nil {
		return nil, err
	}
	return Parse(at, text), nil
}

// Find returns the state files that a snapshot is known to have, and says why any that is declared to be one cannot be read.
func (s *Stored) Find(ctx context.Context) (files []*File, unreadable contract.Problems, _ error) {
	paths, err := s.config.listed(ctx, s.snap)
	for _, file := range paths {
		f, err := s.open(ctx, file)
		switch faults, isFault := errors.AsType[contract.Problems](err); {
		case isFault && s.config.declared(file):
			unreadable = append(unreadable, faults...)
		case err != nil && !isFault:
			return nil, nil, err
		case f != nil:
			files = append(files, f)
		}
	}
	return files, unreadable, err
}

// Present reports whether a snapshot has a state file.
func (Format) Present(ctx context.Context, stored *Stored) (bool, error) {
	files, unreadable, err := stored.Find(ctx)
	return len(files)+len(unreadable) > 0, err
}

// Has is never true: the one command that others have too names nothing.
func (Format) Has(context.Context, *Stored, contract.Call) (bool, error) {
	return false, nil
}
