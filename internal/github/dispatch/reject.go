package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/render"
)

const (
	postSeparately = "the other commands of this comment do not go into one commit with its /reject; post the two in separate comments"
	mergedIsFinal  = "what is merged cannot be rejected, and work that was merged as done is final"
)

// planRejection returns the plan for a comment that has a /reject. Own is nil if its thread has no branch of ours.
func (r *round) planRejection(ctx context.Context, p plan, own *target) (plan, error) {
	t, c := p.thread, p.comment
	if !t.isPull {
		return p.refused("a rejection only counts on the pull request that holds the change; %s", mergedIsFinal), nil
	}
	whyNot := r.whyNoCommit(own)
	if whyNot == "" {
		return r.planTakeBack(ctx, p, *own)
	}

	pull, err := r.github.Pull(ctx, t.number)
	switch {
	case err != nil:
		return plan{}, err
	case !pull.Open:
		return p.refused("this pull request is closed, so there is nothing to reject; %s", mergedIsFinal), nil
	case len(c.script.FormatCalls()) > 0:
		return p.refused("%s", postSeparately), nil
	case pull.Fork:
		whyNot = "I cannot write to a fork"
	}
	before, err := r.checker.PullBefore(ctx, pull, c.ID)
	if err != nil {
		return plan{}, err
	}
	tb := &takeBack{before: before.Result, whyNoCommit: whyNot}
	if _, _, p.outcome.Refusal = tb.choose(c, nil); p.outcome.Refusal == nil {
		p.takeBack = tb
	}
	return p, nil
}

// whyNoCommit says why nothing can be taken out of a pull request's branch, or returns "" if it can. The branch may be nil.
func (r *round) whyNoCommit(own *target) string {
	switch {
	case own == nil:
		return "I cannot find this pull request's branch"
	case r.github.Trusts(own.branch):
		return fmt.Sprintf("whatever is on %s counts as decided, so I take nothing out of it", own.branch)
	case r.rejections[own.branch] != nil:
		return fmt.Sprintf("I could not %v", r.rejections[own.branch])
	}
	return ""
}

// reject adds the edits for a comment's rejections, given the decisions of its branch. It returns a refusal if one is unclear.
func (r *round) reject(ctx context.Context, tb *takeBack, c *pendingComment, onBranch []check.Decision) (*contract.Refusal, error) {
	whole, single, refusal := tb.choose(c, onBranch)
	if refusal != nil {
		return refusal, nil
	}
	if err := r.remove(ctx, tb, whole, contract.WholeSubject); err != nil {
		return nil, err
	}
	return nil, r.remove(ctx, tb, single, contract.OnlyDecisions)
}

// choose finds what a comment rejects: the decisions whose whole subjects go, and those that go on their own.
func (tb *takeBack) choose(c *pendingComment, onBranch []check.Decision) (whole, single []check.Decision, _ *contract.Refusal) {
	var known []check.Decision
	for _, d := range slices.Concat(tb.before.Decisions, tb.before.Completions, onBranch) {
		if !isAmong(d, known) {
			known = append(known, d)
		}
	}
	// What an earlier rejection has left is not rejected in turn.
	known = slices.DeleteFunc(known, func(d check.Decision) bool { return d.Declines && d.Proof != "" })

	isNamed := make(map[string]bool) // by handle
	rejectsAll := false
	for _, rejection := range c.script.Rejections() {
		handles, refusal := resolveHandles(rejection, known)
		if refusal == nil && len(handles) == 0 {
			rejectsAll, refusal = true, tb.checkRejectsAll(c.Body, known)
		}
		if refusal != nil && len(known) == 0 {
			refusal = cmp.Or(tb.offerToDecline(), refusal)
		}
		if refusal != nil {
			return nil, nil, refusal
		}
		for _, handle := range handles {
			isNamed[handle] = true
		}
	}

	awaiting := tb.before.Awaiting()
	for _, d := range known {
		waits := rejectsAll && isAmong(d, awaiting)
		switch {
		case isNamed[d.Handle], waits && isAmong(d, tb.before.Completions):
			whole = append(whole, d)
		case waits:
			single = append(single, d)
		case rejectsAll && d.Proof != "":
			tb.record.Kept = append(tb.record.Kept, d.Code())
		}
	}
	tb.rejected = slices.Concat(whole, single)
	tb.record.ListsFinished = true
	for _, d := range whole {
		if isAmong(d, tb.before.Completions) {
			tb.record.Finished = append(tb.record.Finished, receipt.DigestOfName(d.Subject))
		}
	}
	return whole, single, nil
}

// offerToDecline returns the refusal for a /reject that finds only questions waiting, or nil if there are none.
func (tb *takeBack) offerToDecline() *contract.Refusal {
	const mostOffered = 3
	questions := tb.before.NewQuestions()
	if len(questions) == 0 {
		return nil
	}
	refusal := contract.Refuse("what waits here is a question, so there is no decision to take back; "+
		"say no with a command and your own reason, or close this pull request. %s", strings.TrimSuffix(questions[0].Text, "."))
	for _, question := range questions {
		if question.Decline != "" && len(refusal.Try) < mostOffered {
			refusal.Try = append(refusal.Try, question.Decline)
		}
	}
	return refusal
}

