package api

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// How many related pull requests a [PullHistory] lists.
const (
	maxClosedPulls = 20
	maxMergedPulls = 100
)

// A PullHistory is what has happened on a pull request and on its head branch.
type PullHistory struct {
	Author User
	Merged bool
	Base   string // the branch that it was merged into, or would be

	// Timeline holds the conversation's comments and deletions, oldest first.
	Timeline []TimelineItem

	// Closed holds the numbers of the latest 20 other pull requests that had the same head
	// branch and were closed without a merge. MergedIn holds the latest 100 that were merged
	// into the head branch. Both are newest first, and leave out pull requests from forks.
	// Both are empty if this pull request is from a fork.
	Closed   []int
	MergedIn []MergedPull
}

// A TimelineItem is a comment that still exists, or the deletion of one.
// A deletion stands at the time when it happened, not where the comment stood.
type TimelineItem struct {
	At     time.Time // when the comment was posted, or when it was deleted
	Author User      // who wrote the comment

	// These fields are set for a comment that exists.
	CommentID int64 // the same as [Comment.ID]
	Edited    bool
	EditedAt  time.Time // the time of the latest edit
	Editors   []User    // each account that edited it, once; the author only if they did

	// These fields are set for a deletion. DeletedBy is zero if GitHub does not say who it was.
	Deleted   bool
	DeletedBy User
}

// A MergedPull is a pull request that was merged.
type MergedPull struct {
	Number      int
	Head        string // the name of its head branch
	MergeCommit string // after a squash or a rebase, the last commit that it added
}

const pullHistoryQuery = `
query PullHistory(
  $owner: String!, $name: String!, $number: Int!, $head: String!
  $timeline: Boolean!, $timelineAfter: String, $closed: Boolean!, $closedAfter: String, $merged: Boolean!, $mergedAfter: String
) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      author { ...actor } merged baseRefName headRefName isCrossRepository
      timelineItems(
        first: 100, after: $timelineAfter, itemTypes: [ISSUE_COMMENT, COMMENT_DELETED_EVENT]
      ) @include(if: $timeline) {
        pageInfo { hasNextPage endCursor }
        nodes {
          __typename
          ... on IssueComment {
            id fullDatabaseId createdAt author { ...actor } lastEditedAt editor { ...actor } includesCreatedEdit
            userContentEdits(first: 100) { ...edits }
          }
          ... on CommentDeletedEvent { createdAt actor { ...actor } deletedCommentAuthor { ...actor } }
        }
      }
    }
    closed: pullRequests(
      headRefName: $head, states: [CLOSED], orderBy: {field: CREATED_AT, direction: DESC}, first: 100, after: $closedAfter
    ) @include(if: $closed) { ...pulls }
    merged: pullRequests(
      baseRefName: $head, states: [MERGED], orderBy: {field: CREATED_AT, direction: DESC}, first: 100, after: $mergedAfter
    ) @include(if: $merged) { ...pulls }
  }
}
fragment pulls on PullRequestConnection {
  pageInfo { hasNextPage endCursor }
  nodes { number baseRefName headRefName isCrossRepository mergeCommit { oid } }
}` + editsFragment

const moreEditsQuery = `
query($id: ID!, $after: String!) {
  node(id: $id) { ... on IssueComment { userContentEdits(first: 100, after: $after) { ...edits } } }
}` + editsFragment

const editsFragment = `
fragment edits on UserContentEditConnection {
  pageInfo { hasNextPage endCursor }
  nodes { editedAt editor { ...actor } }
}` + actorFragment

// pullHistoryVariables say, for each of the three lists, whether a page of it is wanted and where that starts.
type pullHistoryVariables struct {
	pullVariables
	Head          string `json:"head"`
	Timeline      bool   `json:"timeline"`
	TimelineAfter string `json:"timelineAfter,omitempty"`
	Closed        bool   `json:"closed"`
	ClosedAfter   string `json:"closedAfter,omitempty"`
	Merged        bool   `json:"merged"`
	MergedAfter   string `json:"mergedAfter,omitempty"`
}

type pullNode struct {
	Number                    int
	Author                    *actorNode
	Merged, IsCrossRepository bool
	BaseRefName, HeadRefName  string
	MergeCommit               *commitNode
	TimelineItems             *connection[timelineNode]
}

type timelineNode struct {
	Type      string `json:"__typename"`
	CreatedAt time.Time

	// These are the fields of an IssueComment.
	ID                  string
	FullDatabaseID      int64 `json:"fullDatabaseId,string"`
	Author, Editor      *actorNode
	LastEditedAt        *time.Time
	IncludesCreatedEdit bool
	UserContentEdits    *connection[editNode]

	// These are the fields of a CommentDeletedEvent.
	Actor, DeletedCommentAuthor *actorNode
}

type editNode struct {
	EditedAt time.Time
	Editor   *actorNode
}

// PullHistory returns the history of a pull request whose head branch is called head.
// If head is empty, it does not look for related pull requests.
// It makes one request, and more only if a list has over 100 entries.
func (c *Client) PullHistory(ctx context.Context, number int, head string) (PullHistory, error) {
	var history PullHistory
	next := pullHistoryVariables{
		pullVariables: pullVariables{c.Owner, c.Name, number},
		Head:          head, Timeline: true, Closed: head != "", Merged: head != "",
	}
	for next.Timeline || next.Closed || next.Merged {
		if err := c.readHistoryPage(ctx, &history, &next); err != nil {
			return PullHistory{}, failure(err, "read the history of pull request #%d", number)
		}
	}
	return history, nil
}

