package history

import (
	"context"
	"errors"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// versionsKept is how many parsed versions stay in memory. One commit's new version is usually the next one's old version.
const versionsKept = 16

// A version is the content that a path once had. Its blob is "" if there was no file.
type version struct{ path, blob string }

// versions reads the versions of lists, in the order of the history.
type versions struct {
	log    contract.CommitLog
	finder *list.Finder
	recent *lru.Cache[version, *list.List]

	// standIn gives, for a version that cannot be read, the last one before it that can.
	standIn map[version]version

	unreadable []Unreadable
	hadTasks   map[string]bool // by the list's identity
	taskless   []taskless      // the first version of each list that began with no task
}

type taskless struct {
	identity string
	Unreadable
}

func newVersions(log contract.CommitLog, finder *list.Finder) *versions {
	recent, _ := lru.New[version, *list.List](versionsKept) // it fails only for a size under 1
	return &versions{log: log, finder: finder, recent: recent, standIn: map[version]version{}, hadTasks: map[string]bool{}}
}

// read returns the lists that a commit changes, before and after. It leaves out those that the commit makes unreadable.
func (v *versions) read(ctx context.Context, diff contract.CommitDiff) (before, after []*list.List, _ error) {
	for _, file := range diff.Files {
		if file.Old == file.New || !v.finder.Matches(file.Path) {
			continue
		}
		oldVersion, newVersion := version{file.Path, file.Old}, version{file.Path, file.New}
		if readable, found := v.standIn[oldVersion]; found {
			oldVersion = readable
		}
		old, err := v.parse(ctx, oldVersion)
		if err != nil {
			return nil, nil, err
		}
		now, err := v.parse(ctx, newVersion)
		if err != nil {
			return nil, nil, err
		}
		if now != nil && now.Fault != nil {
			v.passOver(diff.Commit, newVersion, now.Fault, oldVersion)
			continue
		}
		if old == nil && now != nil && now.HasUnreadTasks() {
			cause := "no task was found: " + now.Expectation()
			v.taskless = append(v.taskless, taskless{now.Identity(), Unreadable{Commit: diff.Commit.ID, File: validUTF8(file.Path), Cause: cause}})
		}
		if old != nil {
			before = append(before, old)
		}
		if now != nil {
			after = append(after, now)
		}
	}
	return before, after, nil
}

// passedOver returns the versions that cannot be read, and then the lists in which no version had a task.
func (v *versions) passedOver() []Unreadable {
	all, isNamed := v.unreadable, map[string]bool{}
	for _, l := range v.taskless {
		if !v.hadTasks[l.identity] && !isNamed[l.identity] {
			all, isNamed[l.identity] = append(all, l.Unreadable), true
		}
	}
	return all
}

// passOver notes that a version cannot be read, and which one stands in for it.
func (v *versions) passOver(commit contract.Commit, broken version, fault *list.Fault, readable version) {
	_, isKnown := v.standIn[broken]
	if !isKnown {
		v.unreadable = append(v.unreadable, Unreadable{Commit: commit.ID, File: validUTF8(broken.path), Cause: validUTF8(fault.Error())})
	}
	if !isKnown || !commit.IsMerge() { // a merge that brings the version along has an older one before it than its branch had
		v.standIn[broken] = readable
	}
}

// parse returns the list in a version, or nil if there was no file.
func (v *versions) parse(ctx context.Context, at version) (*list.List, error) {
	if l, isKept := v.recent.Get(at); isKept || at.blob == "" {
		return l, nil
	}
	description, _ := v.finder.Describe(at.path)
	data, err := v.log.Blob(ctx, at.blob, list.MaxSize)
	if unusable, ok := errors.AsType[contract.Unusable](err); ok {
		return list.Unreadable(description, at.path, unusable), nil
	}
	if err != nil {
		return nil, err
	}
	l := list.Read(description, at.path, data)
	v.recent.Add(at, l)
	if len(l.Tasks) > 0 {
		v.hadTasks[l.Identity()] = true
	}
	return l, nil
}

// validUTF8 makes a text fit for JSON. Git takes any bytes in a path.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