// checkRejectsAll refuses a /reject that names nothing if nothing waits, or if a handle seems to have slipped to the next line.
func (tb *takeBack) checkRejectsAll(body string, known []check.Decision) *contract.Refusal {
	if len(tb.before.Awaiting()) == 0 {
		return cmp.Or(tb.offerToDecline(), contract.Refuse("nothing in this pull request waits for an owner%s", listHandles(known)))
	}
	words := strings.Fields(body)
	for i, word := range words[1:] {
		isAfterCommand := strings.EqualFold(strings.Trim(words[i], "/:"), command.Reject.Name)
		if handles := handlesNamed(strings.TrimRight(word, ",:."), known); isAfterCommand && len(handles) > 0 {
			refusal := contract.Refuse("it is unclear whether you reject %s or all that waits; write a handle on the command's own line", word)
			refusal.Try = []string{command.RejectLine(handles, ""), command.RejectLine(nil, "")}
			return refusal
		}
	}
	return nil
}

// resolveHandles returns the handles that a rejection means. It refuses whatever could be meant in more than one way.
func resolveHandles(rejection command.Rejection, known []check.Decision) ([]string, *contract.Refusal) {
	var handles []string
	for i, typed := range rejection.Handles {
		named := handlesNamed(typed, known)
		if len(named) == 0 {
			return nil, refuseUnknown(rejection, i, handles, known)
		}
		isTitle := strings.Contains(typed, " ")
		if isAmbiguous(named) || isTitle && len(named) > 1 {
			refusal := contract.Refuse("%.60q could be any of %s; say which one you mean", typed, contract.Enumerate(named))
			for _, handle := range named[:min(len(named), 3)] {
				meant := slices.Concat(handles, []string{handle}, rejection.Handles[i+1:])
				refusal.Try = append(refusal.Try, command.RejectLine(meant, rejection.Reason))
			}
			return nil, refusal
		}
		handles = append(handles, named...)
	}

	first, rest, _ := strings.Cut(strings.TrimPrefix(rejection.Reason, "and "), " ")
	more := slices.DeleteFunc(handlesNamed(strings.TrimRight(first, ",:."), known), func(h string) bool { return slices.Contains(handles, h) })
	if len(more) > 0 && !rejection.Separated {
		refusal := contract.Refuse("it is unclear whether %.60s is rejected too, or starts the reason", first)
		refusal.Try = []string{command.RejectLine(slices.Concat(handles, more), rest), command.RejectLine(handles, rejection.Reason)}
		return nil, refusal
	}
	return handles, nil
}

// handlesNamed returns the handles that a word can mean. One that it spells exactly is the only one.
func handlesNamed(typed string, known []check.Decision) []string {
	var handles []string
	for _, d := range known {
		if d.Handle == typed {
			return []string{typed}
		}
		if d.IsNamedBy(typed) && !slices.Contains(handles, d.Handle) {
			handles = append(handles, d.Handle)
		}
	}
	return handles
}

// isAmbiguous reports whether the handles that one word can mean are in different states or folders, unlike those of a range.
func isAmbiguous(handles []string) bool {
	placeOf := func(handle string) string { return handle[:strings.LastIndexAny(handle, ":/")+1] }
	return slices.ContainsFunc(handles, func(handle string) bool { return placeOf(handle) != placeOf(handles[0]) })
}

// refuseUnknown returns the refusal for the word at an index of a rejection's handles. Found are what the earlier words mean.
func refuseUnknown(rejection command.Rejection, i int, found []string, known []check.Decision) *contract.Refusal {
	typed := rejection.Handles[i]
	refusal := contract.Refuse("this pull request decides nothing that is called %.60q%s", typed, listHandles(known))
	looksLikeHandle := strings.ContainsAny(typed, "0123456789.")
	reason := rejection.Reason
	if looksLikeHandle {
		refusal.Cause += "; " + mergedIsFinal
	} else {
		reason = strings.TrimSpace(strings.Join(rejection.Handles[i:], ", ") + " " + reason)
	}

	handles := handlesOf(known)
	mentioned, rest := firstMention(reason, known)
	switch {
	case command.LeavesOut(reason): // as in "all but F5", where any guess may be the opposite of what is meant
	case len(mentioned) > 0 && !looksLikeHandle: // as in "F 5" and "the skip of F5"
		refusal.Try = []string{command.RejectLine(slices.Concat(found, mentioned), rest)}
	case len(found) > 0:
		refusal.Try = []string{command.RejectLine(found, reason)}
	case len(handles) == 1:
		refusal.Try = []string{command.RejectLine(handles, reason)}
	case !looksLikeHandle && !strings.ContainsAny(reason, "0123456789"):
		waiting := handlesOf(slices.DeleteFunc(slices.Clone(known), func(d check.Decision) bool { return d.Proof != "" || d.IsCompletion }))
		if len(waiting) > 0 {
			refusal.Cause += "; the line below rejects all that waits, so leave out what may stay"
			refusal.Try = []string{command.RejectLine(waiting, reason)}
		}
	}
	return refusal
}

