package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// maxPosts bounds the tries to post one reply.
const maxPosts = 3

// A conversation is the comments of one issue or pull request, and our replies among them.
type conversation struct {
	repo   *api.Client
	self   string
	number int

	comments []api.Comment
	replies  []receipt.Reply
	posted   bool // since the comments were read
	unsure   bool // a post failed, and may yet land
}

func (c *conversation) refresh(ctx context.Context) error {
	comments, err := c.repo.Comments(ctx, c.number)
	if err == nil {
		c.comments, c.posted = comments, false
		c.replies = slices.DeleteFunc(receipt.Find(comments), func(r receipt.Reply) bool { return r.By.Login != c.self })
	}
	return err
}

func (c *conversation) replied(to api.Comment, outcomes ...receipt.Status) bool {
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool { return r.Comment == to.ID && slices.Contains(outcomes, r.Status) })
}

func (c *conversation) answered(comment api.Comment) bool {
	return c.replied(comment, receipt.Done, receipt.Proposed, receipt.Recalled, receipt.Refused, receipt.Denied, receipt.Abandoned)
}

// denied reports whether a comment's author has had their one refusal here.
func (c *conversation) denied(comment api.Comment) bool {
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool { return r.Author == comment.User.ID && r.Status == receipt.Denied })
}

// post sends the reply to a comment. A post that fails may have landed, so it
// is tried again only after a look at the thread.
func (c *conversation) post(ctx context.Context, to api.Comment, r *reply) error {
	for try := 1; ; try++ {
		posted, err := c.repo.AddComment(ctx, c.number, r.render(to))
		_, throttled := errors.AsType[*api.Throttled](err)
		switch {
		case err == nil && !posted.User.IsBot():
			return fmt.Errorf("the reply was posted as %s, so it cannot be told from a forgery; use GITHUB_TOKEN or an App's token", posted.User.Login)
		case err == nil:
			c.self, c.posted, c.replies = posted.User.Login, true, append(c.replies, receipt.Find([]api.Comment{posted})...)
			return nil
		case throttled || api.Permanent(err) || try == maxPosts:
			return err
		}
		c.unsure = true
		if err := c.refresh(ctx); err != nil || c.replied(to, r.outcome) {
			return err
		}
	}
}

// outcomesByWorth orders the replies that one comment may have got, the best informed first.
var outcomesByWorth = []receipt.Status{receipt.Done, receipt.Proposed, receipt.Recalled, receipt.Noted, receipt.Refused, receipt.Denied, receipt.Astray, receipt.Abandoned, receipt.Failed}

// removeDuplicates leaves one reply to each comment, and one denial for each
// author. Every desk keeps the same one: the best informed, and of those the first.
func (c *conversation) removeDuplicates(ctx context.Context) error {
	if c.posted {
		if err := c.refresh(ctx); err != nil {
			return err
		}
	}
	byWorth := func(a, b receipt.Reply) int {
		return slices.Index(outcomesByWorth, a.Status) - slices.Index(outcomesByWorth, b.Status)
	}
	answered, denied := map[int64]bool{}, map[int64]bool{}
	for _, r := range slices.SortedStableFunc(slices.Values(c.replies), byWorth) {
		if answered[r.Comment] || r.Status == receipt.Denied && denied[r.Author] {
			if err := c.repo.DeleteComment(ctx, r.ID); err != nil {
				return err
			}
		}
		answered[r.Comment], denied[r.Author] = true, denied[r.Author] || r.Status == receipt.Denied
	}
	return nil
}
