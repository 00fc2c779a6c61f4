package api

import (
	"context"

	"github.com/stateward/stateward/internal/contract"
)

// A TestMerge is the commit that GitHub makes to find out whether a pull request can be merged.
type TestMerge struct {
	// Commit is nil while GitHub computes it, if the branches conflict, and once the pull request is merged.
	Commit contract.Snapshot

	// Base and Head are the ids of the commit's parents. Either may be older than the tip of its branch.
	Base, Head string

	Conflicts bool
}

const testMergeQuery = `
query TestMerge($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      mergeable
      potentialMergeCommit { oid tree { oid } parents(first: 3) { nodes { oid tree { oid } } } }
    }
  }
}`

// TestMerge returns a pull request's test merge as it is now. Asking makes GitHub start
// to compute one, so a caller that gets neither a commit nor a conflict should ask again.
func (c *Client) TestMerge(ctx context.Context, pull int) (TestMerge, error) {
	const doing = "read the test merge of pull request #%d"
	var data struct {
		Repository struct {
			PullRequest struct {
				Mergeable            string
				PotentialMergeCommit *struct {
					commitNode
					Parents *connection[commitNode]
				}
			}
		}
	}
	if err := c.query(ctx, testMergeQuery, pullVariables{c.Owner, c.Name, pull}, &data); err != nil {
		return TestMerge{}, failure(err, doing, pull)
	}
	mergeable, merge := data.Repository.PullRequest.Mergeable, data.Repository.PullRequest.PotentialMergeCommit
	switch {
	case mergeable == "":
		return TestMerge{}, failure(errIncomplete, doing, pull)
	case mergeable == "CONFLICTING":
		return TestMerge{Conflicts: true}, nil
	case merge == nil:
		return TestMerge{}, nil
	case !merge.Parents.complete() || len(merge.Parents.Nodes) != 2:
		return TestMerge{}, failure(errIncomplete, doing, pull)
	}
	base, head := c.rememberNode(*merge.Parents.Nodes[0]), c.rememberNode(*merge.Parents.Nodes[1])
	c.noteCompared(base, head, c.rememberNode(merge.commitNode))
	return TestMerge{Commit: c.rememberNode(merge.commitNode), Base: base.sha, Head: head.sha}, nil
}
