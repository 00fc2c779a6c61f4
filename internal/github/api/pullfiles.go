package api

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
	"golang.org/x/sync/errgroup"

	"github.com/stateward/stateward/internal/contract"
)

// maxBatchPulls is how many pull requests one query asks about. GitHub computes a diff for each.
const maxBatchPulls = 25

// PullFiles are the files that a pull request changes.
type PullFiles struct {
	Pull  Pull
	Files contract.Paths // A rename counts as both names.

	// Complete is false if merging could change other files too: GitHub has cut
	// the list short or has not answered, or the pull request holds a merge commit.
	Complete bool
}

// FilesOf compares each pull request with its BaseSHA. One request answers for many
// ordinary pull requests, if that is the tip of their base branch. Any other takes one of its own.
func (c *Client) FilesOf(ctx context.Context, pulls []Pull) []PullFiles {
	return c.filesOf(ctx, pulls, func(p Pull, n *pullFilesNode) bool { return n.isWhole(p) && n.isAgainst(p.BaseSHA) })
}

// PullsChanging returns the pull requests that are known to change one of some files. GitHub names only 300 of each.
func (c *Client) PullsChanging(ctx context.Context, pulls []Pull, files []string) []Pull {
	var changing []Pull
	for _, changes := range c.filesOf(ctx, pulls, func(p Pull, n *pullFilesNode) bool { return n.isWhole(p) }) {
		if slices.ContainsFunc(files, changes.Files.Has) {
			changing = append(changing, changes.Pull)
		}
	}
	return changing
}

// filesOf takes from GraphQL the answers that serve, and asks REST for the others, a few at a time.
func (c *Client) filesOf(ctx context.Context, pulls []Pull, serves func(Pull, *pullFilesNode) bool) []PullFiles {
	nodes := c.readPullFiles(ctx, pulls)
	all := make([]PullFiles, len(pulls))
	var group errgroup.Group
	group.SetLimit(8)
	for i, p := range pulls {
		if n := nodes[p.Number]; n != nil && serves(p, n) {
			all[i] = n.pullFiles(p)
			continue
		}
		group.Go(func() error {
			all[i] = c.comparePull(ctx, p)
			return nil
		})
	}
	_ = group.Wait() // No function in the group returns an error.
	return all
}

func (c *Client) comparePull(ctx context.Context, p Pull) PullFiles {
	const maxListedFiles = 300
	answer, _, err := c.rest.Repositories.CompareCommits(ctx, c.Owner, c.Name, p.BaseSHA, p.HeadSHA, &github.ListOptions{PerPage: 100})
	if err != nil {
		return PullFiles{Pull: p}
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
	complete := !hasMerge && len(answer.Files) < maxListedFiles && answer.GetTotalCommits() == len(answer.Commits)
	return PullFiles{Pull: p, Files: slices.Compact(files), Complete: complete}
}

// pullFilesSelection lacks an alias, the pull request's number and its head.
const pullFilesSelection = `
%s: pullRequest(number: %d) {
  number headRefOid commits { totalCount }
  files(first: 100) { pageInfo { hasNextPage endCursor } nodes { path changeType } }
  baseRef { target { oid } compare(headRef: %q) { aheadBy commits(first: 20) { nodes { parents(first: 2) { totalCount } } } } }
}`

type pullFilesNode struct {
	Number     int
	HeadRefOID string
	Commits    struct{ TotalCount int }
	Files      *connection[changedFileNode]
	BaseRef    struct {
		Target  struct{ OID string }
		Compare struct {
			AheadBy int
			Commits connection[parentsNode]
		}
	}
}

type changedFileNode struct{ Path, ChangeType string }

type parentsNode struct{ Parents struct{ TotalCount int } }

// readPullFiles returns what GraphQL says of some pull requests, by their numbers. It stops at the first failure.
func (c *Client) readPullFiles(ctx context.Context, pulls []Pull) map[int]*pullFilesNode {
	nodes := map[int]*pullFilesNode{}
	for batch := range slices.Chunk(pulls, maxBatchPulls) {
		if len(batch) == 1 { // REST needs no more requests for one, and always has the answer.
			break
		}
		var selections strings.Builder
		for i, p := range batch {
			fmt.Fprintf(&selections, pullFilesSelection, fmt.Sprint("p", i), p.Number, p.HeadSHA)
		}
		query := "query PullFiles($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {" + selections.String() + "} }"
		var data struct{ Repository map[string]*pullFilesNode }
		// A field that fails is null, and the answer about its pull request then does not serve.
		if _, err := c.queryPartial(ctx, query, map[string]string{"owner": c.Owner, "name": c.Name}, &data); err != nil {
			break
		}
		for _, n := range data.Repository {
			if n != nil {
				nodes[n.Number] = n
			}
		}
	}
	return nodes
}

// isWhole reports whether the node names all the files of a pull request's head. GraphQL leaves out a renamed file's old name.
func (n *pullFilesNode) isWhole(p Pull) bool {
	isRenamed := func(f *changedFileNode) bool { return f.ChangeType == "RENAMED" }
	return n.HeadRefOID == p.HeadSHA && n.Files.complete() && !n.Files.PageInfo.HasNextPage &&
		len(n.Files.Nodes) > 0 && !slices.ContainsFunc(n.Files.Nodes, isRenamed)
}

// isAgainst reports whether the files are also those of a comparison with a commit. GitHub lists them against
// the base branch as it once was. That is the same if the branch has since taken none of the pull request's commits.
func (n *pullFilesNode) isAgainst(tip string) bool {
	compared := n.BaseRef.Compare
	return n.BaseRef.Target.OID == tip && compared.Commits.complete() &&
		compared.AheadBy == n.Commits.TotalCount && compared.AheadBy == len(compared.Commits.Nodes)
}

func (n *pullFilesNode) pullFiles(p Pull) PullFiles {
	var files []string
	for _, f := range n.Files.Nodes {
		files = append(files, f.Path)
	}
	slices.Sort(files)
	mayBeMerge := func(c *parentsNode) bool { return c == nil || c.Parents.TotalCount != 1 }
	complete := !slices.ContainsFunc(n.BaseRef.Compare.Commits.Nodes, mayBeMerge)
	return PullFiles{Pull: p, Files: files, Complete: complete}
}
