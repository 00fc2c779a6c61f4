package githubsim

import (
	"fmt"
	"slices"
	"time"
)

// A pull is what a pull request has and an issue lacks.
type pull struct {
	id       int64
	headRepo *Repo
	head     string // the branches
	base     string
	oldBase  string // before the latest Retarget

	// headSHA follows the branch while the pull request is open. baseSHA moves
	// only with it, so it falls behind the base branch, as on GitHub.
	headSHA string
	baseSHA string
	oldHead string // before the latest push

	// The base and head of the latest test merge.
	testedBase, testedHead string
	testMode               TestMergeMode

	mergeSHA string    // the test merge, empty after a conflict; once merged, the real merge
	merged   time.Time // zero unless merged
	rebased  []string  // the commits that a rebase added to the base branch

	diffComments []*DiffComment
}

// OpenPull opens a pull request from the branch head into the branch base.
func (r *Repo) OpenPull(author, base, head string) *Thread {
	return r.OpenForkPull(author, base, r, head)
}

// OpenForkPull opens a pull request from the branch head of a fork. From then on
// the commits of that branch can be read through r.
func (r *Repo) OpenForkPull(author, base string, fork *Repo, head string) *Thread {
	defer r.server.lock()()
	if fork != r && fork.parent != r {
		misuse("%s is not a fork of %s", fork.FullName, r.FullName)
	}
	return r.openPull(author, base, fork, head)
}

func (r *Repo) openPull(author, base string, fork *Repo, head string) *Thread {
	baseSHA, headSHA := r.head(branchRef(base)), fork.head(branchRef(head))
	t := r.openThread(author, "Merge "+head)
	t.pull = &pull{id: r.server.nextWideID(), headRepo: fork, head: head, base: base}
	t.moveHead(baseSHA, headSHA)
	r.server.pulls = append(r.server.pulls, t)
	return t
}

// followPushes brings the open pull requests up to date with their branches.
func (s *Server) followPushes() {
	for _, t := range filter(s.pulls, (*Thread).open) {
		head, hasHead := t.pull.headRepo.tip(t.pull.head)
		base, hasBase := t.repo.tip(t.pull.base)
		switch {
		case !hasHead || !hasBase:
			t.close()
		case head != t.pull.headSHA:
			t.moveHead(base, head)
		}
	}
}

func (t *Thread) moveHead(base, head string) {
	p := t.pull
	if p.headRepo == t.repo {
		t.repo.git.SetRef(t.pullRef("head"), head)
	} else {
		t.repo.git.Fetch(p.headRepo.git, head+":"+t.pullRef("head"))
	}
	p.oldHead, p.headSHA, p.baseSHA = p.headSHA, head, base
	t.touch()
}

// pullRef returns the pull request's "head" or "merge" reference.
func (t *Thread) pullRef(name string) string {
	return fmt.Sprintf("refs/pull/%d/%s", t.Number, name)
}

func (t *Thread) mustPull() *pull {
	if t.pull == nil {
		misuse("#%d is not a pull request", t.Number)
	}
	return t.pull
}

func (t *Thread) mustOpenPull() *pull {
	if !t.open() {
		misuse("#%d is closed", t.Number)
	}
	return t.mustPull()
}

// baseTip returns the newest commit of an open pull request's base branch.
func (t *Thread) baseTip() string {
	return t.repo.head(branchRef(t.pull.base))
}

// Retarget changes the base branch of an open pull request.
func (t *Thread) Retarget(base string) {
	defer t.lock()()
	p := t.mustOpenPull()
	p.baseSHA = t.repo.head(branchRef(base))
	p.oldBase, p.base = p.base, base
	t.touch()
}

// A MergeMethod is a way to merge a pull request.
type MergeMethod string

// The ways to merge.
const (
	MergeCommit MergeMethod = "merge"
	Squash      MergeMethod = "squash"
	Rebase      MergeMethod = "rebase"
)

