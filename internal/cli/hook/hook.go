// Package hook stops a coding agent before it does something that is the owner's to do.
//
// Claude Code runs `stateward hook` before each call of a tool, and gives it an [Event].
// [Objection] works out which comments the call would post and which files it would write,
// and objects to three things: an owner's command in a comment, a hand edit of a readiness
// state or its view, and an edit that loses open work from a guarded task list.
//
// This is a guard rail for an agent that means well, and proves nothing. So it errs the other
// way from the check: whatever it cannot read or understand, it lets through.
//
// It runs very often. A call that posts nothing and writes nothing makes it read no
// configuration, and it asks git only about a call that would lose a task or remove a folder.
package hook

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/cli/hook/shell"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/format"
)

// Objection returns why the call in an event must not go on, in words for the agent, or "" if it may.
func Objection(ctx context.Context, e Event, getenv func(string) string) string {
	if e.Name != PreToolUse {
		return ""
	}
	call := intentOf(e, disk{getenv})
	objection := checkComments(ctx, e.Dir, call.comments)
	if objection == "" {
		objection = checkWrites(ctx, e.Dir, call.writes)
	}
	if objection == "" {
		return ""
	}
	return "stateward stopped this call: " + strings.ReplaceAll(objection, shell.Unknown, "…")
}

func checkComments(ctx context.Context, dir string, bodies []string) string {
	if len(bodies) == 0 {
		return ""
	}
	settings := repositoryAround(dir, dir).settings(ctx)
	return objectToComments(bodies, command.NewLanguage(format.For(settings), settings.RequirePrefix))
}

// checkWrites looks at each write in the repository that holds the file, which need not be the one that the agent is in.
func checkWrites(ctx context.Context, dir string, writes []shell.Write) string {
	var repositories []*repository
	for _, w := range writes {
		if w.Removes { // Removing a symbolic link leaves what it points to.
			w.Path, w.MovesTo = filepath.Join(realPath(filepath.Dir(w.Path)), filepath.Base(w.Path)), realPath(w.MovesTo)
		} else {
			w.Path = realPath(w.Path)
		}
		r := repositoryAround(filepath.Dir(w.Path), dir)
		if i := slices.IndexFunc(repositories, func(other *repository) bool { return other.Root == r.Root }); i >= 0 {
			r = repositories[i]
		} else {
			repositories = append(repositories, r)
		}
		r.add(w)
	}
	for _, r := range repositories {
		if objection := r.checkStates(ctx); objection != "" {
			return objection
		}
		if objection := r.checkLists(ctx); objection != "" {
			return objection
		}
	}
	return ""
}
