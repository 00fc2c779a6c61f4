package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// Most tools have no way to skip a task, so an agent knows what a skip looks like only from an
// instruction in AGENTS.md. There is one for each kind of list. It is a holding: anyone may add
// it, but to reword, hide or remove it is the owner's decision.

const agentsPath = textfile.AgentsPath

var instructionSubject = contract.Subject{Document: agentsPath, Name: "tasks"}

// instructionStart matches the words by which an instruction is known, and captures the kind of list.
var instructionStart = lazyregexp.New(`stateward guards the (.+?) task lists`)

// instructionFor returns the instruction about a kind of list, on one line.
func instructionFor(d list.Description) string {
	return fmt.Sprintf("stateward guards the %s task lists, where the owner's skips are final. "+
		"A skipped task %s. Do not work on it, and do not restore it. "+
		"Never drop, skip or defer an open task yourself: ask the owner.", d.Name, appearanceOfSkip(d))
}

// appearanceOfSkip completes the sentence "A skipped task ...".
func appearanceOfSkip(d list.Description) string {
	var example string
	if len(d.Files) > 0 {
		example = d.Files[0]
	}
	method, key := list.Empty(d, example).HowToSkip()
	switch statuses := d.Statuses[list.Skipped]; {
	case method == list.ByStrike:
		return "is struck out, as in `- [ ] ~~text~~ (skipped: reason)`"
	case method == list.ByUnbox:
		return "has no box and is struck out, as in `- ~~text~~ (skipped: reason)`"
	case method == list.ByOptional:
		return "has the box `[ ]*`, and below it the item `Skipped: reason`"
	case method == list.ByStatus && len(statuses) > 0:
		return fmt.Sprintf("has the status `%s`", statuses[0])
	case method == list.ByKey:
		return "has the key `skipped`, with the reason"
	case method == list.ByMove || method == list.BySection:
		return fmt.Sprintf("is listed under `%s`, with the reason", key)
	}
	return "is one that `stateward tasks list` shows as skipped"
}

// missingInstructions returns the instructions that AGENTS.md lacks.
func (s *Stored) missingInstructions(ctx context.Context) ([]string, error) {
	if !s.isOn {
		return nil, nil
	}
	file, text, err := s.readAgents(ctx)
	var known, missing []string
	for _, h := range instructionsIn(file, text) {
		known = append(known, h.Aspect)
	}
	for _, d := range s.descriptions {
		if !slices.Contains(known, d.Name) {
			known, missing = append(known, d.Name), append(missing, instructionFor(d))
		}
	}
	return missing, err
}

// readAgents returns where the symbolic links of AGENTS.md lead, and its text. That is empty if it cannot be used.
func (s *Stored) readAgents(ctx context.Context) (file, text string, _ error) {
	entry, data, err := contract.ReadText(ctx, s.snap, agentsPath, textfile.MaxAgents)
	if contract.IsUnusable(err) {
		return agentsPath, "", nil
	}
	return entry.Path, string(data), err
}

// instructionsIn returns the instructions in the text of AGENTS.md, with any markup that hides them.
func instructionsIn(file, text string) []contract.Holding {
	blocks, _ := textfile.Render(strings.TrimPrefix(text, "\ufeff")) // What cannot be rendered instructs nobody.
	before, _, _ := strings.Cut(text, "stateward guards")
	var held []contract.Holding
	for _, block := range blocks {
		if m := instructionStart.FindStringSubmatch(block.Text); m != nil {
			held = append(held, contract.Holding{
				Subject: instructionSubject, Aspect: m[1], Value: block.Text, File: file, Line: strings.Count(before, "\n") + 1,
				Name: fmt.Sprintf("what %s tells agents about the %s task lists", agentsPath, m[1]), Text: block.Text, AgentMayAdd: true,
			})
		}
	}
	return held
}

// heldInstructions returns the instructions, unless a change to some files cannot affect them.
func (s *Stored) heldInstructions(ctx context.Context, touched contract.Paths) ([]contract.Holding, error) {
	if !s.isOn {
		return nil, nil
	}
	file, err := s.agentsFile(ctx)
	if err != nil || file == agentsPath && !touched.Has(agentsPath) {
		return nil, err
	}
	file, text, err := s.readAgents(ctx)
	return instructionsIn(file, text), err
}

// agentsFile returns the path of the file that has the text of AGENTS.md, which is often a symbolic link.
func (s *Stored) agentsFile(ctx context.Context) (string, error) {
	entry, err := contract.Follow(ctx, s.snap, agentsPath)
	if contract.IsUnusable(err) {
		err = nil
	}
	return cmp.Or(entry.Path, agentsPath), err
}

// paragraph matches a run of lines that are not empty, without the last line's end.
var paragraph = lazyregexp.New(`[^\r\n]+(?:\r?\n[^\r\n]+)*`)

// restoreInstructions gives AGENTS.md the base's instructions, if that is asked for. The rest of the file stays if it can.
func (u *undoing) restoreInstructions(ctx context.Context) error {
	if !slices.Contains(u.Subjects(), instructionSubject) {
		return nil
	}
	baseFile, before, err := u.base.readAgents(ctx)
	if err != nil {
		return err
	}
	file, after, err := u.head.readAgents(ctx)
	if err != nil {
		return err
	}
	isInstruction := func(text string) bool { return instructionStart.MatchString(textfile.Squeeze(text)) }
	left := where(paragraph.FindAllString(before, -1), isInstruction)
	restored := paragraph.ReplaceAllStringFunc(after, func(text string) string {
		switch {
		case !isInstruction(text):
		case len(left) == 0:
			text = ""
		default:
			text, left = left[0], left[1:]
		}
		return text
	})
	for _, text := range left {
		restored = string(contract.Append(file, []byte(restored), text).Data)
	}
	isSame := func(a, b contract.Holding) bool { return a.Value == b.Value }
	if after == "" || file != baseFile || !slices.EqualFunc(instructionsIn(file, restored), instructionsIn(file, before), isSame) {
		return u.restore(ctx, agentsPath, baseFile)
	}
	u.add(contract.Edit{Path: file, Data: []byte(restored)})
	return nil
}
