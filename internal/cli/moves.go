package cli

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

// stampFlags are the flags that say when, and in which phase, something is logged.
type stampFlags struct{ date, phase string }

func (f *stampFlags) add(cmd *cobra.Command, phase string) {
	cmd.Flags().StringVar(&f.phase, "phase", phase, "the `PHASE` of the work, for the log")
	cmd.Flags().StringVar(&f.date, "date", "", "the `DATE` to log, as YYYY-MM-DD (default: today in UTC)")
}

func (f *stampFlags) stamp(now time.Time) (state.Stamp, error) {
	date, err := dateOrToday(f.date, now)
	if err != nil {
		return state.Stamp{}, err
	}
	if n := utf8.RuneCountInString(f.phase); n < 1 || n > 40 {
		return state.Stamp{}, refuse("--phase has %d characters; give 1 to 40", n)
	}
	return state.Stamp{Date: date, Phase: f.phase}, nil
}

// dateOrToday checks the value of --date. An empty one stands for today in UTC.
func dateOrToday(flag string, now time.Time) (string, error) {
	date := cmp.Or(flag, now.UTC().Format(time.DateOnly))
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return "", refuse("--date %q is not a date; write it as YYYY-MM-DD", date)
	}
	return date, nil
}

// A moveFunc changes a readiness state and logs that, given the command's arguments.
type moveFunc func(s *state.State, stamp state.Stamp, args []string) error

// moveCommand makes cmd apply a move to the readiness state, and adds the flags that all moves share.
func (v *invocation) moveCommand(cmd *cobra.Command, move moveFunc) *cobra.Command {
	var when stampFlags
	when.add(cmd, "cli")
	by := cmd.Flags().String("by", string(state.Agent), "`WHO` decided this: agent or owner")
	cmd.Flags().Bool("render", false, "has no effect: the view is always rendered")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		stamp, err := when.stamp(v.Now())
		if err != nil {
			return err
		}
		stamp.By = state.Actor(*by)
		if stamp.By != state.Agent && stamp.By != state.Owner {
			return refuse("--by is %q; use agent or owner", *by)
		}
		return v.reportMove(cmd, func(ctx context.Context, co *checkout.Checkout, doc *readiness.Document) error {
			if isAboutFinding(cmd) {
				if err := heedTrunk(ctx, co, doc, readiness.CanonicalID(args[0])); err != nil {
					return err
				}
			}
			return move(doc.State, stamp, args)
		})
	}
	return v.withLabelFlag(cmd)
}

// isAboutFinding reports whether a command's first argument is a finding.
func isAboutFinding(cmd *cobra.Command) bool {
	return strings.HasPrefix(cmd.Use, cmd.Name()+" FINDING")
}

// A changeFunc changes the state of a document in memory.
type changeFunc func(context.Context, *checkout.Checkout, *readiness.Document) error

// moveData is the envelope's data for a command that changed the state.
type moveData struct {
	State    string       `json:"state"`
	Label    string       `json:"label"`
	Statuses statusCounts `json:"statuses"`
	Markdown string       `json:"markdown"`
}

// reportMove changes the state, and prints the first new log entry.
func (v *invocation) reportMove(cmd *cobra.Command, change changeFunc) error {
	data, logged, err := v.changeState(cmd.Context(), change)
	if err != nil {
		return err
	}
	return v.succeed(cmd, answer{lines: []string{logged[0].Event}, data: data})
}

// changeState changes the state under the checkout's lock, renders its view, and returns the new log entries.
func (v *invocation) changeState(ctx context.Context, change changeFunc) (moveData, []state.LogEntry, error) {
	co, err := v.checkout()
	if err != nil {
		return moveData{}, nil, err
	}
	var doc *readiness.Document
	var logged int
	err = co.Update(ctx, func(ctx context.Context, snap contract.Snapshot) ([]contract.Edit, error) {
		if doc, err = readiness.Open(ctx, snap, v.label); err != nil {
			return nil, err
		}
		logged = len(doc.State.Log)
		if err := change(ctx, co, doc); err != nil {
			return nil, err
		}
		return doc.Edits(ctx)
	})
	if err != nil {
		return moveData{}, nil, err
	}
	data := moveData{State: co.Abs(doc.Path), Label: doc.Label, Statuses: countStatuses(doc.State), Markdown: co.Abs(doc.ViewPath)}
	return data, doc.State.Log[logged:], nil
}

func checkCommits(flag string, commits ...string) error {
	for _, commit := range commits {
		if !readiness.CommitPattern.MatchString(commit) {
			return refuse("%s %q is not a commit id; give 7 to 64 lower-case hex digits", flag, commit)
		}
	}
	return nil
}

