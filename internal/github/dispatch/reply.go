package dispatch

import (
	"cmp"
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

// viewLimit is the size in bytes at which the view in a reply is cut.
const viewLimit = 16000

// recordLimit is the size in bytes of the longest record of a confirmation.
// That is over 1,000 decisions, which is more than one list can show.
const recordLimit = 46000

// startChecksAdvice is for a reply about a commit that [api.WorkflowLogin] made to a pull request.
// A result that the Action publishes in place of a run does not always count for a required check.
const startChecksAdvice = "GitHub starts no workflow for my commit, so I publish my check's result myself. " +
	"If a required check still waits, approve the workflow runs that wait on that pull request. " +
	"If there are none, close and reopen it."

// A reply is our answer to a comment, while it is being put together.
type reply struct {
	status receipt.Status
	blocks []string // of Markdown
	views  []view

	// At most one of these is set, to the pull request whose head holds the comment's effect.
	ownPull      *api.Pull // the thread's own
	standingPull *api.Pull

	fingerprint string // of the effect, if it is on the pull request that the reply is posted on
	isProof     bool   // the check can prove the commit only once this reply exists

	confirmed receipt.Confirmation
	takeBack  *takeBack // nil unless the comment takes decisions back
}

// A view is a document rendered for people, with the address of the whole of it.
type view struct{ markdown, url string }

func (r *reply) carriedOut() bool { return r.status.CarriedOut() }

// committedTo returns the pull request whose head holds the comment's effect, or nil.
func (r *reply) committedTo() *api.Pull { return cmp.Or(r.ownPull, r.standingPull) }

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
		r.add(fmt.Sprintf("These open pull requests change the same files, and now conflict: %s. Comment `%s` on each.",
			strings.Join(names, ", "), command.Sync.Invocation()))
	}
}

// render returns the reply to a comment as valid Markdown within GitHub's
// limit. The account of what happened comes first, and the views share the room that is left.
func (r *reply) render(to api.Comment) string {
	const viewFrame = 500 // bytes for the words around a view
	marker := receipt.Receipt{Comment: to.ID, Author: to.User.ID, Status: r.status, Fingerprint: r.fingerprint}
	if r.standingPull != nil {
		marker.Pull = r.standingPull.Number
	}
	var b strings.Builder
	b.WriteString(marker.String())
	if record := r.confirmed.String(); len(record) <= recordLimit {
		b.WriteString(record)
	}
	b.WriteString(r.takeBackRecord(b.Len()))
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
		share := (api.MaxComment - b.Len()) / (len(r.views) - i)
		room := share - len(v.url) - viewFrame
		if room < 0 {
			continue
		}
		markdown, cut := output.Cut(v.markdown, min(room, viewLimit))
		if cut {
			markdown += "\n*The view is long, and is cut here.*\n"
		}
		fmt.Fprintf(&b, "\n%s\n[Open the full view](%s)\n", output.Fold("The view", markdown), v.url)
	}
	return b.String()
}

// planReply returns the reply for a plan, given the commit that holds its outcome.
func (d *Dispatcher) planReply(p plan, head contract.Snapshot) *reply {
	if p.outcome.Refusal != nil {
		return d.refusalReply(p.outcome.Refusal)
	}
	if p.takeBack != nil {
		return d.takeBackReply(p, head)
	}
	r := &reply{status: receipt.Done, isProof: p.outcome.NeedsReply && p.outcome.Fingerprint != ""}
	branch, commit := p.to.describe(), d.linkCommit(head.Commit())
	switch {
	case p.outcome.Recorded:
		r.status = receipt.Recalled
		r.add(fmt.Sprintf("This is recorded on %s, as of %s.", branch, commit))
	case p.hasEdits():
		r.add(fmt.Sprintf("Recorded in %s on %s:", commit, branch))
		r.addList(p.outcome.Changes)
	default:
		r.add(fmt.Sprintf("This is %s at %s.", branch, commit))
	}
	if p.to.pull != nil && (p.outcome.Recorded || p.hasEdits()) {
		pull := *p.to.pull
		pull.HeadSHA = head.Commit()
		r.ownPull = &pull
		r.fingerprint = p.outcome.Fingerprint
	}
	for _, v := range p.outcome.Views {
		if v.Progress != "" {
			r.add(v.Progress)
		}
	}
	if p.passedOver != nil {
		r.add("This pull request's own branch did not take it: I could not " + output.Excerpt(p.passedOver.Error()) + ".")
	}
	r.add(p.outcome.Answers...)
	for _, v := range p.outcome.Views {
		r.views = append(r.views, view{markdown: v.Markdown, url: d.github.FileURL(head.Commit(), v.Path)})
	}
	return r
}

func (to target) describe() string {
	if to.pull != nil {
		return "this pull request's branch " + render.Code(to.branch)
	}
	return render.Code(to.branch)
}

func (d *Dispatcher) linkCommit(sha string) string {
	return fmt.Sprintf("[`%.7s`](%s)", sha, d.github.CommitURL(sha))
}

// refusalReply gives the cause of a refusal, and the commands that would work.
func (d *Dispatcher) refusalReply(refusal *contract.Refusal) *reply {
	r := &reply{status: receipt.Refused}
	r.add("**Nothing was changed:** " + output.Excerpt(refusal.Cause) + sentenceEnd(refusal.Cause))
	for i, commands := range refusal.Try {
		lead := "Or:"
		if i == 0 {
			lead = "An owner can post this instead, as a new comment:"
		}
		r.add(lead + "\n\n" + output.Fence(d.language.Localize(commands)))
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
	return &reply{status: receipt.Denied, blocks: []string{
		"**Nothing was changed:** " + output.Excerpt(why.Error()) + ".",
		"If you are an agent, stop and ask an owner. I will not repeat this refusal in this thread.",
	}}
}

func failureReply(err error, final bool) *reply {
	cause := "**I could not finish this:** " + output.Excerpt(err.Error()) + "."
	if final {
		return &reply{status: receipt.Abandoned, blocks: []string{
			cause,
			"I have given up on it. Once the cause is mended, look at the state, and post the command again if it is not there.",
		}}
	}
	return &reply{status: receipt.Failed, blocks: []string{
		cause,
		"It is safe to re-run the job: a comment takes effect at most once.",
	}}
}

func inReviewReply() *reply {
	return &reply{status: receipt.InReview, blocks: []string{
		"**Nothing was changed:** a command in a review or in a comment on the diff does not run. " +
			"Post it as an ordinary comment in this pull request's conversation.",
	}}
}
