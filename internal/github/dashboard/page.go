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

// The shares of an issue's size, in bytes. The ledger has what they leave.
const (
	newsLimit      = 10000
	asksLimit      = 6000
	documentsLimit = 18000
)

func writeLedger(l watch.Ledger) string {
	data, _ := json.Marshal(l) // it holds nothing that cannot be
	return ledgerOpens + string(data) + ledgerCloses
}

// readLedger returns the ledger in a body. One that is damaged is empty, so its news is told again.
func readLedger(body string) (l watch.Ledger) {
	rest, marked := strings.CutPrefix(body, ledgerOpens)
	if data, _, _ := strings.Cut(rest, " -->"); !marked || json.Unmarshal([]byte(data), &l) != nil {
		return watch.Ledger{}
	}
	return l
}

// page returns what people see of the dashboard. It names no time and not the
// branch's last commit, so it is the same for as long as nothing has happened.
func (k Dashboard) page(ctx context.Context, s *watch.Inspection, l watch.Ledger) (string, error) {
	pulls, err := k.Repo.OpenPulls(ctx)
	if err != nil && !api.Permanent(err) {
		return "", err
	}
	blocks := []string{
		fmt.Sprintf("This is %s as it is now. stateward rewrites it, and comments when there is news. "+
			"Owners decide by posting commands below; `/stateward help` lists them. If you close it, it stays closed until there is news.\n", render.Code(s.Branch)),
		"## Drift\n", k.drift(s, l),
		"## Waiting for the owner\n", k.asks(s.Result.Documents, pulls),
	}
	for _, doc := range s.Result.Documents {
		blocks = append(blocks, k.document(s, doc, documentsLimit/len(s.Result.Documents)))
	}
	page, _ := output.Cut(strings.Join(blocks, "\n"), min(api.MaxComment-len(writeLedger(l)), newsLimit+asksLimit+documentsLimit+4000))
	return page, nil
}

func (k Dashboard) drift(s *watch.Inspection, l watch.Ledger) string {
	news := slices.Concat(s.News, s.PageNews(l))
	if since := l.Conformance.SilentSince; !since.IsZero() {
		news = append(news, contract.News{Text: "The snapshot of watched documents has been unusable since " + since.Format(time.DateOnly) + "."})
	}
	switch {
	case s.Commit == "":
		news = append(news, contract.News{Text: "The branch does not exist."})
	case s.Empty():
		return "There is nothing to watch.\n"
	case s.Result.DriftStatus() == contract.NoSHA:
		news = append(news, contract.News{Text: contract.Drift{Status: contract.NoSHA}.String()})
	case len(news) == 0:
		return "None that needs anyone.\n"
	}
	return k.listNews(news, newsLimit)
}

func (k Dashboard) listNews(news []contract.News, limit int) string {
	items := make([]string, len(news))
	for i, n := range news {
		items[i] = output.Excerpt(n.Text)
		if n.Since != "" {
			items[i] += fmt.Sprintf(" [Compare](%s)", k.Repo.CompareURL(n.Since, k.Repo.Integration))
		}
		for _, detail := range n.Details {
			items[i] += "\n  - " + output.Excerpt(fmt.Sprintf("%.400s", detail))
		}
		items[i] += k.offer(n.Commands)
	}
	list, _ := output.Bullets(items, limit)
	return list
}

// offer returns commands as a line of a list's item.
func (k Dashboard) offer(commands []string) string {
	if len(commands) == 0 {
		return ""
	}
	spelt := make([]string, len(commands))
	for i, c := range commands {
		spelt[i] = render.Code(k.Repo.Language.Localize(c))
	}
	return "\n  - Post " + strings.Join(spelt, " or ")
}

func (k Dashboard) asks(docs []contract.Document, pulls []api.Pull) string {
	var items []string
	if i := slices.IndexFunc(pulls, func(p api.Pull) bool { return dispatch.IsStanding(p, k.Repo.Integration) }); i >= 0 {
		items = append(items, fmt.Sprintf("Decisions take effect when [#%d](%s) is merged.", pulls[i].Number, pulls[i].URL))
	}
	for _, doc := range docs {
		for _, ask := range doc.Questions {
			items = append(items, output.Excerpt(ask.Text)+k.offer(ask.Commands))
		}
	}
	if items == nil {
		return "Nothing.\n"
	}
	list, _ := output.Bullets(items, asksLimit)
	return list
}

func (k Dashboard) document(s *watch.Inspection, doc contract.Document, limit int) string {
	page := fmt.Sprintf("## [%s](%s)\n\n", render.Text(doc.Name), k.Repo.FileURL(s.Branch, doc.ViewPath))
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
	if i := slices.IndexFunc(s.Views, func(v contract.View) bool { return v.Path == doc.ViewPath }); i >= 0 {
		page += output.Fold("The view", fit(s.Views[i].Markdown))
	}
	return page
}

// notice returns the comment that tells of news.
func (k Dashboard) notice(news []contract.News) string {
	var lead strings.Builder
	for _, name := range k.Repo.Config.Watch.Mention { // which the schema admits only as logins and teams
		fmt.Fprintf(&lead, "@%s ", strings.TrimPrefix(name, "@"))
	}
	return fmt.Sprintf("%sThere is news on %s:\n\n%s", &lead, render.Code(k.Repo.Integration), k.listNews(news, api.MaxComment/2))
}
