package proof

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
)

var errBroken = errors.New("GitHub is down")

const (
	skip    = "/skip F12 not for us"
	unskip  = "/unskip F12"
	putOff  = "/defer F12 later"
	approve = "/stateward approve"
)

// A story is a history, with words of the doubt or the warning that it ends in. With none, all is proven.
type story struct {
	name string
	play func(*fake)
	says string
}

// tell plays each story. Whatever is doubted must be proven once the owner confirms it.
func tell(t *testing.T, example string, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.check(t, newFake(t, example))
		})
	}
}

func (s story) check(t *testing.T, f *fake) {
	s.play(f)
	doubts, warnings := report(f.mustProve())
	if got := doubts + warnings; !strings.Contains(got, s.says) || s.says == "" && got != "" {
		t.Fatalf("got %q, want %q", got, s.says)
	}
	if doubts == "" {
		return
	}
	f.confirm(pull)
	if doubts, _ := report(f.mustProve()); doubts != "" {
		t.Errorf("after a new confirmation: %s", doubts)
	}
}

func report(decisions []check.Decision) (doubts, warnings string) {
	for _, d := range decisions {
		if d.Proof == "" {
			doubts += fmt.Sprintf("unproven: %s (%s)\n", d.Summary, d.Doubt)
		}
		for _, w := range d.Warnings {
			warnings += "warning: " + w.Message + "\n"
		}
	}
	return doubts, warnings
}

// confirmed has the agent claim some decisions, and the owner confirm them.
func (f *fake) confirmed(thread int, body string) {
	f.claim(body)
	f.confirm(thread)
}

// merge squashes a commit onto main, as a pull request.
func (f *fake) merge(number int, c *commit) {
	f.main = f.commit(f.main, c.Files, agent)
	f.main.pull = number
}

func (f *fake) mergedIn(into int, numbers ...int) {
	for _, n := range numbers {
		f.history(into).MergedIn = append(f.history(into).MergedIn, api.MergedPull{Number: n, Head: fmt.Sprint("branch-", n)})
	}
}

func TestRepliesAsEvidence(t *testing.T) {
	byOther := func(f *fake) { f.say(pull, otherBot, approve) }
	tell(t, "odd", []story{
		{"our own", func(f *fake) { f.say(pull, ourBot, approve) }, ""},
		{"none", func(f *fake) { f.forge(f.post(pull, owner, approve)) }, "has not answered it"},
		{"edited", func(f *fake) { f.say(pull, ourBot, approve); f.edit(f.last(), agent) }, "reply to it has been edited"},
		{"a second answer, once the first is deleted", func(f *fake) {
			c := f.say(pull, ourBot, approve)
			f.remove(f.last(), agent)
			f.head = f.main
			f.carryOut(c, ourBot, ourBot)
		}, "earlier reply was edited or deleted"},
		{"a listed bot's", func(f *fake) { f.config.Bots = []string{otherBot.Login}; byOther(f) }, ""},
		{"a bot's that the list leaves out", func(f *fake) { f.config.Bots = []string{}; byOther(f) }, "are no evidence"},
		{"another bot's, with its commit", byOther, "warning: a proof rests on a reply by other[bot]"},
		{"another bot's, after a rebase", func(f *fake) { byOther(f); f.head = f.commit(f.main, f.head.Files, agent) }, "warning"},
		{"another bot's, with the agent's commit", func(f *fake) {
			f.carryOut(f.post(pull, owner, approve), agent, otherBot)
		}, "are no evidence"},
		{"another bot's, with a commit that lacks the effect", func(f *fake) {
			byOther(f)
			made := f.head
			f.head, made.Files = f.commit(f.main, made.Files, agent), f.main.Files
		}, "are no evidence"},
		{"the bot's that opened the pull request", func(f *fake) { f.history(pull).Author = otherBot; byOther(f) }, "are no evidence"},
		{"the bot's that opened the standing pull request", func(f *fake) {
			f.history(pull).Author, f.branch = otherBot, receipt.StandingBranch
			byOther(f)
		}, "warning"},
		{"the same, after our own was deleted", func(f *fake) {
			f.history(pull).Author, f.branch = otherBot, receipt.StandingBranch
			byOther(f)
			f.remove(f.post(pull, ourBot, "The true reply."), otherBot)
		}, "are no evidence"},
	})
}

