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

// andonWriting returns the subcommands that change a ledger.
func (v *invocation) andonWriting() []*cobra.Command {
	start := v.pluginCommand("init-or-resume ROOT LEDGER", "Start a ledger, or print it with its cursor", withRoot(v.initOrResume))
	return []*cobra.Command{v.andonWriteDoc(), v.andonRetire(), v.andonAppendLog(), start}
}

// A ledgerEditFunc returns at least one edit to a ledger, or an error. It gets the arguments after ROOT and LEDGER.
type ledgerEditFunc func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error)

// editLedger returns a handler that edits a ledger under the checkout's lock.
// Its result is an object with one member: key, whose value is the path of the first file edited.
func editLedger(key string, edit ledgerEditFunc) pluginHandler {
	return withRoot(func(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
		var file string
		err := co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
			l, err := ledgerIn(ctx, co, snap, args[0])
			if err != nil {
				return nil, err
			}
			edits, err := edit(ctx, snap, l, args[1:])
			if err != nil {
				return nil, err
			}
			file = co.Abs(edits[0].Path)
			return edits, nil
		})
		return map[string]string{key: file}, err
	})
}

func (v *invocation) andonWriteDoc() *cobra.Command {
	var body string
	write := func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
		fields, err := parseArgument[andon.Fields](args[1])
		if err != nil {
			return nil, err
		}
		edit, err := l.Write(ctx, snap, args[0], fields, body, v.Now())
		return []contract.Edit{edit}, err
	}
	cmd := v.pluginCommand("write-doc ROOT LEDGER PATH JSON",
		"Write a stage, a gap or evidence at PATH in the ledger", editLedger("written", write))
	cmd.Flags().StringVar(&body, "body", "", "the `TEXT` after the front matter")
	return cmd
}

func (v *invocation) andonRetire() *cobra.Command {
	var reason string
	retire := func(ctx context.Context, snap contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
		folder, slug := args[0], args[1]
		if folder != "gaps" && folder != "evidence" {
			return nil, refuse("%q cannot be retired; use gaps or evidence", folder)
		}
		return l.Retire(ctx, snap, folder, slug, reason, v.Now())
	}
	cmd := v.pluginCommand("retire ROOT LEDGER gaps|evidence SLUG",
		"Move a record out of the ledger, and log that", editLedger("retired", retire))
	cmd.Flags().StringVar(&reason, "reason", "", "the `TEXT` of why")
	return cmd
}

func (v *invocation) andonAppendLog() *cobra.Command {
	kinds := strings.Join(andon.EntryKinds(), ", ")
	appendEntry := func(_ context.Context, _ contract.Snapshot, l *andon.Ledger, args []string) ([]contract.Edit, error) {
		kind := args[0]
		if !slices.Contains(andon.EntryKinds(), kind) {
			return nil, refuse("%q is no kind of entry; use one of %s", kind, kinds)
		}
		fields, err := parseArgument[andon.Fields](args[1])
		if err != nil {
			return nil, err
		}
		if err := l.Append(kind, fields, v.Now()); err != nil {
			return nil, err
		}
		return []contract.Edit{l.LogEdit()}, nil
	}
	cmd := v.pluginCommand("append-log ROOT LEDGER KIND JSON", "Add an entry to the log", editLedger("appended_to", appendEntry))
	cmd.Long = "Add an entry to the log. KIND is one of " + kinds + ".\n" +
		"The last five are the owner's decisions, which the owner must confirm on the pull request."
	return cmd
}

func (v *invocation) initOrResume(ctx context.Context, co *checkout.Checkout, args []string) (any, error) {
	var l *andon.Ledger
	err := co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) (_ []contract.Edit, err error) {
		l, err = ledgerIn(ctx, co, snap, args[0])
		if err != nil || l.Started() {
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
	}{l.Started(), l.Cursor(v.Now()), l.Stages, l.Gaps, l.Evidence}, nil
}
