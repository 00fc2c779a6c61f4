package proof

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/stateward/stateward/internal/github/api"
)

// noLimit is greater than the id of any comment.
const noLimit = math.MaxInt64

// A tampering is an edit or a deletion of a comment by someone other than its author.
type tampering struct {
	api.TimelineItem
	by []api.User

	// place is the id of the edited comment, or of the last comment that was posted before the deletion.
	place int64
}

// tamperings returns those of a pull request. GitHub is not asked for those of an issue.
func (t *thread) tamperings() []tampering {
	if t.history == nil {
		return nil
	}
	var found []tampering
	var place int64
	for _, item := range t.history.Timeline {
		by := []api.User{item.DeletedBy}
		if !item.Deleted {
			place, by = item.CommentID, slices.Clone(item.Editors)
		}
		by = slices.DeleteFunc(by, func(u api.User) bool { return u == item.Author })
		if len(by) > 0 {
			found = append(found, tampering{TimelineItem: item, by: by, place: place})
		}
	}
	return found
}

// tamperedSince says who may have hidden an owner's word that came after a comment, or returns "" if nobody has.
func (s *search) tamperedSince(ctx context.Context, c comment) (string, error) {
	for _, t := range s.threadsAgainst(c) {
		if reason, err := s.tamperedIn(ctx, t, c.Comment); reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}

// tamperedIn is [search.tamperedSince] for one thread.
func (s *search) tamperedIn(ctx context.Context, t *thread, c api.Comment) (string, error) {
	for _, event := range t.tamperings() {
		if event.place < c.ID && !event.At.After(c.CreatedAt) {
			continue
		}
		culprit, found, err := s.outsiderIn(ctx, event)
		if err != nil {
			return "", err
		}
		if found {
			return event.describe(culprit, t.number), nil
		}
	}
	return "", nil
}

// outsiderIn returns an account that is no owner and has tampered with a comment, if that comment is an owner's.
func (s *search) outsiderIn(ctx context.Context, event tampering) (_ api.User, found bool, _ error) {
	if reason, err := s.notFromOwner(ctx, api.Comment{User: event.Author}); reason != "" || err != nil {
		return api.User{}, false, err
	}
	for _, user := range event.by {
		if reason, err := s.notFromOwner(ctx, api.Comment{User: user}); reason != "" || err != nil {
			return user, err == nil, err
		}
	}
	return api.User{}, false, nil
}

func (event tampering) describe(culprit api.User, pull int) string {
	verb := "edited"
	if event.Deleted {
		verb = "deleted"
	}
	return fmt.Sprintf("%s, who is no owner, has since %s a comment of %s on pull request %d, which may have taken it back",
		cmp.Or(culprit.Login, "an unknown account"), verb, event.Author.Login, pull)
}

// replyRemovedBetween reports whether, between two comments, a bot's comment was edited or deleted by another account.
func (t *thread) replyRemovedBetween(first, last int64) bool {
	return slices.ContainsFunc(t.tamperings(), func(event tampering) bool {
		return event.Author.IsBot() && first <= event.place && event.place < last
	})
}
