package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/dispatch"
	"github.com/stateward/stateward/render"
)

// The ledger is the first line of the issue. Its JSON escapes < and >, so nothing in it can end the comment.
const (
	ledgerOpens  = "<!-- stateward:dashboard "
	ledgerCloses = " -->\n"
)

// The most bytes that each part of the issue may take. The rest is for the ledger.
const (
	newsLimit      = 10000
	questionsLimit = 6000
	documentsLimit = 18000
	pageLimit      = newsLimit + questionsLimit + documentsLimit + 4000 // with the headings and the introduction
)

func writeLedger(l watch.Ledger) string {
	data, _ := json.Marshal(l) // a ledger holds only values that JSON can encode
	return ledgerOpens + string(data) + ledgerCloses
}

// readLedger returns the ledger in a body. One that is damaged is empty, so its news is told again.
func readLedger(body string) (l watch.Ledger) {
	rest, marked := strings.CutPrefix(body, ledgerOpens)
	data, _, _ := strings.Cut(rest, " -->")
	if !marked || json.Unmarshal([]byte(data), &l) != nil {
		return watch.Ledger{}
	}
	return l
}

// page returns what people see of the dashboard. It names no time and not the
// branch's last commit, so it is the same for as long as nothing has happened.
func (d Dashboard) page(ctx context.Context, in *watch.Inspection, l watch.Ledger) (string, error) {
	pulls, err := d.Repo.OpenPulls(ctx)
	if err != nil && !api.Permanent(err) {
		return "", err
	}
	blocks := []string{
		fmt.Sprintf("This is %s as it is now. stateward rewrites it, and comments when there is news. "+
			"Owners decide by posting commands below; `/stateward help` lists them. "+
			"If you close it, it stays closed until there is news.\n", render.Code(in.Branch)),
		"## Drift\n", d.drift(in, l),
		"## Waiting for the owner\n", d.questions(in.Result.Documents, pulls),
	}
	for _, doc := range in.Result.Documents {
		blocks = append(blocks, d.document(in, doc, documentsLimit/len(in.Result.Documents)))
	}
	page, _ := output.Cut(strings.Join(blocks, "\n"), min(api.MaxComment-len(writeLedger(l)), pageLimit))
	return page, nil
}

func (d Dashboard) drift(in *watch.Inspection, l watch.Ledger) string {
	news := slices.Concat(in.News, in.PageNews(l))
	if since := l.Conformance.SilentSince; !since.IsZero() {
		text := "The snapshot of watched documents has been unusable since " + since.Format(time.DateOnly) + "."
		news = append(news, contract.News{Text: text})
	}
	switch {
	case in.Commit == "":
		news = append(news, contract.News{Text: "The branch does not exist."})
	case in.Empty():
		return "There is nothing to watch.\n"
	case in.Result.DriftStatus() == contract.NoSHA:
		news = append(news, contract.News{Text: contract.Drift{Status: contract.NoSHA}.String()})
	case len(news) == 0:
		return "None that needs anyone.\n"
	}
	return d.listNews(news, newsLimit)
}

func (d Dashboard) listNews(news []contract.News, limit int) string {
	items := make([]string, len(news))
	for i, n := range news {
		items[i] = output.Excerpt(n.Text)
		if n.Since != "" {
			items[i] += fmt.Sprintf(" [Compare](%s)", d.Repo.CompareURL(n.Since, d.Repo.Integration))
		}
		for _, detail := range n.Details {
			items[i] += "\n  - " + output.Excerpt(fmt.Sprintf("%.400s", detail))
		}
		items[i] += d.offer(n.Commands)
	}
	list, _ := output.Bullets(items, limit)
	return list
}

// offer returns a nested list item that suggests commands, or nothing if there are none.
func (d Dashboard) offer(commands []string) string {
	if len(commands) == 0 {
		return ""
	}
	spelt := make([]string, len(commands))
	for i, c := range commands {
		spelt[i] = render.Code(d.Repo.Language.Localize(c))
	}
	return "\n  - Post " + strings.Join(spelt, " or ")
}

func (d Dashboard) questions(docs []contract.Document, pulls []api.Pull) string {
	var items []string
	if i := slices.IndexFunc(pulls, func(p api.Pull) bool { return dispatch.IsStanding(p, d.Repo.Integration) }); i >= 0 {
		items = append(items, fmt.Sprintf("Decisions take effect when [#%d](%s) is merged.", pulls[i].Number, pulls[i].URL))
	}
	for _, doc := range docs {
		for _, question := range doc.Questions {
			items = append(items, output.Excerpt(question.Text)+d.offer(question.Commands))
		}
	}
	if items == nil {
		return "Nothing.\n"
	}
	list, _ := output.Bullets(items, questionsLimit)
	return list
}

func (d Dashboard) document(in *watch.Inspection, doc contract.Document, limit int) string {
	page := fmt.Sprintf("## [%s](%s)\n\n", render.Text(doc.Name), d.Repo.FileURL(in.Branch, doc.ViewPath))
	if doc.Progress == "" {
		return page + "It is not valid.\n"
	}
	fit := func(markdown string) string {
		markdown, cut := output.Cut(markdown, max(0, limit-len(page)-200))
		if cut {
			markdown += "\n*The rest is too long for an issue.*\n"
		}
		return markdown
	}
	page += doc.Progress + "\n\n"
	page += fit(doc.Details)
	if i := slices.IndexFunc(in.Views, func(v contract.View) bool { return v.Path == doc.ViewPath }); i >= 0 {
		page += output.Fold("The view", fit(in.Views[i].Markdown))
	}
	return page
}

// notice returns the comment that tells of news.
func (d Dashboard) notice(news []contract.News) string {
	var lead strings.Builder
	for _, name := range d.Repo.Config.Watch.Mention { // the schema allows only logins and teams, so they need no escaping
		fmt.Fprintf(&lead, "@%s ", strings.TrimPrefix(name, "@"))
	}
	return fmt.Sprintf("%sThere is news on %s:\n\n%s", &lead, render.Code(d.Repo.Integration), d.listNews(news, api.MaxComment/2))
}
