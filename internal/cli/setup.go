package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/cli/setup"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format"
)

func (v *invocation) setup() *cobra.Command {
	cmd := &cobra.Command{
		Use: "setup", Short: "Write the workflows and the configuration, and say what is left to do", Args: exactArgs(),
		Long: "Write the workflows and the configuration, guard the task lists that the repository has, keep formatters off\n" +
			"the state and its report, install the merge driver, and say what is left to do.\n" +
			"It is safe to repeat: it only adds what is missing, and puts --action in place of its own placeholder.",
	}
	options := setup.Options{Formats: format.For}
	cmd.Flags().StringVar(&options.Action, "action", setup.PlaceholderAction, "the `USES` value by which the workflows find the Action")
	cmd.Flags().StringVar(&options.Branch, "branch", "", "the `BRANCH` that work goes to (default: the repository's default branch)")
	cmd.Flags().BoolVar(&options.Agents, "agents", false, "also write a skill for agents, and add hooks to .claude/settings.json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return v.setUpRepository(cmd, options) }
	return cmd
}

// defaultBranchOf returns the default branch, or "" if the clone cannot tell.
// The branch that is checked out may be a work branch, so it counts only if there is no other.
func defaultBranchOf(ctx context.Context, co *checkout.Checkout) string {
	if name := co.DefaultBranch(ctx); name != "" || len(co.BranchNames(ctx)) > 1 {
		return name
	}
	return cmp.Or(co.CurrentBranch(ctx), "main")
}

func (v *invocation) setUpRepository(cmd *cobra.Command, options setup.Options) error {
	co, err := v.checkout()
	if err != nil {
		return err
	}
	options.DefaultBranch = defaultBranchOf(cmd.Context(), co)
	var plan *setup.Plan
	written, err := writeChanged(cmd.Context(), co, func(ctx context.Context, snap contract.Snapshot) (_ []contract.Edit, err error) {
		if plan, err = setup.New(ctx, snap, options); err != nil {
			return nil, err
		}
		return plan.Edits, nil
	})
	if err != nil {
		return err
	}
	if plan.Guarded != nil {
		written = append(written, "  guarded "+contract.Enumerate(plan.Guarded))
	}
	var files []string
	for _, e := range plan.Edits {
		files = append(files, e.Path)
	}
	if ignored := co.Ignored(cmd.Context(), files); len(ignored) > 0 {
		plan.Todo = append(plan.Todo, fmt.Sprintf("Git ignores %s, so use `git add --force`, or no other clone will get that.",
			contract.Enumerate(ignored)))
	}
	var pinned []string
	for _, glob := range plan.Pinned {
		pinned = append(pinned, ":(glob)"+glob)
	}
	if _, err := v.restoreLineEnds(cmd.Context(), co, pinned...); err != nil {
		return err
	}

	installed, err := co.Configure(cmd.Context(), "merge."+setup.Driver+".driver", driverCommand())
	switch {
	case installed:
		written = append(written, "  made stateward the merge driver for states, in this clone")
	case err != nil:
		plan.Todo = append(plan.Todo, fmt.Sprintf("Run `git config merge.%s.driver %q` in each clone; here that failed (%v).",
			setup.Driver, "stateward merge %O %A %B", err))
	}
	return v.succeed(cmd, describeSetup(co, plan, written))
}

// describeSetup returns the answer of setup, given a line for each thing that it wrote.
func describeSetup(co *checkout.Checkout, plan *setup.Plan, written []string) answer {
	data := struct {
		Written []string `json:"written"`
		Todo    []string `json:"todo"`
		Limits  []string `json:"limits"`
	}{Todo: plan.Todo, Limits: setup.Limits()}
	for _, e := range plan.Edits {
		data.Written = append(data.Written, co.Abs(e.Path))
	}
	lines := append([]string{"stateward is set up."}, written...)
	if len(written) == 0 {
		lines = []string{"stateward is set up already; nothing was written."}
	}
	section := func(heading string, items []string) {
		lines = append(lines, "", heading)
		for _, item := range items {
			text, block, hasBlock := strings.Cut(item, "\n")
			lines = append(lines, "  - "+text)
			if hasBlock { // This is text to copy, so it is not indented.
				lines = append(lines, strings.Split("\n"+block+"\n", "\n")...)
			}
		}
	}
	section("Left to do:", data.Todo)
	section("What this cannot protect:", data.Limits)
	return answer{data: data, lines: lines}
}

// driverCommand returns the shell command for git's merge driver. It names this program by its path if the shell would
// not find it.
func driverCommand() string {
	program := "stateward"
	if _, err := exec.LookPath(program); err != nil {
		if self, err := os.Executable(); err == nil {
			program = "'" + strings.ReplaceAll(filepath.ToSlash(self), "'", `'\''`) + "'"
		}
	}
	return program + " merge %O %A %B"
}