func TestTrustedBranches(t *testing.T) {
	tell(t, "tidepool", []story{
		{"a command that was merged and reverted", func(f *fake) {
			before, c := f.main, f.post(issue, owner, skip)
			f.forge(c)
			f.merge(2, f.head)
			f.merge(3, before)
			f.head = f.main
			f.forge(c)
		}, "already had its effect on main"},
		{"a later decision", func(f *fake) { f.confirmed(pull, skip); f.sayOnMain(putOff) }, "on main has decided the same thing"},
		{"an earlier decision", func(f *fake) { f.sayOnMain(putOff); f.confirmed(pull, skip) }, ""},
		{"a later note, and another subject", func(f *fake) { f.confirmed(pull, skip); f.sayOnMain("/note F12 hm\n/skip F3 no") }, ""},
		{"a later confirmation that was merged", func(f *fake) {
			f.confirmed(pull, skip)
			ours := f.head
			f.head = f.main
			f.confirmed(2, putOff)
			f.merge(2, f.head)
			f.head = ours
		}, "on main has decided the same thing"},
		{"the lower part of a stack arrives", func(f *fake) {
			f.confirmed(2, skip)
			lower := f.head
			f.main = lower
			f.say(pull, ourBot, unskip)
			f.main = lower.parent
			f.merge(2, lower)
			f.head = f.commit(f.main, f.head.Files, agent)
		}, ""},
		{"too much has happened", func(f *fake) {
			f.confirmed(pull, skip)
			for i := range maxVersions + 1 {
				f.sayOnMain(fmt.Sprint("/note F3 number ", i))
			}
		}, "changed too often"},
	})
}

func TestLaterWordsInTheThread(t *testing.T) {
	later := func(by api.User, body string) func(*fake) {
		return func(f *fake) { f.confirmed(pull, skip); f.post(pull, by, body) }
	}
	skipDeferSkip := func(f *fake) {
		f.confirmed(pull, skip)
		skipped := f.head
		f.head = f.main
		f.confirmed(pull, putOff)
		f.head = skipped
	}
	otherSubjectGone := func(f *fake) {
		f.confirmed(pull, skip)
		f.confirmed(pull, "/skip F3 no")
		f.head = f.head.parent
	}
	tell(t, "tidepool", []story{
		{"a contrary command", later(owner, unskip), "decided otherwise"},
		{"one among refused calls", later(owner, "/skip F99 no\n"+unskip), "decided otherwise"},
		{"the agent's", later(agent, unskip), ""},
		{"a note, a question, a refusal and another subject", later(owner, "/note F12 hm\n/stateward next\n/undefer F12\n/skip F3 no"), ""},
		{"in the cited comment's own thread", func(f *fake) {
			f.forge(f.post(issue, owner, skip))
			f.post(issue, owner, unskip)
		}, "decided otherwise"},
		{"half of it recorded", func(f *fake) {
			f.confirmed(pull, skip)
			f.head, _ = f.apply(f.head, "/note F3 hm", f.post(pull, owner, unskip+"\n/note F3 hm").ID, agent)
		}, "decided otherwise"},
		{"one that builds on it", func(f *fake) { f.confirmed(pull, skip); f.say(pull, ourBot, unskip) }, ""},
		{"one that builds on it, after one that was left out", func(f *fake) {
			later(owner, unskip)(f)
			f.say(pull, ourBot, putOff)
		}, ""},
		{"an earlier step confirmed after a command", func(f *fake) {
			f.claim(skip)
			f.say(pull, ourBot, unskip)
			f.confirm(pull)
		}, ""},
		{"an older confirmation put after a command", func(f *fake) {
			f.confirmed(pull, skip)
			f.head = f.main
			f.say(pull, ourBot, putOff+"\n/undefer F12")
			f.claim(skip)
		}, "would undo"},
		{"an older confirmation put after a newer one", func(f *fake) {
			f.confirmed(pull, skip)
			f.head = f.main
			f.confirmed(pull, putOff+"\n/undefer F12")
			f.claim(skip)
		}, "another outcome"},
		{"back to the first confirmation", skipDeferSkip, "agreed to another outcome for the same thing"},
		{"the same, with the reply deleted", func(f *fake) { skipDeferSkip(f); f.remove(f.last(), agent) }, "no reply of stateward"},
		{"the same, with the reply edited", func(f *fake) { skipDeferSkip(f); f.edit(f.last(), agent) }, "no reply of stateward"},
		{"the last step of one confirmation dropped", func(f *fake) {
			f.claim(skip)
			f.confirmed(pull, unskip)
			f.head = f.head.parent
		}, "another outcome"},
		{"a confirmation of another subject that is gone", otherSubjectGone, ""},
		{"a reply with no record", func(f *fake) {
			later(owner, "/confirm "+strings.Repeat("a", 24))(f)
			f.post(pull, ourBot, receipt.Receipt{Comment: f.last().ID, Status: receipt.Refused}.String())
		}, ""},
		{"a refusal by another bot", func(f *fake) {
			later(owner, "/confirm "+strings.Repeat("a", 24))(f)
			f.post(pull, otherBot, receipt.Receipt{Comment: f.last().ID, Status: receipt.Refused}.String())
		}, "no reply of stateward"},
	})
}

