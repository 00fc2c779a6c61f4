// Package dashboard keeps the one issue on which the watch reports.
//
// The issue's body shows the integration branch as it is, and is rewritten
// whenever that differs. A comment is added only for news, since only a comment
// notifies anyone. A fresh runner remembers nothing, so the watch's ledger is
// hidden in the body, and is believed only in an issue that we opened.
//
// GitHub cannot create an issue or a comment by compare-and-swap. So whoever
// makes one looks again afterwards, and gives way to an older twin.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/engine/watch/gate"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/repo"
)

const title = "stateward dashboard"

// A Dashboard looks after the dashboard of one site.
type Dashboard struct {
	Repo *repo.Repo
	Self string // the login that we act as

	Workspace contract.Snapshot // see [watch.Job]
}

// A Run is what came of a watch.
type Run struct {
	watch.Report
	Sight *watch.Inspection
	Issue *api.Issue // nil if there is nothing to watch

	// Routed says that this run delivered a notice. It may be set along with an error.
	Routed bool
}

// Watch checks the integration branch, tells of what is new, and brings the dashboard up to date.
func (k Dashboard) Watch(ctx context.Context, now time.Time, force bool) (run Run, err error) {
	if run.Sight, err = k.look(ctx); err != nil || k.Repo.Config.Watch.Disabled() {
		return run, err
	}
	// A branch that is configured and missing may well have had a state.
	idle := run.Sight.Empty() && (run.Sight.Commit != "" || k.Repo.Config.Branch == "")
	if idle && !k.Repo.Config.Found {
		return run, nil
	}
	if run.Issue, err = k.find(ctx); err != nil || idle && run.Issue == nil {
		return run, err
	}
	g := gate.Gate{Now: now.UTC().Truncate(time.Second), Window: k.Repo.Config.Watch.Window()}
	if force {
		g.Window = 0
	}
	if run.Issue == nil {
		first := run.Sight.Decide(g, watch.Ledger{})
		if first.Route() { // nothing counts as told before it is
			first.Ledger = watch.Ledger{}
		}
		var ours bool
		if run.Issue, ours, err = k.open(ctx, run.Sight, first.Ledger); err != nil || ours && !first.Route() {
			run.Report = first
			return run, err
		}
	}

	run.Report = run.Sight.Decide(g, readLedger(run.Issue.Body))
	if run.Route() {
		if run.Routed, err = k.notify(ctx, run); err != nil {
			return run, err
		}
	}
	return run, k.update(ctx, run.Issue, run.Sight, run.Ledger, run.Route())
}

// Refresh brings an open dashboard up to date, if there is one. It tells nobody.
func (k Dashboard) Refresh(ctx context.Context) error {
	if k.Repo.Config.Watch.Disabled() {
		return nil
	}
	issue, err := k.find(ctx)
	if err != nil || issue == nil || !issue.Open {
		return err
	}
	sight, err := k.look(ctx)
	if err != nil {
		return err
	}
	return k.update(ctx, issue, sight, readLedger(issue.Body), false)
}

func (k Dashboard) look(ctx context.Context) (*watch.Inspection, error) {
	return watch.Inspect(ctx, watch.Job{
		Formats: k.Repo.Formats, Config: k.Repo.Config, ConfigFaults: k.Repo.ConfigFaults,
		Repo: k.Repo, Branch: k.Repo.Integration, Workspace: k.Workspace,
	})
}

func (k Dashboard) find(ctx context.Context) (*api.Issue, error) {
	return k.Repo.FirstIssue(ctx, k.Self, func(i *api.Issue) bool { return strings.HasPrefix(i.Body, ledgerOpens) || i.Title == title })
}

// open opens the dashboard, and returns it or the older one that another run opened.
func (k Dashboard) open(ctx context.Context, sight *watch.Inspection, l watch.Ledger) (_ *api.Issue, ours bool, _ error) {
	page, err := k.page(ctx, sight, l)
	if err != nil {
		return nil, false, err
	}
	issue, err := k.Repo.OpenIssue(ctx, title, writeLedger(l)+page)
	if err != nil {
		return nil, false, err
	}
	if issue.Author.Login != k.Self {
		return nil, false, errors.Join(k.withdraw(ctx, issue, "It was opened with a person's token."),
			fmt.Errorf("the dashboard was opened as %s, so it cannot be told from a forgery; use GITHUB_TOKEN or an App's token", issue.Author.Login))
	}
	first, err := k.find(ctx)
	if err != nil || first == nil || first.Number == issue.Number { // the list may lag
		return issue, true, err
	}
	return first, false, k.withdraw(ctx, issue, fmt.Sprintf("The dashboard is #%d.", first.Number))
}

func (k Dashboard) withdraw(ctx context.Context, issue *api.Issue, why string) error {
	return k.Repo.EditIssue(ctx, issue.Number, api.IssueEdit{Title: "Opened by mistake", Body: why, State: "closed"})
}

// update rewrites the dashboard if that would change more than the time of the last run.
// One that is closed is only reopened for news, and otherwise only has its ledger kept.
func (k Dashboard) update(ctx context.Context, issue *api.Issue, sight *watch.Inspection, l watch.Ledger, news bool) error {
	page, err := k.page(ctx, sight, l)
	if err != nil {
		return err
	}
	edit := api.IssueEdit{Body: writeLedger(l) + page}
	_, shown, _ := strings.Cut(strings.ReplaceAll(issue.Body, "\r\n", "\n"), ledgerCloses)
	switch {
	case news && !issue.Open:
		edit.State = "open"
	case !reflect.DeepEqual(readLedger(edit.Body).WithoutRunTimes(), readLedger(issue.Body).WithoutRunTimes()):
	case !issue.Open || strings.TrimSpace(shown) == strings.TrimSpace(page):
		return nil
	}
	return k.Repo.EditIssue(ctx, issue.Number, edit)
}

// notify sees to it that the dashboard has one comment with a run's news, and reports whether this run posted that.
func (k Dashboard) notify(ctx context.Context, run Run) (bool, error) {
	marker := fmt.Sprintf("<!-- stateward:notice number=%d signature=%s -->\n", run.Ledger.Notices, run.Signature)
	first := func() (int64, error) {
		comments, err := k.Repo.Comments(ctx, run.Issue.Number)
		if i := slices.IndexFunc(comments, func(c api.Comment) bool { return c.User.Login == k.Self && strings.HasPrefix(c.Body, marker) }); i >= 0 {
			return comments[i].ID, nil
		}
		return 0, err
	}
	if id, err := first(); err != nil || id != 0 {
		return false, err
	}
	posted, postErr := k.Repo.AddComment(ctx, run.Issue.Number, marker+k.notice(run.New))
	switch id, err := first(); {
	case postErr != nil && id == 0:
		return false, postErr
	case postErr == nil && id != 0 && id != posted.ID:
		return false, k.Repo.DeleteComment(ctx, posted.ID)
	default: // a post that seemed to fail may have landed
		return true, err
	}
}