// firstMention returns the handles that the first fitting word of a text means, and the text after that word.
func firstMention(text string, known []check.Decision) (handles []string, rest string) {
	words := strings.Fields(text)
	for i, word := range words {
		if handles := handlesNamed(strings.Trim(word, "#(),:."), known); len(handles) > 0 {
			return handles, strings.Join(words[i+1:], " ")
		}
	}
	return nil, ""
}

func handlesOf(decisions []check.Decision) []string {
	var handles []string
	for _, d := range decisions {
		if d.Handle != "" && !slices.Contains(handles, d.Handle) {
			handles = append(handles, d.Handle)
		}
	}
	return handles
}

// listHandles returns the end of a sentence that says what can be rejected.
func listHandles(known []check.Decision) string {
	const most = 40
	handles := handlesOf(known)
	switch {
	case len(handles) == 0:
		return ""
	case len(handles) > most:
		return fmt.Sprintf("; you can reject %s and %d more", strings.Join(handles[:most], ", "), len(handles)-most)
	}
	return "; you can reject " + strings.Join(handles, ", ")
}

// takeBackReply returns the reply for a plan that takes decisions back, given the commit that holds its outcome.
func (d *Dispatcher) takeBackReply(p plan, head contract.Snapshot) *reply {
	tb := p.takeBack
	r := &reply{status: receipt.Done, takeBack: tb}
	commit := tb.committedIn
	if commit != "" {
		r.status = receipt.Recalled
	} else if p.hasEdits() {
		commit = head.Commit()
	}
	if commit != "" {
		pull := *p.to.pull
		pull.HeadSHA = head.Commit()
		r.ownPull, r.fingerprint, r.isProof = &pull, p.outcome.Fingerprint, true
		r.add(fmt.Sprintf("Taken back in %s on %s:", d.linkCommit(commit), p.to.describe()))
		r.addList(describeAll(tb.removed))
	}
	if len(p.outcome.Changes) > 0 {
		r.add("Recorded in the same commit:")
		r.addList(p.outcome.Changes)
	}

	staying := slices.DeleteFunc(slices.Clone(tb.rejected), func(d check.Decision) bool { return isAmong(d, tb.removed) })
	if len(staying) > 0 {
		if tb.whyNoCommit != "" {
			r.add("Rejected, but I committed nothing: " + output.Excerpt(tb.whyNoCommit) + ".")
		} else {
			r.add("Rejected, but I cannot take this out on its own:")
		}
		r.addList(describeAll(staying))
		r.add("The check fails until the author of this pull request " + remedyFor(staying) + ".")
	}
	if commit != "" {
		r.add("Pull before you push to " + render.Code(p.to.branch) + " again.")
	}
	r.add(p.outcome.Answers...)
	for _, v := range p.outcome.Views {
		if v.Progress != "" {
			r.add(v.Progress)
		}
		r.views = append(r.views, view{markdown: v.Markdown, url: d.github.FileURL(head.Commit(), v.Path)})
	}
	return r
}

// remedyFor says what an author must do about rejected decisions that are still in a pull request.
func remedyFor(staying []check.Decision) string {
	losses := 0
	for _, d := range staying {
		if slices.ContainsFunc(d.Breaches, func(p contract.Problem) bool { return p.Rule == check.Lost.ID }) {
			losses++
		}
	}
	switch losses {
	case 0:
		return "removes that"
	case len(staying):
		return "restores what was committed"
	}
	return "restores what was committed, and removes the rest"
}

func describeAll(decisions []check.Decision) []string {
	texts := make([]string, len(decisions))
	for i, d := range decisions {
		texts[i] = d.Summary
	}
	return texts
}

// without returns the confirmation less what the same comment takes back, which may be nil.
// Those stay in the record, since the list's code is a digest of all its members, but as the owner's word on no subject.
func (c *confirmation) without(tb *takeBack) *confirmation {
	if tb == nil {
		return c
	}
	rest := *c
	rest.decisions, rest.record.Decisions = slices.Clone(c.decisions), slices.Clone(c.record.Decisions)
	for _, d := range slices.Concat(tb.rejected, tb.removed) {
		rest.decisions = slices.DeleteFunc(rest.decisions, func(other check.Decision) bool { return other.Code() == d.Code() })
		for i, entry := range rest.record.Decisions {
			if entry.Code == d.Code() {
				rest.record.Decisions[i].Subject = contract.Subject{}
			}
		}
	}
	return &rest
}

// takeBackRecord returns the hidden line on what was taken back, or "" if there is none or it does not fit beside another record.
func (r *reply) takeBackRecord(used int) string {
	if r.takeBack == nil {
		return ""
	}
	if record := r.takeBack.record.String(); used+len(record) < api.MaxComment*3/4 {
		return record
	}
	return ""
}
