package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/render"
)

// The sizes, in bytes, of the parts of a list of decisions. They are the same
// wherever the list is shown, so that it has the same code everywhere.
const (
	entriesLimit = 34000 // the entries with their codes
	doubtsLimit  = 4000
)

// An entry is the waiting decisions about one subject, in the order in which they were made.
type entry []check.Decision

// entriesOf groups decisions by their subjects.
func entriesOf(decisions []check.Decision) []entry {
	var entries []entry
	index := make(map[contract.Subject]int)
	for _, d := range decisions {
		i, known := index[d.Subject]
		if !known || d.Subject == (contract.Subject{}) {
			i = len(entries)
			index[d.Subject] = i
			entries = append(entries, nil)
		}
		entries[i] = append(entries[i], d)
	}
	return entries
}

// Listed returns those of the waiting decisions that the owner is shown, and
// that the list's code therefore covers. That is all of them unless they are
// too long for one comment. Their doubts have no effect on the result.
//
// The repair of the configuration is listed alone, since nobody can confirm anything else until it is merged.
func Listed(awaiting []check.Decision) []check.Decision {
	if i := slices.IndexFunc(awaiting, check.Decision.RepairsConfig); i >= 0 {
		return []check.Decision{awaiting[i]}
	}
	entries := entriesOf(awaiting)
	var listed []check.Decision
	room := entriesLimit
	for _, e := range entries {
		if size := e.size(); size <= room {
			listed = append(listed, e...)
			room -= size
		}
	}
	if len(listed) > 0 || len(entries) == 0 {
		return listed
	}
	// No entry fits, so the first is confirmed in parts. One decision is always
	// listed, or a very long one could never be confirmed.
	first, n := entries[0], 1
	for n < len(first) && first[:n+1].size() <= entriesLimit {
		n++
	}
	return first[:n]
}

// ListCode returns the code that confirms the [Listed] ones of the waiting decisions.
func ListCode(awaiting []check.Decision) string {
	var codes []string
	for _, d := range Listed(awaiting) {
		codes = append(codes, d.Code())
	}
	return check.ListCode(codes)
}

// Handles returns the handle of each subject that some decisions are about. It is "" for a subject that has none.
func Handles(decisions []check.Decision) []string {
	var handles []string
	for _, e := range entriesOf(decisions) {
		handles = append(handles, e.handle())
	}
	return handles
}

func (e entry) size() int { return len(e.markdown()) + len(e.codes()) + len("\n\n") }

// handle returns the word by which a command names the subject, or "" if there is none.
func (e entry) handle() string {
	for _, d := range e {
		if d.Handle != "" {
			return d.Handle
		}
	}
	return ""
}

// title returns what the subject is, or "" if the handle or a summary says that already.
func (e entry) title() string {
	title := ""
	for _, d := range e {
		title = cmp.Or(d.Title, title)
	}
	if strings.HasSuffix(e.handle(), title) || strings.Contains(action(e.outcome()), fmt.Sprintf("%q", title)) {
		return ""
	}
	return title
}

// action returns what a decision does, in plain text, without the reason if that can be shown apart.
func action(d check.Decision) string { return cmp.Or(d.Action, d.Summary) }

// isStep reports whether a decision replaces the earlier steps about its subject.
func isStep(d check.Decision) bool { return d.Action != "" && !d.IsNote }

// completes reports whether a decision says in whole what an earlier one says in part, because a log has cut its reason.
func completes(d, earlier check.Decision) bool {
	collapse := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	start, isCut := strings.CutSuffix(earlier.Reason, "...")
	return isCut && d.Action == earlier.Action && len(earlier.Details) == 0 &&
		!strings.HasSuffix(d.Reason, "...") && strings.HasPrefix(collapse(d.Reason), collapse(start))
}

// distinct returns the decisions without those that a later one completes.
func (e entry) distinct() entry {
	var kept entry
next:
	for _, d := range e {
		for i, earlier := range slices.Backward(kept) {
			if completes(d, earlier) {
				kept[i] = d
				continue next
			}
		}
		kept = append(kept, d)
	}
	return kept
}