// readHistoryPage adds to h the pages that next asks for, and moves next on to the following ones.
func (c *Client) readHistoryPage(ctx context.Context, h *PullHistory, next *pullHistoryVariables) error {
	var data struct {
		Repository struct {
			PullRequest    *pullNode
			Closed, Merged *connection[pullNode]
		}
	}
	if err := c.query(ctx, pullHistoryQuery, next, &data); err != nil {
		return err
	}
	pull := data.Repository.PullRequest
	switch {
	case pull == nil:
		return errIncomplete
	case next.Head != "" && pull.HeadRefName != next.Head:
		return fmt.Errorf("its head branch is %q, not %q", pull.HeadRefName, next.Head)
	case pull.IsCrossRepository:
		// A branch of the same name in this repository has nothing to do with the fork's.
		next.Closed, next.Merged = false, false
	}
	h.Author, h.Merged, h.Base = pull.Author.user(), pull.Merged, pull.BaseRefName

	if next.Closed {
		if err := h.addClosed(data.Repository.Closed, next); err != nil {
			return err
		}
	}
	if next.Merged {
		if err := h.addMerged(data.Repository.Merged, next); err != nil {
			return err
		}
	}
	if next.Timeline {
		return c.addTimeline(ctx, h, pull.TimelineItems, next)
	}
	return nil
}

func (h *PullHistory) addClosed(page *connection[pullNode], next *pullHistoryVariables) error {
	if !page.complete() {
		return errIncomplete
	}
	for _, p := range page.Nodes {
		related := !p.IsCrossRepository && p.HeadRefName == next.Head && p.Number != next.Number
		if related && len(h.Closed) < maxClosedPulls {
			h.Closed = append(h.Closed, p.Number)
		}
	}
	next.Closed = page.PageInfo.HasNextPage && len(h.Closed) < maxClosedPulls
	next.ClosedAfter = page.PageInfo.EndCursor
	return nil
}

func (h *PullHistory) addMerged(page *connection[pullNode], next *pullHistoryVariables) error {
	if !page.complete() {
		return errIncomplete
	}
	for _, p := range page.Nodes {
		if p.IsCrossRepository || p.BaseRefName != next.Head || len(h.MergedIn) == maxMergedPulls {
			continue
		}
		if p.MergeCommit == nil {
			return fmt.Errorf("%w: #%d has no merge commit", errIncomplete, p.Number)
		}
		h.MergedIn = append(h.MergedIn, MergedPull{Number: p.Number, Head: p.HeadRefName, MergeCommit: p.MergeCommit.OID})
	}
	next.Merged = page.PageInfo.HasNextPage && len(h.MergedIn) < maxMergedPulls
	next.MergedAfter = page.PageInfo.EndCursor
	return nil
}

func (c *Client) addTimeline(ctx context.Context, h *PullHistory, page *connection[timelineNode], next *pullHistoryVariables) error {
	if !page.complete() {
		return errIncomplete
	}
	for _, n := range page.Nodes {
		item, err := c.timelineItem(ctx, n)
		if err != nil {
			return err
		}
		h.Timeline = append(h.Timeline, item)
	}
	next.Timeline, next.TimelineAfter = page.PageInfo.HasNextPage, page.PageInfo.EndCursor
	return nil
}

func (c *Client) timelineItem(ctx context.Context, n *timelineNode) (TimelineItem, error) {
	if n.Type == "CommentDeletedEvent" {
		return TimelineItem{At: n.CreatedAt, Author: n.DeletedCommentAuthor.user(), Deleted: true, DeletedBy: n.Actor.user()}, nil
	}
	if n.FullDatabaseID == 0 {
		return TimelineItem{}, errIncomplete
	}
	item := TimelineItem{At: n.CreatedAt, Author: n.Author.user(), CommentID: n.FullDatabaseID}
	if n.LastEditedAt == nil {
		return item, nil
	}
	edits, err := c.allEdits(ctx, n)
	if err != nil {
		return TimelineItem{}, err
	}
	// GitHub may list the posting of the comment as if it were an edit.
	posting := slices.IndexFunc(edits, func(e *editNode) bool { return e.EditedAt.Equal(item.At) && e.Editor.user() == item.Author })
	if n.IncludesCreatedEdit && posting >= 0 {
		edits = slices.Delete(edits, posting, posting+1)
	}
	item.Edited, item.EditedAt, item.Editors = true, *n.LastEditedAt, []User{n.Editor.user()}
	for _, e := range edits {
		if editor := e.Editor.user(); !slices.Contains(item.Editors, editor) {
			item.Editors = append(item.Editors, editor)
		}
	}
	return item, nil
}

// allEdits returns a comment's edits, and asks for those that did not fit on the first page.
func (c *Client) allEdits(ctx context.Context, comment *timelineNode) ([]*editNode, error) {
	var edits []*editNode
	page := comment.UserContentEdits
	for page.complete() {
		edits = append(edits, page.Nodes...)
		if !page.PageInfo.HasNextPage {
			return edits, nil
		}
		var data struct{ Node timelineNode }
		variables := map[string]string{"id": comment.ID, "after": page.PageInfo.EndCursor}
		if err := c.query(ctx, moreEditsQuery, variables, &data); err != nil {
			return nil, err
		}
		page = data.Node.UserContentEdits
	}
	return nil, errIncomplete
}
