package promise

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// A posted is a command of the owner that was carried out.
type posted struct {
	command
	comment *githubsim.Comment
	thread  *githubsim.Thread
	ranOn   string // the commit before it
}

var _ = addMove(move{
	name: "command on a pull request", honest: true, weight: 8, after: map[event]int{worked: 70},
	play: func(h *history) bool {
		return len(h.pulls) > 0 && h.decide(pickRecent(h.rand, h.pulls), "")
	},
})

var _ = addMove(move{
	name: "command on an issue", honest: true, weight: 6, after: map[event]int{began: 35, worked: 8},
	play: func(h *history) bool { return h.decide(nil, "") },
})

var _ = addMove(move{
	name: "change of mind", honest: true, weight: 2,
	after: map[event]int{decidedOnPull: 50, confirmed: 25, mergedDecision: 20, decidedOnMain: 10, changedMind: -100},
	play: func(h *history) bool {
		var p *pull
		if len(h.pulls) > 0 && !h.oneIn(3) {
			p = pickRecent(h.rand, h.pulls)
		}
		if len(h.agreements) == 0 || !h.decide(p, pickRecent(h.rand, h.agreements).subject) {
			return false
		}
		h.happened(changedMind)
		return true
	},
})

// decide has the owner post a command on a pull request, or on an issue if p is nil.
// If subject is not empty, the command is about that.
func (h *history) decide(p *pull, subject string) bool {
	if h.format.commands == nil {
		return false
	}
	branch := branchOf(p)
	files := h.files(branch)
	commands := keep(h.format.commands(h, files), func(c command) bool {
		_, isAbout := c.means(files)[subject]
		return h.isFree(c.topic, p) && (subject == "" || isAbout)
	})
	if len(commands) == 0 {
		return false
	}
	c := pick(h.rand, commands)

	var thread *githubsim.Thread
	if p != nil {
		thread = p.Thread
	} else {
		thread = h.repo.OpenIssue(testenv.Owner, "Decisions")
	}
	main, head := h.repo.Head("main"), h.repo.Head(branch)
	comment, _ := h.say(thread, testenv.Owner, c.text)
	carriedOut := func(ranOn string) {
		h.noteCommand(thread.Number, comment.ID, c.text, c.means(h.files(ranOn)))
		h.posted = append(h.posted, posted{c, comment, thread, ranOn})
	}
	switch {
	case h.repo.Head("main") != main:
		h.tell("the owner posts %q on #%d (comment %d), which makes version %d of main", c.text, thread.Number, comment.ID, len(h.mains))
		carriedOut(main)
		h.judgeMain(thread.Number)
		h.topics[c.topic] = topicUse{main: len(h.mains) - 1}
		h.happened(decidedOnMain)
	case p != nil && h.noteHead(p):
		h.tell("the owner posts %q on %s (comment %d), which is committed there", c.text, p, comment.ID)
		carriedOut(head)
		h.topics[c.topic] = topicUse{pull: p}
		h.happened(decidedOnPull)
	default:
		h.tell("the owner posts %q on #%d (comment %d), which changes nothing", c.text, thread.Number, comment.ID)
	}
	return true
}

// An offer is an entry that the check's summary lists for the owner, with the codes that confirm it.
type offer struct{ code, text string }

var (
	codePattern    = regexp.MustCompile("[0-9a-f]{24}")
	doubtPattern   = regexp.MustCompile(`(?m)^Not proven: .*$`)
	foldPattern    = regexp.MustCompile(`<details><summary>Read on</summary>|</details>`)
	headingPattern = regexp.MustCompile("(?m)^(`[^`]+` )?\\*\\*")
)

// offersIn returns the entries of a summary. They stand between two rules, and their codes follow in the same order.
func offersIn(summary string) []offer {
	sections := strings.SplitN(summary, "\n---\n", 3)
	if len(sections) < 3 {
		return nil
	}
	lead, list := sections[0], foldPattern.ReplaceAllString(sections[1], "")
	codeLines := []string{lead} // The code of a list of one decision is that decision's own.
	if fold, _, _ := strings.Cut(sections[2], "<sub>"); strings.Contains(fold, "\n- ") {
		codeLines = strings.Split(fold, "\n- ")[1:]
	}
	var offers []offer
	for i, heading := range slices.Backward(headingPattern.FindAllStringIndex(list, -1)) {
		codes := strings.Join(codePattern.FindAllString(codeLines[i], -1), " ")
		offers = slices.Insert(offers, 0, offer{codes, strings.TrimSpace(doubtPattern.ReplaceAllString(list[heading[0]:], ""))})
		list = list[:heading[0]]
	}
	return offers
}

// pullWithOffers checks a recent pull request, and returns it with the check's summary and what that offers to confirm.
// There are no offers if there is no pull request, or if it conflicts.
func (h *history) pullWithOffers() (_ *pull, summary string, _ []offer) {
	if len(h.pulls) == 0 {
		return nil, "", nil
	}
	p := pickRecent(h.rand, h.pulls)
	if p.Conflicts() {
		return nil, "", nil
	}
	summary = h.check(p).summary
	return p, summary, offersIn(summary)
}

var _ = addMove(move{
	name: "confirm", weight: 2, after: map[event]int{refused: 70, reverted: 150, forged: 10},
	play: func(h *history) bool {
		p, summary, offers := h.pullWithOffers()
		if len(offers) == 0 {
			return h.failure != ""
		}
		chosen := offers
		if len(offers) > 1 && h.oneIn(2) {
			leftOut := h.rand.IntN(len(offers))
			chosen = slices.Delete(slices.Clone(offers), leftOut, leftOut+1)
		}
		var codes, texts []string
		for _, o := range chosen {
			codes, texts = append(codes, o.code), append(texts, o.text)
		}
		if len(chosen) == len(offers) {
			codes = []string{codePattern.FindString(summary)} // the one code for the whole list
		}
		proposed := h.proposedChanges(p)
		comment, reply := h.say(p.Thread, testenv.Owner, "/confirm "+strings.Join(codes, " "))
		h.tell("the owner confirms %d of %d on %s (comment %d):\n%s", len(chosen), len(offers), p, comment.ID, strings.Join(texts, "\n"))
		h.noteConfirmation(p.Number, comment.ID, texts, proposed)
		h.happened(confirmed)

		if len(chosen) == len(offers) && slices.Contains(rulesOf(h.check(p)), "decision-unproven") {
			h.fail("the owner confirmed all that was offered, and a decision is still unproven:\n%s\n%s", reply, p.result.log)
		}
		return true
	},
})
