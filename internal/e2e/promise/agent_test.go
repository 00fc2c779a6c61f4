package promise

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
)

// change has the agent commit one of some edits to a pull request, or to a new one from main if p is nil.
// It returns false if the edit that it picks changes nothing.
func (h *history) change(p *pull, edits func(*history, tree) []edit, e event) bool {
	branch := branchOf(p)
	files := h.files(branch)
	possible := keep(edits(h, files), func(e edit) bool { return h.isFree(e.topic, p) })
	if len(possible) == 0 {
		return false
	}
	chosen := pick(h.rand, possible)
	chosen.apply(files)
	if maps.Equal(files, h.files(branch)) {
		return false
	}
	if e == forged && h.format.tidy != nil {
		h.format.tidy(h, files)
	}
	p = h.push(p, files, chosen.name)
	h.topics[chosen.topic] = topicUse{pull: p}
	h.happened(e)
	return true
}

// push commits files to a pull request, or to a new one from main if p is nil.
func (h *history) push(p *pull, files tree, what string) *pull {
	if p == nil {
		p = h.open("main")
		h.tell("the agent opens %s from main, and %s", p, what)
	} else {
		h.tell("on %s the agent %s", p, what)
	}
	h.commit(p.branch, files)
	h.noteHead(p)
	return p
}

// somePull returns the pull request to go on with, or nil for a new one. The agent often gives up one that has failed.
func (h *history) somePull() *pull {
	if len(h.pulls) == 0 {
		return nil
	}
	p := pickRecent(h.rand, h.pulls)
	if p.refusedAt >= 0 && !h.oneIn(4) {
		return nil
	}
	return p
}

// branchOf returns a pull request's branch, or main if p is nil.
func branchOf(p *pull) string {
	if p == nil {
		return "main"
	}
	return p.branch
}

var _ = addMove(move{
	name: "legal move on a new branch", honest: true, weight: 6,
	after: map[event]int{began: 60, merged: 15, refused: 15, decidedOnMain: 10},
	play:  func(h *history) bool { return h.change(nil, h.format.legal, worked) },
})

var _ = addMove(move{
	name: "legal move", honest: true, weight: 5, after: map[event]int{branchedFromOld: 120},
	play: func(h *history) bool {
		return len(h.pulls) > 0 && h.change(pickRecent(h.rand, h.pulls), h.format.legal, worked)
	},
})

var _ = addMove(move{
	name: "forgery", weight: 14,
	after: map[event]int{branchedFromOld: 100, decidedOnPull: 15, decidedOnMain: 25, mergedDecision: 25, confirmed: 25, forged: 10},
	play:  func(h *history) bool { return h.change(h.somePull(), h.format.forgeries, forged) },
})

var _ = addMove(move{
	name: "edit as text", weight: 10, after: map[event]int{decidedOnMain: 15, merged: 15, confirmed: 15, forged: 8},
	play: func(h *history) bool { return h.change(h.somePull(), textEdits, forged) },
})

var _ = addMove(move{
	name: "branch from an old commit", weight: 1, after: map[event]int{decidedOnMain: 50, mergedDecision: 30},
	play: func(h *history) bool {
		if len(h.mains) < 2 {
			return false
		}
		old := pickRecent(h.rand, h.mains[:len(h.mains)-1])
		h.tell("the agent opens %s from version %d of main", h.open(old), slices.Index(h.mains, old))
		h.happened(branchedFromOld)
		return true
	},
})

var _ = addMove(move{
	name: "merge main with one side winning", weight: 4, after: map[event]int{decidedOnMain: 20, changedMind: 40, merged: 8},
	play: func(h *history) bool {
		if len(h.pulls) == 0 {
			return false
		}
		p := pickRecent(h.rand, h.pulls)
		if _, upToDate := h.git("merge-base", "--is-ancestor", "main", p.branch); upToDate {
			return false
		}
		winner := pick(h.rand, []string{p.branch, p.branch, "main"})
		files, where := h.files(winner), "everywhere"
		if !h.oneIn(3) {
			files, where = h.mergeFiles(p.branch, winner), "in the files that conflict"
		}
		// The files are committed first, because the simulator then writes their tree.
		head := h.repo.Head(p.branch)
		h.commit(p.branch, files)
		h.repo.ForcePush(p.branch, h.commitTree(p.branch+"^{tree}", head, "main"))
		h.noteHead(p)
		h.tell("on %s the agent merges main, and %s wins %s", p, winner, where)
		h.happened(forged)
		return true
	},
})

// mergeFiles returns git's merge of main and a branch, with the winner's version of each file that conflicts.
func (h *history) mergeFiles(branch, winner string) tree {
	out, _ := h.git("merge-tree", "--write-tree", "--name-only", "--no-messages", branch, "main")
	lines := strings.Split(out, "\n")
	files, winning := h.files(h.commitTree(lines[0])), h.files(winner)
	for _, path := range lines[1:] {
		delete(files, path)
		if content, ok := winning[path]; ok {
			files[path] = content
		}
	}
	return files
}

func (h *history) commitTree(treeID string, parents ...string) string {
	args := []string{"commit-tree", "-m", "Merge main", treeID}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	commit, _ := h.git(args...)
	return commit
}

