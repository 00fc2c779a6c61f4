package readiness

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// A Role says what a file is to this format.
type Role int

// The roles.
const (
	NoRole Role = iota
	ValidState
	InvalidState
	MissingState // a file at this path would be a state
	View         // whether or not it exists
)

// RoleOf returns the role of the file at a path that has no symbolic link in it.
// It reads nothing unless the file is named like a state or a view.
func RoleOf(ctx context.Context, snap contract.Snapshot, file string) Role {
	label, isState := strings.CutSuffix(path.Base(file), stateSuffix)
	if !isState && !strings.HasSuffix(file, viewSuffix) || strings.HasPrefix(label, ".") {
		return NoRole
	}
	if folder, _ := contract.Follow(ctx, snap, Folder); folder.Path != path.Dir(file) {
		return NoRole
	}
	if !isState {
		return View
	}
	if _, err := contract.Stat(ctx, snap, file); errors.Is(err, contract.ErrMissing) {
		return MissingState
	}
	if _, err := Open(ctx, snap, label); err != nil {
		return InvalidState
	}
	return ValidState
}
