package output

import (
	"fmt"
	"path"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/render"
)

// A Page says where a summary will be shown.
type Page struct {
	Limit   int                      // its greatest size in bytes; at least 32 KiB
	FileURL func(path string) string // nil if files have no address
	Pull    bool                     // there is a pull request on which to confirm decisions
}

// Summary returns the result as Markdown, with what needs someone's action first.
func Summary(r *check.Result, page Page) string {
	mark := "❌"
	if r.OK() {
		mark = "✅"
	}
	var grave, slight, proven []string
	for _, p := range r.Problems {
		switch {
		case p.Rule == check.Unproven.ID: // listed with the decisions
		case p.Severity == contract.Notice:
			slight = append(slight, page.problem(p))
		default:
			grave = append(grave, page.problem(p))
		}
	}
	for _, ruling := range r.Decisions {
		if ruling.Proof != "" {
			proven = append(proven, Excerpt(ruling.Summary)+" ("+render.Text(ruling.Proof)+")")
		}
	}
	list := func(items []string, share int) string {
		markdown, _ := Bullets(items, page.Limit/share)
		return markdown
	}

	blocks := []string{fmt.Sprintf("## %s stateward %s\n", mark, Headline(r))}
	if len(grave) > 0 {
		blocks = append(blocks, "### To mend\n", list(grave, 6))
	}
	if len(r.Awaiting()) > 0 {
		blocks = append(blocks, "### For the owner\n", Confirmation(r, page.Pull, page.Limit/3))
	}
	if documents, _ := Cut(page.documents(r.Documents), page.Limit/3); documents != "" {
		blocks = append(blocks, documents)
	}
	if len(proven) > 0 {
		blocks = append(blocks, Fold(contract.Count(len(proven), "proven decision"), list(proven, 16)))
	}
	if len(slight) > 0 {
		blocks = append(blocks, Fold(contract.Count(len(slight), "notice"), list(slight, 16)))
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

func (page Page) documents(docs []contract.Document) string {
	const changesLimit = 2000 // a glance; the diff has the rest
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

// Confirmation lists the decisions that await the owner in about limit bytes and, for a pull request,
// gives the line that confirms those that it lists, and no others.
func Confirmation(r *check.Result, pull bool, limit int) string {
	awaiting := r.Awaiting()
	if len(awaiting) == 0 {
		return ""
	}
	items := make([]string, len(awaiting))
	for i, ruling := range awaiting {
		items[i] = fmt.Sprintf("%s `%s`", Excerpt(ruling.Summary), ruling.Code())
		if ruling.Doubt != "" {
			items[i] += "\n  - Not proven: " + Excerpt(ruling.Doubt) + "."
		}
	}
	// The first is always listed, or a long one could never be confirmed.
	list, shown := Bullets(items, max(limit*3/4, len(items[0])))
	if !pull {
		return list
	}
	return list + "\nAn owner who agrees posts this line as a comment on the pull request, leaving out the code of anything else. " +
		"An agent never posts it: stop and ask.\n\n" + Fence(r.ConfirmLine(shown))
}
