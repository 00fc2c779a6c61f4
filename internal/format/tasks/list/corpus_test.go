package list

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	ct "github.com/stateward/stateward/internal/contract/contracttest"
)

// corpus returns the versions of each real list in order, by its preset and repository.
func corpus(t *testing.T) map[string][]*List {
	t.Helper()
	root := os.Getenv("STATEWARD_CORPUS")
	if root == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	histories := map[string][]*List{}
	for _, preset := range Presets() {
		versions, _ := filepath.Glob(filepath.Join(root, "tasks", preset.Name, "*", "[0-9][0-9]"))
		for _, version := range versions {
			files, err := ct.Load(version)
			if err != nil {
				t.Fatal(err)
			}
			name := preset.Name + "/" + filepath.Base(filepath.Dir(version))
			for file, text := range files {
				if !preset.Matches(file) {
					t.Errorf("%s does not find %s", name, file)
				}
				histories[name] = append(histories[name], Read(preset, file, []byte(text)))
			}
		}
	}
	if len(histories) == 0 {
		t.Fatal("the corpus has no task lists")
	}
	return histories
}

func kindsOf(before, after *List) map[Kind]int {
	kinds := map[Kind]int{}
	for _, d := range Compare([]*List{before}, []*List{after}) {
		for _, c := range d.Changes() {
			kinds[c.Kind]++
		}
	}
	return kinds
}

func wantKinds(t *testing.T, what string, before, after *List, want map[Kind]int) {
	t.Helper()
	if got := kindsOf(before, after); after.Fault != nil || !maps.Equal(got, want) {
		t.Errorf("%s: want %v, got %v and the fault %v", what, want, got, after.Fault)
	}
}

// sample returns some of a list's open tasks, spread over the file. Each is costly, since the file is read again.
func sample(l *List) []*Task {
	const most = 3
	open := l.InState(Open)
	if len(open) <= most {
		return open
	}
	return []*Task{open[0], open[len(open)/2], open[len(open)-1]}
}

// edit returns a list with one splice, without the checks of [List.apply].
func edit(l *List, s splice) *List {
	return Read(l.Description, l.Path, []byte(l.textWith(span{0, len(l.Data)}, s)))
}

func ticking(l *List, t *Task) splice {
	switch {
	case t.box != nil:
		return splice{t.box.box, "[x]"}
	case t.Status == "false":
		return l.setStatus(t.item.status, "true")
	}
	return l.setStatus(t.item.status, "done")
}

func removal(l *List, t *Task) splice {
	if t.box != nil {
		return splice{span{endOfLineBefore(l.Data, t.box.box.start), t.box.text.end}, ""}
	}
	return l.remove(t.item.parent, t.item.node)
}

// formatted returns a list as a formatter might leave it: laid out anew, or with other marks for bullets and emphasis.
func formatted(t *testing.T, l *List) *List {
	t.Helper()
	data := bytes.Clone(l.Data[textStart(l.Data):])
	var err error
	switch l.Description.readerOf(l.Path) {
	case JSON:
		err = (*jsontext.Value)(&data).Indent(jsontext.WithIndent("\t"))
	case YAML:
		var document yaml.Node
		if err = yaml.Unmarshal(data, &document); err == nil {
			data, err = yaml.Marshal(&document)
		}
	default:
		data = regexp.MustCompile(`(?m)^( *)- `).ReplaceAll(data, []byte("\n$1* "))
		data = bytes.ReplaceAll(data, []byte("**"), []byte("__"))
	}
	if err != nil || bytes.Equal(data, l.Data) {
		t.Fatalf("formatting changed nothing, or failed: %v", err)
	}
	return Read(l.Description, l.Path, data)
}

func TestCorpus(t *testing.T) {
	for name, versions := range corpus(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mostOpen := versions[0]
			for i, l := range versions {
				if l.Fault != nil || len(l.Tasks) == 0 {
					t.Fatalf("version %d has %d tasks, and the fault %v", i+1, len(l.Tasks), l.Fault)
				}
				if len(l.InState(Open)) > len(mostOpen.InState(Open)) {
					mostOpen = l
				}
			}
			for _, task := range mostOpen.InState(Open) {
				other := mostOpen.WithTasks(slices.DeleteFunc(slices.Clone(mostOpen.Tasks), func(t *Task) bool { return t == task }))
				wantKinds(t, "removing "+task.Label(), mostOpen, other, map[Kind]int{Dropped: 1})
				wantKinds(t, "adding "+task.Label(), other, mostOpen, map[Kind]int{Added: 1})
			}
			wantKinds(t, "formatting", mostOpen, formatted(t, mostOpen), nil)
			for how, save := range ct.Saved {
				wantKinds(t, how, mostOpen, Read(mostOpen.Description, mostOpen.Path, []byte(save(string(mostOpen.Data)))), nil)
			}
			for _, task := range sample(mostOpen) {
				tryEdits(t, mostOpen, task)
			}
		})
	}
}

// tryEdits ticks, removes and skips an open task in the bytes of its file.
func tryEdits(t *testing.T, l *List, task *Task) {
	t.Helper()
	wantKinds(t, "ticking "+task.Label(), l, edit(l, ticking(l, task)), map[Kind]int{Ticked: 1})
	if kinds := kindsOf(l, edit(l, removal(l, task))); kinds[Dropped] == 0 {
		t.Errorf("removing %s came to %v", task.Label(), kinds)
	}
	const reason = `*not* <b>now</b>, "ever" ~~or~~ (later): \ # &amp;`
	skipped, err := l.SetAside(task, Skipped, reason)
	if err != nil || skipped.Task.Reason != reason {
		t.Fatalf("skipping %s: %v, %+v", task.Label(), err, skipped.Task)
	}
	wantKinds(t, "skipping "+task.Label(), l, skipped.List, map[Kind]int{SetAside: 1})
	if back, err := skipped.List.Reopen(skipped.Task, skipped.Undo); err != nil || !bytes.Equal(back.List.Data, l.Data) {
		t.Errorf("taking back the skip of %s gives other bytes, or %v", task.Label(), err)
	}
}
