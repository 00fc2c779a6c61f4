package contract

import (
	"context"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Format is one kind of state file.
//
// Docs is the format's own type for its documents in one snapshot. Load makes
// one, and the other methods are handed it. The same Docs may be handed to many
// calls, so none of them may change what it says. It may put off reading a file
// until that is needed, and remember the result.
//
// Package kit has ready-made methods for a format that takes no commands, merges
// nothing or has nothing to watch.
type Format[Docs any] interface {
	// Describe returns what is the same in every repository.
	Describe() Description

	// Load finds the format's documents in a snapshot. There may be none.
	Load(ctx context.Context, snap Snapshot, settings Settings) (Docs, error)

	// Check applies every rule to a change. If the change has no base, base is the zero Docs.
	Check(ctx context.Context, change Change, base, head Docs) (Report, error)

	// Decisions returns the decisions that Check would. It may leave out the rest of the work.
	Decisions(ctx context.Context, change Change, base, head Docs) ([]Decision, error)

	// Holdings returns what the owner holds in the documents. It is asked about
	// both sides of a change, with the files that the change touches. It may
	// leave out, on both sides alike, a document that those files cannot affect.
	Holdings(ctx context.Context, docs Docs, touched Paths) (Holdings, error)

	// Handle returns the short name by which an owner calls a subject of the head, or one that the head has lost.
	// Subjects that are one thing to an owner share it. If it is a path, the owner sees no more of it than is needed.
	Handle(head Docs, subject Subject) string

	// Guarded returns those of some paths that matter to the documents: the
	// files that Check or Holdings reads, and those that they would read if they
	// were there. A change that touches none, on either side, holds no decision.
	Guarded(ctx context.Context, docs Docs, paths Paths) (Paths, error)

	// Loosenings returns the ways in which an edit of the format's own section makes it guard less.
	Loosenings(ctx context.Context, change SettingsChange) ([]Loosening, error)

	// Commands declares what can be said to the format in a comment.
	Commands() []Command

	// Present reports whether there is a document to give commands to, valid or not.
	Present(ctx context.Context, docs Docs) (bool, error)

	// Has reports whether the documents have what a call names.
	// It is only asked about a command that another format declares too.
	Has(ctx context.Context, docs Docs, call Call) (bool, error)

	// Apply works out what the calls of one comment would do. All of them apply, or none.
	Apply(ctx context.Context, docs Docs, req Request) (Outcome, error)

	// TakeBack returns the edits that remove some of the format's decisions from the head of a change.
	// The request's Touched is filled in. Of several edits of one file, the last counts.
	// A decision that no edit can remove is left as it is.
	TakeBack(ctx context.Context, req TakeBack, base, head Docs) ([]Edit, error)

	// Citations is [Formats.Citations] for this format.
	Citations(ctx context.Context, docs Docs) (map[int64]string, error)

	// Mergeable returns the files that MergeFile can merge.
	Mergeable(ctx context.Context, docs Docs) ([]MergeableFile, error)

	// MergeFile merges three versions of one of those files by their meaning.
	// Its error may be a [Conflicts], a [Problems] or a [*Refusal].
	MergeFile(m FileMerge) (MergedFile, error)

	// Rewrite returns the edits that write one of those files again, along with
	// any files that are generated from it, and reports whether a generated file
	// is out of date. If the file is not valid, the error may be a [Problems].
	Rewrite(ctx context.Context, docs Docs, path string) (edits []Edit, stale bool, err error)

	// Record is [Formats.Record] for this format.
	Record(ctx context.Context, docs Docs, pull MergedPull) (Outcome, error)

	// Watch is [Formats.Watch] for this format.
	Watch(ctx context.Context, docs Docs, repo Repository) (WatchReport, error)

	// Setup is [Formats.Setup] for this format.
	Setup(ctx context.Context, docs Docs) (Setup, error)
}

// A Description is what a format says of itself.
type Description struct {
	// Name is one word that no other format has. It is also the key of the
	// format's section in the configuration, and the scope of its commits.
	Name string

	// Rules are the format's rules, in the order of the reference.
	Rules []Rule

	// SettingsSchema is the JSON Schema of the format's section, or "" if it has
	// no settings. It may refer to #/$defs/path and #/$defs/line.
	SettingsSchema string

	// OptIn is true if the format is off until the configuration has its section. Until then it declares no
	// command. Turning it on changes the meaning of no other command: if another format has what a line names, that one gets it.
	OptIn bool

	// Note is Markdown for the help, on what holds for all of the format's commands. It may be empty.
	Note string

	// DriverPattern matches the files that git should give to our merge driver,
	// as .gitattributes writes it. It is empty if there are none.
	DriverPattern string
}

// Settings is what a repository's configuration says to one format.
type Settings struct {
	// Section is the format's section as JSON that fits its schema, or nil if there is none.
	Section jsontext.Value

	// Exclude are globs, with **, of the files and folders that are no documents, whatever they look like.
	Exclude []string
}

// Excludes reports whether a file is one that a format must not discover, or lies in such a folder.
func (s Settings) Excludes(file string) bool {
	return slices.ContainsFunc(s.Exclude, func(glob string) bool {
		glob = path.Clean(glob)
		matches, _ := doublestar.Match(glob+"{,/**}", file) // a bad pattern can still be a name
		return matches || glob == file
	})
}

// Decode reads the section into a format's own struct. If there is no section, it leaves the struct alone.
func (s Settings) Decode(into any) error {
	if s.Section == nil {
		return nil
	}
	return json.Unmarshal(s.Section, into)
}

// Setup is what `stateward setup` must do for some documents.
type Setup struct {
	// Pinned are globs of the files that have a digest on record, whose line ends git must not convert.
	Pinned []string

	// Unformatted are the folders and globs that a formatter must not touch.
	Unformatted []string

	// Generated are the folders that exist and hold Markdown that stateward writes, which a linter should pass over.
	Generated []string

	// DriverPatterns are the formats' values of [Description.DriverPattern]. A format leaves this empty.
	DriverPatterns []string

	// Branch is the branch that the documents say work goes to, or "" if they do not say.
	Branch string

	// BranchIsGuess is true if nobody is known to have chosen Branch, which may then be a mere work branch.
	BranchIsGuess bool

	// Additions are what the configuration lacks in order to guard the documents that the repository has.
	Additions []Addition

	// Instructions are the paragraphs that AGENTS.md lacks, each in Markdown on one line.
	Instructions []string

	// Advice is what is left for a person to do, in sentences.
	Advice []string
}

// An Addition is what a format's section of the configuration needs in order to guard some files.
type Addition struct {
	Setting string   // the section's key
	Lines   []string // of YAML, not indented
	Files   []string
}
