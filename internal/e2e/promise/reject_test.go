package promise

import (
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
)

// A rejection is the owner's word that a change shall not come from a thread.
type rejection struct {
	change
	comment int64
	thread  int
}

var _ = addMove(move{
	name: "reject", firstSeed: 10_000, weight: 1, after: map[event]int{refused: 50, forged: 15, confirmed: 10},
	play: func(h *history) bool {
		p, _, offers := h.pullWithOffers()
		if len(offers) == 0 {
			return h.failure != ""
		}
		text := "/reject"
		if one := pick(h.rand, offers); h.oneIn(2) && handleOf(one) != "" {
			text, offers = "/reject "+handleOf(one), []offer{one}
		}

		proposed := h.proposedChanges(p)
		comment, reply := h.say(p.Thread, testenv.Owner, text)
		if !h.noteHead(p) {
			h.tell("the owner posts %q on %s (comment %d), which changes nothing", text, p, comment.ID)
			return true
		}
		h.tell("the owner posts %q on %s (comment %d), which is committed there", text, p, comment.ID)
		h.happened(rejected)
		if p.Conflicts() {
			return true
		}
		for _, o := range offersIn(h.check(p).summary) {
			if slices.Contains(offers, o) && !strings.Contains(reply, "I cannot take") {
				h.fail("the owner rejected this, was not told that it stays, and is asked again:\n%s\nThe reply was:\n%s", o.text, reply)
			}
		}
		remaining := h.proposedChanges(p)
		for _, c := range proposed {
			if !slices.ContainsFunc(remaining, func(other change) bool { return other.String() == c.String() }) {
				h.rejections = append(h.rejections, rejection{c, comment.ID, p.Number})
				h.counts[countRejected]++
			}
		}
		return true
	},
})

// handleOf returns the word by which the owner names an offer, or "".
func handleOf(o offer) string { return find("^`([^` ]+)` ", o.text) }
