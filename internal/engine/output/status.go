package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/render"
)

// Status returns the text of a pull request's status comment, in at most page.Limit bytes.
//
// It is written for an owner with a phone. What is asked and the line to post
// come first. Then come the decisions, the questions and the finished work.
// If nothing waits for the owner, it is one line.
func Status(r *check.Result, page Page) string {
	if !r.WaitsForOwner() {
		return "Nothing here waits for an owner.\n"
	}
	var mentions strings.Builder
	for _, name := range page.Mention { // The schema allows only logins and teams, so they need no escaping.
		fmt.Fprintf(&mentions, "@%s ", strings.TrimPrefix(name, "@"))
	}
	questions := r.NewQuestions()
	blocks := []string{"### " + asked(countWaiting(r), len(questions)) + "\n"}
	if len(r.Awaiting()) > 0 {
		blocks = append(blocks, mentions.String()+Confirmation(r))
	} else if mentions.Len() > 0 {
		blocks = append(blocks, mentions.String()+"The work on this waits for your answer.\n")
	}

	const reserved = 500 // bytes, for the headings and the last line
	room := func() int { return page.Limit - reserved - len(strings.Join(blocks, "\n")) }
	if len(questions) > 0 {
		if len(r.Awaiting()) > 0 {
			blocks = append(blocks, "### Questions for you\n")
		}
		blocks = append(blocks, listQuestions(r, questions, room()*2/3))
	}
	if finished := listFinished(r, room()); finished != "" {
		blocks = append(blocks, finished)
	}
	if n := withoutWaiting(r).Count(contract.Error); n > 0 {
		line := fmt.Sprintf("The check also found %s for the author to mend.", contract.Count(n, "error"))
		if slices.ContainsFunc(r.Awaiting(), check.Decision.Fails) {
			line += " If you confirm a change that breaks a rule, you accept that too."
		}
		blocks = append(blocks, line+"\n")
	}
	return strings.Join(blocks, "\n")
}

// asked says how much waits, as in "2 decisions and 1 question wait for an owner".
func asked(decisions, questions int) string {
	var parts []string
	if decisions > 0 {
		parts = append(parts, contract.Count(decisions, "decision"))
	}
	if questions > 0 {
		parts = append(parts, contract.Count(questions, "question"))
	}
	if decisions+questions == 1 {
		return parts[0] + " waits for an owner"
	}
	return strings.Join(parts, " and ") + " wait for an owner"
}

// Confirmation returns the line that confirms the waiting decisions, how to turn one down, and
// their entries. It has at most 40,000 bytes, and is empty if no decision waits.
func Confirmation(r *check.Result) string {
	awaiting := r.Awaiting()
	if len(awaiting) == 0 {
		return ""
	}
	listed := Listed(awaiting)
	entries := entriesOf(listed)

	agree := "To agree to all that is listed below, post this comment:\n"
	if len(entries) == 1 {
		agree = "To agree, post this comment:\n"
	}
	blocks := []string{agree, Fence(r.Localize("/confirm " + ListCode(awaiting))), howToReject(r, entries)}
	if len(listed) < len(awaiting) && listed[0].RepairsConfig() {
		blocks = append(blocks, "The other decisions can be confirmed only once the repair is merged, so it needs a pull request of its own.\n")
	} else if len(listed) < len(awaiting) {
		blocks = append(blocks, "Not everything fits here. The code covers only what is listed, and more follows once that is confirmed.\n")
	}
	blocks = append(blocks, "---\n", listEntries(entries), "---\n")
	if len(listed) > 1 {
		var codes strings.Builder
		for _, e := range entries {
			codes.WriteString(e.codes())
		}
		lead := "Post " + render.Code(r.Localize("/confirm")) + " with the codes of what you agree to. Each step has its own.\n\n"
		blocks = append(blocks, Fold("Confirm only some", lead+codes.String()))
	}
	return strings.Join(append(blocks, "<sub>Only an owner answers this. An agent never does: stop and ask.</sub>\n"), "\n")
}

// howToReject says how to turn a decision down, with a handle from the list.
func howToReject(r *check.Result, entries []entry) string {
	const longestHandle = 200 // bytes
	i := slices.IndexFunc(entries, func(e entry) bool { return e.handle() != "" && len(e.handle()) <= longestHandle })
	if i < 0 {
		return "To say no, post " + render.Code(r.Localize("/reject")) + ".\n"
	}
	command := render.Code(r.Localize("/reject " + entries[i].handle() + " REASON"))
	if len(entries) == 1 {
		return "To say no, post " + command + ".\n"
	}
	return "To say no to one, name it: " + command + ".\n"
}

// listQuestions returns as many questions as fit in limit bytes, each with the commands that answer it.
func listQuestions(r *check.Result, questions []contract.Question, limit int) string {
	items := make([]string, len(questions))
	for i, question := range questions {
		blocks := []string{paragraph(question.Text)}
		if question.Title != "" {
			blocks = append(blocks, quote(paragraph(question.Title)))
		}
		var commands []string
		for _, command := range question.Commands {
			commands = append(commands, render.Code(r.Localize(command)))
		}
		if len(commands) > 0 {
			blocks = append(blocks, "Post "+strings.Join(commands, " or ")+".\n")
		}
		if question.Decline != "" && !slices.Contains(question.Commands, question.Decline) {
			blocks = append(blocks, "To say no, post "+render.Code(r.Localize(question.Decline))+".\n")
		}
		items[i] = strings.Join(blocks, "\n")
	}
	return fitting(items, limit)
}

// listFinished returns a section on what the change marks as finished, in about limit bytes, or "" if there is nothing.
func listFinished(r *check.Result, limit int) string {
	var items []string
	for _, doc := range r.Documents {
		for _, work := range doc.Finished {
			item := render.Code(work.Name) + " " + paragraph(work.Title)
			if work.Verification != "" {
				item += "\n" + quote(paragraph(work.Verification))
			}
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return ""
	}
	return "### Newly finished\n\n" + fitting(items, limit)
}

// fitting joins the items that fit whole in limit bytes, and counts the others.
func fitting(items []string, limit int) string {
	var shown []string
	for _, item := range items {
		if size := len(item) + len("\n"); size <= limit {
			shown = append(shown, item)
			limit -= size
		}
	}
	if left := len(items) - len(shown); left > 0 {
		shown = append(shown, fmt.Sprintf("There is no room for %d more; see the diff.\n", left))
	}
	return strings.Join(shown, "\n")
}
