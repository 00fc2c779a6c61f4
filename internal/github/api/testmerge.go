package api

import (
	"context"
	"time"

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

// A PullState is a pull request, with what GitHub said about merging it at the same moment.
type PullState struct {
	Pull    Pull
	BaseTip contract.Snapshot // the tip of the base branch, or nil if that is deleted
	Merge   TestMerge
}

const pullStateQuery = `
query PullState($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      number url state author { ...actor } mergedAt mergeCommit { oid }
      baseRefName baseRefOid headRefName headRefOid isCrossRepository
      baseRef { target { oid ... on Commit { tree { oid } } } }
      mergeable
      potentialMergeCommit { oid tree { oid } parents(first: 3) { nodes { oid tree { oid } } } }
    }
  }
}` + actorFragment

type pullStateNode struct {
	pullNode
	URL, State, Mergeable  string
	MergedAt               time.Time
	BaseRefOID, HeadRefOID string
	BaseRef                *struct{ Target commitNode }
	PotentialMergeCommit   *struct {
		commitNode
		Parents *connection[commitNode]
	}
}

// PullState returns a pull request as it is now. Asking makes GitHub start to compute
// a test merge, so a caller that gets neither a commit nor a conflict should ask again.
func (c *Client) PullState(ctx context.Context, number int) (PullState, error) {
	const doing = "read pull request #%d"
	var data struct {
		Repository struct{ PullRequest pullStateNode }
	}
	if err := c.query(ctx, pullStateQuery, pullVariables{c.Owner, c.Name, number}, &data); err != nil {
		return PullState{}, failure(err, doing, number)
	}
	n := data.Repository.PullRequest
	state := PullState{Pull: Pull{
		Number: n.Number, URL: n.URL, Open: n.State == "OPEN", Author: n.Author.user(), MergedAt: n.MergedAt,
		Base: n.BaseRefName, BaseSHA: n.BaseRefOID, Head: n.HeadRefName, HeadSHA: n.HeadRefOID, Fork: n.IsCrossRepository,
	}}
	if n.MergeCommit != nil {
		state.Pull.MergeCommit = n.MergeCommit.OID
	}
	if n.BaseRef != nil {
		state.BaseTip = c.rememberNode(n.BaseRef.Target)
	}
	var err error
	state.Merge, err = c.testMergeOf(n)
	return state, failure(err, doing, number)
}

// TestMerge returns the test merge of [Client.PullState].
func (c *Client) TestMerge(ctx context.Context, pull int) (TestMerge, error) {
	state, err := c.PullState(ctx, pull)
	return state.Merge, err
}

func (c *Client) testMergeOf(n pullStateNode) (TestMerge, error) {
	merge := n.PotentialMergeCommit
	switch {
	case n.Mergeable == "":
		return TestMerge{}, errIncomplete
	case n.Mergeable == "CONFLICTING":
		return TestMerge{Conflicts: true}, nil
	case merge == nil:
		return TestMerge{}, nil
	case !merge.Parents.complete() || len(merge.Parents.Nodes) != 2:
		return TestMerge{}, errIncomplete
	}
	base, head := c.rememberNode(*merge.Parents.Nodes[0]), c.rememberNode(*merge.Parents.Nodes[1])
	commit := c.rememberNode(merge.commitNode)
	c.noteCompared(base, head, commit)
	return TestMerge{Commit: commit, Base: base.sha, Head: head.sha}, nil
}
