package dispatch

import (
	"context"
	"errors"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
)

// helpText returns the help for the formats that the integration branch or the thread's pull request has.
func (t *thread) helpText(ctx context.Context) (string, error) {
	snaps, err := t.snapshots(ctx)
	if err != nil {
		return "", err
	}
	formats, err := t.formats.InUse(ctx, snaps...)
	if err != nil {
		return "", err
	}
	return t.language.HelpText(formats), nil
}

// snapshots returns the tip of the integration branch and the head of the thread's pull request, as far as they exist.
func (t *thread) snapshots(ctx context.Context) ([]contract.Snapshot, error) {
	var snaps []contract.Snapshot
	integration, err := t.github.Branch(ctx, t.integration)
	if err == nil {
		snaps = append(snaps, integration)
	} else if !errors.Is(err, contract.ErrNoCommit) {
		return nil, err
	}
	if t.isPull {
		pull, err := t.github.Pull(ctx, t.number)
		if err != nil {
			return nil, err
		}
		head, err := t.github.Commit(ctx, pull.HeadSHA)
		if err == nil {
			snaps = append(snaps, head)
		} else if !errors.Is(err, contract.ErrNoCommit) {
			return nil, err
		}
	}
	return snaps, nil
}

// passedOverText tells the writer about lines of their comment that look like commands and did not run.
func passedOverText(commands string) string {
	return "Some of your comment looks like a command, but did not run. If you meant it, post this as a new comment:\n\n" +
		output.Fence(commands)
}
