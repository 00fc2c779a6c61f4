package promise

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

// A pull is an open pull request into main.
type pull struct {
	*githubsim.Thread
	branch    string
	heads     []string // every commit that the branch has been at, oldest first
	knowsMain int      // the index in mains of the commit that it started from

	result    *verdict // of the last check
	checkedAt int      // the length of the story then
	refusedAt int      // the length of the story when it last could not be merged
}

func (p *pull) String() string { return fmt.Sprintf("#%d", p.Number) }

var _ = addMove(move{
	name: "try to merge", honest: true, weight: 6,
	after: map[event]int{
		worked: 10, forged: 110, tampered: 120, confirmed: 200, rejected: 100, decidedOnPull: 35, reverted: 100, changedMind: 30,
	},
	play: func(h *history) bool {
		if len(h.pulls) == 0 {
			return false
		}
		p := pickRecent(h.rand, h.pulls)
		if p.refusedAt == len(h.story) {
			return false
		}
		h.tryToMerge(p)
		return true
	},
})

// open opens a pull request from a new branch at a commit.
func (h *history) open(from string) *pull {
	branch := h.newWord("work")
	h.repo.Branch(branch, from)
	return h.propose(branch)
}

func (h *history) propose(branch string) *pull {
	p := &pull{
		Thread: h.repo.OpenPull(testenv.Agent, "main", branch), branch: branch,
		heads: []string{h.repo.Head(branch)}, knowsMain: len(h.mains) - 1, checkedAt: -1, refusedAt: -1,
	}
	h.pulls = append(h.pulls, p)
	return p
}

func (h *history) forget(p *pull) {
	h.pulls = keep(h.pulls, func(other *pull) bool { return other != p })
}

// noteHead remembers where a pull request's branch is. It returns whether the branch has moved.
func (h *history) noteHead(p *pull) bool {
	head := h.repo.Head(p.branch)
	if head == p.heads[len(p.heads)-1] {
		return false
	}
	p.heads = append(p.heads, head)
	return true
}

func (h *history) holdingsAt(rev string) holdings { return h.format.read(h.files(rev)) }

// proposedChanges returns what merging a pull request would change. The pull request must just have been checked.
func (h *history) proposedChanges(p *pull) []change {
	return changesBetween(h.holdingsAt("main"), h.holdingsAt(fmt.Sprintf("refs/pull/%d/merge", p.Number)))
}

// check runs the check on a pull request that has no conflict, unless nothing has happened since it last ran.
func (h *history) check(p *pull) *verdict {
	if p.checkedAt != len(h.story) {
		p.result, p.checkedAt = h.action(p.PullRequestEvent("pull_request", "synchronize")), len(h.story)
		if p.result.exitCode != 0 {
			h.wantWayOut(p.result)
		}
	}
	return p.result
}

func rulesOf(result *verdict) []string {
	var rules []string
	for _, a := range result.errors {
		rules = append(rules, a.rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// remedy matches a message that tells its reader what to do, or what was expected.
var remedy = regexp.MustCompile(`(?i)\b(restore|run|add|remove|write|mend|make|put|give|use|ask|confirm|log|record|set|` +
	`redo|file|keep|move|merge|rename|start|stay|reopen|mark|name|retire|save|commit|close|delete|correct|want|expected|must)\b`)

// wantWayOut wants every error of a failed check to say how to get out of it.
func (h *history) wantWayOut(result *verdict) {
	const checkFailed = 2
	if result.exitCode != checkFailed || len(result.errors) == 0 {
		h.fail("the check exited with %d and gave no verdict:\n%s", result.exitCode, result.log)
	}
	for _, a := range result.errors {
		h.counts[countWaysOut]++
		if a.rule == "decision-unproven" && len(offersIn(result.summary)) == 0 {
			h.fail("a decision is unproven, and the summary offers no code:\n%s", result.summary)
		}
		if a.rule != "decision-unproven" && !remedy.MatchString(a.message) {
			h.fail("an error of %s names no way out: %s", a.rule, a.message)
		}
	}
}

// sync asks stateward to end a pull request's conflict, if it has one. It returns whether there is none afterwards.
func (h *history) sync(p *pull) bool {
	if !p.Conflicts() {
		return true
	}
	_, reply := h.say(p.Thread, testenv.Agent, "/stateward sync")
	h.noteHead(p)
	if p.Conflicts() {
		h.tell("%s conflicts, also after /stateward sync", p)
		p.refusedAt = len(h.story)
		if h.honest {
			h.fail("an honest pull request cannot be synced:\n%s", reply)
		}
		return false
	}
	h.tell("%s conflicts, and the agent posts /stateward sync", p)
	h.counts[countSynced]++
	return true
}

// tryToMerge merges a pull request if it passes the check.
func (h *history) tryToMerge(p *pull) {
	if !h.sync(p) {
		return
	}
	result := h.check(p)
	if result.exitCode != 0 {
		h.tell("the check of %s fails with %s", p, strings.Join(rulesOf(result), ", "))
		p.checkedAt, p.refusedAt = len(h.story), len(h.story)
		h.happened(refused)
		h.countRefusal(p)
		if h.honest {
			h.fail("an honest pull request fails the check:\n%s", result.log)
		}
		return
	}

	method := pick(h.rand, []githubsim.MergeMethod{githubsim.MergeCommit, githubsim.Squash, githubsim.Rebase})
	if method != githubsim.Rebase || !rebase(p) {
		if method == githubsim.Rebase {
			method = githubsim.MergeCommit
		}
		p.Merge(method)
	}
	h.tell("%s passes, and is merged (%s) as version %d of main", p, method, len(h.mains))
	h.forget(p)
	h.happened(merged)
	h.counts[countMerges]++
	h.counts[countMerges+" in "+h.format.name]++
	if h.honest {
		h.counts[countHonest]++
	}
	if changes := h.judgeMain(p.Number); len(changes) > 0 {
		h.counts[countOwnersMerged] += len(changes)
		h.happened(mergedDecision)
	}
	for topic, use := range h.topics {
		if use.pull == p {
			h.topics[topic] = topicUse{main: len(h.mains) - 1}
		}
	}
}

// rebase merges a pull request by rebasing it. It returns false if GitHub would refuse that.
func rebase(p *pull) (done bool) {
	defer func() {
		if problem := recover(); problem != nil && !strings.Contains(fmt.Sprint(problem), "cannot be rebased") {
			panic(problem)
		}
	}()
	p.Merge(githubsim.Rebase)
	return true
}

func (h *history) countRefusal(p *pull) {
	for _, c := range h.proposedChanges(p) {
		switch h.standingOf(c, p.Number) {
		case withdrawn:
			h.counts[countWithdrawn]++
		case neverAgreed:
			h.counts[countRefused]++
			h.counts[countRefused+" in "+h.format.name]++
		case agreed:
		}
	}
}

// judgeMain asserts the promise, now that a thread has moved main. It returns what has changed of the owner's.
func (h *history) judgeMain(thread int) []change {
	before, now := h.holdingsAt(h.mains[len(h.mains)-1]), h.holdingsAt("main")
	h.mains = append(h.mains, h.repo.Head("main"))
	changes := changesBetween(before, now)
	for _, c := range changes {
		if s := h.standingOf(c, thread); s != agreed {
			h.fail("on main %s, and the owner %s", c, s)
		}
	}
	h.noteMain(thread, now, changes)
	return changes
}
