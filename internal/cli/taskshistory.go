package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/format/tasks"
	"github.com/stateward/stateward/internal/format/tasks/history"
)

func (v *invocation) tasksHistory() *cobra.Command {
	return &cobra.Command{
		Use: "history", Short: "Find the open tasks that past commits dropped, skipped, or reworded as they ticked them", Args: exactArgs(),
		Long: "Find the open tasks that past commits dropped, skipped, or reworded as they ticked them.\n" +
			"It reads the git history of HEAD, needs no configuration and no GitHub, and changes nothing.",
		RunE: v.showTaskHistory,
	}
}

func (v *invocation) showTaskHistory(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	co, err := v.checkout()
	if err != nil {
		return err
	}
	head, err := co.Head(ctx)
	if err != nil {
		return refuse("there is no history to read: %v; run this in a clone that has commits, or give one as --target", err)
	}
	options, err := v.historyOptions(ctx, co)
	if err != nil {
		return err
	}
	var clearProgress func()
	options.Progress, clearProgress = v.progressLine()
	report, err := history.Scan(ctx, co, head, options)
	clearProgress()
	if err != nil {
		return err
	}

	result := taskHistory{Report: report, Shallow: co.IsShallow(ctx), isGuarded: len(options.Descriptions) > 0}
	if v.format == "json" {
		v.warnings = append(v.warnings, result.gaps()...)
		return v.succeed(cmd, answer{data: result, lines: []string{result.summary()}})
	}
	return v.succeed(cmd, answer{lines: result.lines()})
}

// historyOptions returns what the configuration adds to the presets. An invalid one adds nothing.
func (v *invocation) historyOptions(ctx context.Context, co *checkout.Checkout) (history.Options, error) {
	settings, faults, err := localcheck.Settings(ctx, co, co.WorkTree(nil))
	if err != nil {
		return history.Options{}, err
	}
	if faults != nil {
		v.warn("the configuration is invalid, so only the presets are used: %s", faults[0])
		return history.Options{}, nil
	}
	options := history.Options{Settings: settings.SettingsOf(tasks.Name)}
	options.Descriptions, err = tasks.Descriptions(options.Settings)
	return options, err
}

// progressLine returns a function that counts commits on one line of the terminal, and one that clears that line.
// The first is nil unless standard error is a terminal.
func (v *invocation) progressLine() (show func(reached, total int), clearLine func()) {
	terminal, isFile := v.Stderr.(*os.File)
	if !isFile || !isatty.IsTerminal(terminal.Fd()) {
		return nil, func() {}
	}
	var shownAt time.Time
	width := 0
	show = func(reached, total int) {
		if now := v.Now(); now.Sub(shownAt) >= 100*time.Millisecond {
			shownAt = now
			width, _ = fmt.Fprintf(terminal, "\rReading commit %d of %d", reached, total)
		}
	}
	return show, func() { fmt.Fprintf(terminal, "\r%*s\r", width, "") }
}
