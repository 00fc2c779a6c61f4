// Package cli is the stateward command.
//
// The commands that the readiness framework's Python tools also have take
// their flags, give their exit codes and, in JSON, print their envelope, so
// that an agent's instructions work with either.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/checkout/localcheck"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/githubactions"
)

// A CLI is the command, with all that it takes from its process.
type CLI struct {
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Now            func() time.Time
}

// An invocation is one run of the command.
type invocation struct {
	CLI

	// outLog and errLog print lines so that no terminal or Actions runner takes them for commands.
	outLog, errLog githubactions.Step

	// These are the values of the flags that several commands share.
	target, label, format string
	json, allowNewer      bool

	warnings []string // printed with the answer
	parsed   bool     // whether cobra accepted the command line
	exitCode int      // used if the command returns no error
}

// Run runs a command line and returns the exit code.
func (c CLI) Run(ctx context.Context, args []string) (code int) {
	stdout := &checkedWriter{w: c.Stdout}
	c.Stdout = stdout
	v := &invocation{CLI: c, outLog: githubactions.Step{Log: c.Stdout}, errLog: githubactions.Step{Log: c.Stderr}}
	root := v.root()
	root.SetArgs(args)
	root.SetOut(c.Stdout)
	root.SetErr(c.Stderr)
	defer func() {
		if p := recover(); p != nil { // Go would exit with 2, which means an invalid file
			fmt.Fprintf(c.Stderr, "stateward: internal error: %v\n%s", p, debug.Stack())
			code = exit.Internal
		}
	}()
	cmd, err := root.ExecuteContextC(ctx)
	if stdout.err != nil {
		return v.failToWrite(stdout.err)
	}
	if err == nil {
		return v.exitCode
	}
	if !v.parsed {
		v.guessFormat(args)
		err = refuse("%s; see `%s --help`", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
	}
	return v.fail(cmd, err)
}

func (v *invocation) root() *cobra.Command {
	cobra.EnableCommandSorting = false // Each group lists its commands in the order in which they are used.
	var describe bool
	root := &cobra.Command{
		Use:   "stateward",
		Short: "Keep the state files of coding agents valid, and their owner's decisions the owner's",
		Example: `  stateward setup                        wire a repository up
  stateward next                         see what to work on
  stateward set-status F12 in_progress   record work on a finding
  stateward ask F12 "which linter?"      put a question to the owner
  stateward check                        see what the pull request's check will say`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			v.parsed = true
			return v.checkInput(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if describe {
				return v.describe(cmd)
			}
			return cmd.Help()
		},
	}
	root.Flags().BoolVar(&describe, "describe", false, "print every command and flag as JSON")
	root.PersistentFlags().StringVar(&v.target, "target", "", "the repository's `DIR` (default: the enclosing repository)")
	root.PersistentFlags().StringVar(&v.format, "format", "",
		"the `FORMAT` of the output: text or json (default: $STATEWARD_FORMAT, else text)")
	// The readiness format's commands are at the top level, as they are in its framework's tools.
	addGroup(root, "Start:", v.setup(), v.hook(), v.initialize(), v.importWorkspace(), v.upgrade())
	addGroup(root, "Do the work:", v.next(), v.show(), v.setStatus(), v.theme(), v.ask(), v.check())
	addGroup(root, "Record what the owner decided:", append(v.decisions(), v.pref())...)
	addGroup(root, "Join branches:", v.resolve(), v.merge(), v.render())
	addGroup(root, "See what has changed:", v.drift(), v.compare(), v.watch(), v.conformance())
	addGroup(root, "Work with task lists and other kinds of state file:", v.tasksGroup(), v.andonGroup(), v.oddGroup(), v.runGroup())
	v.complete(root)
	return root
}

// addGroup adds commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// checkInput chooses the output format, and refuses flags and arguments that are not UTF-8.
func (v *invocation) checkInput(cmd *cobra.Command, args []string) error {
	v.format = cmp.Or(v.format, v.Getenv("STATEWARD_FORMAT"), "text")
	if v.json {
		v.format = "json"
	}
	formats := []string{"text", "json"}
	if cmd.Name() == "check" {
		formats = append(formats, "sarif", "github")
	}
	if !slices.Contains(formats, v.format) {
		return refuse("the format %q is not one of %s", v.format, strings.Join(formats, ", "))
	}
	for _, text := range append(flagValues(cmd), args...) {
		if !utf8.ValidString(text) {
			return refuse("%q is not UTF-8; check the encoding of your terminal or script", text)
		}
	}
	return nil
}

// guessFormat looks for the output format in a command line that could not be parsed, so that a caller who asked for
// JSON gets the error in JSON.
func (v *invocation) guessFormat(args []string) {
	line := " " + strings.Join(args, " ") + " "
	v.format = cmp.Or(v.format, v.Getenv("STATEWARD_FORMAT"))
	for _, spelling := range []string{" --json ", " --format json ", " --format=json "} {
		if strings.Contains(line, spelling) {
			v.format = "json"
		}
	}
}

// refuse returns an error that is the user's to mend, as opposed to a failure of the program.
func refuse(format string, args ...any) error {
	return contract.Refuse(format, args...)
}

// checkout opens the repository that --target names, or else the enclosing one.
func (v *invocation) checkout() (*checkout.Checkout, error) {
	co, err := checkout.Open(v.target)
	if err != nil {
		return nil, refuse("cannot use the target: %v; give --target a repository's directory", err)
	}
	return co, nil
}

// settings returns the checkout with its configuration, which must be valid.
func (v *invocation) settings(ctx context.Context) (*checkout.Checkout, config.Config, error) {
	co, err := v.checkout()
	if err != nil {
		return nil, config.Config{}, err
	}
	settings, faults, err := localcheck.Settings(ctx, co, co.WorkTree(nil))
	if faults != nil {
		err = faults
	}
	return co, settings, err
}

// document returns the checkout with the readiness state that --label chooses, for reading.
func (v *invocation) document(ctx context.Context) (*checkout.Checkout, *readiness.Document, error) {
	co, err := v.checkout()
	if err != nil {
		return nil, nil, err
	}
	doc, err := readiness.Open(ctx, co.WorkTree(nil), v.label)
	return co, doc, err
}

// withLabelFlag adds --label, which chooses among several readiness states.
func (v *invocation) withLabelFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&v.label, "label", "", "the state's `LABEL`, if there are several")
	return cmd
}

// group returns a command that only has subcommands.
func group(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short,
		Args: func(cmd *cobra.Command, _ []string) error {
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("%s needs %s", name, strings.Join(names, " or "))
		},
		Run: func(*cobra.Command, []string) {}, // without this, cobra would print help and succeed
	}
}

// exactArgs requires one argument for each of the names, which its errors use.
func exactArgs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return errors.New("missing " + strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; put quotes around text of several words", args[len(names)])
		case len(names) > 0 && names[0] == "FINDING" && strings.Contains(args[0], ","):
			return errors.New("give one finding at a time")
		}
		return nil
	}
}
