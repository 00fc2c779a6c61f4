package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/engine/watch/conformance"
	"github.com/stateward/stateward/internal/engine/watch/gate"
	"github.com/stateward/stateward/internal/githubactions"
)

// gateFlags are the flags that watch and conformance share. They say how soon a check may follow the last one.
type gateFlags struct {
	force bool
	hours float64
	now   string
}

func (f *gateFlags) add(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&f.force, "force", false, "check even if the last check was within the window; nothing is told twice")
	cmd.Flags().Float64Var(&f.hours, "window-hours", 0,
		"skip the check for `N` hours after the last (default: the configuration's, else 24)")
	cmd.Flags().StringVar(&f.now, "now", "", "the `TIME` to take for the present, in ISO 8601")
	return cmd
}

func (f *gateFlags) gate(cmd *cobra.Command, now time.Time, settings config.Config) (gate.Gate, error) {
	g := gate.Gate{Now: now.UTC().Truncate(time.Second), Window: settings.Watch.Window()}
	if f.now != "" {
		g.Now = conformance.ParseTime(f.now)
		if g.Now.IsZero() {
			return g, refuse("--now %q is not a time; write it as 2026-10-01T12:00:00Z", f.now)
		}
	}
	switch {
	case math.IsNaN(f.hours) || math.Abs(f.hours) > 100_000:
		return g, refuse("--window-hours is %v; give a number of hours up to 100000", f.hours)
	case f.force:
		g.Window = 0
	case cmd.Flags().Changed("window-hours"):
		g.Window = time.Duration(f.hours * float64(time.Hour))
	}
	return g, nil
}

// printOrFail prints a result as JSON or as lines of text. Unlike [invocation.succeed] it returns an error if text
// cannot be written, so that news which nobody saw is not recorded as told.
func (v *invocation) printOrFail(result any, lines []string) error {
	if v.format == "json" {
		return v.print(output.Marshal(result))
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(githubactions.Inert(line) + "\n")
	}
	return v.print([]byte(b.String()), nil)
}

// updateLedger runs a check under the lock of a ledger's checkout, and stores the
// edits that it returns. Once the result is out, a failure to store them is only a warning.
func (v *invocation) updateLedger(ctx context.Context, co *checkout.Checkout, check editFunc) error {
	answered := false
	err := co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		edits, err := check(ctx, snap)
		if err != nil {
			return nil, err
		}
		answered = true
		for _, e := range edits {
			if isReadOnly(co.Abs(e.Path)) {
				return nil, fmt.Errorf("write %s: %w", e.Path, fs.ErrPermission)
			}
		}
		return edits, nil
	})
	if err != nil && answered {
		v.errLog.Print(fmt.Sprintf("warning: the ledger was not kept, so this will be told again: %v", err))
		return nil
	}
	return err
}

func isReadOnly(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().Perm()&0o200 == 0
}

// readOptional returns the path at which to write a file, and its content. The content is nil if the file is missing
// or cannot be used.
func readOptional(ctx context.Context, snap contract.Snapshot, name string) (string, []byte, error) {
	e, data, err := contract.ReadFile(ctx, snap, name, conformance.MaxSize)
	switch {
	case errors.Is(err, contract.ErrOutside):
		return "", nil, refuse("%s %v; name a path inside it in %s", name, err, config.Path)
	case contract.IsUnusable(err), errors.Is(err, fs.ErrPermission):
		return cmp.Or(e.Path, name), nil, nil
	}
	return e.Path, data, err
}
