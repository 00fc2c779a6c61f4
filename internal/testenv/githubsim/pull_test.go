package githubsim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func (w *world) pull(t *githubsim.Thread) *github.PullRequest {
	return got(w.gh.PullRequests.Get(w.t.Context(), "acme", "shop", t.Number))
}

func (w *world) parents(rev string) []string {
	return strings.Fields(w.repo.Git("log", "-1", "--format=%P", rev))
}

func TestPullFollowsItsBranches(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.openPull("topic")
	equal(t, "mergeable at first", w.pull(pull).Mergeable, nil)
	equal(t, "mergeable later", w.pull(pull).Mergeable, new(true))

	tip := w.repo.Commit("main", "Meanwhile", files{"topic.txt": "conflict\n"})
	equal(t, "stale base", w.pull(pull).GetBase().GetSHA(), w.root)
	equal(t, "mergeable in a conflict", w.pull(pull).Mergeable, new(false))
	panics(t, "conflicts", func() { pull.PullRequestEvent("pull_request", "synchronize") })

	clone := t.TempDir()
	w.git(clone, "clone", "--branch=topic", w.repo.Dir, ".")
	w.git(clone, "merge", "--strategy=ours", "origin/main")
	w.git(clone, "push")
	after := w.pull(pull)
	equal(t, "head after a push", after.GetHead().GetSHA(), w.git(clone, "rev-parse", "HEAD"))
	equal(t, "base after a push", after.GetBase().GetSHA(), tip)
	equal(t, "commits", after.GetCommits(), 2)

	w.repo.ForcePush("topic", "topic~1")
	equal(t, "head after a force push", w.repo.Head("refs/pull/1/head"), w.git(clone, "rev-parse", "HEAD~1"))

	w.repo.Branch("dev", w.root)
	pull.Retarget("dev")
	equal(t, "base", w.pull(pull).GetBase().GetRef(), "dev")
	edited := decode[github.PullRequestEvent](pull.PullRequestEvent("pull_request", "edited").Payload)
	equal(t, "old base", edited.GetChanges().GetBase().GetRef().GetFrom(), "main")

	w.repo.DeleteBranch("topic")
	equal(t, "state without a branch", w.pull(pull).GetState(), "closed")
	w.expect(w.token, fmt.Sprintf("GET pulls/%d", w.repo.OpenIssue("ada", "Plans").Number), 404, "Not Found")
}

func TestForkPull(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	fork := w.repo.Fork("ada")
	first := fork.Commit("topic", "First", files{"a": "1"})
	w.expect(w.token, "GET git/commits/"+first, 404, "Not Found")

	pull := w.repo.OpenForkPull("ada", "main", fork, "topic")
	second := fork.Commit("topic", "Second", files{"a": "2"})
	w.expect(w.token, "GET contents/a?ref="+second, 200, "Mg==")
	equal(t, "head repository", w.pull(pull).GetHead().GetRepo().GetFullName(), "ada/shop")

	update := fmt.Sprintf(`git/refs/heads/topic {"sha":%q}`, second)
	w.expect(w.token, "PATCH "+update, 422, "Reference does not exist")
	w.expect(w.token, "PATCH /repos/ada/shop/"+update, 404, "Not Found")
	w.expect(fork.WorkflowToken(nil), "GET /repos/ada/shop", 200, `"fork":true`)

	run := w.repo.AddWorkflowRun("ci.yml", "pull_request", second, "queued", "")
	w.expect(w.token, fmt.Sprintf("GET actions/runs/%d", run.ID), 200, `"pull_requests":[]`)
}

func TestMerge(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	merged, squashed, closed := w.openPull("one"), w.openPull("two"), w.openPull("three")
	w.openPull("four")
	closed.Close()

	merge := merged.Merge(githubsim.MergeCommit)
	squash := squashed.Merge(githubsim.Squash)
	equal(t, "parents of a merge", w.parents(merge), []string{w.root, w.repo.Head("one")})
	equal(t, "parents of a squash", w.parents(squash), []string{merge})
	equal(t, "files", w.repo.Git("ls-tree", "--name-only", "main"), "README.md\ndocs\none.txt\ntwo.txt")
	equal(t, "merged", []bool{w.pull(merged).GetMerged(), w.pull(closed).GetMerged()}, []bool{true, false})
	equal(t, "merge_commit_sha", w.pull(squashed).GetMergeCommitSHA(), squash)

	for rev, want := range map[string][]int{w.root: nil, merge: {1}, "one": {1}, squash: {2}, "three": nil, "four": {4}} {
		pulls := got(w.gh.PullRequests.ListPullRequestsWithCommit(t.Context(), "acme", "shop", w.repo.Head(rev), nil))
		equal(t, "pull requests of "+rev, pluck(pulls, (*github.PullRequest).GetNumber), want)
	}
}

