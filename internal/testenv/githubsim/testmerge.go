package githubsim

import "fmt"

// A TestMergeMode says how GitHub keeps up a pull request's test merge.
type TestMergeMode int

const (
	// TestMergeFresh is the default. After a push, the first read of the pull
	// request finds no test merge, and the next finds the new one.
	TestMergeFresh TestMergeMode = iota
	// TestMergeStale keeps the test merge of the branches as they are when the mode
	// is set. The API and events go on showing it, whatever is pushed later.
	TestMergeStale
	// TestMergeWithheld makes the API say that the test merge is still being computed.
	TestMergeWithheld
)

// SetTestMerge sets how the test merge of an open pull request is kept up from now on.
func (t *Thread) SetTestMerge(mode TestMergeMode) {
	defer t.lock()()
	p := t.mustOpenPull()
	if mode == TestMergeStale {
		t.testMerge()
	}
	p.testMode = mode
}

// mergeTested reports whether the test merge is that of the present branches.
func (t *Thread) mergeTested() bool {
	return t.open() && t.pull.testedBase == t.baseTip() && t.pull.testedHead == t.pull.headSHA
}

// mergeKnown reports whether the API shows the outcome of a test merge.
func (t *Thread) mergeKnown() bool {
	switch t.pull.testMode {
	case TestMergeStale:
		return t.open()
	case TestMergeWithheld:
		return false
	}
	return t.mergeTested()
}

// shownMergeSHA returns what REST gives as merge_commit_sha, or "" for null.
func (t *Thread) shownMergeSHA() string {
	if t.open() && t.pull.testMode == TestMergeWithheld {
		return ""
	}
	return t.pull.mergeSHA
}

// testMerge brings the test merge of an open pull request up to date, unless it is kept stale.
func (t *Thread) testMerge() {
	if !t.open() || t.mergeTested() || t.pull.testMode == TestMergeStale {
		return
	}
	r, p, base := t.repo, t.pull, t.baseTip()
	p.testedBase, p.testedHead, p.mergeSHA = base, p.headSHA, ""
	if tree, clean := r.git.MergeTree(base, p.headSHA); clean {
		p.mergeSHA = r.signedCommit(t.author, fmt.Sprintf("Merge %s into %s", p.headSHA, base), tree, base, p.headSHA)
		r.git.SetRef(t.pullRef("merge"), p.mergeSHA)
	}
}
