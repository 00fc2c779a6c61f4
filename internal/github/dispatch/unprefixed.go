package dispatch

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/github/api"
)

// scriptOf returns what a delivered comment asks for. A line such as /approve may be meant for another bot.
// It becomes a mistake, and so gets a hint, only if an owner wrote it and our command of that name would have an effect.
func (t *thread) scriptOf(ctx context.Context, c api.Comment) (command.Script, error) {
	script := t.language.Parse(c.Body)
	if script.Unprefixed == nil {
		return script, nil
	}
	err := t.github.Authorize(ctx, c, contract.Owners)
	if isNotAllowed(err) {
		return script, nil
	}
	if err != nil {
		return script, err
	}
	snaps, err := t.snapshots(ctx)
	if err != nil {
		return script, err
	}
	request := contract.Request{Calls: []contract.Call{script.Unprefixed.Call}, Comment: c.ID, Now: t.Now(), Repo: t.github}
	for _, snap := range snaps {
		outcome, err := t.formats.Apply(ctx, snap, request)
		if err != nil {
			return script, err
		}
		if len(outcome.Edits) > 0 {
			return command.Script{Mistake: script.Unprefixed.Hint, Needs: contract.Owners}, nil
		}
	}
	return script, nil
}
