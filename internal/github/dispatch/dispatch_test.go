package dispatch

import (
	"errors"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

func TestCommentsRunInTheOrderWritten(t *testing.T) {
	f := newFake(t)
	first, second := f.say(1, owner, "/skip a"), f.say(1, owner, "/unskip a")
	f.handle(second) // the first comment's event is late
	f.want("main: skip a 1, unskip a 2", "#1: 1 is done", "#1: 2 is done", "dashboard")
	f.handle(first, second)
	f.want()
}

func TestThreadsShareOneCommit(t *testing.T) {
	f := newFake(t)
	f.handle(f.say(1, owner, "/skip a"), f.say(2, owner, "/skip b"), f.say(1, owner, "/skip c"))
	f.want("main: skip a 1, skip c 3, skip b 2", "#1: 1 is done", "#1: 3 is done", "#2: 2 is done", "dashboard")
}

func TestALostRaceIsPlannedAgain(t *testing.T) {
	f := newFake(t)
	f.beforeWrite = func() { f.appendLog("main", "skip a 0") }
	f.handle(f.say(1, owner, "/skip a"), f.say(1, owner, "/skip b"))
	f.want("main: lost a race", "#1: 1 is refused", "main: skip a 0, skip b 2", "#1: 2 is done", "dashboard")
}

func TestARefusalIsPostedBeforeALaterCommit(t *testing.T) {
	f := newFake(t)
	f.handle(f.say(1, owner, "/skip a"), f.say(1, owner, "/unskip b"), f.say(1, owner, "/skip b"))
	f.want("main: skip a 1", "#1: 1 is done", "#1: 2 is refused", "main: skip a 1, skip b 3", "#1: 3 is done", "dashboard")
}

func TestARefusalWaitsForTheCommitThatItRestsOn(t *testing.T) {
	f := newFake(t)
	f.handle(f.say(1, owner, "/skip a"), f.say(2, owner, "/skip a"))
	f.want("main: skip a 1", "#1: 1 is done", "#2: 2 is refused", "dashboard")
}

func TestARefusalByAnotherDispatcherStands(t *testing.T) {
	f := newFake(t)
	first, second := f.say(1, owner, "/unskip a"), f.say(1, owner, "/skip a")
	f.beforeRead = func() { f.handle(second) } // after that, the first comment would succeed
	f.handle(first)
	f.want("#1: 1 is refused", "main: skip a 2", "#1: 2 is done", "dashboard")
}

func TestNoRefusalRestsOnATipFromBeforeOurOwnCommit(t *testing.T) {
	f := newFake(t)
	f.appendLog("main", "skip a 0")
	f.staleTips = []*commit{f.branches["main"], f.branches["main"], f.branches["main"]}
	f.handle(f.say(1, owner, "/unskip a"), f.say(1, owner, "/unskip b"), f.say(1, owner, "/skip a"))
	f.want("main: skip a 0, unskip a 1", "#1: 1 is done", "#1: 2 is refused",
		"main: skip a 0, unskip a 1, skip a 3", "#1: 3 is done", "dashboard")
}

func TestOurReplyGivesWayToAnotherBotsUnlessTheCheckNeedsIt(t *testing.T) {
	otherBot := api.User{ID: 4, Login: "github-actions[bot]", Type: "Bot"}
	for _, onPull := range []bool{false, true} {
		f := newFake(t)
		f.isApp = true
		thread, want := 1, []string{"main: skip a 1", "#1: 1 is done", "delete comment 3", "dashboard"}
		if onPull {
			thread, want = f.addPull(), []string{"work: skip w 0, skip a 1", "#100: 1 is done"}
		}
		c := f.say(thread, owner, "/skip a")
		f.beforeWrite = func() { f.say(thread, otherBot, receipt.Receipt{Comment: c.ID, Status: receipt.Recalled}.String()) }
		f.handle(c)
		f.want(want...)
	}
}

func TestHelpWaitsItsTurn(t *testing.T) {
	f := newFake(t)
	f.handle(f.say(1, owner, "/skip a"), f.say(1, writer, "/stateward help"))
	f.want("main: skip a 1", "#1: 1 is done", "#1: 2 is done", "dashboard")
	if reply := f.lastReply(1); !strings.Contains(reply, "/unskip ITEM") {
		t.Errorf("the help is:\n%s", reply)
	}
}

func TestAnAuthorIsDeniedOnceInAThread(t *testing.T) {
	f := newFake(t)
	f.handle(f.say(1, writer, "/skip a"), f.say(1, writer, "/skip b"), f.say(2, writer, "/skip a"))
	f.want("#1: 1 is denied", "#2: 3 is denied")
	f.handle(f.say(1, writer, "/skip c"))
	f.want()
}

func TestAnEditedCommentIsRefused(t *testing.T) {
	f := newFake(t)
	c := f.say(1, owner, "/skip a")
	f.comments[1][0].Body = "/skip b"
	f.handle(c)
	f.want("#1: 1 is refused")
}

func TestACommittedCommentIsOnlyRecalled(t *testing.T) {
	f := newFake(t)
	f.appendLog("main", "skip a 1") // by a dispatcher that died before it replied
	f.handle(f.say(1, owner, "/skip a"))
	f.want("#1: 1 is recalled")
}

func TestTheBetterOfTwoRepliesIsKept(t *testing.T) {
	f := newFake(t)
	c := f.say(1, owner, "/skip a")
	f.beforeWrite = func() { // before the commit
		f.beforeWrite = func() { f.handle(c) } // a second dispatcher runs between the commit and the reply
	}
	f.handle(c)
	f.want("main: skip a 1", "#1: 1 is recalled", "#1: 1 is done", "delete comment 2", "dashboard")
}

func TestAnEditedReplyIsNoDuplicate(t *testing.T) {
	for _, edited := range []int64{2, 3} {
		f := newFake(t)
		f.edited = edited
		c := f.say(1, owner, "/skip a")
		f.beforeWrite = func() {
			f.beforeWrite = func() { f.handle(c) }
		}
		f.handle(c)
		f.want("main: skip a 1", "#1: 1 is recalled", "#1: 1 is done", "dashboard")
	}
}

func TestAReplyThatOnlySeemedToFailIsNotRepeated(t *testing.T) {
	f := newFake(t)
	f.replyErr = errors.New("timeout")
	f.handle(f.say(1, owner, "/skip a"))
	f.want("main: skip a 1", "#1: 1 is done", "handle 1 again", "dashboard")
}

func TestGivingUpOnAnEarlierCommentLetsALaterOneRun(t *testing.T) {
	f := newFake(t)
	first, second := f.say(1, owner, "/skip a"), f.say(1, owner, "/skip b")
	f.reject["main"] = errors.New("broken")
	cause := f.dispatcher().Handle(t.Context(), second)[0]
	failed := FailedComment(second, cause)
	if failed.ID != first.ID {
		t.Fatalf("comment %d failed with %v, want comment %d", failed.ID, cause, first.ID)
	}
	if err := ReportFailure(t.Context(), f, self.Login, failed, cause, true); err != nil {
		t.Fatal(err)
	}
	clear(f.reject)
	f.handle(second)
	f.want("dashboard", "#1: 1 is abandoned", "main: skip b 2", "#1: 2 is done", "dashboard")
}

func TestTheActionChecksItsOwnCommits(t *testing.T) {
	f := newFake(t)
	c := f.say(f.addPull(), owner, "/skip z")
	f.handle(c)
	f.want("work: skip w 0, skip z 1", "#100: 1 is done", "check #100 at c2")
	f.handle(c) // the job is run again, as it would be if the check had failed
	f.want("check #100 at c2")
}

func TestTheAppChecksAgainOnlyIfItsReplyIsTheProof(t *testing.T) {
	f := newFake(t)
	f.isApp = true
	pull := f.addPull()
	f.handle(f.say(pull, owner, "/skip a"))
	f.want("work: skip w 0, skip a 1", "#100: 1 is done")
	f.handle(f.say(pull, owner, "/skip z"))
	f.want("work: skip w 0, skip a 1, skip z 3", "#100: 3 is done", "recheck #100 at c3")
}

func TestDecisionsCollectInTheStandingPullRequest(t *testing.T) {
	f := newFake(t)
	f.isApp = true
	f.reject["main"] = api.ErrRefused
	f.handle(f.say(1, owner, "/skip a"))
	f.want("stateward/decisions: skip a 1", "open #100 from stateward/decisions", "#100: 1 is noted", "#1: 1 is proposed", "dashboard")

	// The branch first catches up with main. One commit then serves an issue and the pull request's own thread.
	f.appendLog("main", "skip m 0")
	f.handle(f.say(1, owner, "/unskip m"), f.say(100, owner, "/skip b"))
	f.want("stateward/decisions: skip m 0, skip a 1", "stateward/decisions: skip m 0, skip a 1, unskip m 4, skip b 5",
		"#100: 4 is noted", "#1: 4 is proposed", "#100: 5 is done", "dashboard")

	f.pulls[0].Open = false
	f.handle(f.say(1, owner, "/skip c"))
	f.want("stateward/decisions-100: skip m 0, skip c 9", "open #101 from stateward/decisions-100", "delete stateward/decisions",
		"#101: 9 is noted", "#1: 9 is proposed", "dashboard")
}

func TestACommandAfterASyncSeesTheMerge(t *testing.T) {
	f := newFake(t)
	pull := f.addPull()
	f.appendLog("main", "skip m 0")
	f.handle(f.say(pull, owner, "/skip a"), f.say(pull, writer, "/stateward sync"), f.say(pull, owner, "/unskip m"))
	f.want("work: skip w 0, skip a 1", "#100: 1 is done",
		"work: skip m 0, skip w 0, skip a 1", "#100: 2 is done",
		"work: skip m 0, skip w 0, skip a 1, unskip m 3", "#100: 3 is done", "check #100 at c5")
	f.handle(f.say(pull, writer, "/stateward sync"))
	f.want("#100: 7 is recalled", "check #100 at c5")
}

func TestASyncMakesTheRoundReadTheBranchesAgain(t *testing.T) {
	f := newFake(t)
	pull := f.addPull()
	f.appendLog("main", "skip m 0")
	f.handle(f.say(pull, owner, "/unskip m"), f.say(pull, writer, "/stateward sync"), f.say(pull, owner, "/unskip m"))
	f.want("#100: 1 is refused", "work: skip m 0, skip w 0", "#100: 2 is done",
		"work: skip m 0, skip w 0, unskip m 3", "#100: 3 is done", "check #100 at c4")
}

func TestASyncWhoseReplyIsMissingDoesNotMergeAgain(t *testing.T) {
	f := newFake(t)
	pull := f.addPull()
	f.appendLog("main", "skip m 0")
	c := f.say(pull, writer, "/stateward sync")
	f.handle(c)
	f.want("work: skip m 0, skip w 0", "#100: 1 is done", "check #100 at c3")

	f.comments[pull] = f.comments[pull][:1]
	f.appendLog("main", "skip n 0")
	f.handle(c)
	f.want("#100: 1 is recalled", "check #100 at c3")
}

func TestASyncDoesNotOfferResolveForOtherFiles(t *testing.T) {
	f := newFake(t)
	pull := f.addPull()
	f.appendLog("main", "skip m 0")
	f.reject["work"] = api.ErrConflict
	f.handle(f.say(pull, writer, "/stateward sync"))
	f.want("#100: 1 is refused")
	if reply := f.lastReply(pull); strings.Contains(reply, "resolve") || !strings.Contains(reply, "by hand") {
		t.Errorf("the reply is:\n%s", reply)
	}
}
