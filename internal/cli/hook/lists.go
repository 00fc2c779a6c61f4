package hook

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/cli/hook/shell"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// maxShown is how many lost tasks an objection names.
const maxShown = 10

// checkLists objects to writes that lose open work from a guarded task list. A list that cannot be read is passed over.
func (r *repository) checkLists(ctx context.Context) string {
	if len(r.writes) == 0 {
		return ""
	}
	settings := r.settings(ctx).SettingsOf(tasks.Name)
	descriptions, err := tasks.Descriptions(settings)
	if err != nil || descriptions == nil {
		return ""
	}
	onDisk := list.NewFinder(r.WorkTree(nil), descriptions, settings)
	written := r.listsAfterWrites(ctx, onDisk)
	if len(written) == 0 || !r.hasValidSettings(ctx) {
		return ""
	}
	files := slices.Sorted(maps.Keys(written))
	before, _ := onDisk.Read(ctx, files...)
	var after []*list.List
	for _, file := range files {
		if written[file] != nil {
			after = append(after, written[file])
		}
	}
	lost := losses(before, list.Compare(before, after))
	if lost == nil {
		return ""
	}

	// Only the last commit can show that a task is the agent's own draft, or has just been copied to another list.
	if head, err := r.Head(ctx); err == nil {
		committed := list.NewFinder(head, descriptions, settings)
		others, _ := onDisk.Paths(ctx)
		others = others.Where(func(file string) bool { return !slices.Contains(files, file) })
		othersBefore, _ := committed.Read(ctx, others...)
		othersAfter, _ := onDisk.Read(ctx, others...)
		lost = losses(before, list.Compare(slices.Concat(before, othersBefore), slices.Concat(after, othersAfter)))
		committedLists, _ := committed.Read(ctx, files...)
		lost = withoutDrafts(lost, committedLists)
	}
	return objectToLosses(lost)
}

// listsAfterWrites returns, by path, the lists that the writes leave. A list that they remove is nil.
// One whose content is not known is left out.
func (r *repository) listsAfterWrites(ctx context.Context, onDisk *list.Finder) map[string]*list.List {
	written := map[string]*list.List{}
	put := func(file, content string) {
		if d, isList := onDisk.Describe(file); isList && strings.TrimSpace(content) == "" {
			written[file] = nil
		} else if isList {
			written[file] = list.Read(d, file, []byte(content))
		}
	}
	for _, w := range r.writes {
		switch {
		case w.IsConditional || !shell.IsKnown(w.Content):
			maps.DeleteFunc(written, func(file string, _ *list.List) bool { return strings.HasPrefix(file+"/", w.Path+"/") })
		case w.Removes && (disk{}).IsDir(r.Abs(w.Path)):
			all, _ := onDisk.Paths(ctx)
			inFolder, _ := onDisk.Read(ctx, all.Under(w.Path)...)
			for _, l := range inFolder {
				put(l.Path, "")
				if w.MovesTo != "" {
					put(w.MovesTo+strings.TrimPrefix(l.Path, w.Path), string(l.Data))
				}
			}
		default:
			put(w.Path, w.Content)
		}
	}
	return written
}

// A loss is an open task that a change gives up, with the list that had it.
type loss struct {
	list.Change
	from *list.List
}

// losses returns the open work that is lost from some lists, given the diffs of those and maybe others.
func losses(from []*list.List, diffs []*list.Diff) []loss {
	var lost []loss
	for _, d := range diffs {
		if !slices.Contains(from, d.Old) {
			continue
		}
		for _, change := range d.Changes() {
			if change.LosesWork() {
				lost = append(lost, loss{change, d.Old})
			}
		}
	}
	return lost
}

// withoutDrafts leaves out the tasks that an agent is still planning: those that were added to a
// list since it was committed, and those of a list that was never committed and has no tick yet.
func withoutDrafts(lost []loss, committed []*list.List) []loss {
	settled := map[*list.List]map[*list.Task]*list.Task{}
	return slices.DeleteFunc(lost, func(l loss) bool {
		i := slices.IndexFunc(committed, func(c *list.List) bool { return c.Path == l.from.Path })
		if i < 0 {
			return l.from.InState(list.Done) == nil
		}
		if settled[l.from] == nil {
			settled[l.from] = list.Match(l.from.Tasks, committed[i].Tasks)
		}
		return settled[l.from][l.Old] == nil
	})
}

// objectToLosses returns why an agent must not give up some tasks, or "" if there are none.
func objectToLosses(lost []loss) string {
	if len(lost) == 0 {
		return ""
	}
	lines := []string{fmt.Sprintf("it would give up %s, which only the repository's owner may do:", contract.Count(len(lost), "open task"))}
	for _, l := range lost[:min(len(lost), maxShown)] {
		fate := "dropped"
		if l.Kind == list.SetAside {
			fate = "marked as " + string(l.To)
		}
		lines = append(lines, fmt.Sprintf("  %s:%d: %.200q would be %s", l.from.Path, l.Old.Line, l.Old.Label(), fate))
	}
	if len(lost) > maxShown {
		lines = append(lines, fmt.Sprintf("  and %d more", len(lost)-maxShown))
	}
	first := lost[0]
	return strings.Join(append(lines,
		fmt.Sprintf("Keep the work in the list, and ask the owner, who can comment `/stateward skip %s:%s` with a reason.",
			first.from.ShortName(), first.Old.Word),
		"You may add tasks, and tick one if you keep its text. To move a task, add it in its new place first."), "\n")
}
