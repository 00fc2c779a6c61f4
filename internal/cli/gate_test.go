package cli

import (
	"context"
	"io"
	"path/filepath"
	"testing"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/githubactions"
)

// No command line makes the lock fail for every user, since root may open any directory.
func TestCheckThatCannotTakeTheLockFails(t *testing.T) {
	v := &invocation{errLog: githubactions.Step{Log: io.Discard}}
	gone := &checkout.Checkout{Root: filepath.Join(t.TempDir(), "gone")}
	err := v.updateLedger(t.Context(), gone, func(context.Context, contract.Snapshot) ([]contract.Edit, error) {
		t.Skip("this system keeps the lock outside the directory")
		return nil, nil
	})
	if err == nil {
		t.Error("the check did not run, and there is no error")
	}
}
