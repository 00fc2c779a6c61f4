package githubsim

import (
	"slices"
	"strconv"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

type timelineArguments struct {
	graphql.Page
	ItemTypes []string
}

func (p *pullResolver) TimelineItems(args timelineArguments) (*graphql.Connection[any], *graphql.Error) {
	items := filter(p.thread.timeline, func(item timelineItem) bool {
		itemType := "ISSUE_COMMENT"
		if item.deletedBy != nil {
			itemType = "COMMENT_DELETED_EVENT"
		}
		return args.ItemTypes == nil || slices.Contains(args.ItemTypes, itemType)
	})
	return graphql.Paginate(args.Page, items, p.repo.root.timelineItem)
}

func (root *rootResolver) timelineItem(item timelineItem) any {
	if item.deletedBy == nil {
		return root.comment(item.comment)
	}
	return deletionResolver{
		Typename:             "CommentDeletedEvent",
		Actor:                root.actor(item.deletedBy),
		DeletedCommentAuthor: root.comment(item.comment).Author,
		CreatedAt:            item.deletedAt,
	}
}

type deletionResolver struct {
	Typename                    string
	Actor, DeletedCommentAuthor *actorResolver
	CreatedAt                   time.Time
}

type commentResolver struct {
	Typename, ID, Body  string
	FullDatabaseID      string // A BigInt is a string in JSON.
	Author, Editor      *actorResolver
	CreatedAt           time.Time
	LastEditedAt        *time.Time
	IncludesCreatedEdit bool
	Issue               issueResolver

	edits []editResolver // newest first
}

type editResolver struct {
	Editor   *actorResolver
	EditedAt time.Time
}

func (root *rootResolver) comment(c *comment) *commentResolver {
	out := &commentResolver{
		Typename:       "IssueComment",
		ID:             c.nodeID(),
		FullDatabaseID: strconv.FormatInt(c.id, 10),
		Body:           c.body,
		CreatedAt:      c.created,
		Issue:          root.issue(c.thread),
	}
	if !c.hideUser {
		out.Author = root.actor(c.author)
	}
	for _, e := range slices.Backward(c.edits) {
		out.edits = append(out.edits, editResolver{root.actor(e.editor), e.at})
	}
	if len(out.edits) > 0 {
		out.Editor, out.LastEditedAt = out.edits[0].Editor, &out.edits[0].EditedAt
		// Once a comment is edited, GitHub lists its creation as the oldest edit.
		out.edits = append(out.edits, editResolver{out.Author, c.created})
		out.IncludesCreatedEdit = true
	}
	return out
}

func (c *commentResolver) UserContentEdits(page graphql.Page) (*graphql.Connection[editResolver], *graphql.Error) {
	return graphql.Paginate(page, c.edits, func(e editResolver) editResolver { return e })
}
