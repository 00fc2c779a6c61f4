package tasks

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// maxSuggestions is how many commands a refusal offers.
const maxSuggestions = 5

// A target is a task that a command may mean.
type target struct {
	list *list.List
	task *list.Task
}

func (t target) subject() contract.Subject {
	return contract.Subject{Document: t.list.Identity(), Name: t.task.Word}
}

// targetOf returns the word by which a call names its tasks or its list.
func targetOf(call contract.Call) string { return call.Arg("task") + call.Arg("file") }

// wordsOf splits "T1,T2" into its ids. Words of a title, which have a space, stay whole.
func wordsOf(typed string) []string {
	if strings.Contains(typed, " ") {
		return []string{typed}
	}
	words := strings.FieldsFunc(typed, func(r rune) bool { return r == ',' })
	for i := 1; i < len(words); i++ {
		if label, _, hasLabel := strings.Cut(words[i-1], ":"); hasLabel && !strings.Contains(words[i], ":") {
			words[i] = label + ":" + words[i]
		}
	}
	return words
}

// isNamed reports whether a word names a list: by its short name, by the number that starts that, or by the end of its path.
func isNamed(l *list.List, word string) bool {
	word = strings.ToLower(path.Clean(word))
	file, name := "/"+strings.ToLower(l.Path), strings.ToLower(contract.AsHandle(l.ShortName()))
	isNumber := strings.Trim(word, "0123456789") == ""
	return word == name || strings.HasSuffix(file, "/"+word) || strings.HasSuffix(path.Dir(file), "/"+word) ||
		isNumber && strings.HasPrefix(name, word+"-")
}

// prefixOf returns what must stand before a task's id to name its list among some others, with the colon.
func prefixOf(l *list.List, lists []*list.List) string {
	name := contract.AsHandle(l.ShortName())
	if slices.ContainsFunc(lists, func(other *list.List) bool { return other.Path != l.Path && isNamed(other, name) }) {
		name = l.Path
	}
	return name + ":"
}

// cutList splits "LIST:ID" into the lists that it names and the rest. With no such list it returns them all, and the whole word.
func cutList(lists []*list.List, word string) ([]*list.List, string) {
	if label, rest, hasLabel := strings.Cut(word, ":"); hasLabel {
		if named := where(lists, func(l *list.List) bool { return isNamed(l, label) }); named != nil {
			return named, strings.TrimSpace(rest)
		}
	}
	return lists, word
}

// findTasks returns the tasks that a word can mean.
//
// One word alone is never taken for a part of a title. It may be the start of a reason whose task was left out.
func findTasks(lists []*list.List, word string) []target {
	lists, word = cutList(lists, word)
	id, key := strings.TrimSuffix(word, "."), strings.ToLower(list.Key(word))
	tests := []func(*list.Task) bool{
		func(t *list.Task) bool { return strings.EqualFold(t.FullID(), id) || strings.EqualFold(t.Word, id) },
		func(t *list.Task) bool { return strings.EqualFold(t.ID, id) || strings.EqualFold(t.Group+"/"+t.ID, id) },
		func(t *list.Task) bool { return strings.ToLower(list.Key(t.Title)) == key },
	}
	isUnspacedScript := strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxLatin1 })
	if strings.Contains(key, " ") && (strings.Contains(word, " ") || isUnspacedScript) {
		tests = append(tests, func(t *list.Task) bool { return hasWords(t, key) })
	}
	for _, matches := range tests {
		if found := tasksWhere(lists, matches); found != nil && id != "" {
			return found
		}
	}
	return nil
}

// looksLikeID reports whether a word differs from some task's id only in its digits, as T006 does from T001.
func looksLikeID(lists []*list.List, word string) bool {
	shapeOf := func(id string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) {
				return '0'
			}
			return unicode.ToLower(r)
		}, id)
	}
	shape := shapeOf(word)
	return tasksWhere(lists, func(t *list.Task) bool { return t.ID != "" && shapeOf(t.ID) == shape }) != nil
}

// hasWords reports whether a task's title has all the words of a key in lower case.
func hasWords(t *list.Task, key string) bool {
	title := strings.Fields(strings.ToLower(list.Key(t.Title)))
	return !slices.ContainsFunc(strings.Fields(key), func(word string) bool { return !slices.Contains(title, word) })
}

func tasksWhere(lists []*list.List, matches func(*list.Task) bool) []target {
	var found []target
	for _, l := range lists {
		for _, t := range l.Tasks {
			if !t.Incidental && matches(t) {
				found = append(found, target{l, t})
			}
		}
	}
	return found
}

