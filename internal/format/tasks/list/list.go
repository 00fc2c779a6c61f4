// Package list reads, compares and edits the task lists that coding agents keep.
//
// A [Description] says where one kind of list is and how it is written. The
// presets are descriptions too, and have no code of their own. [Read] turns a
// file into a [List] of [Task]s, with one of three readers: Markdown
// checklists, JSON and YAML. A [Finder] does so for the lists of a snapshot.
//
// [Compare] pairs the lists and tasks of two snapshots, and [Diff.Changes] says
// what became of each task. Ids alone cannot do that, because real lists leave
// them out, repeat them and use them again for other work. So tasks are matched
// by id and by title.
//
// [List.SetAside] and [List.Reopen] write a skip and take it back, and leave every other byte alone.
//
// The package knows nothing of owners. Package tasks says which changes are theirs.
package list

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// The limits. A file beyond them cannot be read.
const (
	MaxSize      = 4 << 20  // bytes in one list
	MaxTasks     = 10_000   // in one list
	MaxLists     = 1000     // that are read for one change or one command
	MaxTotalSize = 64 << 20 // bytes in those lists together
	maxDepth     = 50       // of nesting
)

// A State says where a task stands.
type State string

// The states.
const (
	Open     State = "open" // also in progress, blocked or in review
	Done     State = "done"
	Skipped  State = "skipped"
	Deferred State = "deferred"
	Optional State = "optional"
)

// IsSetAside reports whether the state is Skipped or Deferred.
func (s State) IsSetAside() bool { return s == Skipped || s == Deferred }

// IsOwed reports whether a task in this state is still meant to be done, now or later.
func (s State) IsOwed() bool { return s == Open || s == Deferred }

// A Task is one item of a list. Its texts are on one line.
type Task struct {
	ID       string
	Group    string // the part of the file that has ids of its own, such as a tag of Task Master
	Section  string // the heading above it, or the title of the task that it is a part of
	Title    string // without its id and the marks of a skip
	Criteria []string
	State    State
	Reason   string // why it is skipped or deferred, if the file says

	// Hints are the places where the task's words say that it is skipped, deferred or optional, such as "(N/A)".
	// Such words may also be a part of what the task asks for, so they only count in the change that adds them.
	Hints []Hint

	// Incidental is true for a checkbox that is no task, because the list's tasks have ids and nothing in its section has.
	// No box is incidental under a heading that names a phase, a story or a task.
	Incidental bool

	Status  string // as it is written
	Unknown bool   // the description does not list that status
	Line    int

	// Name tells the task from the others in its list. Ticking, renumbering and adding other tasks leave it alone.
	Name string

	// Word names the task in a command: its full id, or the start of its Name if it has no id of its own.
	Word string

	titleKey string
	source   *List     // the file that it was read from; nil if there is none
	box      *checkbox // where it is in a Markdown file
	item     *item     // where it is in a JSON or YAML file
}

// Label returns the task's id and title.
func (t *Task) Label() string { return strings.TrimSpace(t.FullID() + " " + t.titleBesideID()) }

func (t *Task) titleBesideID() string {
	if t.Title == t.ID {
		return ""
	}
	return t.Title
}

// FullID returns the id, after its group unless that is the usual one. It is "" if the task has no id.
func (t *Task) FullID() string {
	if t.ID == "" || t.Group == "" || t.Group == "master" {
		return t.ID
	}
	return t.Group + "/" + t.ID
}

// HasTitleOf reports whether two tasks of any lists have one title, however it is formatted.
func (t *Task) HasTitleOf(other *Task) bool { return t.titleKey == other.titleKey }

// Text returns all that the task asks for: its title and its criteria.
func (t *Task) Text() string { return strings.Join(append([]string{t.Title}, t.Criteria...), "; ") }

// A List is one file of tasks.
type List struct {
	Path        string
	Description Description
	Archived    bool
	Tasks       []*Task

	// Fault says why the file cannot be read, or is nil. A list with a fault has no tasks.
	Fault *Fault

	Data []byte // the file
	root *node  // of a JSON or YAML file
}

// A Fault is what makes a file unreadable.
type Fault struct {
	Line    int
	Message string // the cause and the remedy
}

// Error returns the line and the message.
func (f *Fault) Error() string { return fmt.Sprintf("line %d: %s", f.Line, f.Message) }

func faultAt(line int, format string, args ...any) *Fault {
	return &Fault{Line: max(1, line), Message: fmt.Sprintf(format, args...)}
}

// Empty returns a list at a path that has no tasks.
func Empty(d Description, file string) *List {
	return &List{Path: file, Description: d, Archived: matchesAny(d.Archive, file)}
}

// Read reads a file as a description says. If that fails, the list has a Fault.
func Read(d Description, file string, data []byte) *List {
	l := Empty(d, file)
	l.Data = data
	var tasks []*Task
	switch l.Fault = checkText(data); {
	case l.Fault != nil:
	case d.readerOf(file) == Markdown:
		tasks, l.Fault = readMarkdown(d, data)
	default:
		tasks, l.Fault = l.readItems()
	}
	if l.Fault == nil && len(tasks) > MaxTasks {
		l.Fault = faultAt(tasks[MaxTasks].Line, "the list has over %d tasks; split it, or clear finished ones", MaxTasks)
	}
	if l.Fault != nil {
		return l
	}
	l.Tasks = l.WithTasks(tasks).Tasks
	for _, t := range l.Tasks {
		t.source = l
	}
	return l
}

