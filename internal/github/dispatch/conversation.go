package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

// maxPostAttempts is how often we try to post one reply.
const maxPostAttempts = 3

// A conversation is the comments of one issue or pull request, and the replies among them.
//
// Another bot's reply counts too, so that the App and the Action do not both answer a
// comment. A forged one can only prevent work here. Package proof asks more of a reply.
type conversation struct {
	client Comments
	self   string // the login that our replies have
	number int

	comments []api.Comment
	replies  []receipt.Reply

	postedSinceRead    bool
	replyMayArriveLate bool // posting a reply failed in a way that does not rule out its arrival
}

func (d *Dispatcher) newConversation(number int) conversation {
	return conversation{client: d.github, self: d.Self, number: number}
}

// refresh reads the conversation from GitHub.
func (c *conversation) refresh(ctx context.Context) error {
	comments, err := c.client.Comments(ctx, c.number)
	if err != nil {
		return err
	}
	c.comments = comments
	c.replies = receipt.Find(comments)
	c.postedSinceRead = false
	return nil
}

// lookUp returns a comment as it is now, or [api.ErrNoComment].
func (c *conversation) lookUp(ctx context.Context, id int64) (api.Comment, error) {
	for _, comment := range c.comments {
		if comment.ID == id {
			return comment, nil
		}
	}
	return c.client.Comment(ctx, id) // GitHub's list can lag behind its events
}

// replied reports whether a comment has a reply with one of the statuses.
func (c *conversation) replied(to api.Comment, statuses ...receipt.Status) bool {
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool {
		return r.Comment == to.ID && slices.Contains(statuses, r.Status)
	})
}

// repliedOurselves reports whether a comment has a reply of our own with a status.
func (c *conversation) repliedOurselves(to api.Comment, status receipt.Status) bool {
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool {
		return r.Comment == to.ID && r.Status == status && r.By.Login == c.self
	})
}

// answered reports whether a comment has a final reply, after which it never runs.
func (c *conversation) answered(comment api.Comment) bool {
	return c.replied(comment, receipt.Done, receipt.Proposed, receipt.Recalled, receipt.Refused, receipt.Denied, receipt.Abandoned)
}

// denied reports whether someone has had a denial in this conversation.
func (c *conversation) denied(author api.User) bool {
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool { return r.Author == author.ID && r.Status == receipt.Denied })
}

// deniedBefore reports whether a comment's author has had a denial for an earlier comment.
func (c *conversation) deniedBefore(comment api.Comment) bool {
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool {
		return r.Author == comment.User.ID && r.Status == receipt.Denied && r.Comment < comment.ID
	})
}

// post sends the reply to a comment. A request that fails may still have had
// its effect, so post reads the conversation before it tries again.
func (c *conversation) post(ctx context.Context, to api.Comment, r *reply) error {
	for attempt := 1; ; attempt++ {
		posted, err := c.client.AddComment(ctx, c.number, r.render(to))
		if err == nil {
			return c.addReply(posted)
		}
		if is[*api.Throttled](err) || api.Permanent(err) || attempt == maxPostAttempts {
			return err
		}
		c.replyMayArriveLate = true
		if err := c.refresh(ctx); err != nil {
			return err
		}
		if c.repliedOurselves(to, r.status) {
			return nil
		}
	}
}

// addReply takes note of a reply that we have just posted.
func (c *conversation) addReply(posted api.Comment) error {
	if !posted.User.IsBot() {
		return fmt.Errorf("the reply was posted as %s, so it cannot be told from a forgery; "+
			"use GITHUB_TOKEN or an App's token", posted.User.Login)
	}
	c.self = posted.User.Login
	c.replies = append(c.replies, receipt.Find([]api.Comment{posted})...)
	c.postedSinceRead = true
	return nil
}

// keepOrder says which of several replies to one comment is kept: the one whose status comes first.
var keepOrder = []receipt.Status{
	receipt.Done, receipt.Proposed, receipt.Recalled, receipt.Noted,
	receipt.Refused, receipt.Denied, receipt.InReview, receipt.Abandoned, receipt.Failed,
}

// removeDuplicates leaves one reply of ours to each comment, and one denial for each author.
// Every dispatcher keeps the same one: the first by [keepOrder], and of those the oldest.
func (c *conversation) removeDuplicates(ctx context.Context) error {
	if c.postedSinceRead {
		if err := c.refresh(ctx); err != nil {
			return err
		}
	}
	replies := slices.SortedStableFunc(slices.Values(c.replies), func(a, b receipt.Reply) int {
		return slices.Index(keepOrder, a.Status) - slices.Index(keepOrder, b.Status)
	})
	keptFor := make(map[int64]receipt.Reply)    // by the comment that it answers
	keptDenial := make(map[int64]receipt.Reply) // by the author whom it denies
	for _, r := range replies {
		if r.By.Login != c.self {
			continue
		}
		kept, isDuplicate := keptFor[r.Comment]
		if !isDuplicate && r.Status == receipt.Denied {
			kept, isDuplicate = keptDenial[r.Author]
		}
		if isDuplicate {
			if err := c.deleteDuplicate(ctx, r, kept); err != nil {
				return err
			}
			continue
		}
		keptFor[r.Comment] = r
		if r.Status == receipt.Denied {
			keptDenial[r.Author] = r
		}
	}
	return nil
}

// deleteDuplicate deletes a reply that repeats another, unless one of them has been edited.
// A writer could otherwise disguise a reply as a duplicate, and have us erase it without a trace of who did that.
func (c *conversation) deleteDuplicate(ctx context.Context, duplicate, kept receipt.Reply) error {
	for _, id := range []int64{duplicate.ID, kept.ID} {
		comment, err := c.lookUp(ctx, id)
		edited := false
		if err == nil {
			edited, err = c.client.Edited(ctx, comment)
		}
		if edited || c.isGone(ctx, id, err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return c.client.DeleteComment(ctx, duplicate.ID)
}

// isGone reports whether asking about a comment failed because another dispatcher has just deleted it.
func (c *conversation) isGone(ctx context.Context, id int64, err error) bool {
	if err != nil && !errors.Is(err, api.ErrNoComment) {
		_, err = c.client.Comment(ctx, id)
	}
	return errors.Is(err, api.ErrNoComment)
}
