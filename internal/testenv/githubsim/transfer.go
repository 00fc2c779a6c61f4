package githubsim

import (
	"slices"
	"time"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/graphql"
)

// Transfer moves an issue to another repository, and returns it as it is there.
//
// As on GitHub, its comments are made anew, with new ids and their old times. Nothing on them
// says where they came from; only the issue's timeline has the transfer. The old issue is closed.
func (t *Thread) Transfer(to *Repo) *Thread {
	defer t.lock()()
	if t.pull != nil {
		misuse("#%d is a pull request, which cannot be transferred", t.Number)
	}
	moved := to.openThread(t.author.Login, t.title)
	moved.body, moved.created, moved.transferred = t.body, t.created, to.server.Now()
	for _, old := range t.comments {
		moved.addComment(old.author, old.body, func(c *comment) { c.created, c.updated = old.created, old.updated })
	}
	t.close()
	return moved
}

type transferResolver struct {
	Typename  string
	CreatedAt time.Time
}

// TimelineItems serves only the transfer.
func (i issueResolver) TimelineItems(args timelineArguments) (*graphql.Connection[any], *graphql.Error) {
	var transfers []time.Time
	if !i.thread.transferred.IsZero() && (args.ItemTypes == nil || slices.Contains(args.ItemTypes, "TRANSFERRED_EVENT")) {
		transfers = append(transfers, i.thread.transferred)
	}
	return graphql.Paginate(args.Page, transfers, func(at time.Time) any { return transferResolver{"TransferredEvent", at} })
}
