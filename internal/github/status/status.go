// Package status keeps the one comment on a pull request that says what waits for the owner.
//
// The comment starts with a hidden marker (marker.go), from which the dashboard
// learns what waits without checking the pull request. No proof rests on the
// comment: the code in it is a digest, which the check computes for itself.
//
// The oldest status comment is the one that is kept. The Action and the App write
// the same text, so each edits the other's comment, and neither has to trust it.
package status

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
)

// GitHub is what a [Keeper] needs of a repository. The methods are documented in the package api.
type GitHub interface {
	Self(ctx context.Context) string
	Comments(ctx context.Context, thread int) ([]api.Comment, error)
	Edited(ctx context.Context, c api.Comment) (bool, error)
	AddComment(ctx context.Context, thread int, body string) (api.Comment, error)
	EditComment(ctx context.Context, id int64, body string) error
	DeleteComment(ctx context.Context, id int64) error
}

// A Keeper keeps the status comment of one pull request.
type Keeper struct {
	GitHub GitHub
	Pull   api.Pull
	Bots   config.Bots // the setting bots; if it is nil, any bot may be another stateward

	// MayAdd is false if only a comment that exists already is kept up to date.
	MayAdd bool

	// IsCurrent reports whether the text is still about the pull request's head. It is asked just before a write.
	IsCurrent func(context.Context) (bool, error)

	// Changed, if it is not nil, is called after a write that changed the marker, which is what the dashboard shows.
	Changed func(context.Context)
}

// Keep makes the status comment say what waits, given the pull request's comments.
// It asks GitHub for nothing if the comment says that already, or if there is none and nothing waits.
func (k Keeper) Keep(ctx context.Context, comments []api.Comment, waiting Waiting, text string) error {
	body := waiting.Marker() + text
	found := k.find(ctx, comments)
	isWanted := len(found) > 0 || k.MayAdd && waiting.Any()
	if !isWanted || len(found) == 1 && says(found[0], body) {
		return nil
	}
	if current, err := k.IsCurrent(ctx); !current || err != nil {
		return err
	}
	markerChanges := len(found) == 0 || !strings.HasPrefix(found[0].Body, waiting.Marker())
	if len(found) == 0 {
		if _, err := k.GitHub.AddComment(ctx, k.Pull.Number, body); err != nil {
			return err
		}
		// Another run may have added one at the same time.
		comments, err := k.GitHub.Comments(ctx, k.Pull.Number)
		if found = k.find(ctx, comments); err != nil || len(found) == 0 {
			return err
		}
	}
	if !says(found[0], body) {
		if err := k.GitHub.EditComment(ctx, found[0].ID, body); err != nil {
			return err
		}
	}
	if markerChanges && k.Changed != nil {
		k.Changed(ctx)
	}
	return k.removeDuplicates(ctx, found[1:])
}

// says reports whether a comment has a text. GitHub may trim the ends of what it stores.
func says(c api.Comment, body string) bool {
	return strings.TrimSpace(c.Body) == strings.TrimSpace(body)
}

// find returns the status comments, oldest first.
func (k Keeper) find(ctx context.Context, comments []api.Comment) []api.Comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c api.Comment) bool {
		_, hasMarker := Read(c.Body)
		return !hasMarker || !k.mayBeStateward(ctx, c.User)
	})
}

// mayBeStateward reports whether an account is ours, or may be that of the Action or the App beside us.
// A person is neither, and nor is another bot that opened the pull request.
func (k Keeper) mayBeStateward(ctx context.Context, author api.User) bool {
	if !author.IsBot() {
		return false
	}
	if k.Bots.Admits(author.Login, k.Pull.Author.Login) {
		return true
	}
	return author.Login == k.GitHub.Self(ctx)
}

// removeDuplicates deletes those of some status comments that are ours. It leaves an edited one,
// which may be a reply that someone has disguised, so that deleting it would hide their edit.
func (k Keeper) removeDuplicates(ctx context.Context, duplicates []api.Comment) error {
	for _, c := range duplicates {
		if c.User.Login != k.GitHub.Self(ctx) {
			continue
		}
		edited, err := k.GitHub.Edited(ctx, c)
		if err == nil && !edited {
			err = k.GitHub.DeleteComment(ctx, c.ID)
		}
		if err != nil && !errors.Is(err, api.ErrNoComment) { // another check may just have deleted it
			return err
		}
	}
	return nil
}