func TestRepeatedCommands(t *testing.T) {
	approveTwiceAndSuspend := func(status receipt.Status) func(*fake) {
		return func(f *fake) {
			f.say(pull, ourBot, approve)
			again := f.post(pull, owner, approve)
			f.post(pull, ourBot, receipt.Receipt{Comment: again.ID, Status: status}.String())
			f.say(pull, ourBot, "/stateward suspend no budget")
		}
	}
	tell(t, "odd", []story{
		{"refused, since it was done already", approveTwiceAndSuspend(receipt.Refused), ""},
		{"carried out, and left out", approveTwiceAndSuspend(receipt.Done), "decided otherwise"},
	})
}

func TestUnclearComments(t *testing.T) {
	answer := func(f *fake, by api.User) {
		f.post(pull, by, receipt.Receipt{Comment: f.last().ID, Status: receipt.Done}.String())
	}
	confirmWith := func(f *fake, line string) {
		f.claim(skip)
		f.post(pull, owner, "/confirm "+f.mustProve()[0].Code()+"\n"+line)
	}
	tell(t, "tidepool", []story{
		{"a mistyped no", func(f *fake) { confirmWith(f, "/rejet F12") }, "unproven"},
		{"one that an earlier version accepted", func(f *fake) { confirmWith(f, "Not as bad as F3."); answer(f, ourBot) }, ""},
		{"one that another bot says it accepted", func(f *fake) { confirmWith(f, "/rejet F12"); answer(f, otherBot) }, "unproven"},
		{"a no to a mistyped handle, with no reply", func(f *fake) { confirmWith(f, "/reject F21") }, "has other commands too"},
		{"a deferral that lacks its reason, with no reply", func(f *fake) { confirmWith(f, "/defer F12") }, "has other commands too"},
		{"a reason like a range, which an earlier version accepted", func(f *fake) {
			c := f.post(pull, owner, "/skip F12 - F3 covers it")
			c.Body = "/skip F12: F3 covers it" // as that version read it
			f.carryOut(c, ourBot, ourBot)
		}, ""},
	})
}

func TestTampering(t *testing.T) {
	afterProof := func(author api.User, tamper func(*fake, api.Comment, api.User), by api.User) func(*fake) {
		return func(f *fake) { f.say(pull, ourBot, skip); tamper(f, f.post(pull, author, "Wait."), by) }
	}
	tell(t, "tidepool", []story{
		{"an edit", afterProof(owner, (*fake).edit, agent), "robin, who is no owner, has since edited"},
		{"a deletion", afterProof(owner, (*fake).remove, agent), "has since deleted"},
		{"a deletion by nobody", afterProof(owner, (*fake).remove, api.User{}), "an unknown account"},
		{"by the owner", afterProof(owner, (*fake).remove, owner), ""},
		{"of a bot's comment", afterProof(otherBot, (*fake).remove, agent), ""},
		{"before the proof", func(f *fake) { f.remove(f.post(pull, owner, "Hm."), agent); f.say(pull, ourBot, skip) }, ""},
	})
}

func TestOneCommentProvesOneUse(t *testing.T) {
	f := newFake(t, "tidepool")
	c := f.post(pull, owner, skip)
	use := func(document string) check.Decision {
		made := func(map[int64][]contract.Call) bool { return true }
		return check.Decision{Decision: contract.Decision{Document: document, Key: "F-012", Comment: c.ID, MadeBy: made}}
	}
	for says, decisions := range map[string][]check.Decision{spent: {use("a"), use("a")}, "more documents": {use("a"), use("b")}} {
		change := contract.Change{Repo: f, Base: f.main, Head: f.head}
		got, err := newSearch(f, f.settings, change, decisions).provePull(t.Context(), pull, "")
		if err != nil || got[1].Proof != "" || !strings.Contains(got[1].Doubt, says) {
			t.Errorf("got %+v and %v, want a doubt with %q", got, err, says)
		}
	}
}

