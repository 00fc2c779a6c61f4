package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// pathInCheckout turns a file name from the command line into a path from the checkout's root. A relative name starts
// at the working directory if that is in the checkout, and otherwise at the root.
func pathInCheckout(co *checkout.Checkout, name string) (string, error) {
	if rel, ok := co.Rel(name); ok {
		return rel, nil
	}
	if contract.Escapes(name) {
		return "", refuse("%s is outside the repository %s; name a file in it", name, co.Root)
	}
	return path.Clean(name), nil
}

// readAtMost returns the start of a file, which is enough for a parser to refuse one that is too long.
func readAtMost(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, limit))
	return data, errors.Join(err, f.Close())
}

// readReport reads a report that is named on the command line. A relative
// name that is not found from the working directory is tried from the target.
func readReport(co *checkout.Checkout, name string) (file string, data []byte, err error) {
	file = name
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(name) {
		file = co.Abs(name)
		info, err = os.Stat(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, refuse("%s: there is no such report; give the path of an audit's JSON report", name)
	case err == nil && !info.Mode().IsRegular():
		return "", nil, refuse("%s: this is not a regular file; give the path of an audit's JSON report", name)
	case err == nil && info.Size() > audit.MaxSize:
		return "", nil, refuse("%s:1: the report has %d bytes, which is over the limit of %d MiB; audit with less evidence",
			name, info.Size(), audit.MaxSize>>20)
	case err == nil:
		data, err = os.ReadFile(file)
	}
	return file, data, err
}

// An editFunc reads the work tree and returns the edits to make in it.
type editFunc = func(context.Context, contract.Snapshot) ([]contract.Edit, error)

// writeChanged applies the edits that change a file, and returns a line of output for each.
func writeChanged(ctx context.Context, co *checkout.Checkout, edit editFunc) (lines []string, err error) {
	err = co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		edits, err := edit(ctx, snap)
		edits = slices.DeleteFunc(edits, func(e contract.Edit) bool {
			old, err := os.ReadFile(co.Abs(e.Path))
			return err == nil && bytes.Equal(old, e.Data)
		})
		for _, e := range edits {
			lines = append(lines, "  wrote "+e.Path)
		}
		return edits, err
	})
	return lines, err
}

// restoreLineEnds undoes git's conversion to CRLF in files whose digest is recorded, or is about to be. The digest
// must be the same in every clone.
func (v *invocation) restoreLineEnds(ctx context.Context, co *checkout.Checkout, pathspecs ...string) (changed bool, _ error) {
	files, err := co.RestoreLF(ctx, pathspecs...)
	if err != nil {
		return false, err
	}
	for _, file := range files {
		v.warn("git had checked out %s with CRLF; it now has the LF that git holds, since its bytes are pinned", file)
	}
	return files != nil, nil
}

// readState reads a state that is named on the command line, or returns nil if none is.
func readState(co *checkout.Checkout, name string) (*state.State, error) {
	if name == "" {
		return nil, nil
	}
	data, err := readAtMost(name, state.MaxSize+1)
	if err != nil && !filepath.IsAbs(name) {
		data, err = readAtMost(co.Abs(name), state.MaxSize+1)
	}
	if err != nil {
		return nil, refuse("%s: the state cannot be read (%v); give the path of its JSON file", name, err)
	}
	return readiness.ParseState(filepath.ToSlash(name), data)
}
