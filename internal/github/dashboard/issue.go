package dashboard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/github/api"
)

const title = "stateward dashboard"

// An obstacle is a lasting reason why news cannot be posted, with its remedy. It is a few sentences for the owner.
type obstacle string

func (o obstacle) Error() string { return string(o) }

const (
	issuesDisabled obstacle = "There is no dashboard, because this repository has issues turned off. " +
		"Turn them on under Settings → General → Features, or set `watch.enabled: false` in stateward's configuration."
	personalToken obstacle = "There is no dashboard, because the token is a person's, and an issue opened with it " +
		"could not be told from a forgery. Use GITHUB_TOKEN or an App's token."
	locked obstacle = "The dashboard is locked, so stateward may be unable to post news and replies there. " +
		"Unlock the conversation, and the next watch posts the news that was held back."
)

func isDashboard(i *api.Issue) bool {
	return strings.HasPrefix(i.Body, storedOpens) || i.Title == title
}

// find returns the dashboard, or nil. It believes that there is none only if both of GitHub's APIs say so.
func (d Dashboard) find(ctx context.Context) (*api.Issue, error) {
	issue, err := d.Repo.FirstIssue(ctx, d.Self, isDashboard)
	if issue != nil || err != nil && !api.Permanent(err) {
		return issue, err
	}
	if d.Repo.TokenHolder(ctx) != "" {
		return nil, personalToken
	}
	if err != nil {
		return nil, err
	}
	return d.Repo.FirstIssueByGraphQL(ctx, d.Self, isDashboard)
}

// open opens the dashboard, and returns it or the older one that another run opened.
func (d Dashboard) open(ctx context.Context, body string) (_ *api.Issue, ours bool, _ error) {
	issue, err := d.Repo.OpenIssue(ctx, title, body)
	if err != nil {
		return nil, false, err
	}
	if issue.Author.Login != d.Self {
		return nil, false, errors.Join(d.withdraw(ctx, issue, "It was opened with a person's token."),
			fmt.Errorf("the dashboard was opened as %s, so it cannot be told from a forgery; "+
				"use GITHUB_TOKEN or an App's token", issue.Author.Login))
	}
	first, err := d.Repo.FirstIssue(ctx, d.Self, isDashboard)
	if err != nil || first == nil || first.Number == issue.Number { // the list may lag
		return issue, true, err
	}
	return first, false, d.withdrawDuplicate(ctx, issue, first)
}

// duplicates returns the open dashboards that are newer than the real one.
func (d Dashboard) duplicates(ctx context.Context, dashboard *api.Issue) ([]*api.Issue, error) {
	issues, err := d.Repo.NewestOpenIssues(ctx, d.Self)
	return slices.DeleteFunc(issues, func(i *api.Issue) bool { return i.Number <= dashboard.Number || !isDashboard(i) }), err
}

func (d Dashboard) withdrawDuplicate(ctx context.Context, duplicate, dashboard *api.Issue) error {
	return d.withdraw(ctx, duplicate, fmt.Sprintf("The dashboard is #%d.", dashboard.Number))
}

// withdraw closes an issue that should not have been opened.
func (d Dashboard) withdraw(ctx context.Context, issue *api.Issue, why string) error {
	return d.Repo.EditIssue(ctx, issue.Number, api.IssueEdit{Title: "Opened by mistake", Body: why, State: "closed"})
}
