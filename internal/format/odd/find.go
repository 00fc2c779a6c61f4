package odd

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// A state file has no fixed name, so some files are read only to see whether they are one.
// Each must be fetched from GitHub. Going over either limit is an error.
const (
	maxGuesses = 500  // files of a snapshot that are read for ending in state.md
	maxTouched = 2000 // Markdown files that are read because a change touches them
)

// excludeHint ends a message about a file that may be no state file at all.
const excludeHint = "if it is no ODD state file, list it under exclude in the configuration"

var stateFileName = lazyregexp.New(`(?i)(^|[^a-z])odd-state\.md$`)

func isMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx", ".mdown", ".mkd", ".mkdn"}, strings.ToLower(path.Ext(file)))
}

// Stored is the ODD state files of one snapshot. Each is read when it is first needed.
type Stored struct {
	snap     contract.Snapshot
	settings contract.Settings
	config   Config

	index    *index // nil until it is needed
	opened   map[string]opened
	keptSize int // of the state files in opened, in bytes
}

// An index is what the names in a snapshot say, with no file read.
type index struct {
	listed   contract.Paths      // the files that commands and the dashboard look at
	unread   []string            // the files that would be listed but for maxGuesses
	linked   []string            // the files to which a name under odd.files leads through a symbolic link
	byFolded map[string][]string // the Markdown files by their paths in lower case
}

// opened is what a snapshot has at a path.
type opened struct {
	file        *File // nil if there is no state file; it is shared, and must not be changed
	exists      bool
	faults      contract.Problems // why what is there cannot be read
	mustBeState bool              // it is an error if there is no state file
}

// declared reports whether a file is meant as a state file by its name or by the settings, whatever it holds.
func (s *Stored) declared(file string) bool {
	matches := func(glob string) bool {
		matched, _ := doublestar.Match(glob, file) // a bad pattern can still be a name
		return matched && isMarkdown(file) || glob == file
	}
	isLinked := s.index != nil && slices.Contains(s.index.linked, file)
	return stateFileName.MatchString(file) || slices.ContainsFunc(s.config.Files, matches) || isLinked
}

// guessed reports whether a file's name is reason enough to look at it.
func guessed(file string) bool {
	return strings.HasSuffix(file, "state.md") && path.Base(file) != "run-state.md"
}

