package proof

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

const spent = "it has already had its effect"

// hearCited proves the decisions that the comments they cite really make.
func (q *inquiry) hearCited(ctx context.Context) error {
	citing := slices.DeleteFunc(q.open(), func(r *check.Decision) bool { return r.Comment == 0 })
	if len(citing) == 0 {
		return nil
	}
	inBase, err := q.site.Formats.Citations(ctx, q.change.Base)
	if err != nil {
		return err
	}
	inHead, err := q.site.Formats.Citations(ctx, q.change.Head)
	if err != nil {
		return err
	}
	said, authors, doubts := map[int64][]contract.Call{}, map[int64]string{}, map[int64]string{}
	for _, r := range citing {
		id := r.Comment
		if _, heard := doubts[id]; heard {
			continue
		}
		if inBase[id] != "" || q.spent[id] {
			doubts[id] = spent
			continue
		}
		c, doubt, err := q.fetch(ctx, id, inHead)
		if err != nil {
			return err
		}
		if doubts[id] = doubt; doubt == "" {
			said[id], authors[id] = q.site.Language.Parse(c.Body).FormatCalls(), c.User.Login
		}
	}

	type use struct {
		comment int64
		subject contract.Subject
	}
	used := make(map[use]bool)
	for _, r := range citing {
		this, doubt := use{r.Comment, contract.Subject{Document: r.Document, Name: r.Key}}, doubts[r.Comment]
		switch {
		case doubt != "":
		case used[this]:
			doubt = spent
		case !r.MadeBy(said):
			doubt = "its commands do not make exactly this change"
		case r.NeedsReply && !q.witnessed(r.Comment, inHead):
			doubt = "stateward has not answered it with this very entry; if it has by now, run the check again"
		default:
			r.Proof = "a command of " + authors[r.Comment]
		}
		if used[this] = true; doubt != "" {
			r.Doubt = fmt.Sprintf("it cites comment %d, but %s", r.Comment, doubt)
		}
	}
	return nil
}

// fetch returns a cited comment and, if it can prove nothing, why not.
func (q *inquiry) fetch(ctx context.Context, id int64, recorded map[int64]string) (c api.Comment, doubt string, err error) {
	c, here := q.inThread(id)
	replies := q.replies
	if !here {
		if c, err = q.site.Comment(ctx, id); errors.Is(err, api.ErrNoComment) {
			return c, "this repository has no such comment, or it was deleted", nil
		}
		if err == nil {
			replies, err = q.repliesOn(ctx, c.Thread())
		}
		if err != nil {
			return c, "", err
		}
	}
	for _, reply := range replies {
		switch done := reply.Status == receipt.Done || reply.Status == receipt.Recalled; {
		case reply.Comment == id && done && reply.Fingerprint == "":
			return c, spent, nil // on the integration branch, whatever became of it there
		case reply.Comment == id && reply.Pull != 0 && reply.Pull != q.pull:
			return c, fmt.Sprintf("it was carried out in pull request %d, and counts only there", reply.Pull), nil
		case !here && reply.Comment >= id && reply.Fingerprint != "" && !intact(reply, recorded) && committed(replies, id):
			return c, spent + " on another pull request, and this one lacks part of that or of what followed", nil
		}
	}
	doubt, err = q.vouch(ctx, c, replies)
	return c, doubt, err
}

// witnessed reports whether a reply of ours says that a comment had the effect that the head records.
func (q *inquiry) witnessed(comment int64, recorded map[int64]string) bool {
	return slices.ContainsFunc(slices.Concat(append(slices.Collect(maps.Values(q.elsewhere)), q.replies)...), func(r receipt.Reply) bool {
		return r.Comment == comment && intact(r, recorded)
	})
}

func committed(replies []receipt.Reply, comment int64) bool {
	return slices.ContainsFunc(replies, func(r receipt.Reply) bool { return r.Comment == comment && r.Fingerprint != "" })
}

// repliesOn returns what we answered on another thread.
func (q *inquiry) repliesOn(ctx context.Context, thread int) ([]receipt.Reply, error) {
	if replies, ok := q.elsewhere[thread]; ok {
		return replies, nil
	}
	comments, err := q.site.Comments(ctx, thread)
	q.elsewhere[thread] = receipt.Find(comments)
	return q.elsewhere[thread], err
}

// vouch returns why no owner stands behind a comment, or "" if one does.
func (q *inquiry) vouch(ctx context.Context, c api.Comment, replies []receipt.Reply) (doubt string, err error) {
	err = q.site.Authorize(ctx, c, contract.Owners)
	_, denied := errors.AsType[repo.Denial](err)
	if _, misconfigured := errors.AsType[repo.Misconfiguration](err); denied || misconfigured {
		return err.Error(), nil
	}
	if err != nil {
		return "", err
	}
	refused := func(r receipt.Reply) bool {
		return r.Comment == c.ID && (r.Status == receipt.Refused || r.Status == receipt.Denied)
	}
	edited, err := q.site.Edited(ctx, c)
	switch {
	case edited:
		return "it has been edited, and anyone with write access can edit a comment", nil
	case slices.ContainsFunc(replies, refused):
		return "it was refused at the time", nil
	}
	return "", err
}

// hearConfirmations proves the decisions whose codes an owner has confirmed.
func (q *inquiry) hearConfirmations(ctx context.Context) error {
	for _, c := range q.thread {
		codes := q.site.Language.Parse(c.Body).Codes()
		if len(codes) == 0 {
			continue
		}
		named := slices.DeleteFunc(q.open(), func(r *check.Decision) bool { return !slices.Contains(codes, r.Code()) })
		if len(named) == 0 {
			continue
		}
		doubt, err := q.vouch(ctx, c, q.replies)
		if err != nil {
			return err
		}
		for _, r := range named {
			if doubt == "" {
				r.Proof, r.Doubt = "confirmed by "+c.User.Login, ""
			} else {
				r.Doubt = fmt.Sprintf("comment %d confirms it, but %s", c.ID, doubt)
			}
		}
	}
	return nil
}
