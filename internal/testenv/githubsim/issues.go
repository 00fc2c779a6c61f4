package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

// An Issue is what people see of a thread, at one moment.
type Issue struct {
	Author, Title, Body string
	Open                bool
}

// Read returns the thread as it is now.
func (t *Thread) Read() Issue {
	defer t.lock()()
	return Issue{t.author.Login, t.title, t.body, t.open()}
}

// Edit replaces the text that the thread was opened with.
func (t *Thread) Edit(body string) {
	defer t.lock()()
	t.body = body
	t.touch()
}

// listIssues lists pull requests too, as GitHub does.
func listIssues(c *call) *reply {
	return success(each(c.listed(func(t *Thread) bool {
		return strings.EqualFold(cmp.Or(c.query("creator"), t.author.Login), t.author.Login)
	}), (*Thread).issueJSON))
}

// DisableIssues turns the repository's issues off, as they are in a new fork.
func (r *Repo) DisableIssues() {
	defer r.server.lock()()
	r.issuesDisabled = true
}

func hasIssues(c *call) *reply {
	if c.repo.issuesDisabled {
		return failure(http.StatusGone, "Issues are disabled for this repo")
	}
	return nil
}

type issueEditJSON struct{ Title, Body, State *string }

func (c *call) issueEdit() (in issueEditJSON, _ *reply) {
	if refusal := c.decode(&in); refusal != nil {
		return in, refusal
	}
	if in.Body != nil && utf8.RuneCountInString(*in.Body) > maxCommentLength {
		return in, invalidField("Issue", "body", fmt.Sprintf("body is too long (maximum is %d characters)", maxCommentLength))
	}
	return in, nil
}

func createIssue(c *call) *reply {
	in, refusal := c.issueEdit()
	switch {
	case refusal != nil:
		return refusal
	case in.Title == nil:
		return notSupplied("title")
	}
	t := c.repo.openThread(c.token.app.Bot.Login, *in.Title)
	t.body = *cmp.Or(in.Body, new(string))
	return c.created(t.issueURL(), t.issueJSON())
}

func updateIssue(c *call) *reply {
	in, refusal := c.issueEdit()
	if refusal != nil {
		return refusal
	}
	t := c.thread
	t.title, t.body = *cmp.Or(in.Title, &t.title), *cmp.Or(in.Body, &t.body)
	switch t.touch(); *cmp.Or(in.State, new(t.state())) {
	case "closed":
		t.close()
	case "open":
		t.closed = time.Time{}
	default:
		return failure(http.StatusUnprocessableEntity, "Validation Failed")
	}
	return success(t.issueJSON())
}
