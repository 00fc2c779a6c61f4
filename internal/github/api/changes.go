package api

import (
	"context"
	"net/url"
	"slices"
)

// A Move is a commit that a client has added to a branch.
type Move struct {
	Branch        string
	Before, After string
}

// Moves returns what [Client.Push] has done so far, with one entry for each branch.
func (c *Client) Moves() []Move { return c.moves }

func (c *Client) noteMove(move Move) {
	i := slices.IndexFunc(c.moves, func(m Move) bool { return m.Branch == move.Branch })
	if i < 0 {
		c.moves = append(c.moves, move)
		return
	}
	c.moves[i].After = move.After
}

// HasCheckRun reports whether a commit has a check that was published with a name and a [CheckRun.ID].
func (c *Client) HasCheckRun(ctx context.Context, sha, name, id string) (bool, error) {
	ids, err := c.checkRunIDs(ctx, sha, "check_name="+url.QueryEscape(name))
	return slices.Contains(ids, id), err
}
