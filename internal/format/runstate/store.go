package runstate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// A Store is the runs in one snapshot.
type Store struct {
	contract.Snapshot
	Settings Config // with the defaults filled in

	configured bool // the configuration has settings for runs
	exclude    []string
}

// excludes reports whether the configuration says that a file is none of a run's.
func (st Store) excludes(file string) bool {
	return contract.Settings{Exclude: st.exclude}.Excludes(file)
}

// Expect implements [contract.BatchReader].
func (st Store) Expect(paths ...string) { contract.Expect(st.Snapshot, paths...) }

// expectBeside says that some files are about to be read, and so are those beside them, which they may pin.
func (st Store) expectBeside(ctx context.Context, files []string) error {
	for _, file := range files {
		entries, err := contract.ListDir(ctx, st, path.Dir(file))
		if err != nil {
			return err
		}
		for _, e := range entries {
			st.Expect(e.Path)
		}
	}
	return nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// StatePath returns the file of the run with an id.
func (st Store) StatePath(id string) string { return path.Join(st.Settings.States, id, stateName) }

// Open returns the state in a file, which is nil if its shape is wrong or it does not exist.
// Only in the first case are there errors among the problems.
func (st Store) Open(ctx context.Context, file string) (*State, contract.Problems, error) {
	_, text, err := textfile.Read(ctx, st, file, maxStateSize)
	if errors.Is(err, contract.ErrMissing) {
		return nil, nil, nil
	}
	if err != nil {
		faults, err := invalid.ProblemsIn(file, err)
		return nil, faults, err
	}
	s, problems := parseState(st.Settings, file, text)
	return s, problems, nil
}

// read returns a file, following symbolic links inside the repository.
func (st Store) read(ctx context.Context, file string) ([]byte, error) {
	e, err := contract.Follow(ctx, st, file)
	if err != nil {
		return nil, err
	}
	return contract.ReadEntry(ctx, st, e, maxOutputSize)
}

// IDs returns the names of the runs' folders, sorted.
func (st Store) IDs(ctx context.Context) (ids []string, _ error) {
	entries, err := contract.ListDir(ctx, st, st.Settings.States)
	for _, e := range entries {
		if name := path.Base(e.Path); e.Kind == contract.Dir && !strings.HasPrefix(name, ".") {
			ids = append(ids, name)
		}
	}
	return ids, err
}

// published returns the Markdown files where reviews are published.
func (st Store) published(ctx context.Context) (files []string, _ error) {
	for _, dir := range st.Settings.publishedFolders() {
		entries, err := contract.ListDir(ctx, st, dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Kind != contract.Dir && path.Ext(e.Path) == ".md" {
				files = append(files, path.Join(dir, path.Base(e.Path)))
			}
		}
	}
	return files, nil
}

// openReview returns the published file at a path, or nil if there is none or no run made it.
func (st Store) openReview(ctx context.Context, file string) (*output, error) {
	data, err := st.read(ctx, file)
	if contract.IsUnusable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	review := newOutput(file, data)
	if review.text("generated-by") != st.Settings.GeneratedBy {
		return nil, nil
	}
	return &review, nil
}

// digests returns the digests of those of some files that can be read.
func (st Store) digests(ctx context.Context, files []string) (map[string]string, error) {
	st.Expect(files...)
	digests := make(map[string]string)
	for _, file := range files {
		data, err := st.read(ctx, file)
		if contract.IsUnusable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		digests[file] = digest(data)
	}
	return digests, nil
}

// hasRuns reports whether there is anything in the folder of the states, or in that of the reviews.
func (st Store) hasRuns(ctx context.Context) (bool, error) {
	for _, folder := range []string{st.Settings.States, st.Settings.Published} {
		entries, err := contract.ListDir(ctx, st, folder)
		if err != nil || len(entries) > 0 {
			return len(entries) > 0, err
		}
	}
	return false, nil
}