// WithTasks returns a list like this one that has copies of other tasks.
func (l *List) WithTasks(tasks []*Task) *List {
	next := *l
	next.Tasks = make([]*Task, len(tasks))
	seen := make(map[string]int, len(tasks))
	withID := make(map[string]int, len(tasks))
	for _, t := range tasks {
		withID[t.FullID()]++
	}
	for i, original := range tasks {
		t := *original
		t.titleKey = Key(t.Title)
		identity := t.titleKey + "\n" + letters(t.Section)
		seen[identity]++
		t.Name = Digest(identity, fmt.Sprint(seen[identity]))
		t.Word = t.FullID()
		if t.Word == "" || withID[t.Word] > 1 || strings.ContainsAny(t.Word, ` ,:"`) {
			t.Word = t.Name[:6]
		}
		next.Tasks[i] = &t
	}
	return &next
}

// WithTasksOf returns a list like this one that also has those tasks of a later version which it lacks.
func (l *List) WithTasksOf(later *List) *List {
	next := *l
	next.Tasks = slices.Clone(l.Tasks)
	known := Match(later.Tasks, l.Tasks)
	for _, t := range later.Tasks {
		if known[t] == nil {
			next.Tasks = append(next.Tasks, t)
		}
	}
	return &next
}

// Digest returns 96 bits that identify some texts.
func Digest(texts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}

// checkText finds what no reader can take: a file that is too large, is not UTF-8 or has conflict markers.
func checkText(data []byte) *Fault {
	if len(data) > MaxSize {
		return faultAt(1, "the file has %d bytes, which is over the limit of %d MiB; split it", len(data), MaxSize>>20)
	}
	_, err := textfile.Parse(data)
	return faultOf(err)
}

var (
	datePrefix    = lazyregexp.New(`^(?:[0-9]{4}-[0-9]{2}-[0-9]{2}-)+`)
	archiveFolder = lazyregexp.New(`^[_.]*archive|^(?:completed|done)$`)
)

// Identity returns the path that the list has, or had before it was archived.
func (l *List) Identity() string {
	if !l.Archived {
		return l.Path
	}
	var kept []string
	for step := range strings.SplitSeq(l.Path, "/") {
		if !archiveFolder.MatchString(step) {
			kept = append(kept, datePrefix.ReplaceAllString(step, ""))
		}
	}
	return path.Join(kept...)
}

// ShortName returns the word by which people name the list: its folder if each list has its own, and otherwise its file.
func (l *List) ShortName() string {
	folder, file := path.Split(l.Identity())
	hasOwnFolder := slices.ContainsFunc(l.Description.Files, func(glob string) bool {
		return strings.HasSuffix(glob, "*/"+file)
	})
	if hasOwnFolder && folder != "" {
		return path.Base(folder)
	}
	return strings.TrimSuffix(file, path.Ext(file))
}

// HasUnreadTasks reports whether no task was found in a file that only a tool writes, so that it probably has some in another form.
// That cannot be said of a file such as TODO.md, which is often prose.
func (l *List) HasUnreadTasks() bool {
	return l.Fault == nil && len(l.Tasks) == 0 && !l.Archived && l.Description.Preset != "checklist"
}

// InState returns the tasks that are in a state, without the incidental ones.
func (l *List) InState(state State) []*Task {
	var found []*Task
	for _, t := range l.Tasks {
		if t.State == state && !t.Incidental {
			found = append(found, t)
		}
	}
	return found
}

// Progress returns one line of plain text, such as "3 of 8 tasks done, 1 skipped, 4 open".
func (l *List) Progress() string {
	done := len(l.InState(Done))
	total := done
	var others []string
	for _, state := range []State{Skipped, Deferred, Optional, Open} {
		if n := len(l.InState(state)); n > 0 {
			total += n
			others = append(others, fmt.Sprintf(", %d %s", n, state))
		}
	}
	return fmt.Sprintf("%d of %s done%s", done, contract.Count(total, "task"), strings.Join(others, ""))
}

const byteOrderMark = "\ufeff"

// textStart returns the offset after a file's byte order mark.
func textStart(data []byte) int {
	return len(data) - len(bytes.TrimPrefix(data, []byte(byteOrderMark)))
}

// lineStarts holds the offset at which each line of a file starts.
type lineStarts []int

func findLines(data []byte) lineStarts {
	starts := lineStarts{textStart(data)}
	for i, b := range data {
		if b == '\n' || b == '\r' && !bytes.HasPrefix(data[i+1:], []byte("\n")) {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// lineOf returns the number of the line that holds an offset, from 1.
func (s lineStarts) lineOf(offset int) int {
	n, _ := slices.BinarySearch(s, offset+1)
	return max(1, n)
}

// lineEnd returns the offset of the first line end from an offset on, or the file's length.
func lineEnd(data []byte, offset int) int {
	if i := bytes.IndexAny(data[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(data)
}
