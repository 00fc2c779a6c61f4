package contract

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// A Merge is two branches to join. The trunk is the branch that a pull request
// is for, and the work is the pull request's own branch.
type Merge struct {
	Base        Snapshot // their merge base
	Trunk, Work Snapshot // their last commits
	TrunkName   string

	// Settle gives each conflict to the side that has the owner's decision, and otherwise to the trunk.
	Settle bool
}

// Merged is the result of a [Merge].
type Merged struct {
	Edits     []Edit   // none if there is a conflict
	Conflicts []string // in plain text
	Settled   []string // in plain text, each with the side that stands
}

// A StoppedMerge is a merge, a rebase or a cherry-pick that git could not finish in a checkout.
type StoppedMerge struct {
	Conflicted Paths

	// Versions returns the versions of a conflicted file, and the way to settle conflicts in it.
	Versions func(ctx context.Context, path string) (FileMerge, error)

	// AutoMerge returns how git merged a file that is not conflicted, or nil if only one side changed it or git cannot tell.
	AutoMerge func(ctx context.Context, path string) (*AutoMerge, error)
}

// An AutoMerge is a file in which git found no conflict. Unless a merge driver ran, git only compared lines,
// so its result may be invalid, or may hide a conflict of meaning.
type AutoMerge struct {
	FileMerge
	Result []byte
}

// A MergeableFile is a file that its format can merge by meaning.
type MergeableFile struct {
	Name    string // of its document
	Path    string
	MaxSize int64 // in bytes; a larger file is not read
}

// A FileMerge is the versions of one file that a merge must join. A version is nil where the file does not exist.
type FileMerge struct {
	Path               string // for messages
	Base, Ours, Theirs []byte

	// OnDisk is the file as git, or a person after git, has left it in a checkout. It is nil anywhere else.
	OnDisk []byte

	// TheirsIsTrunk is true if the trunk is being merged into a work branch. Otherwise Ours is the trunk.
	TheirsIsTrunk bool

	// Settle chooses the side to keep in a conflict, or [Neither] to leave it unsettled.
	Settle func(Conflict) Side
}

// A MergedFile is the result of a [FileMerge].
type MergedFile struct {
	Name string // of its document
	Data []byte // nil if the format leaves this merge to git, or to a person
}

// A Side is one of the two versions in a [FileMerge].
type Side int

// The sides.
const (
	Neither Side = iota
	Ours
	Theirs
)

// A Conflict is a subject that the two sides of a merge took different ways.
type Conflict struct {
	Subject string // as it is shown to a person
	ID      string // as a person types it to choose a side

	// IsNamedBy reports whether what a person typed means this conflict. It may forgive other spellings of ID.
	IsNamedBy func(typed string) bool

	// Ours and Theirs say what happened on each side, such as "an agent finished it".
	Ours, Theirs string

	// Owners is the side that holds a decision of the owner. It is [Neither] if both do, or if none does.
	Owners Side
}

// Describe puts the conflict in plain words, given where each side is, such as "on main".
func (c Conflict) Describe(ours, theirs string) string {
	return fmt.Sprintf("%s: %s %s, while %s %s", c.Subject, ours, c.Ours, theirs, c.Theirs)
}

// String describes the conflict to someone who is merging in a checkout.
func (c Conflict) String() string { return c.Describe("on our side", "on theirs") }

// Conflicts is the error of a merge that someone must settle. It is never empty.
type Conflicts []Conflict

// Error describes each conflict.
func (cs Conflicts) Error() string {
	texts := make([]string, len(cs))
	for i, c := range cs {
		texts[i] = c.String()
	}
	return strings.Join(texts, "; ")
}

// A MergedPull is a pull request that was merged into the integration branch.
type MergedPull struct {
	Pull   int
	Branch string // its own branch; empty if that is in a fork
	Commit string // the commit that the merge made
	At     time.Time
}
