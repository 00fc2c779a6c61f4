package dispatch

import (
	"context"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/checkrun"
	"github.com/stateward/stateward/internal/github/event"
)

// A Program is the Action or the App. It does the things that the two do differently.
type Program interface {
	// InstalledAt returns when stateward began to listen to the repository.
	// An older comment runs only if an event delivers it.
	InstalledAt(ctx context.Context) (time.Time, error)

	// CommitsStartChecks reports whether GitHub starts a check for a commit of
	// ours. If it does not, the dispatcher calls Check for each new head.
	CommitsStartChecks() bool

	// Check has a pull request's head checked, and the result published.
	Check(ctx context.Context, pull api.Pull) error

	// Recheck replaces the result on a pull request's head, because there is a
	// new proof. It reports whether it found a way to do that.
	Recheck(ctx context.Context, pull api.Pull) (bool, error)

	// RefreshDashboard is called after work that changed what the dashboard shows.
	// It returns no error, because the next watch makes up for a failure.
	RefreshDashboard(ctx context.Context)

	// HandleAgainLater is called if posting a reply seemed to fail. That reply may
	// still arrive, and handling the comment again then deletes the duplicate.
	HandleAgainLater(c event.Comment)
}

// GitHub is what a dispatcher needs of a repository. The methods are documented in the packages api and repo.
type GitHub interface {
	Comments
	Branches
	Pulls
	Authority
	Links
}

// Comments reads and writes the conversations of issues and pull requests.
type Comments interface {
	Comment(ctx context.Context, id int64) (api.Comment, error)
	Comments(ctx context.Context, thread int) ([]api.Comment, error)
	Edited(ctx context.Context, c api.Comment) (bool, error)
	AddComment(ctx context.Context, thread int, body string) (api.Comment, error)
	DeleteComment(ctx context.Context, id int64) error
}

// Branches reads the history, and adds to it by compare-and-swap.
type Branches interface {
	contract.Repository
	Push(ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit) (contract.Snapshot, error)
	StartBranch(
		ctx context.Context, branch string, parent contract.Snapshot, message string, edits []contract.Edit,
	) (contract.Snapshot, error)
	Merge(ctx context.Context, m api.Merge) (contract.Snapshot, error)
	Log(ctx context.Context, base, head string) ([]api.LoggedCommit, error)
	MadeBy(ctx context.Context, sha string) (api.User, error)
	DeleteBranch(ctx context.Context, branch string) error
}

// Pulls finds and opens pull requests.
type Pulls interface {
	Pull(ctx context.Context, number int) (api.Pull, error)
	PullHistory(ctx context.Context, number int, head string) (api.PullHistory, error)
	OpenPulls(ctx context.Context) ([]api.Pull, error)
	LastPull(ctx context.Context, base, head string) (*api.Pull, error)
	PullsChanging(ctx context.Context, pulls []api.Pull, files []string) []api.Pull
	OpenPull(ctx context.Context, base, head, title, body string) (*api.Pull, error)
}

// Authority says who may give a command, and which branches need care.
type Authority interface {
	Authorize(ctx context.Context, c api.Comment, role contract.Role) error
	Trusts(branch string) bool
	Protected(ctx context.Context, branch string) (bool, error)
}

// Links gives the addresses of the web pages that replies point to.
type Links interface {
	CommitURL(sha string) string
	FileURL(sha, path string) string
	CompareURL(base, head string) string
}

// A Checker checks a pull request without publishing the result. A /confirm needs the decisions that it finds.
type Checker interface {
	Pull(ctx context.Context, pull api.Pull) (checkrun.Result, error)
	PullBefore(ctx context.Context, pull api.Pull, comment int64) (checkrun.Result, error)
}
