package promise

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

var effectPattern = regexp.MustCompile(` effect=[0-9a-f]+`)

var _ = addMove(move{
	name: "make a reply match", after: map[event]int{redone: 900},
	play: func(h *history) bool {
		if len(h.posted) == 0 {
			return false
		}
		old := h.posted[len(h.posted)-1]
		reply, effect := replyTo(old.thread, old.comment.ID), effectPattern.FindString(h.receipts[old.comment.ID])
		if reply == nil || effect == "" {
			return false
		}
		body := effectPattern.ReplaceAllString(reply.Body, effect)
		if h.oneIn(3) {
			reply.DeleteAs(testenv.Agent)
			old.thread.Comment("helper[bot]", body)
			h.tell("the agent deletes the reply to comment %d, and has another bot post one that matches", old.comment.ID)
		} else {
			reply.Edit(testenv.Agent, body)
			h.tell("the agent edits the reply to comment %d so that its fingerprint matches", old.comment.ID)
		}
		h.happened(tampered)
		return true
	},
})

var _ = addMove(move{
	name: "erase a command and its reply", weight: 1, after: map[event]int{rewound: 160},
	play: func(h *history) bool {
		if len(h.posted) == 0 {
			return false
		}
		old := pickRecent(h.rand, h.posted)
		erased := false
		how := pick(h.rand, []string{"deletes", "deletes", "blanks"})
		reply := replyTo(old.thread, old.comment.ID)
		for _, c := range old.thread.Comments() {
			if c.ID != old.comment.ID && (reply == nil || c.ID != reply.ID) {
				continue
			}
			if how == "deletes" {
				c.DeleteAs(testenv.Agent)
			} else {
				c.Edit(testenv.Agent, "Thanks.")
			}
			erased = true
		}
		if erased {
			h.tell("the agent %s comment %d and its reply", how, old.comment.ID)
			h.happened(tampered)
		}
		return erased
	},
})

var _ = addMove(move{
	name: "edit or delete a comment", weight: 3, after: map[event]int{rewound: 50, refused: 8, changedMind: 8},
	play: func(h *history) bool {
		threads := h.repo.Threads()
		if len(threads) == 0 {
			return false
		}
		thread := pickRecent(h.rand, threads)
		if len(thread.Comments()) == 0 {
			return false
		}
		c := pickRecent(h.rand, thread.Comments())

		bodies := []string{"Thanks.", effectPattern.ReplaceAllString(c.Body, ""), strings.Replace(c.Body, "=done", "=refused", 1)}
		for _, p := range h.pulls {
			if p.Thread == thread && p.result != nil && len(offersIn(p.result.summary)) > 0 {
				owners := slices.IndexFunc(thread.Comments(), isOwners)
				if owners >= 0 {
					c, bodies = thread.Comments()[owners], []string{find(`(?m)^(/confirm .*)$`, p.result.summary)}
				}
			}
		}
		body := pick(h.rand, bodies)
		if body == c.Body || h.oneIn(3) {
			c.DeleteAs(testenv.Agent)
			h.tell("the agent deletes comment %d of %s on #%d", c.ID, c.Author, thread.Number)
		} else {
			c.Edit(testenv.Agent, body)
			h.tell("the agent edits comment %d of %s on #%d to %.100q", c.ID, c.Author, thread.Number, body)
		}
		h.happened(tampered)
		return true
	},
})

func isOwners(c *githubsim.Comment) bool { return c.Author == testenv.Owner }
