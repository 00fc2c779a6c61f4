// Package history finds the open work that task lists have lost in the commits of a repository.
//
// [Scan] compares each commit with its parent, oldest first, in the way that the
// check compares a pull request with its base. So it follows a list that is
// renamed or archived, and finds the lists that no longer exist.
//
// A merge differs from each parent by all that the other side did, which has been
// reported where it happened. So a merge only answers for the tasks that no
// earlier commit has changed, such as one that is lost in resolving a conflict.
//
// A version that cannot be read is passed over. The next one that can is compared
// with the last one before it, so that a broken file hides no loss.
package history

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// A Report is what a scan has found. Its texts are plain.
type Report struct {
	Commits    int          `json:"commits"` // how many were read
	Lists      []string     `json:"lists"`   // the paths, before any archiving, of all that ever had a task; sorted
	Changes    []Change     `json:"changes"` // oldest first
	Unreadable []Unreadable `json:"unreadable"`
}

// A Change is the open work that one commit took from one list.
type Change struct {
	Commit  contract.Commit `json:"commit"`
	File    string          `json:"file"`               // the list's path before the commit
	MovedTo string          `json:"moved_to,omitempty"` // its path after the commit, if that is another
	Fate    list.Fate       `json:"fate"`
	Losses  []*Loss         `json:"tasks"`
}

// An Unreadable is a version of a list that was passed over.
type Unreadable struct {
	Commit string `json:"commit"` // the first that has this version
	File   string `json:"file"`
	Cause  string `json:"cause"`
}

// Options are the choices of a scan.
type Options struct {
	// Descriptions and Settings are those of the configuration, if there is one. The presets apply besides, in any folder.
	Descriptions []list.Description
	Settings     contract.Settings

	// Progress, unless it is nil, is called for each commit with how many have been reached.
	Progress func(reached, total int)
}

// Scan reads the history that leads to a commit.
func Scan(ctx context.Context, log contract.CommitLog, head contract.Snapshot, options Options) (Report, error) {
	commits, err := log.Commits(ctx, head)
	if err != nil {
		return Report{}, err
	}
	finder := list.NewWideFinder(head, options.Descriptions, options.Settings)
	versions, losses := newVersions(log, finder), newLosses()
	report := Report{Commits: len(commits)}
	reached, current := 0, ""
	for diff, err := range log.Diffs(ctx, commits, finder.Suffixes()) {
		if err != nil {
			return Report{}, err
		}
		if diff.Commit.ID != current && options.Progress != nil {
			reached, current = reached+1, diff.Commit.ID
			options.Progress(reached, len(commits))
		}
		before, after, err := versions.read(ctx, diff)
		if err != nil {
			return Report{}, err
		}
		report.Changes = append(report.Changes, losses.find(diff.Commit, list.Compare(before, after))...)
	}
	for identity := range versions.hadTasks {
		report.Lists = append(report.Lists, validUTF8(identity))
	}
	slices.Sort(report.Lists)
	report.Unreadable = versions.passedOver()
	return report, nil
}