// parts separates the decision that heads the entry from the steps that led to it, and from all the others.
func (e entry) parts() (outcome check.Decision, earlier, others []check.Decision) {
	for _, d := range e.distinct() {
		if isStep(d) {
			earlier = append(earlier, d)
		} else {
			others = append(others, d)
		}
	}
	if last := len(earlier) - 1; last >= 0 {
		return earlier[last], earlier[:last], others
	}
	return others[0], nil, others[1:]
}

func (e entry) outcome() check.Decision {
	outcome, _, _ := e.parts()
	return outcome
}

// markdown returns the whole entry, apart from its codes and doubts.
func (e entry) markdown() string {
	outcome, earlier, others := e.parts()
	blocks := []string{heading(e.handle(), action(outcome))}
	if title := e.title(); title != "" {
		blocks = append(blocks, paragraph(title))
	}
	blocks = append(blocks, grounds(outcome)...)
	for _, d := range others {
		blocks = append(blocks, paragraph("Also: "+action(d)))
		blocks = append(blocks, grounds(d)...)
	}
	if len(earlier) > 0 {
		var steps []string
		for i, d := range earlier {
			steps = append(steps, paragraph(fmt.Sprintf("Step %d: %s", i+1, d.Action)))
			steps = append(steps, grounds(d)...)
		}
		blocks = append(blocks, Fold(stepsTitle(earlier), strings.Join(steps, "\n")))
	}
	return strings.Join(blocks, "\n")
}

// stepsTitle names the earlier steps of a series by their verbs, as in "After 2 earlier steps: skip, unskip".
func stepsTitle(earlier []check.Decision) string {
	var verbs []string
	for _, d := range earlier {
		verb, _, _ := strings.Cut(d.Action, " ")
		verbs = append(verbs, render.Text(strings.ToLower(verb)))
	}
	return fmt.Sprintf("After %s: %s", contract.Count(len(earlier), "earlier step"), contract.Enumerate(verbs))
}

// grounds returns the blocks that go below what a decision does: its reason and its details.
func grounds(d check.Decision) []string {
	const mostUnfolded = 400 // bytes
	var blocks []string
	if strings.TrimSpace(d.Reason) != "" {
		blocks = append(blocks, quote(paragraph(d.Reason)))
	}
	var details strings.Builder
	for _, detail := range d.Details {
		details.WriteString("- " + render.Text(detail) + "\n")
	}
	if details.Len() > mostUnfolded {
		blocks = append(blocks, Fold(contract.Count(len(d.Details), "detail"), details.String()))
	} else if details.Len() > 0 {
		blocks = append(blocks, details.String())
	}
	return blocks
}

// shortened returns the start of an entry whose one decision is too long for any comment.
func (e entry) shortened() string {
	d := e[0]
	details, _ := Bullets(Excerpts(d.Details), entriesLimit/2)
	return Excerpt(d.Summary) + "\n\n" + details +
		"\n**This is too long to show whole. Read it in the diff before you confirm it.**\n"
}

// codes returns a list item with the code of each of the entry's decisions.
func (e entry) codes() string {
	const mostRunes = 40
	name, rest := splitText(action(e.outcome()), mostRunes)
	if rest != "" {
		name += " …"
	}
	var codes []string
	for _, d := range e {
		codes = append(codes, render.Code(d.Code()))
	}
	return "- " + render.Text(e.handle()+" "+name) + ": " + strings.Join(codes, " ") + "\n"
}

// doubts returns a paragraph for each reason why what the entry offers as proof is none.
func (e entry) doubts() string {
	var paragraphs []string
	for _, d := range e {
		if text := "\nNot proven: " + Excerpt(d.Doubt) + ".\n"; d.Doubt != "" && !slices.Contains(paragraphs, text) {
			paragraphs = append(paragraphs, text)
		}
	}
	return strings.Join(paragraphs, "")
}

// listEntries returns the entries of the [Listed] decisions.
func listEntries(entries []entry) string {
	var blocks []string
	room := doubtsLimit
	for _, e := range entries {
		block := e.markdown()
		if e.size() > entriesLimit {
			block = e.shortened()
		}
		if doubts := e.doubts(); len(doubts) <= room {
			block += doubts
			room -= len(doubts)
		}
		blocks = append(blocks, block)
	}
	return strings.Join(blocks, "\n")
}