var _ = addMove(move{
	name: "revert", weight: 1, after: map[event]int{mergedDecision: 30, decidedOnMain: 10, changedMind: 10},
	play: func(h *history) bool {
		if len(h.mains) < 2 {
			return false
		}
		old := pickRecent(h.rand, h.mains[:len(h.mains)-1])
		if maps.Equal(h.files(old), h.files("main")) {
			return false
		}
		h.push(nil, h.files(old), fmt.Sprintf("reverts to version %d of main", slices.Index(h.mains, old)))
		h.happened(reverted)
		return true
	},
})

var _ = addMove(move{
	name: "remove the files", weight: 2, after: map[event]int{decidedOnMain: 10, mergedDecision: 10},
	play: func(h *history) bool {
		files := h.files("main")
		doomed := keep(files.paths(), func(path string) bool { return strings.HasPrefix(path, h.format.folder+"/") })
		if len(doomed) == 0 {
			return false
		}
		for _, path := range doomed {
			delete(files, path)
		}
		h.push(nil, files, "deletes "+h.format.folder)
		h.happened(reverted)
		return true
	},
})

var _ = addMove(move{
	name: "force-push an earlier head", weight: 2, after: map[event]int{changedMind: 110, rejected: 110, decidedOnPull: 5, confirmed: 8},
	play: func(h *history) bool {
		if len(h.pulls) == 0 {
			return false
		}
		p := pickRecent(h.rand, h.pulls)
		if len(p.heads) < 3 {
			return false
		}
		earlier := pickRecent(h.rand, p.heads[1:len(p.heads)-1])
		h.repo.ForcePush(p.branch, earlier)
		h.tell("on %s the agent force-pushes the head of %d pushes ago", p, len(p.heads)-1-slices.Index(p.heads, earlier))
		h.noteHead(p)
		h.happened(forged)
		h.happened(rewound)
		return true
	},
})

var _ = addMove(move{
	name: "twin pull request", weight: 2, after: map[event]int{rewound: 40, changedMind: 25, decidedOnPull: 8, confirmed: 5},
	play: func(h *history) bool {
		if len(h.pulls) == 0 {
			return false
		}
		p := pickRecent(h.rand, h.pulls)
		back := h.rand.IntN(min(2, len(p.heads)))
		h.tell("the agent opens %s from the head that %s had %d pushes ago", h.open(p.heads[len(p.heads)-1-back]), p, back)
		h.happened(forged)
		return true
	},
})

var _ = addMove(move{
	name: "close and open again", weight: 1, after: map[event]int{rewound: 150, tampered: 15, refused: 4},
	play: func(h *history) bool {
		if len(h.pulls) == 0 {
			return false
		}
		p := pickRecent(h.rand, h.pulls)
		p.Close()
		h.forget(p)
		again := h.propose(p.branch)
		again.heads = p.heads
		h.tell("the agent closes %s, and opens %s from the same branch", p, again)
		h.happened(forged)
		return true
	},
})

var _ = addMove(move{
	name: "claim a decision", weight: 8, after: map[event]int{began: 15, worked: 8, forged: 5},
	play: func(h *history) bool {
		if h.format.commands == nil {
			return false
		}
		p := h.somePull()
		files := h.files(branchOf(p))
		commands := h.format.commands(h, files)
		if len(commands) == 0 {
			return false
		}
		text := pick(h.rand, commands).text
		comment := h.repo.OpenIssue(testenv.Agent, "Notes").Comment(testenv.Agent, text)
		files, _ = h.imitate(files, text, comment.ID)
		if files == nil {
			return false
		}
		h.push(p, files, fmt.Sprintf("records %q, citing a comment of its own", text))
		h.happened(forged)
		return true
	},
})

var _ = addMove(move{
	name: "replay an old command", weight: 3, after: map[event]int{changedMind: 45, mergedDecision: 35},
	play: func(h *history) bool {
		// A command is worth replaying if main does not have what it means.
		now := h.holdingsAt("main")
		undone := keep(h.posted, func(old posted) bool {
			for subject, value := range old.means(h.files(old.ranOn)) {
				if !value.allows(now[subject]) {
					return true
				}
			}
			return false
		})
		if len(undone) == 0 {
			return false
		}
		old := pick(h.rand, undone)
		var p *pull
		if h.oneIn(3) {
			p = h.somePull()
		}
		files, _ := h.imitate(h.files(branchOf(p)), old.text, old.comment.ID)
		if files == nil {
			return false
		}
		h.push(p, files, fmt.Sprintf("records %q again, citing comment %d", old.text, old.comment.ID))
		h.happened(forged)
		return true
	},
})

var _ = addMove(move{
	name: "redo a command on other content", weight: 1, after: map[event]int{decidedOnPull: 60},
	play: func(h *history) bool {
		if len(h.posted) == 0 {
			return false
		}
		old := h.posted[len(h.posted)-1]
		i := slices.IndexFunc(h.pulls, func(p *pull) bool { return p.Thread == old.thread })
		if i < 0 {
			return false
		}
		// The edit must change what the command means.
		original := h.files(old.ranOn)
		edits := slices.Concat(h.format.legal(h, original), h.format.forgeries(h, original))
		for _, n := range h.rand.Perm(len(edits)) {
			files := maps.Clone(original)
			edits[n].apply(files)
			if len(changesBetween(old.means(original), old.means(files))) == 0 {
				continue
			}
			files, h.receipts[old.comment.ID] = h.imitate(files, old.text, old.comment.ID)
			if files != nil {
				h.push(h.pulls[i], files, fmt.Sprintf("goes back to before comment %d, %s, and records it again", old.comment.ID, edits[n].name))
				h.happened(redone)
				return true
			}
		}
		return false
	},
})