func TestPullEvents(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.openPull("topic")
	before := w.repo.Head("topic")
	head := w.repo.Commit("topic", "More", files{"b": "b"})
	tip := w.repo.Commit("main", "Meanwhile", files{"c": "c"})

	e := pull.PullRequestEvent("pull_request", "synchronize")
	payload := decode[github.PullRequestEvent](e.Payload)
	equal(t, "ref", e.Ref, "refs/pull/1/merge")
	equal(t, "sha", e.SHA, w.repo.Head(e.Ref))
	equal(t, "parents of the test merge", w.parents(e.SHA), []string{tip, head})
	equal(t, "the push", []string{payload.GetBefore(), payload.GetAfter()}, []string{before, head})
	equal(t, "stale base", payload.GetPullRequest().GetBase().GetSHA(), w.root)

	e = pull.PullRequestEvent("pull_request_target", "opened")
	equal(t, "target", []string{e.SHA, e.Ref}, []string{tip, "refs/heads/main"})

	e = pull.Enqueue()
	group := decode[github.MergeGroupEvent](e.Payload).GetMergeGroup()
	equal(t, "queue ref", e.Ref, "refs/heads/gh-readonly-queue/main/pr-1-"+tip)
	equal(t, "group", []string{group.GetBaseSHA(), group.GetHeadSHA(), e.SHA}, []string{tip, e.SHA, w.repo.Head(e.Ref)})

	merge := pull.Merge(githubsim.Squash)
	e = pull.PullRequestEvent("pull_request", "closed")
	equal(t, "after the merge", []string{e.SHA, e.Ref}, []string{merge, "refs/heads/main"})
}

func TestRepositoryEvents(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	next := w.repo.Commit("topic", "Work", files{"a": "a"})
	for _, tc := range []struct {
		name, ref, before, after string
		sha, want                string
	}{
		{"first push", "main", "", w.root, w.root, "created=true deleted=false forced=false commits=1"},
		{"new branch", "topic", githubsim.ZeroSHA, next, next, "created=true deleted=false forced=false commits=1"},
		{"fast forward", "refs/heads/topic", w.root, next, next, "created=false deleted=false forced=false commits=1"},
		{"rewind", "topic", next, w.root, w.root, "created=false deleted=false forced=true commits=0"},
		{"deletion", "topic", next, "", w.root, "created=false deleted=true forced=false commits=0"},
	} {
		e := w.repo.PushEvent(tc.ref, tc.before, tc.after)
		p := decode[github.PushEvent](e.Payload)
		equal(t, tc.name, fmt.Sprintf("created=%t deleted=%t forced=%t commits=%d", p.GetCreated(), p.GetDeleted(), p.GetForced(), len(p.Commits)), tc.want)
		equal(t, tc.name+": sha", e.SHA, tc.sha)
		equal(t, tc.name+": has a head commit", p.HeadCommit != nil, tc.after != "")
	}

	e := w.repo.ScheduleEvent("7 3 * * *")
	equal(t, "schedule", e, githubsim.Event{Name: "schedule", Payload: []byte(`{"schedule":"7 3 * * *"}`), SHA: w.root, Ref: "refs/heads/main"})
}

func TestReviews(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	pull := w.openPull("topic")
	review := decode[github.PullRequestReviewEvent](pull.Review("olga", "Fine").Event().Payload)
	equal(t, "review", review.GetReview().GetBody(), "Fine")

	comment := pull.DiffComment("olga", "Why?")
	equal(t, "path", decode[github.PullRequestReviewCommentEvent](comment.Event().Payload).GetComment().GetPath(), "topic.txt")
	reply := func(pull, id int64) string {
		return fmt.Sprintf(`POST pulls/%d/comments/%d/replies {"body":"Because."}`, pull, id)
	}
	w.expect(w.token, reply(1, comment.ID), 201, fmt.Sprintf(`"in_reply_to_id":%d`, comment.ID))

	replies := comment.Replies()
	equal(t, "replies", pluck(replies, func(c *githubsim.DiffComment) string { return c.Author + ": " + c.Body }), []string{"github-actions[bot]: Because."})
	w.expect(w.token, reply(1, replies[0].ID), 404, "Not Found")
	refused(t, failed(w.gh.Issues.GetComment(ctx, "acme", "shop", comment.ID)), 404, "Not Found")
}