// Merge merges an open pull request, which must not conflict, and returns the new
// tip of the base branch. The head branch stays.
func (t *Thread) Merge(method MergeMethod) string {
	defer t.lock()()
	p := t.mustOpenPull()
	p.mergeSHA = t.mergeCommit(method)
	p.baseSHA = t.baseTip()
	t.close()
	p.merged = t.closed
	t.repo.push(p.base, p.mergeSHA)
	return p.mergeSHA
}

// mergeCommit stores the commit that would land the pull request.
func (t *Thread) mergeCommit(method MergeMethod) string {
	r, p, base := t.repo, t.pull, t.baseTip()
	tree, clean := r.git.MergeTree(base, p.headSHA)
	if !clean {
		misuse("#%d conflicts with %s", t.Number, p.base)
	}
	if method == Rebase {
		return t.rebase(tree)
	}
	if method == Squash {
		return r.signedCommit(t.author, fmt.Sprintf("%s (#%d)", t.title, t.Number), tree, base)
	}
	if method != MergeCommit {
		misuse("no merge method is called %q", method)
	}
	message := fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", t.Number, p.headRepo.Owner, p.head, t.title)
	return r.signedCommit(t.author, message, tree, base, p.headSHA)
}

// rebase copies the pull request's commits onto the base branch, and returns the last copy.
// Like GitHub, it leaves out merges and empty commits, keeps each author, sets a new
// committer and date, and signs nothing. It also refuses a rebase that GitHub calls
// unsafe: one that would not end in the tree that a merge gives.
func (t *Thread) rebase(merged string) string {
	var copies []string
	git, tip := t.repo.git, t.baseTip()
	for _, sha := range git.Between(tip, t.pull.headSHA) {
		c := git.Commit(sha)
		if len(c.Parents) != 1 {
			continue
		}
		tree, clean := git.PickTree(tip, sha)
		if !clean {
			misuse("#%d cannot be rebased onto %s, because %s conflicts", t.Number, t.pull.base, sha)
		}
		if tree == git.Commit(tip).Tree {
			continue
		}
		c.Tree, c.Parents, c.Committer, c.Signature = tree, []string{tip}, t.repo.server.ident(t.author), ""
		tip = git.WriteCommit(c)
		copies = append(copies, tip)
	}
	if git.Commit(tip).Tree != merged {
		misuse("#%d cannot be rebased onto %s, because a merge would give another result", t.Number, t.pull.base)
	}
	t.pull.rebased = copies
	return tip
}

// commits returns the commits that the pull request brings, oldest first.
func (t *Thread) commits() []string {
	return t.repo.git.Between(t.pull.baseSHA, t.pull.headSHA)
}

func findPull(c *call) *reply {
	if findThread(c) != nil || c.thread.pull == nil {
		return notFound()
	}
	return nil
}

// getPull answers with what is known, and only then brings the test merge up to
// date. So after any push the first answer has a null mergeable, as on GitHub.
func getPull(c *call) *reply {
	out := c.thread.pullJSON()
	out.Head.SHA = c.thread.shownHead()
	c.thread.testMerge()
	return success(out)
}

// listCommitPulls lists the merged pull requests that brought a commit and,
// unless the default branch has it, the open ones that would.
func listCommitPulls(c *call) *reply {
	r := c.repo
	sha, ok := r.git.Resolve(c.params["ref"], "commit")
	if !ok {
		return noCommit(c.params["ref"])
	}
	tip, hasTip := r.tip(r.DefaultBranch)
	landed := hasTip && r.git.IsAncestor(sha, tip)

	pulls := filter(r.threads, func(t *Thread) bool {
		switch {
		case t.pull == nil:
			return false
		case !t.pull.merged.IsZero():
			return t.pull.mergeSHA == sha || slices.Contains(t.pull.rebased, sha) || slices.Contains(t.commits(), sha)
		}
		return t.open() && !landed && slices.Contains(t.commits(), sha)
	})
	return success(each(page(c, pulls), (*Thread).simplePullJSON))
}
