// Package dashboard keeps the one issue on which the watch reports.
//
// The issue's body shows the integration branch as it is, and is rewritten
// whenever that differs. A comment is added only for news, since only a comment
// notifies anyone. A fresh runner remembers nothing, so the watch's ledger is
// hidden in the body, and is believed only in an issue that we opened.
//
// GitHub cannot create an issue or a comment by compare-and-swap. So a run that
// creates one looks again afterwards, and withdraws its own if there is an older one.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/engine/watch/gate"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/repo"
)

const title = "stateward dashboard"

// A Dashboard looks after the dashboard of one repository.
type Dashboard struct {
	Repo *repo.Repo
	Self string // the login that we act as

	Workspace contract.Snapshot // see [watch.Job]
}

// A Run is the result of a watch.
type Run struct {
	watch.Report
	Inspection *watch.Inspection
	Issue      *api.Issue // nil if there is nothing to watch

	// Routed says that this run delivered a notice. It may be set along with an error.
	Routed bool
}

// Watch checks the integration branch, posts what is new, and brings the dashboard up to date.
// With force, it does so even if it has run within the configured window.
func (d Dashboard) Watch(ctx context.Context, now time.Time, force bool) (run Run, err error) {
	run.Inspection, err = d.inspect(ctx)
	if err != nil || d.Repo.Config.Watch.Disabled() {
		return run, err
	}
	// If the configured branch is missing, it may well have had a state, so that is worth a report.
	branchMissing := run.Inspection.Commit == "" && d.Repo.Config.Branch != ""
	nothingToWatch := run.Inspection.Empty() && !branchMissing
	if nothingToWatch && !d.Repo.Config.Found {
		return run, nil
	}
	run.Issue, err = d.find(ctx)
	if err != nil || nothingToWatch && run.Issue == nil {
		return run, err
	}
	g := gate.Gate{Now: now.UTC().Truncate(time.Second), Window: d.Repo.Config.Watch.Window()}
	if force {
		g.Window = 0
	}
	if run.Issue == nil {
		first := run.Inspection.Decide(g, watch.Ledger{})
		if first.Route() {
			first.Ledger = watch.Ledger{} // the ledger must not list news that has not been posted yet
		}
		var ours bool
		run.Issue, ours, err = d.open(ctx, run.Inspection, first.Ledger)
		if err != nil || ours && !first.Route() {
			run.Report = first
			return run, err
		}
	}

	run.Report = run.Inspection.Decide(g, readLedger(run.Issue.Body))
	if run.Route() {
		if run.Routed, err = d.notify(ctx, run); err != nil {
			return run, err
		}
	}
	return run, d.update(ctx, run.Issue, run.Inspection, run.Ledger, run.Route())
}

// Refresh brings an open dashboard up to date, if there is one. It posts no comment.
func (d Dashboard) Refresh(ctx context.Context) error {
	if d.Repo.Config.Watch.Disabled() {
		return nil
	}
	issue, err := d.find(ctx)
	if err != nil || issue == nil || !issue.Open {
		return err
	}
	inspection, err := d.inspect(ctx)
	if err != nil {
		return err
	}
	return d.update(ctx, issue, inspection, readLedger(issue.Body), false)
}

func (d Dashboard) inspect(ctx context.Context) (*watch.Inspection, error) {
	return watch.Inspect(ctx, watch.Job{
		Formats: d.Repo.Formats, Config: d.Repo.Config, ConfigFaults: d.Repo.ConfigFaults,
		Repo: d.Repo, Branch: d.Repo.Integration, Workspace: d.Workspace,
	})
}

func (d Dashboard) find(ctx context.Context) (*api.Issue, error) {
	return d.Repo.FirstIssue(ctx, d.Self, func(i *api.Issue) bool {
		return strings.HasPrefix(i.Body, ledgerOpens) || i.Title == title
	})
}

// open opens the dashboard, and returns it or the older one that another run opened.
func (d Dashboard) open(ctx context.Context, inspection *watch.Inspection, l watch.Ledger) (_ *api.Issue, ours bool, _ error) {
	page, err := d.page(ctx, inspection, l)
	if err != nil {
		return nil, false, err
	}
	issue, err := d.Repo.OpenIssue(ctx, title, writeLedger(l)+page)
	if err != nil {
		return nil, false, err
	}
	if issue.Author.Login != d.Self {
		return nil, false, errors.Join(d.withdraw(ctx, issue, "It was opened with a person's token."),
			fmt.Errorf("the dashboard was opened as %s, so it cannot be told from a forgery; "+
				"use GITHUB_TOKEN or an App's token", issue.Author.Login))
	}
	first, err := d.find(ctx)
	if err != nil || first == nil || first.Number == issue.Number { // the list may lag
		return issue, true, err
	}
	return first, false, d.withdraw(ctx, issue, fmt.Sprintf("The dashboard is #%d.", first.Number))
}

// withdraw closes an issue that should not have been opened.
func (d Dashboard) withdraw(ctx context.Context, issue *api.Issue, why string) error {
	return d.Repo.EditIssue(ctx, issue.Number, api.IssueEdit{Title: "Opened by mistake", Body: why, State: "closed"})
}

// update rewrites the dashboard if that would change more than the time of the last run.
// A closed dashboard is reopened if there is news. Otherwise it is rewritten only if its ledger has changed.
func (d Dashboard) update(ctx context.Context, issue *api.Issue, inspection *watch.Inspection, l watch.Ledger, news bool) error {
	page, err := d.page(ctx, inspection, l)
	if err != nil {
		return err
	}
	edit := api.IssueEdit{Body: writeLedger(l) + page}
	_, shown, _ := strings.Cut(strings.ReplaceAll(issue.Body, "\r\n", "\n"), ledgerCloses)
	pageChanged := issue.Open && strings.TrimSpace(shown) != strings.TrimSpace(page)
	ledgerChanged := !reflect.DeepEqual(readLedger(edit.Body).WithoutRunTimes(), readLedger(issue.Body).WithoutRunTimes())
	reopen := news && !issue.Open
	if !pageChanged && !ledgerChanged && !reopen {
		return nil
	}
	if reopen {
		edit.State = "open"
	}
	return d.Repo.EditIssue(ctx, issue.Number, edit)
}

// notify makes sure that the dashboard has one comment with a run's news, and reports whether this run posted it.
func (d Dashboard) notify(ctx context.Context, run Run) (bool, error) {
	marker := fmt.Sprintf("<!-- stateward:notice number=%d signature=%s -->\n", run.Ledger.Notices, run.Signature)
	oldest, err := d.findNotice(ctx, run.Issue, marker)
	if err != nil || oldest != 0 {
		return false, err
	}
	posted, postErr := d.Repo.AddComment(ctx, run.Issue.Number, marker+d.notice(run.New))
	oldest, err = d.findNotice(ctx, run.Issue, marker)
	switch {
	case postErr != nil && oldest == 0:
		return false, postErr
	case postErr == nil && oldest != 0 && oldest != posted.ID: // another run was quicker
		return false, d.Repo.DeleteComment(ctx, posted.ID)
	default: // the notice is there, even if posting it seemed to fail
		return true, err
	}
}

// findNotice returns the id of our oldest comment that starts with a marker, or 0.
func (d Dashboard) findNotice(ctx context.Context, issue *api.Issue, marker string) (int64, error) {
	comments, err := d.Repo.Comments(ctx, issue.Number)
	for _, c := range comments {
		if c.User.Login == d.Self && strings.HasPrefix(c.Body, marker) {
			return c.ID, nil
		}
	}
	return 0, err
}
