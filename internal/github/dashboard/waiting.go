package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/internal/github/status"
	"github.com/stateward/stateward/render"
)

// How much is shown before the rest is folded or only counted.
const (
	unfoldedQuestions = 5
	questionsPerPull  = 3
	handlesPerPull    = 5
	namedLongThreads  = 10
)

// openPulls is what is known of the open pull requests.
type openPulls struct {
	threads []api.OpenThread // by number
	gap     string           // a sentence that says why some or all are missing, if any are
}

// readPulls reads the open pull requests. The dashboard can do without them, so it
// fails only on a rate limit or a cancellation, which would also stop the next request.
func (d Dashboard) readPulls(ctx context.Context) (openPulls, error) {
	threads, more, err := d.Repo.OpenThreads(ctx)
	slices.SortFunc(threads, func(a, b api.OpenThread) int { return cmp.Compare(a.Pull.Number, b.Pull.Number) })
	pulls := openPulls{threads: threads}
	_, throttled := errors.AsType[*api.Throttled](err)
	switch {
	case throttled || ctx.Err() != nil:
		return openPulls{}, cmp.Or(err, ctx.Err())
	case errors.Is(err, api.ErrForbidden):
		pulls.gap = "The token cannot read pull requests; grant it `pull-requests: read`."
	case err != nil:
		pulls.gap = "GitHub did not list the pull requests this time."
	case more:
		pulls.gap = fmt.Sprintf("Only the %d pull requests that were updated last were read.", len(threads))
	}
	return pulls, nil
}

// waiting returns the section on what waits for the owner: first in pull requests, and then on the branch.
func (d Dashboard) waiting(in *watch.Inspection, pulls openPulls) string {
	var inPulls, longThreads []string
	for _, thread := range pulls.threads {
		if dispatch.IsStanding(thread.Pull, d.Repo.Integration) {
			inPulls = append(inPulls, fmt.Sprintf("Decisions take effect when %s is merged.", pullLink(thread.Pull)))
		}
		comment, waits, found := d.statusComment(thread)
		switch {
		case found && waits.Any():
			inPulls = append(inPulls, pullEntry(thread, comment, waits))
		case !found && thread.Partial:
			longThreads = append(longThreads, pullLink(thread.Pull))
		}
	}
	var questions, putOff []string
	for _, doc := range in.Result.Documents {
		for _, question := range doc.Questions {
			entry := output.Excerpt(question.Text) + d.offer(question.Commands)
			if question.IsPutOff {
				putOff = append(putOff, entry)
			} else {
				questions = append(questions, entry)
			}
		}
	}

	list, _ := output.Bullets(inPulls, pullsLimit)
	unfolded, shown := output.Bullets(questions[:min(unfoldedQuestions, len(questions))], questionsLimit)
	list += unfolded
	if shown == unfoldedQuestions && len(questions) > shown {
		rest, _ := output.Bullets(questions[shown:], questionsLimit-len(unfolded))
		list += "\n" + output.Fold(fmt.Sprintf("%d more", len(questions)-shown), rest)
	}
	caveat := incompleteness(pulls.gap, longThreads)
	var drift string
	if len(in.News) > 0 {
		drift = "There is drift to look at, further down.\n"
	}
	if list == "" && caveat == "" && drift == "" {
		list = "Nothing.\n"
	}
	var later string
	if len(putOff) > 0 {
		entries, _ := output.Bullets(putOff, max(0, pullsLimit+questionsLimit-len(list))/2)
		later = output.Fold(fmt.Sprintf("%d put off until you say otherwise", len(putOff)), entries)
	}
	return joinBlocks("## Waiting for the owner\n", list, later, caveat, drift)
}

// statusComment returns the status comment that is kept up to date on a pull request, which is the oldest.
func (d Dashboard) statusComment(thread api.OpenThread) (api.Comment, status.Waiting, bool) {
	for _, c := range thread.Comments {
		if waits, marked := status.Read(c.Body); marked && d.mayBeStateward(c.User, thread.Author) {
			return c, waits, true
		}
	}
	return api.Comment{}, status.Waiting{}, false
}

// mayBeStateward reports whether an account is ours, or may be that of the Action or the App beside us.
// A person is neither, and nor is another bot that opened the pull request.
func (d Dashboard) mayBeStateward(account, pullAuthor api.User) bool {
	return account.IsBot() && (account.Login == d.Self || d.Repo.Config.Bots.Admits(account.Login, pullAuthor.Login))
}

// pullEntry says what waits in a pull request. It offers no commands, since they would have to be posted there.
func pullEntry(thread api.OpenThread, comment api.Comment, waits status.Waiting) string {
	lines := []string{fmt.Sprintf("[#%d](%s) %s", thread.Pull.Number, comment.URL, render.Text(fmt.Sprintf("%.100s", thread.Title)))}
	if waits.Subjects > 0 {
		lines = append(lines, decisionsLine(waits, comment.URL))
	}
	questions := waits.Questions[:min(questionsPerPull, len(waits.Questions))]
	for _, q := range questions {
		lines = append(lines, fmt.Sprintf("%s [Answer](%s)", render.Text(fmt.Sprintf("%.300s", q.Text)), comment.URL))
	}
	if more := len(waits.Questions) - len(questions) + waits.MoreQuestions; more > 0 {
		lines = append(lines, fmt.Sprintf("[More questions (%d)](%s)", more, comment.URL))
	}
	return strings.Join(lines, "\n  - ")
}

// decisionsLine counts the decisions that wait, and names the first of their subjects.
func decisionsLine(waits status.Waiting, url string) string {
	count := fmt.Sprintf("%d decisions", waits.Subjects)
	if waits.Subjects == 1 {
		count = "1 decision"
	}
	line := fmt.Sprintf("[%s to confirm or reject](%s)", count, url)
	handles := waits.Handles[:min(handlesPerPull, len(waits.Handles))]
	if len(handles) == 0 {
		return line
	}
	line += ": " + render.Text(fmt.Sprintf("%.200s", strings.Join(handles, ", ")))
	if len(handles) < waits.Subjects {
		line += ", …"
	}
	return line
}

func pullLink(p api.Pull) string { return fmt.Sprintf("[#%d](%s)", p.Number, p.URL) }

// incompleteness returns a paragraph that says what the list may lack, or nothing if it is complete.
func incompleteness(gap string, longThreads []string) string {
	var reasons []string
	if gap != "" {
		reasons = append(reasons, gap)
	}
	if len(longThreads) > 0 {
		named := strings.Join(longThreads[:min(namedLongThreads, len(longThreads))], ", ")
		if more := len(longThreads) - namedLongThreads; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		reasons = append(reasons, "Not every comment was read on "+named+".")
	}
	if len(reasons) == 0 {
		return ""
	}
	return "This list may be incomplete. " + strings.Join(reasons, " ") + "\n"
}
