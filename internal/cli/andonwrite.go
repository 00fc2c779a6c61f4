package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/andon"
)

func (v *invocation) andonWriting() []*cobra.Command {
	// writing prints the first file that it wrote, under a key.
	writing := func(use, short, key string, edit func(context.Context, contract.Snapshot, *andon.Ledger, []string) ([]contract.Edit, error)) *cobra.Command {
		return v.pluginCommand(use, short, withRoot(func(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
			result := make(map[string]string)
			return result, co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
				l, err := ledgerIn(ctx, co, snap, args[0])
				if err != nil {
					return nil, err
				}
				edits, err := edit(ctx, snap, l, args[1:])
				if err == nil {
					result[key] = co.Abs(edits[0].Path)
				}
				return edits, err
			})
		}))
	}
	var body, reason string
	write := writing("write-doc ROOT LEDGER PATH JSON", "Write a stage, a gap or evidence at PATH in the ledger", "written",
		func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
			fields, err := parseArgument[andon.Fields](args[1])
			if err != nil {
				return nil, err
			}
			edit, err := l.Write(ctx, snap, args[0], fields, body, v.Now())
			return []contract.Edit{edit}, err
		})
	write.Flags().StringVar(&body, "body", "", "the `TEXT` after the front matter")
	retire := writing("retire ROOT LEDGER gaps|evidence SLUG", "Move a record out of the ledger, and log that", "retired",
		func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
			if args[0] != "gaps" && args[0] != "evidence" {
				return nil, refuse("%q cannot be retired; use gaps or evidence", args[0])
			}
			return l.Retire(ctx, snap, args[0], args[1], reason, v.Now())
		})
	retire.Flags().StringVar(&reason, "reason", "", "the `TEXT` of why")
	appendLog := writing("append-log ROOT LEDGER KIND JSON", "Add an entry to the log", "appended_to",
		func(_ context.Context, _ contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
			if !slices.Contains(andon.EntryKinds(), args[0]) {
				return nil, refuse("%q is no kind of entry; use one of %s", args[0], strings.Join(andon.EntryKinds(), ", "))
			}
			fields, err := parseArgument[andon.Fields](args[1])
			if err == nil {
				err = l.Append(args[0], fields, v.Now())
			}
			return []contract.Edit{l.LogEdit()}, err
		})
	appendLog.Long = "Add an entry to the log. KIND is one of " + strings.Join(andon.EntryKinds(), ", ") + ".\nThe last five are the owner's decisions, which the owner must confirm on the pull request."
	return []*cobra.Command{write, retire, appendLog, v.pluginCommand("init-or-resume ROOT LEDGER", "Start a ledger, or print it with its cursor", withRoot(initOrResume))}
}

func initOrResume(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
	var l *andon.Ledger
	err := co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) (_ []contract.Edit, err error) {
		if l, err = ledgerIn(ctx, co, snap, args[0]); err != nil || l.Started() {
			return nil, err
		}
		for _, folder := range []string{"stages", "gaps", "evidence"} {
			err = errors.Join(err, os.MkdirAll(co.Abs(l.Dir+"/"+folder), 0o755))
		}
		return []contract.Edit{l.LogEdit()}, err
	})
	if err != nil {
		return nil, err
	}
	return struct {
		Resumed  bool            `json:"resumed"`
		Cursor   andon.Cursor    `json:"cursor"`
		Stages   []*andon.Record `json:"stages"`
		Gaps     []*andon.Record `json:"gaps"`
		Evidence []*andon.Record `json:"evidence"`
	}{l.Started(), l.Cursor(), l.Stages, l.Gaps, l.Evidence}, nil
}
