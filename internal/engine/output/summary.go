package output

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/render"
)

// A Page says where a summary will be shown.
type Page struct {
	Limit   int                      // the most bytes that the summary may have; at least 60,000
	FileURL func(path string) string // returns the link to a file; nil if there are no links
	Pull    bool                     // whether there is a pull request on which to confirm decisions
	Mention []string                 // the logins and teams to call on if something waits for the owner
}

// Summary returns the result as Markdown, with what needs someone's action first.
// If a pull request waits for the owner, it starts with the [Status].
func Summary(r *check.Result, page Page) string {
	mark := "❌"
	if r.OK() {
		mark = "✅"
	} else if onlyWaits(r) {
		mark = "⏳"
	}
	var toMend, notices, proven []string
	for _, p := range r.Problems {
		switch {
		case isWaiting(p): // These are listed with the decisions.
		case p.Severity == contract.Notice:
			notices = append(notices, page.problem(p))
		default:
			toMend = append(toMend, page.problem(p))
		}
	}
	for _, decision := range r.Decisions {
		if decision.Proof != "" {
			proven = append(proven, Excerpt(decision.Summary)+" ("+render.Text(decision.Proof)+")")
		}
	}
	list := func(items []string, limit int) string {
		markdown, _ := Bullets(items, limit)
		return markdown
	}

	blocks := []string{fmt.Sprintf("## %s stateward %s\n", mark, Headline(r))}
	leadsWithStatus := page.Pull && r.WaitsForOwner()
	owners := ""
	if leadsWithStatus {
		blocks = slices.Insert(blocks, 0, Status(r, Page{Limit: page.Limit * 5 / 6, Mention: page.Mention}))
	} else if awaiting := r.Awaiting(); len(awaiting) > 0 {
		owners = "### For the owner\n\n" + listEntries(entriesOf(Listed(awaiting)))
	}

	// Each section gets a fixed share of the room that is left, so that a long one cannot crowd out the others.
	page.Limit -= len(blocks[0]) + len(owners)
	if len(toMend) > 0 {
		blocks = append(blocks, "### To mend\n", list(toMend, page.Limit/4))
	}
	if owners != "" {
		blocks = append(blocks, owners)
	}
	if finished := listFinished(r, page.Limit/6); finished != "" && !leadsWithStatus {
		blocks = append(blocks, finished)
	}
	if documents, _ := Cut(page.documents(r.Documents), page.Limit/3); documents != "" {
		blocks = append(blocks, documents)
	}
	if len(proven) > 0 {
		blocks = append(blocks, Fold(contract.Count(len(proven), "proven decision"), list(proven, page.Limit/16)))
	}
	if len(notices) > 0 {
		blocks = append(blocks, Fold(contract.Count(len(notices), "notice"), list(notices, page.Limit/16)))
	}
	return strings.Join(blocks, "\n")
}

func (page Page) problem(p contract.Problem) string {
	place := ""
	if p.File != "" {
		place = " in " + page.link(fmt.Sprintf("%s:%d", path.Base(p.File), p.Line), p.File, fmt.Sprintf("#L%d", p.Line))
	}
	return fmt.Sprintf("**%s**%s: %s (`%s`)", p.Severity, place, Excerpt(p.Message), p.Rule)
}

func (page Page) link(text, file, fragment string) string {
	if page.FileURL == nil {
		return render.Text(text)
	}
	return fmt.Sprintf("[%s](%s%s)", render.Text(text), page.FileURL(file), fragment)
}

// documents returns a section for each document, with its progress, changes, drift and details.
func (page Page) documents(docs []contract.Document) string {
	const changesLimit = 2000 // bytes; the diff shows the changes that do not fit
	var blocks []string
	for _, doc := range docs {
		blocks = append(blocks, "### "+page.link(doc.Name, doc.ViewPath, "")+"\n")
		if doc.Progress == "" {
			blocks = append(blocks, "The state is not valid.\n")
			continue
		}
		blocks = append(blocks, doc.Progress+"\n")
		if changes, _ := Bullets(Excerpts(doc.Changes), changesLimit); changes != "" {
			blocks = append(blocks, changes)
		}
		for _, drift := range doc.Drift {
			blocks = append(blocks, "Drift: "+drift.String()+"\n")
		}
		if details, cut := Cut(doc.Details, page.Limit/4/len(docs)); cut {
			blocks = append(blocks, details, "*The rest is too long for this page.*\n")
		} else if details != "" {
			blocks = append(blocks, details)
		}
	}
	return strings.Join(blocks, "\n")
}
