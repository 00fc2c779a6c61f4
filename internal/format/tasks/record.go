package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// RecordDir is the folder of the records. Each comment has its own file, so that branches never conflict there.
const RecordDir = ".stateward/decisions"

const (
	recordVersion = 1
	maxRecordSize = 16 << 20
	maxEntries    = 200 // in one record
)

// A record says what one comment did. It proves nothing without that comment.
type record struct {
	Version int     `json:"version"`
	Entries []entry `json:"entries"`

	path    string
	comment int64
	fault   string // why it cannot be read, if it cannot
}

// An entry is what one call did to one task, or to a list as a whole.
type entry struct {
	Command string `json:"command"`
	Named   string `json:"named"` // what the call named, as it was typed
	List    string `json:"list"`  // the list's path

	ID      string `json:"id,omitempty"`
	Group   string `json:"group,omitempty"`
	Section string `json:"section,omitempty"`
	Title   string `json:"title,omitempty"`
	Reason  string `json:"reason,omitempty"`

	// Optional is true if taking back a skip left the task optional, as it had been before.
	Optional bool `json:"optional,omitzero"`

	// Written is the reason as the list gives it, if that is not what was typed.
	Written *string   `json:"written,omitzero"`
	Undo    list.Undo `json:"undo,omitzero"`

	// Approved is the whole file, for an approval. No commit would do, since a branch can be squashed or rebased.
	Approved string `json:"approved,omitempty"`
}

// stateAfter gives the state in which each command leaves a task.
var stateAfter = map[string]list.State{"skip": list.Skipped, "defer": list.Deferred, "unskip": list.Open, "undefer": list.Open}

const approveCommand = "approve"

// task returns the task as the command left it.
func (e entry) task() *list.Task {
	t := &list.Task{ID: e.ID, Group: e.Group, Section: e.Section, Title: e.Title, State: stateAfter[e.Command]}
	if t.State.IsSetAside() {
		t.Reason = *cmp.Or(e.Written, &e.Reason)
	} else if e.Optional {
		t.State = list.Optional
	}
	return t
}

// digest identifies all that the entry says.
func (e entry) digest() string {
	text, _ := json.Marshal(e, jsontext.AllowInvalidUTF8(true)) // strings and numbers cannot fail
	return list.Digest(string(text))
}

// String says what the entry does, in plain text.
func (e entry) String() string {
	if e.Command == approveCommand {
		return "Approve " + e.List + " as the baseline"
	}
	text := fmt.Sprintf("%s %s in %s", capitalized(e.Command), quoted(e.task()), e.List)
	if e.Optional {
		text += ", which leaves it optional"
	}
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	return text
}

func (r *record) fingerprint() string {
	var digests []string
	for i, e := range r.Entries {
		digests = append(digests, fmt.Sprint(i, " ", e.digest()))
	}
	return contract.Fingerprint(digests, nil)
}

func (r *record) edit() contract.Edit {
	if len(r.Entries) == 0 {
		return contract.Edit{Path: r.path, Remove: true}
	}
	text, _ := json.Marshal(r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)) // strings and numbers cannot fail
	return contract.Edit{Path: r.path, Data: append(text, '\n')}
}

func recordPath(comment int64) string {
	return path.Join(RecordDir, contract.Citation(comment)+".json")
}

// commentOf returns the comment whose record a path would be, or 0.
func commentOf(file string) int64 {
	comment := contract.Cited(strings.TrimSuffix(path.Base(file), ".json"))
	if file != recordPath(comment) {
		return 0
	}
	return comment
}

// affectsRecords reports whether a path is a record, or one of their folders, which could become a symbolic link.
func affectsRecords(file string) bool {
	return commentOf(file) != 0 || file == RecordDir || file == path.Dir(RecordDir)
}

// readRecords returns the records at some paths, oldest first. It passes over the paths that have none.
func (s *Stored) readRecords(ctx context.Context, files ...string) ([]*record, error) {
	files = where(files, func(file string) bool { return s.isOn && commentOf(file) != 0 })
	contract.Expect(s.snap, files...)
	var records []*record
	for _, file := range files {
		r, known := s.records[file]
		if !known {
			var err error
			if r, err = s.readRecord(ctx, file); err != nil {
				return nil, err
			}
			s.records[file] = r
		}
		if r != nil {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.comment, b.comment) })
	return records, nil
}

func (s *Stored) readRecord(ctx context.Context, file string) (*record, error) {
	r := &record{path: file, comment: commentOf(file)}
	found, data, err := contract.ReadFile(ctx, s.snap, file, maxRecordSize)
	unusable, isUnusable := errors.AsType[contract.Unusable](err)
	switch {
	case err != nil && !isUnusable:
		return nil, err
	case found.Path != file || unusable == contract.ErrMissing: // a file behind a link is none of ours
		return nil, nil
	case isUnusable:
		r.fault = string(unusable)
	default:
		r.fault = r.parse(data)
	}
	if r.fault != "" {
		r.Entries = nil
	}
	return r, nil
}

// parse fills the record in, and returns what is wrong with it. That completes a sentence about the record.
func (r *record) parse(data []byte) string {
	err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), r, json.RejectUnknownMembers(true))
	isMalformed := func(e entry) bool {
		isAboutTask := stateAfter[e.Command] != "" && e.Approved == ""
		return e.List == "" || e.Command != approveCommand && !isAboutTask
	}
	switch {
	case r.Version > recordVersion:
		return fmt.Sprintf("has version %d, which only a newer stateward can read", r.Version)
	case err != nil || r.Version != recordVersion:
		return "is not as stateward writes it"
	case len(r.Entries) == 0 || len(r.Entries) > maxEntries || slices.ContainsFunc(r.Entries, isMalformed):
		return "has entries that no command makes"
	}
	return ""
}

// allRecords returns every record, oldest first.
func (s *Stored) allRecords(ctx context.Context) ([]*record, error) {
	if !s.isOn {
		return nil, nil
	}
	entries, err := contract.ListDir(ctx, s.snap, RecordDir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, e := range entries {
		files = append(files, e.Path)
	}
	return s.readRecords(ctx, files...)
}

// Citations implements [contract.Format].
func (Format) Citations(ctx context.Context, s *Stored) (map[int64]string, error) {
	records, err := s.allRecords(ctx)
	cited := map[int64]string{}
	for _, r := range records {
		cited[r.comment] = r.fingerprint()
	}
	return cited, err
}

// identityOf returns the [list.List.Identity] of a list at a path, whether or not there is one.
func (s *Stored) identityOf(file string) string { return s.emptyList(file).Identity() }

func (s *Stored) emptyList(file string) *list.List {
	description, _ := s.lists.Describe(file)
	return list.Empty(description, file)
}

// A taskKey identifies a task in the records, where ids cannot, since they change when a list is generated again.
type taskKey struct{ list, title string }

// latestEntries returns the last entry about each task in some records.
func (s *Stored) latestEntries(records []*record) map[taskKey]entry {
	latest := map[taskKey]entry{}
	for _, r := range records {
		for _, e := range r.Entries {
			if e.Command != approveCommand {
				latest[taskKey{s.identityOf(e.List), list.Key(e.Title)}] = e
			}
		}
	}
	return latest
}
