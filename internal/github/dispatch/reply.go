package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
	"github.com/stateward/stateward/render"
)

// listLimit is the size in bytes of the longest list in a reply.
const listLimit = 15000

// A reply is an answer being put together.
type reply struct {
	outcome receipt.Status
	blocks  []string // of Markdown
	views   []view

	effect  string    // of a commit to the thread's pull request
	newHead *api.Pull // that pull request, at the commit

	standing *api.Pull // the standing pull request, if the commit went there instead
	witness  bool      // the reply is part of the proof
}

type view struct{ markdown, url string }

func (r *reply) carriedOut() bool {
	return r.outcome == receipt.Done || r.outcome == receipt.Recalled || r.outcome == receipt.Proposed
}

func (r *reply) add(blocks ...string) { r.blocks = append(r.blocks, blocks...) }

func (r *reply) addList(texts []string) {
	list, _ := output.Bullets(output.Excerpts(texts), listLimit)
	r.add(list)
}

// addConflicting names the pull requests that a commit has put in conflict.
func (r *reply) addConflicting(pulls []api.Pull) {
	var names []string
	for _, p := range slices.SortedFunc(slices.Values(pulls), func(a, b api.Pull) int { return a.Number - b.Number }) {
		names = append(names, fmt.Sprintf("#%d", p.Number))
	}
	if names != nil {
		r.add(fmt.Sprintf("These open pull requests change the same files, and now conflict: %s. Comment `%s` on each.", strings.Join(names, ", "), command.Sync.Invocation()))
	}
}

// note remembers that a target's head holds the comment's effect.
func (r *reply) note(to target, head contract.Snapshot, effect string) {
	if to.pull != nil {
		pull := *to.pull
		pull.HeadSHA = head.Commit()
		r.effect, r.newHead = effect, &pull
	}
}

// render returns the reply to a comment as valid Markdown within GitHub's
// limit. The account of what happened comes first, and views share what is left.
func (r *reply) render(to api.Comment) string {
	const frame = 500 // for the words around a block or view that is cut
	var b strings.Builder
	b.WriteString(receipt.Receipt{Comment: to.ID, Author: to.User.ID, Status: r.outcome, Fingerprint: r.effect, Pull: cmp.Or(r.standing, &api.Pull{}).Number}.String())
	fmt.Fprintf(&b, "In reply to [%s](%s):\n", render.Text(to.User.Login), to.URL)
	for _, block := range r.blocks {
		block = "\n" + strings.TrimRight(block, "\n") + "\n"
		if b.Len()+len(block) > api.MaxComment*3/4 {
			b.WriteString("\nThe rest of the answer is too long for a comment. The `stateward` command prints all of it.\n")
			break
		}
		b.WriteString(block)
	}
	for i, v := range r.views {
		room := (api.MaxComment-b.Len())/(len(r.views)-i) - len(v.url) - frame
		if room < 0 {
			continue
		}
		markdown, cut := output.Cut(v.markdown, room)
		if cut {
			markdown += "\n*The view is too long for a comment, and is cut here.*\n"
		}
		fmt.Fprintf(&b, "\n%s\n[Open the full view](%s)\n", output.Fold("The view", markdown), v.url)
	}
	return b.String()
}

func (to target) describe() string {
	if to.pull != nil {
		return "this pull request's branch " + render.Code(to.branch)
	}
	return render.Code(to.branch)
}

func (d *Dispatcher) linkCommit(c contract.Snapshot) string {
	return fmt.Sprintf("[`%.7s`](%s)", c.Commit(), d.Repo.CommitURL(c.Commit()))
}

// refusalReply answers with a refusal. The error that wraps it, if any, may add to that.
func (t *thread) refusalReply(refusal *contract.Refusal, err error) *reply {
	r := &reply{outcome: receipt.Refused}
	r.add("**Nothing was changed:** " + output.Excerpt(refusal.Cause) + sentenceEnd(refusal.Cause))
	for i, commands := range refusal.Try {
		lead := "Or:"
		if i == 0 {
			lead = "An owner can post this instead, as a new comment:"
		}
		r.add(lead + "\n\n" + output.Fence(t.Repo.Language.Localize(commands)))
	}
	if u, ok := errors.AsType[*unconfirmed](err); ok {
		r.addAwaiting(u.result)
	}
	return r
}

func sentenceEnd(text string) string {
	if strings.HasSuffix(text, "?") {
		return ""
	}
	return "."
}

func denialReply(why repo.Denial) *reply {
	return &reply{outcome: receipt.Denied, blocks: []string{
		"**Nothing was changed:** " + output.Excerpt(why.Error()) + ".",
		"If you are an agent, stop and ask an owner. I will not repeat this refusal in this thread.",
	}}
}

func failureReply(err error, final bool) *reply {
	cause := "**I could not finish this:** " + output.Excerpt(err.Error()) + "."
	if final {
		return &reply{outcome: receipt.Abandoned, blocks: []string{cause, "I have given up on it. Once the cause is mended, look at the state, and post the command again if it is not there."}}
	}
	return &reply{outcome: receipt.Failed, blocks: []string{cause, "It is safe to re-run the job: a comment takes effect at most once."}}
}

func astrayReply() *reply {
	return &reply{outcome: receipt.Astray, blocks: []string{
		"**Nothing was changed:** a command in a review or in a comment on the diff does not run. " +
			"Post it as an ordinary comment in this pull request's conversation.",
	}}
}

func passedOverText(err error) string {
	return "This pull request's own branch did not take it: I could not " + output.Excerpt(err.Error()) + "."
}

func helpText(l command.Language) string {
	return "A command starts a line of a new comment. Several in one comment apply in order, all or none. " +
		"`F12`, `f12` and `F-012` are one finding, `F3,F5` names several, and `T7` a theme's open ones. " +
		"With several states, `label:F12` chooses.\n\n" + l.Table()
}
