package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/format/andon"
)

func (v *invocation) andonGroup() *cobra.Command {
	cmd := group("andon", "Keep an andon ledger")
	cmd.Annotations = map[string]string{pluginAnnotation: "andon"}
	cmd.Long = "Keep an andon ledger. " +
		"Apart from status and topology, these are the subcommands of the andon plugin's script:\n" +
		"they print JSON, a refusal goes to standard error with exit code 1, and bad usage exits with 2.\n" +
		"ROOT is the repository, LEDGER the ledger's folder in it, and JSON an argument."
	cmd.AddCommand(v.andonStatus(), v.andonTopology(), v.andonStop())
	cmd.AddCommand(v.andonSettings()...)
	cmd.AddCommand(v.andonReading()...)
	cmd.AddCommand(v.andonWriting()...)
	return cmd
}

// ledgerIn reads the ledger in a folder, which may be given from the root or as an absolute path inside it.
func ledgerIn(ctx context.Context, co *checkout.Checkout, snap contract.Snapshot, dir string) (*andon.Ledger, error) {
	if rel, inside := co.Rel(dir); inside && contract.Escapes(dir) {
		dir = rel
	}
	dir, err := andon.Scope(ctx, snap, dir, "")
	if err != nil {
		return nil, err
	}
	return andon.Load(ctx, snap, dir)
}

// readableLedger is like ledgerIn, and refuses a ledger whose log or one of whose folders cannot be read.
func readableLedger(ctx context.Context, co *checkout.Checkout, dir string) (*andon.Ledger, error) {
	l, err := ledgerIn(ctx, co, co.WorkTree(nil), dir)
	if err != nil {
		return nil, err
	}
	return l, l.Readable()
}

// withRootArgument lets a command take the repository as its first argument, as the plugin's commands do.
func (v *invocation) withRootArgument(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return v.setTarget(args[0])
	}
	return cmd
}

// setTarget makes an argument the repository to work in. It refuses if --target names another.
func (v *invocation) setTarget(dir string) error {
	if v.target != "" {
		flagged, flagErr := os.Stat(v.target)
		given, argErr := os.Stat(cmp.Or(dir, "."))
		if flagErr != nil || argErr != nil || !os.SameFile(flagged, given) {
			return refuse("--target is %q, but an argument gives %q; name the repository once", v.target, dir)
		}
	}
	v.target = dir
	return nil
}

func (v *invocation) andonTopology() *cobra.Command {
	cmd := v.withRootArgument(&cobra.Command{
		Use: "topology [ROOT]", Short: "Propose the stages: those declared, else the brief's phases, else one for each manifest",
		Args: cobra.MaximumNArgs(1), Annotations: map[string]string{pluginAnnotation: "andon"},
	})
	stages := cmd.Flags().StringSlice("stages", nil, "the stages' `NAMES`, in order (default: andon.stages in the configuration)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return v.printTopology(cmd.Context(), *stages) }
	return cmd
}

func (v *invocation) printTopology(ctx context.Context, stages []string) error {
	co, settings, err := v.andonConfig(ctx)
	if err != nil {
		return err
	}
	if stages == nil {
		stages = settings.Stages
	}
	topology, err := andon.Survey(ctx, co.WorkTree(nil), stages)
	if err != nil {
		return err
	}
	return v.print(output.Marshal(topology))
}

// andonConfig returns the checkout with the andon section of its configuration.
func (v *invocation) andonConfig(ctx context.Context) (*checkout.Checkout, andon.Config, error) {
	var section andon.Config
	co, settings, err := v.settings(ctx)
	if err == nil {
		err = settings.SettingsOf(andon.Name).Decode(&section)
	}
	return co, section, err
}

func (v *invocation) andonStatus() *cobra.Command {
	return v.withRootArgument(&cobra.Command{
		Use: "status [ROOT [LEDGER]]", Short: "Show the board for people", Args: cobra.MaximumNArgs(2),
		RunE: v.showBoard,
	})
}

func (v *invocation) showBoard(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	co, settings, err := v.andonConfig(ctx)
	if err != nil {
		return err
	}
	dir, err := settings.Dir(ctx, co.WorkTree(nil))
	if err != nil {
		return err
	}
	if len(args) == 2 {
		dir = args[1]
	}
	l, err := readableLedger(ctx, co, dir)
	if refusal, ok := errors.AsType[*andon.Error](err); ok {
		return refuse("%v", refusal)
	}
	if err != nil {
		return err
	}
	if !l.Exists() {
		return refuse("there is no ledger in %s; start one with `stateward andon init-or-resume . %[1]s`", dir)
	}
	board := l.Board(v.Now())
	return v.succeed(cmd, answer{data: board, lines: withSections(board.Progress(), board.Sections())})
}
