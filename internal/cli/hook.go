package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/cli/hook"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
)

// blockCall is the exit code by which a hook of Claude Code blocks a call. No other code does.
const blockCall = 2

func (v *invocation) hook() *cobra.Command {
	return &cobra.Command{
		Use: "hook", Short: "Answer an event of Claude Code: brief the agent, or stop it from doing what is the owner's", Args: exactArgs(),
		Long: "Answer an event of Claude Code, which comes as JSON on standard input. `stateward setup --agents` installs this.\n" +
			"Before a call of a tool, it exits with 2 to block an owner's command in a comment, a hand edit of a readiness state\n" +
			"or its view, or an edit that loses open work from a task list. It never exits with 2 for any other reason.\n" +
			"At the start of a session, it prints the preferences, the skips and the next step.",
		PersistentPreRun: func(*cobra.Command, []string) {}, // The output has one format, so a bad $STATEWARD_FORMAT does not matter.
		Run:              func(cmd *cobra.Command, _ []string) { v.answerEvent(cmd) },
	}
}

// answerEvent returns no error, because that of an invalid file would exit with [blockCall].
func (v *invocation) answerEvent(cmd *cobra.Command) {
	// [CLI.Run] recovers from a panic. For what it cannot recover from, such as a lack
	// of memory, Go also exits with 2, unless it is told to end the process by a signal.
	debug.SetTraceback("crash")

	event, err := hook.ReadEvent(cmd.InOrStdin())
	if err != nil {
		v.errLog.Print("stateward: the hook's input is no event, so nothing is checked: " + err.Error())
		return
	}
	if event.Name == hook.SessionStart {
		v.target = cmp.Or(v.target, hook.Root(event.Dir, event.Dir))
		v.brief(cmd.Context())
	}
	if objection := hook.Objection(cmd.Context(), event, v.Getenv); objection != "" {
		for line := range strings.SplitSeq(objection, "\n") {
			v.errLog.Print(line)
		}
		v.exitCode = blockCall
	}
}

// brief prints what `next` does, for each readiness state. It prints nothing if there is no state and no guarded task list.
func (v *invocation) brief(ctx context.Context) {
	co, err := v.checkout()
	if err != nil {
		return
	}
	labels, _ := readiness.Labels(ctx, co.WorkTree(nil)) // The plan reports an error.
	if len(labels) < 2 {
		labels = []string{""}
	}
	for _, v.label = range labels {
		next := "stateward next"
		if v.label != "" {
			next += " --label " + v.label
		}
		plan, err := v.plan(ctx)
		switch {
		case errors.As(err, new(*contract.Refusal)):
		case err != nil:
			f, _ := failureOf(err)
			v.outLog.Print("stateward guards the plan of work in this repository, but `" + next + "` fails: " + f.lines()[0])
		default:
			v.outLog.Print("stateward guards the plan of work in this repository. `" + next + "` says:")
			for _, line := range plan.lines {
				v.outLog.Print(line)
			}
		}
	}
}
