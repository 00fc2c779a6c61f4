package api

import (
	"context"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
	"golang.org/x/sync/errgroup"

	"github.com/stateward/stateward/internal/contract"
)

// A Move is a commit that a client has added to a branch.
type Move struct {
	Branch        string
	Before, After string
}

// Moves returns what [Client.Push] has done so far, with one entry for each branch.
func (c *Client) Moves() []Move { return c.moves }

func (c *Client) noteMove(move Move) {
	i := slices.IndexFunc(c.moves, func(m Move) bool { return m.Branch == move.Branch })
	if i < 0 {
		c.moves = append(c.moves, move)
		return
	}
	c.moves[i].After = move.After
}

// PullFiles are the files that a pull request changes.
type PullFiles struct {
	Pull  Pull
	Files contract.Paths // A rename counts as both names.

	// Complete is false if merging could change other files too: GitHub has cut
	// the list short or has not answered, or the pull request holds a merge commit.
	Complete bool
}

// FilesOf compares each pull request with its base branch. It asks once for each, a few at a time.
func (c *Client) FilesOf(ctx context.Context, pulls []Pull) []PullFiles {
	const maxListedFiles = 300
	all := make([]PullFiles, len(pulls))
	var group errgroup.Group
	group.SetLimit(8)
	for i, p := range pulls {
		all[i].Pull = p
		group.Go(func() error {
			page := &github.ListOptions{PerPage: 100}
			answer, _, err := c.rest.Repositories.CompareCommits(ctx, c.Owner, c.Name, p.BaseSHA, p.HeadSHA, page)
			if err != nil {
				return nil //nolint:nilerr // the list stays incomplete
			}
			var files []string
			for _, f := range answer.Files {
				files = append(files, f.GetFilename())
				if f.GetPreviousFilename() != "" {
					files = append(files, f.GetPreviousFilename())
				}
			}
			slices.Sort(files)
			hasMerge := slices.ContainsFunc(answer.Commits, func(c *github.RepositoryCommit) bool { return len(c.Parents) > 1 })
			all[i].Files = slices.Compact(files)
			all[i].Complete = !hasMerge && len(answer.Files) < maxListedFiles && answer.GetTotalCommits() == len(answer.Commits)
			return nil
		})
	}
	_ = group.Wait() // No function in the group returns an error.
	return all
}

// HasCheckRun reports whether a commit has a check that was published with a name and a [CheckRun.ID].
func (c *Client) HasCheckRun(ctx context.Context, sha, name, id string) (bool, error) {
	ids, err := c.checkRunIDs(ctx, sha, "check_name="+url.QueryEscape(name))
	return slices.Contains(ids, id), err
}
