package check

import (
	"context"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// checkConfig reports on the configuration in force, and on the head's if the change edits it.
func (job Job) checkConfig(ctx context.Context, r *Result) error {
	proposed, faults, err := config.Load(ctx, job.Change.Head)
	if err != nil {
		return err
	}
	differs := func(other config.Config, otherFaults contract.Problems) bool {
		return strings.ReplaceAll(proposed.Text, "\r", "") != strings.ReplaceAll(other.Text, "\r", "") || !slices.Equal(faults, otherFaults)
	}
	edited := differs(job.Config, job.ConfigFaults)
	if edited && job.Change.Base != nil {
		before, faultsBefore, err := config.Load(ctx, job.Change.Base)
		if err != nil {
			return err
		}
		edited = differs(before, faultsBefore)
	}
	if !edited {
		r.Problems = append(r.Problems, job.ConfigFaults...)
		return nil
	}
	// The faults in force are not reported, or nothing could ever mend them.
	r.Problems = append(r.Problems, faults...)
	if len(faults) == 0 {
		notice := ConfigChanged.At(config.Path, 1, "this check used the default branch's configuration; the edit counts once it is there")
		r.Problems = append(r.Problems, job.configure(contract.Problems{notice})...)
	}
	return nil
}