func (v *invocation) setStatus() *cobra.Command {
	var (
		u               state.Update
		debts           []string
		command, result string
	)
	cmd := &cobra.Command{
		Use:   "set-status FINDING STATUS",
		Short: "Move a finding one step, or add a note to it",
		Long: `Move a finding one step, or add a note to it by giving the status that it has.

  queued -> in_progress -> done, partial, failed or blocked
  partial or failed -> in_progress
  blocked -> queued`,
		Example: `  stateward set-status F12 in_progress
  stateward set-status F12 done --commit 4f2a9c1 --verification-command "make check" --verification-result passes
  stateward set-status F12 partial --debt "what=lint errors,count=41,baseline=lint.json"`,
		Args: exactArgs("FINDING", "STATUS"),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&u.Commits, "commit", nil, "the `SHA` of a commit with the work; repeatable")
	flags.StringVar(&command, "verification-command", "", "the `COMMAND` that was run to check the work")
	flags.StringVar(&result, "verification-result", "", "the `RESULT` that it gave")
	flags.StringArrayVar(&debts, "debt", nil, "what is left, as a `SPEC` what=TEXT,count=N[,baseline=PATH]; repeatable")
	flags.BoolVar(&u.ClearDebt, "clear-debt", false, "remove the debt that is recorded")
	flags.StringVar(&u.Reason, "reason", "", "the `TEXT` of why it failed or is blocked")
	flags.StringVar(&u.Note, "note", "", "`TEXT` to add to its notes")
	return v.moveCommand(cmd, func(s *state.State, stamp state.Stamp, args []string) (err error) {
		if u.Verification, err = readiness.ParseVerification(command, result); err != nil {
			return err
		}
		if u.Debt, err = readiness.ParseDebt(debts); err != nil {
			return err
		}
		if err := checkCommits("--commit", u.Commits...); err != nil {
			return err
		}
		finding, to := readiness.CanonicalID(args[0]), state.Status(args[1])
		item := s.Item(finding)
		statusStays := item != nil && item.Status == to
		givesResults := u.Verification != nil || len(u.Debt) > 0 || u.ClearDebt
		if statusStays && givesResults {
			v.warn("the status stays the same, so debt and verification were not changed; " +
				"move the item through in_progress to change them")
		}
		if err := readiness.CheckOwnersBlock(s, stamp.By, finding, to); err != nil {
			return err
		}
		return s.SetStatus(stamp, finding, to, u)
	})
}

func (v *invocation) decisions() []*cobra.Command {
	decision := func(name, short string, decide func(*state.State, state.Stamp, string, string) error) *cobra.Command {
		cmd := &cobra.Command{Use: name + " FINDING", Short: short, Args: exactArgs("FINDING")}
		reason := cmd.Flags().String("reason", "", "the `TEXT` of the owner's reason")
		return v.moveCommand(cmd, func(s *state.State, stamp state.Stamp, args []string) error {
			return decide(s, stamp, readiness.CanonicalID(args[0]), *reason)
		})
	}
	return []*cobra.Command{
		decision("skip", "Record the owner's decision never to work on a queued finding", (*state.State).Skip),
		decision("unskip", "Record the owner's decision to queue a skipped finding again", (*state.State).Unskip),
		decision("defer", "Record the owner's decision to put a queued finding off", (*state.State).Defer),
		decision("undefer", "Record the owner's decision to queue a deferred finding again", (*state.State).Undefer),
	}
}

func (v *invocation) pref() *cobra.Command {
	var reason string
	set := &cobra.Command{Use: "set KEY VALUE", Short: "Record a preference of the owner", Args: exactArgs("KEY", "VALUE")}
	v.moveCommand(set, func(s *state.State, stamp state.Stamp, args []string) error {
		if err := readiness.CheckKey(args[0]); err != nil {
			return err
		}
		return s.SetPreference(stamp, args[0], args[1], reason)
	})
	unset := &cobra.Command{Use: "unset KEY", Short: "Record that the owner withdrew a preference", Args: exactArgs("KEY")}
	v.moveCommand(unset, func(s *state.State, stamp state.Stamp, args []string) error {
		if err := readiness.CheckKey(args[0]); err != nil {
			return err
		}
		return s.UnsetPreference(stamp, args[0], reason)
	})
	cmd := group("pref", "Set or unset a preference of the owner")
	for _, sub := range []*cobra.Command{set, unset} {
		sub.Flags().StringVar(&reason, "reason", "", "the `TEXT` of the owner's reason")
		cmd.AddCommand(sub)
	}
	return cmd
}

func (v *invocation) theme() *cobra.Command {
	var u state.ThemeUpdate
	cmd := &cobra.Command{
		Use: "theme THEME", Short: "Move a theme forward", Args: exactArgs("THEME"),
		Example: "  stateward theme T2 --status pr_open --branch readiness/determinism --pr 14",
	}
	status := cmd.Flags().String("status", "", "the new `STATUS`: branch_open, pr_open or merged")
	cmd.Flags().StringVar(&u.Branch, "branch", "", "the theme's `BRANCH`")
	cmd.Flags().IntVar(&u.PR, "pr", 0, "the `NUMBER` of its pull request")
	cmd.Flags().StringVar(&u.MergedSHA, "merged-sha", "", "the `SHA` of the commit that merged it")
	return v.moveCommand(cmd, func(s *state.State, stamp state.Stamp, args []string) error {
		switch {
		case *status == "":
			return refuse("theme needs --status: branch_open, pr_open or merged")
		case cmd.Flags().Changed("pr") && u.PR < 1:
			return refuse("--pr is %d; give a pull request's number", u.PR)
		case cmd.Flags().Changed("merged-sha"):
			if err := checkCommits("--merged-sha", u.MergedSHA); err != nil {
				return err
			}
		}
		return s.MoveTheme(stamp, strings.ToUpper(args[0]), state.ThemeStatus(*status), u)
	})
}
