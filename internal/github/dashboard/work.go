package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/engine/watch"
	"github.com/stateward/stateward/render"
)

// openWork returns a section for each document that has open work, as far as they fit in limit bytes.
func (d Dashboard) openWork(in *watch.Inspection, limit int) string {
	lists := slices.DeleteFunc(slices.Clone(in.Work), func(w contract.OpenWork) bool { return len(w.Groups) == 0 })
	var sections []string
	for i, work := range lists {
		at := slices.IndexFunc(in.Result.Documents, func(doc contract.Document) bool { return doc.Path == work.Document })
		if at < 0 {
			continue
		}
		section := d.workSection(work, d.link(in, in.Result.Documents[at]), limit/(len(lists)-i))
		if len(section) >= limit {
			sections = append(sections, fmt.Sprintf("*The open work of %d more states does not fit in an issue.*\n", len(lists)-i))
			break
		}
		sections = append(sections, section)
		limit -= len(section) + 1
	}
	return joinBlocks(sections...)
}

// workSection lists one document's open work. The most urgent items get the room, and the others are counted.
func (d Dashboard) workSection(work contract.OpenWork, link string, limit int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## Open %s of %s\n", work.Noun, link)
	if len(work.Examples) > 0 {
		fmt.Fprintf(&b, "\nTo triage, post a line such as %s.\n", d.spell(work.Examples))
	}
	limit -= len(work.Groups) * (len(link) + 100) // for each group's heading and last line
	full := false
	for _, group := range work.Groups {
		fmt.Fprintf(&b, "\n### %s (%d)\n\n", render.Text(group.Name), len(group.Items))
		for i, item := range group.Items {
			entry := workEntry(item)
			full = full || b.Len()+len(entry) > limit
			if full {
				fmt.Fprintf(&b, "- %d do not fit in an issue; see %s.\n", len(group.Items)-i, link)
				break
			}
			b.WriteString(entry)
		}
	}
	return b.String()
}

// workEntry returns a list item, with the remedy folded inside it.
func workEntry(item contract.WorkItem) string {
	entry := "- **" + render.Text(item.ID) + "**"
	if item.Status != "" {
		entry += " (" + render.Text(item.Status) + ")"
	}
	entry += " " + output.Excerpt(item.Statement) + "\n"
	if item.Remedy != "" {
		entry += "  <details><summary>Remedy</summary>\n\n  " + output.Excerpt(item.Remedy) + "\n\n  </details>\n"
	}
	return entry
}
