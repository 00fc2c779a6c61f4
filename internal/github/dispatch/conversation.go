package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	lag    time.Duration // see [Options.Lag]

	// newest is the latest comment that we know the thread to have. A list that ends before it is stale.
	newest int64

	comments []api.Comment
	replies  []receipt.Reply

	postedSinceRead    bool
	replyMayArriveLate bool // posting a reply failed in a way that does not rule out its arrival
	locked             bool // GitHub takes no replies here
}

func (d *Dispatcher) newConversation(number int) conversation {
	return conversation{client: d.github, self: d.Self, number: number, lag: d.Lag}
}

// refresh reads the conversation from GitHub.
func (c *conversation) refresh(ctx context.Context) error {
	comments, err := c.readFresh(ctx)
	if err != nil {
		return err
	}
	c.comments = comments
	c.replies = receipt.Find(comments)
	c.postedSinceRead = false
	return nil
}

// readFresh lists the comments, up to the newest that we know of or beyond.
// A list that ends earlier could hide a command that must run first, or a reply.
func (c *conversation) readFresh(ctx context.Context) ([]api.Comment, error) {
	for staleReads := 0; ; staleReads++ {
		comments, err := c.client.Comments(ctx, c.number)
		if err != nil {
			return nil, err
		}
		if c.newest == 0 || len(comments) > 0 && comments[len(comments)-1].ID >= c.newest {
			return comments, nil
		}
		_, err = c.client.Comment(ctx, c.newest)
		switch {
		case errors.Is(err, api.ErrNoComment) && staleReads > 0: // after a pause, it is not just too new to be found
			return comments, nil
		case err != nil && !errors.Is(err, api.ErrNoComment):
			return nil, err
		case staleReads == maxStaleReads:
			return nil, fmt.Errorf("read the comments on #%d: %w", c.number, api.ErrStale)
		}
		if err := api.Sleep(ctx, stalePause(c.lag)); err != nil {
			return nil, err
		}
	}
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
	return slices.ContainsFunc(c.replies, func(r receipt.Reply) bool { return r.Comment == comment.ID && r.Status.Final() })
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
// In a locked thread it does nothing, so that the comments after this one are not held up.
func (c *conversation) post(ctx context.Context, to api.Comment, r *reply) error {
	for attempt := 1; !c.locked; attempt++ {
		posted, err := c.client.AddComment(ctx, c.number, r.render(to))
		if err == nil {
			return c.addReply(posted)
		}
		if c.locked = errors.Is(err, api.ErrLocked); c.locked {
			break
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
	return nil
}

// addReply takes note of a reply that we have just posted.
func (c *conversation) addReply(posted api.Comment) error {
	if !posted.User.IsBot() {
		return fmt.Errorf("the reply was posted as %s, so it cannot be told from a forgery; "+
			"use GITHUB_TOKEN or an App's token", posted.User.Login)
	}
	c.self, c.newest = posted.User.Login, posted.ID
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
// That one goes too if it only repeats another bot's, as when the App and the Action answer at once.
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
		if !isDuplicate {
			kept, isDuplicate = c.repeatedBy(r)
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

// repeatedBy returns the reply of another bot that a reply of ours only repeats, if there is one: the
// first final reply to the same comment, if it says the same. A reply that the check may need repeats none,
// because the other bot's may be forged, or may not count there.
func (c *conversation) repeatedBy(ours receipt.Reply) (receipt.Reply, bool) {
	i := slices.IndexFunc(c.replies, func(r receipt.Reply) bool { return r.Comment == ours.Comment && r.Status.Final() })
	if i < 0 || c.replies[i].By.Login == c.self || ours.IsEvidence() {
		return receipt.Reply{}, false
	}
	first := c.replies[i]
	return first, first.Status == ours.Status || first.Status.CarriedOut() && ours.Status.CarriedOut() || ours.Status == receipt.Failed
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
		if edited || errors.Is(err, api.ErrNoComment) { // another dispatcher may just have deleted it
			return nil
		}
		if err != nil {
			return err
		}
	}
	return c.client.DeleteComment(ctx, duplicate.ID)
}