func TestRelatedPullRequests(t *testing.T) {
	dropped := func(thread int) func(*fake) {
		return func(f *fake) { f.say(thread, ourBot, skip); f.head = f.main }
	}
	const lost = "Give up what was committed"
	tell(t, "tidepool", []story{
		{"a confirmation on another", func(f *fake) { f.confirmed(2, skip) }, "unproven"},
		{"a command on another", func(f *fake) { f.say(2, ourBot, skip) }, "posted on pull request 2, and counts only there"},
		{"the same, with the reply deleted", func(f *fake) { f.say(2, ourBot, skip); f.remove(f.last(), agent) }, "counts only there"},
		{"taken back in a closed one", func(f *fake) {
			f.say(pull, ourBot, skip)
			f.post(2, owner, unskip)
			f.history(pull).Closed = []int{2}
		}, "decided otherwise"},
		{"a rejection deleted in a closed one", func(f *fake) {
			f.say(pull, ourBot, skip)
			f.remove(f.post(2, owner, "/reject F12"), agent)
			f.history(pull).Closed = []int{2}
		}, "has since deleted"},
		{"two levels up", func(f *fake) { f.confirmed(3, skip); f.mergedIn(pull, 2); f.mergedIn(2, 3) }, ""},
		{"a command one level up", func(f *fake) { f.say(2, ourBot, skip); f.mergedIn(pull, 2) }, ""},
		{"taken back up there", func(f *fake) {
			f.confirmed(2, skip)
			f.post(2, owner, unskip)
			f.mergedIn(pull, 2)
		}, "decided otherwise"},
		{"tampered with up there", func(f *fake) {
			f.confirmed(2, skip)
			f.remove(f.post(2, owner, unskip), agent)
			f.mergedIn(pull, 2)
		}, "has since deleted"},
		{"lost here", dropped(pull), lost},
		{"lost up there", func(f *fake) { dropped(2)(f); f.mergedIn(pull, 2) }, lost},
		{"lost in a closed one", func(f *fake) { dropped(2)(f); f.history(pull).Closed = []int{2} }, lost},
		{"kept from a closed one", func(f *fake) { f.say(2, ourBot, skip); f.history(pull).Closed = []int{2} }, ""},
		{"on the base by now", func(f *fake) {
			f.say(2, ourBot, skip)
			f.history(pull).Closed, f.main = []int{2}, f.head
		}, ""},
		{"replaced by a later command", func(f *fake) { dropped(pull)(f); f.say(pull, ourBot, putOff) }, ""},
		{"replaced on main", func(f *fake) { dropped(pull)(f); f.sayOnMain(putOff); f.head = f.main }, ""},
		{"followed by a note", func(f *fake) { dropped(pull)(f); f.say(pull, ourBot, "/note F12 hm") }, lost},
	})
}

func TestPushFindsConfirmationsUpTheStack(t *testing.T) {
	f := newFake(t, "tidepool")
	rewrite := contract.Decision{Key: "log", Breaches: []contract.Problem{{Severity: contract.Error}}}
	f.post(2, owner, "/confirm "+rewrite.Code())
	before := f.main
	f.merge(pull, f.head)
	for _, want := range []string{"", "confirmed by olga"} {
		change := contract.Change{Repo: f, Base: before, Head: f.main}
		got, err := newSearch(f, f.settings, change, []check.Decision{{Decision: rewrite}, {}}).provePush(t.Context())
		if err != nil || len(got) != 1 || got[0].Proof != want {
			t.Errorf("got %+v and %v, want one decision with the proof %q", got, err, want)
		}
		f.mergedIn(pull, 2)
	}
}

func TestRequests(t *testing.T) {
	f := newFake(t, "odd")
	f.mustProve()
	if want := []string{"Comments", "PullHistory"}; !slices.Equal(f.calls, want) {
		t.Errorf("with nothing to prove, it asks for %v, want %v", f.calls, want)
	}

	f.say(pull, otherBot, approve)
	f.calls = nil
	f.mustProve()
	if slices.Contains(f.calls, "Edited") {
		t.Error("it asks whether a comment was edited, which the history has told it")
	}
	for _, method := range slices.Clone(f.calls) {
		f.broken = method
		if _, err := f.prove(); !errors.Is(err, errBroken) {
			t.Errorf("when %s fails, the error is %v", method, err)
		}
	}
}
