package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/render"
)

// The most bytes that these parts of the issue may take. The open work and then the views get what is left.
const (
	newsLimit      = 10000
	pullsLimit     = 8000
	questionsLimit = 6000
)

// page returns what people see of the dashboard.
func (d Dashboard) page(ctx context.Context, in *watch.Inspection, s stored, isLocked bool) (string, error) {
	pulls, err := d.readPulls(ctx)
	if err != nil {
		return "", err
	}
	return d.layOut(in, s, pulls, isLocked), nil
}

// layOut returns a page that fits in an issue together with what is stored. It names no time
// and not the branch's last commit, so it is the same for as long as nothing has happened.
func (d Dashboard) layOut(in *watch.Inspection, s stored, pulls openPulls, isLocked bool) string {
	top := joinBlocks(d.waiting(in, pulls), s.Guard.markdown(in.Branch))
	if isLocked {
		top = joinBlocks("> "+string(locked)+"\n", top)
	}
	drift := d.drift(in, s.Ledger)
	footer := fmt.Sprintf("---\n\nThis is %s as it is now. stateward rewrites it, and comments when there is news. "+
		"Owners decide by posting commands below; `/stateward help` lists them. "+
		"If you close it, it stays closed until there is news.\n", render.Code(in.Branch))

	const slack = 500 // for the blank lines between the parts, and the lines that say what is left out
	room := api.MaxComment - len(s.line()) - len(top) - len(drift) - len(footer) - slack
	work := d.openWork(in, room*4/5)
	return joinBlocks(top, work, drift, d.documents(in, room-len(work)), footer)
}

// joinBlocks puts a blank line between the blocks that are not empty. Each ends with a line break.
func joinBlocks(blocks ...string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}

func (d Dashboard) drift(in *watch.Inspection, l watch.Ledger) string {
	const heading = "## Drift\n\n"
	news := slices.Concat(in.News, in.PageNews(l))
	if since := l.Conformance.SilentSince; !since.IsZero() {
		text := "The snapshot of watched documents has been unusable since " + since.Format(time.DateOnly) + "."
		news = append(news, contract.News{Text: text})
	}
	switch {
	case in.Commit == "":
		news = append(news, contract.News{Text: "The branch does not exist."})
	case in.Empty():
		return heading + "There is nothing to watch.\n"
	case in.Result.DriftStatus() == contract.NoSHA:
		news = append(news, contract.News{Text: contract.Drift{Status: contract.NoSHA}.String()})
	case len(news) == 0:
		return heading + "None that needs anyone.\n"
	}
	return heading + d.listNews(news, newsLimit)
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
	return "\n  - Post " + d.spell(commands)
}

// spell returns commands as the repository wants them written, joined by "or".
func (d Dashboard) spell(commands []string) string {
	spelt := make([]string, len(commands))
	for i, c := range commands {
		spelt[i] = render.Code(d.Repo.Language.Localize(c))
	}
	return strings.Join(spelt, " or ")
}

// documents returns a section for each document, as far as they fit in limit bytes.
func (d Dashboard) documents(in *watch.Inspection, limit int) string {
	docs := in.Result.Documents
	var sections []string
	for i, doc := range docs {
		section := d.document(in, doc, limit/(len(docs)-i))
		if len(section) >= limit {
			sections = append(sections, fmt.Sprintf("*%d more states do not fit in an issue.*\n", len(docs)-i))
			break
		}
		sections = append(sections, section)
		limit -= len(section) + 1
	}
	return joinBlocks(sections...)
}

// document returns a document's progress, and as much of the rest as fits in limit bytes.
func (d Dashboard) document(in *watch.Inspection, doc contract.Document, limit int) string {
	page := "## " + d.link(in, doc) + "\n\n"
	if doc.Progress == "" {
		return page + "It is not valid.\n"
	}
	page += doc.Progress + "\n"
	fit := func(markdown string) string {
		const frame = 120 // a fold's tags, and the line that says that it was cut
		markdown, cut := output.Cut(markdown, max(0, limit-len(page)-frame))
		if cut {
			markdown += "\n*The rest is too long for an issue.*\n"
		}
		return markdown
	}
	details := fit(doc.Details)
	if hasTable := strings.Contains("\n"+details, "\n|"); hasTable { // a table is too wide for a phone
		details = output.Fold("Details", details)
	}
	page = joinBlocks(page, details)
	if i := slices.IndexFunc(in.Views, func(v contract.View) bool { return v.Path == doc.ViewPath }); i >= 0 {
		page = joinBlocks(page, output.Fold("The view", fit(in.Views[i].Markdown)))
	}
	return page
}

// link returns a document's name as a link to its view.
func (d Dashboard) link(in *watch.Inspection, doc contract.Document) string {
	return fmt.Sprintf("[%s](%s)", render.Text(doc.Name), d.Repo.FileURL(in.Branch, doc.ViewPath))
}

// notice returns the comment that tells of news.
func (d Dashboard) notice(news []contract.News) string {
	var lead strings.Builder
	for _, name := range d.Repo.Config.Watch.Mention { // the schema allows only logins and teams, so they need no escaping
		fmt.Fprintf(&lead, "@%s ", strings.TrimPrefix(name, "@"))
	}
	return fmt.Sprintf("%sThere is news on %s:\n\n%s", &lead, render.Code(d.Repo.Integration), d.listNews(news, api.MaxComment/2))
}