func sortedSet(paths []string) contract.Paths {
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// loadIndex fills in s.index.
func (s *Stored) loadIndex(ctx context.Context) error {
	if s.index != nil {
		return nil
	}
	all, err := s.snap.Find(ctx, "")
	if err != nil {
		return err
	}
	idx := &index{byFolded: map[string][]string{}}
	var declared, guesses []string
	for _, file := range all {
		if !isMarkdown(file) || s.settings.Excludes(file) {
			continue
		}
		folded := strings.ToLower(file)
		idx.byFolded[folded] = append(idx.byFolded[folded], file)
		if s.declared(file) {
			declared = append(declared, file)
		} else if guessed(file) {
			guesses = append(guesses, file)
		}
	}
	// A name with no wildcard is looked up, since git may ignore the file, or it may lie behind a symbolic link.
	for _, name := range s.config.Files {
		if strings.ContainsAny(name, "*?[{") || s.settings.Excludes(name) {
			continue
		}
		entry, err := contract.Stat(ctx, s.snap, name)
		switch {
		case err != nil && !contract.IsUnusable(err):
			return err
		case err == nil && entry.Path != name:
			idx.linked = append(idx.linked, entry.Path)
		default:
			declared = append(declared, name)
		}
	}
	read := min(len(guesses), maxGuesses)
	idx.listed, idx.unread = sortedSet(slices.Concat(declared, idx.linked, guesses[:read])), guesses[read:]
	s.index = idx
	contract.Expect(s.snap, idx.listed...)
	return nil
}

// affected returns the files that may be state files and that a change to some paths could affect.
// If those are too many to read, it returns the ones with no telling name as unread.
func (s *Stored) affected(ctx context.Context, touched contract.Paths) (paths, unread []string, _ error) {
	if err := s.loadIndex(ctx); err != nil {
		return nil, nil, err
	}
	var others []string
	for _, file := range touched {
		switch {
		case s.settings.Excludes(file):
		case s.declared(file):
			paths = append(paths, file)
		case isMarkdown(file):
			others = append(others, file)
		}
	}
	if len(others) > maxTouched {
		others, unread = nil, others
	}
	paths = sortedSet(slices.Concat(paths, others, s.index.linked))
	contract.Expect(s.snap, paths...)
	return paths, unread, nil
}

// open returns what is at a path. A file that is not declared is a state file only if it has the marks of one.
func (s *Stored) open(ctx context.Context, file string) (opened, error) {
	if found, ok := s.opened[file]; ok {
		return found, nil
	}
	if err := s.loadIndex(ctx); err != nil {
		return opened{}, err
	}
	entry, err := contract.Stat(ctx, s.snap, file)
	if err != nil && !contract.IsUnusable(err) {
		return opened{}, err
	}
	if err != nil || entry.Path != file { // behind a linked folder, the file counts under its real path
		return opened{}, nil
	}
	f, err := Open(ctx, s.snap, file)
	faults, isFault := errors.AsType[contract.Problems](err)
	if err != nil && !isFault {
		return opened{}, err
	}
	found := opened{exists: true, faults: faults}
	found.mustBeState = stateFileName.MatchString(file) || isFault && s.declared(file)
	if f != nil && (s.declared(file) || f.hasMarks()) {
		f.unlisted = !s.declared(file) && !guessed(file)
		found.file = f
		s.keptSize += f.text.Size()
	}
	s.opened[file] = found
	return found, nil
}

// hasMarks reports whether the file has something of the method that no ordinary document has.
func (f *File) hasMarks() bool {
	namesMethod := func(s section) bool {
		ofMethod := namesSection(s.name, "process tree") || namesSection(s.name, criteriaSection)
		return ofMethod && strings.Contains(s.name, "aden odd")
	}
	hasNode := func(t task) bool { return treeNode.MatchString(t.nodes) }
	clearsGate := func(entry line) bool {
		text := meaning(entry)
		return isApproval(entry) && strings.Contains(text, "[e]") && strings.Contains(text, "HARD GATE")
	}
	return slices.ContainsFunc(f.sections, namesMethod) || slices.ContainsFunc(f.tasks, hasNode) ||
		slices.ContainsFunc(f.log, clearsGate) || slices.ContainsFunc(f.log, isOwnersEntry)
}

var treeNode = lazyregexp.New(`\[[a-rw]\]`)

// twinOf returns a state file that the owner has approved or suspended, and whose path differs from another only in letter case.
func (s *Stored) twinOf(ctx context.Context, file string) (*File, error) {
	for _, other := range s.index.byFolded[strings.ToLower(file)] {
		if other == file {
			continue
		}
		found, err := s.open(ctx, other)
		if err != nil || found.file != nil && found.file.isOwners() {
			return found.file, err
		}
	}
	return nil, nil
}

// Open returns the state file at a path, or nil if there is none or it is something else.
// If it cannot be read, the error is a [contract.Problems].
func Open(ctx context.Context, snap contract.Snapshot, file string) (*File, error) {
	at, text, err := textfile.Read(ctx, snap, file, MaxSize)
	if errors.Is(err, contract.ErrMissing) {
		return nil, nil
	}
	if err == nil && len(text.Lines) > maxLines {
		err = textfile.Fault(maxLines+1, fmt.Sprintf("the file has over %d lines; %s", maxLines, shortenRemedy))
	}
	if faults, _ := invalid.ProblemsIn(file, err); faults != nil {
		return nil, faults
	}
	if err != nil {
		return nil, err
	}
	return Parse(at, text), nil
}

// Find returns the state files that a snapshot is known to have.
// It also says why any that is declared to be one cannot be read, or that there are too many files to look at.
func (s *Stored) Find(ctx context.Context) (files []*File, unreadable contract.Problems, _ error) {
	if err := s.loadIndex(ctx); err != nil {
		return nil, nil, err
	}
	for _, file := range s.index.listed {
		found, err := s.open(ctx, file)
		switch {
		case err != nil:
			return nil, nil, err
		case s.isFull():
			return files, append(unreadable, tooLarge(file)), nil
		case found.file != nil:
			files = append(files, found.file)
		case found.mustBeState:
			unreadable = append(unreadable, withExcludeHint(found.faults)...)
		}
	}
	return files, append(unreadable, s.tooManyGuesses()...), nil
}

// tooManyGuesses returns a problem if the index leaves files unread.
func (s *Stored) tooManyGuesses() contract.Problems {
	if len(s.index.unread) == 0 {
		return nil
	}
	return contract.Problems{tooMany.At(s.index.unread[0], 1,
		"over %d files end in state.md, which is too many to search for ODD state files; "+
			"list the folders that have none under exclude in the configuration", maxGuesses)}
}

func withExcludeHint(problems contract.Problems) contract.Problems {
	hinted := slices.Clone(problems)
	for i := range hinted {
		hinted[i].Message += "; " + excludeHint
	}
	return hinted
}

// Present reports whether a snapshot has a state file.
func (Format) Present(ctx context.Context, stored *Stored) (bool, error) {
	files, unreadable, err := stored.Find(ctx)
	return len(files)+len(unreadable) > 0, err
}

// Has is never true: the one command that other formats have too names nothing.
func (Format) Has(context.Context, *Stored, contract.Call) (bool, error) {
	return false, nil
}
