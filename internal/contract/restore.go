package contract

import (
	"bytes"
	"context"
	"errors"
	"unicode/utf8"
)

// maxRestored is the size in bytes of the largest file that can be restored.
const maxRestored = 64 << 20

// Restore returns the edits that give some files of the head the content that the base has, or remove them if it has none.
// It passes over what an [Edit] cannot bring back, such as a symbolic link or a file that is not text.
func (c Change) Restore(ctx context.Context, files ...string) ([]Edit, error) {
	var edits []Edit
	for _, file := range files {
		was, old, baseErr := ReadFile(ctx, c.Base, file, maxRestored)
		now, current, headErr := ReadFile(ctx, c.Head, file, maxRestored)
		for _, err := range []error{baseErr, headErr} {
			if err != nil && !IsUnusable(err) {
				return nil, err
			}
		}
		inHead := !errors.Is(headErr, ErrMissing)
		switch {
		case was.Path != file, now.Path != file, inHead && now.Kind == Dir:
		case errors.Is(baseErr, ErrMissing) && inHead:
			edits = append(edits, Edit{Path: file, Remove: true})
		case baseErr == nil && utf8.Valid(old) && (headErr != nil || !bytes.Equal(old, current)):
			edits = append(edits, Edit{Path: file, Data: old})
		}
	}
	return edits, nil
}
