// Package dashboard keeps the one issue on which the watch reports.
//
// The issue's body shows the integration branch as it is, and is rewritten
// whenever that differs. A comment is added only for news, since only a comment
// notifies anyone. A fresh runner remembers nothing, so the watch's ledger is
// hidden in the body, and is believed only in an issue that we opened.
//
// GitHub cannot create an issue or a comment by compare-and-swap. So a run that
// creates one looks again afterwards, and withdraws its own if there is an older one.
// If a second dashboard is left open all the same, the next watch closes it.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/engine/watch/gate"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/repo"
)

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
	Issue      *api.Issue // nil if there is nothing to watch, or there can be no dashboard

	// Routed says that this run delivered a notice. It may be set along with an error.
	Routed bool

	// Obstacle, if it is not empty, says why news cannot be posted and how to mend that.
	// Findings is then the Markdown of the drift and of the guard, for the caller to show.
	Obstacle, Findings string
}

// Watch checks the integration branch, posts what is new, and brings the dashboard up to date.
// With force, it does so even if it has run within the configured window.
func (d Dashboard) Watch(ctx context.Context, now time.Time, force bool) (run Run, err error) {
	run.Inspection, err = d.inspect(ctx)
	if err != nil || d.Repo.Config.Watch.Disabled() {
		return run, err
	}
	branchMissing, err := d.missesBranch(ctx, run.Inspection)
	if err != nil {
		return run, err
	}
	nothingToWatch := run.Inspection.Empty() && !branchMissing
	if nothingToWatch && !d.Repo.Config.Found {
		return run, nil
	}
	g := gate.Gate{Now: now.UTC().Truncate(time.Second), Window: d.Repo.Config.Watch.Window()}
	if force {
		g.Window = 0
	}
	run.Issue, err = d.find(ctx)
	if err == nil && (run.Issue != nil || !nothingToWatch) {
		err = d.deliver(ctx, g, &run)
	}
	if errors.Is(err, api.ErrIssuesDisabled) && run.Issue == nil {
		err = issuesDisabled
	}
	reason, obstructed := errors.AsType[obstacle](err)
	if !obstructed {
		return run, err
	}
	if run.Issue == nil {
		if nothingToWatch {
			return run, nil
		}
		run.Report = run.Inspection.Decide(g, watch.Ledger{})
	}
	run.Obstacle = string(reason)
	run.Findings = joinBlocks(d.drift(run.Inspection, run.Ledger), d.readGuard(ctx).markdown(d.Repo.Integration))
	return run, nil
}

// missesBranch reports whether the configured branch is missing, and may well have had a state.
// An organization's configuration also reaches the repositories that never had either.
func (d Dashboard) missesBranch(ctx context.Context, inspection *watch.Inspection) (bool, error) {
	missing := inspection.Commit == "" && d.Repo.Config.Branch != ""
	if !missing || !d.Repo.Inherits {
		return missing, nil
	}
	stateless, err := checkrun.Checker{Repo: d.Repo}.HasNoState(ctx)
	return !stateless, err
}

// deliver opens the dashboard if the run has none, posts the news, and stores the ledger. It fills in the run.
func (d Dashboard) deliver(ctx context.Context, g gate.Gate, run *Run) error {
	next := stored{Guard: d.readGuard(ctx)}
	if run.Issue == nil {
		run.Report = run.Inspection.Decide(g, watch.Ledger{})
		if !run.Route() { // the ledger must not list news that has not been posted yet
			next.Ledger = run.Ledger
		}
		page, err := d.page(ctx, run.Inspection, next, false)
		if err != nil {
			return err
		}
		var ours bool
		run.Issue, ours, err = d.open(ctx, next.line()+page)
		if err != nil || ours && !run.Route() {
			return err
		}
	}
	duplicates, err := d.duplicates(ctx, run.Issue)
	if err != nil {
		return err
	}
	last := readStored(run.Issue.Body).Ledger
	for _, duplicate := range duplicates {
		last = last.Including(readStored(duplicate.Body).Ledger)
	}

	run.Report = run.Inspection.Decide(g, last)
	next.Ledger = run.Ledger
	if run.Route() {
		run.Routed, err = d.notify(ctx, *run)
	}
	heldBack := run.Issue.Locked && api.Permanent(err) && !run.Routed
	if heldBack {
		next.Ledger = last
	} else if err != nil {
		return err
	}
	if err := d.update(ctx, run.Issue, run.Inspection, next, run.Route()); err != nil {
		return err
	}
	for _, duplicate := range duplicates {
		if err := d.withdrawDuplicate(ctx, duplicate, run.Issue); err != nil {
			return err
		}
	}
	if heldBack {
		return locked
	}
	return nil
}

// Refresh brings an open dashboard up to date, if there is one. It posts no comment.
func (d Dashboard) Refresh(ctx context.Context) error {
	if d.Repo.Config.Watch.Disabled() {
		return nil
	}
	issue, err := d.Repo.FirstOpenIssue(ctx, d.Self, isDashboard)
	if errors.Is(err, api.ErrIssuesDisabled) {
		return nil
	}
	if err != nil || issue == nil {
		return err
	}
	inspection, err := d.inspect(ctx)
	if err != nil {
		return err
	}
	return d.update(ctx, issue, inspection, readStored(issue.Body), false)
}

func (d Dashboard) inspect(ctx context.Context) (*watch.Inspection, error) {
	return watch.Inspect(ctx, watch.Job{
		Formats: d.Repo.Formats, Config: d.Repo.Config, ConfigFaults: d.Repo.ConfigFaults,
		Repo: d.Repo, Branch: d.Repo.Integration, Workspace: d.Workspace,
	})
}

// update rewrites the dashboard if that would change more than the time of the last run.
// A closed dashboard is reopened if there is news. Otherwise it is rewritten only if what it stores has changed.
func (d Dashboard) update(ctx context.Context, issue *api.Issue, inspection *watch.Inspection, next stored, news bool) error {
	page, err := d.page(ctx, inspection, next, issue.Locked)
	if err != nil {
		return err
	}
	edit := api.IssueEdit{Body: next.line() + page}
	_, shown, _ := strings.Cut(strings.ReplaceAll(issue.Body, "\r\n", "\n"), storedCloses)
	pageChanged := issue.Open && strings.TrimSpace(shown) != strings.TrimSpace(page)
	storedChanged := !next.sameAs(readStored(issue.Body))
	reopen := news && !issue.Open
	if !pageChanged && !storedChanged && !reopen {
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
