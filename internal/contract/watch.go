package contract

import "context"

// A Watcher is a contract that has more to tell a scheduled check than its problems.
type Watcher interface {
	Watch(ctx context.Context, repo Repository, snap Snapshot) (WatchReport, error)
}

// WatchReport is what a [Watcher] sees.
type WatchReport struct {
	News       []News
	Views      []View
	Unreadable []string // the documents whose news cannot be known just now
}

// News is something that someone should hear of once.
type News struct {
	Document string
	Facts    []string // it is new if one of these is; they must stay the same while it does

	Text     string // plain text, as are the details
	Details  []string
	Since    string   // the commit to compare the branch with, if any
	Commands []string // that an owner might answer with
}