// where returns the values that pass a test, or nil.
func where[T any](values []T, passes func(T) bool) []T {
	var kept []T
	for _, v := range values {
		if passes(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// prefer returns the values that pass a test, or all of them if none does.
func prefer[T any](values []T, passes func(T) bool) []T {
	if kept := where(values, passes); kept != nil {
		return kept
	}
	return values
}

// objection says why a command makes no sense for a task, or returns "".
func objection(command string, t *list.Task) string {
	switch takesBack := stateAfter[command] == list.Open; {
	case t.State == list.Done:
		return "is done"
	case takesBack && !t.State.IsSetAside():
		return fmt.Sprintf("is %s, and neither skipped nor deferred", t.State)
	}
	return ""
}

// listsNamed returns the lists that a word can mean. Among several it prefers those that the pull request changes.
func (d *draft) listsNamed(word string) []*list.List {
	lists := where(d.lists, func(l *list.List) bool { return isNamed(l, word) })
	lists = prefer(lists, func(l *list.List) bool { return l.Path == word })
	return prefer(lists, func(l *list.List) bool { return d.Changed.Has(l.Path) })
}

// candidates returns the tasks that a word of a call can mean. Among several it prefers those in
// the lists that the pull request changes, and then those that the command makes sense for.
func (d *draft) candidates(lists []*list.List, call contract.Call, word string) []target {
	found := prefer(findTasks(lists, word), func(t target) bool { return d.Changed.Has(t.list.Path) })
	return prefer(found, func(t target) bool { return objection(call.Name, t.task) == "" })
}

// chooseTask returns the one task that a word of a call means.
func (d *draft) chooseTask(call contract.Call, word string) (target, error) {
	makesSense := func(t target) bool { return objection(call.Name, t.task) == "" }
	found := d.candidates(d.lists, call, word)
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		lists, rest := cutList(d.lists, word)
		if broken := where(lists, func(l *list.List) bool { return l.Fault != nil }); broken != nil {
			return target{}, contract.Refuse("no task is called %.80q, and %s cannot be read: %v", word, broken[0].Path, broken[0].Fault)
		}
		refusal := contract.Refuse("no task is called %.80q; give its id, LIST:ID, or two or more words of its title in quotes", word)
		key := strings.ToLower(list.Key(rest))
		refusal.Try = d.suggest(call, where(tasksWhere(lists, func(t *list.Task) bool { return key != "" && hasWords(t, key) }), makesSense))
		if refusal.Try == nil {
			refusal.Try = []string{"/stateward status"}
		}
		return target{}, refusal
	}
	var titles []string
	for _, t := range found {
		titles = append(titles, fmt.Sprintf("%s%s %q", prefixOf(t.list, d.lists), t.task.Word, t.task.Title))
	}
	refusal := contract.Refuse("%.80q can mean %s; say which", word, contract.Enumerate(titles))
	refusal.Try = d.suggest(call, where(found, makesSense))
	return target{}, refusal
}

// suggest returns a call as it would read for each of the first few targets.
func (d *draft) suggest(call contract.Call, targets []target) []string {
	var lines []string
	for _, t := range targets[:min(len(targets), maxSuggestions)] {
		lines = append(lines, spell(call, prefixOf(t.list, d.lists)+t.task.Word, call.Arg("reason")))
	}
	return lines
}

func spell(call contract.Call, task, reason string) string {
	return strings.TrimSpace(fmt.Sprintf("/%s %s %s", call.Name, wordOf(task), reason))
}

// checkReasonStart refuses "/skip T1 T2 reason", where T2 may be another task or may start the reason.
func (d *draft) checkReasonStart(call contract.Call, l *list.List) error {
	first, rest, _ := strings.Cut(strings.TrimPrefix(call.Arg("reason"), "and "), " ")
	first = strings.TrimRight(first, ",:")
	isID := func(t *list.Task) bool { return strings.EqualFold(t.Word, first) }
	if strings.Contains(targetOf(call), " ") || !slices.ContainsFunc(l.Tasks, isID) {
		return nil
	}
	if rest == "" && stateAfter[call.Name].IsSetAside() {
		rest = "REASON"
	}
	return &contract.Refusal{
		Cause: fmt.Sprintf("it is unclear whether %s is one of the tasks or starts the reason", first),
		Try:   []string{spell(call, targetOf(call)+","+first, rest), spell(call, targetOf(call), "because "+call.Arg("reason"))},
	}
}
