package api

import (
	"context"
	"fmt"
	"slices"
)

// openThreadsQuery reads both ends of each conversation. Reading all of it could make the answer too large for GitHub.
const openThreadsQuery = `query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: [OPEN], orderBy: {field: UPDATED_AT, direction: DESC}, first: 100) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number title baseRefName headRefName isCrossRepository author { ...actor }
        oldest: timelineItems(itemTypes: [ISSUE_COMMENT], first: 20) { pageInfo { hasNextPage endCursor } nodes { ...comment } }
        newest: timelineItems(itemTypes: [ISSUE_COMMENT], last: 10) { nodes { ...comment } }
      }
    }
  }
}
fragment comment on IssueComment { fullDatabaseId body author { ...actor } }` + actorFragment

// An OpenThread is an open pull request with the start and the end of its conversation.
type OpenThread struct {
	Pull     Pull // without its commits
	Title    string
	Author   User
	Comments []Comment // oldest first, with only the id, the author, the body and the URL
	Partial  bool      // there may be comments that were not read
}

type openThreadNode struct {
	Number                          int
	Title, BaseRefName, HeadRefName string
	IsCrossRepository               bool
	Author                          *actorNode
	Oldest, Newest                  connection[struct {
		FullDatabaseID int64 `json:"fullDatabaseId,string"`
		Body           string
		Author         *actorNode
	}]
}

// OpenThreads returns, from one request, the hundred open pull requests that were updated last.
// It also reports whether there are others.
func (c *Client) OpenThreads(ctx context.Context) (threads []OpenThread, more bool, err error) {
	var data struct {
		Repository struct{ PullRequests *connection[openThreadNode] }
	}
	err = c.query(ctx, openThreadsQuery, map[string]string{"owner": c.Owner, "name": c.Name}, &data)
	pulls := data.Repository.PullRequests
	if err == nil && !pulls.complete() {
		err = errIncomplete
	}
	if err != nil {
		return nil, false, failure(err, "read the open pull requests")
	}
	for _, node := range pulls.Nodes {
		threads = append(threads, c.newOpenThread(node))
	}
	return threads, pulls.PageInfo.HasNextPage, nil
}

func (c *Client) newOpenThread(n *openThreadNode) OpenThread {
	url := fmt.Sprintf("%s/pull/%d", c.webURL, n.Number)
	thread := OpenThread{
		Pull:  Pull{Number: n.Number, URL: url, Open: true, Base: n.BaseRefName, Head: n.HeadRefName, Fork: n.IsCrossRepository},
		Title: n.Title, Author: n.Author.user(), Partial: n.Oldest.PageInfo.HasNextPage,
	}
	for _, node := range slices.Concat(n.Oldest.Nodes, n.Newest.Nodes) {
		if node == nil {
			continue
		}
		id := node.FullDatabaseID
		if slices.ContainsFunc(thread.Comments, func(read Comment) bool { return read.ID == id }) {
			thread.Partial = false // The two ends overlap.
			continue
		}
		link := fmt.Sprintf("%s#issuecomment-%d", url, id)
		thread.Comments = append(thread.Comments, Comment{ID: id, User: node.Author.user(), Body: node.Body, URL: link})
	}
	return thread
}
