package state

import "slices"

// A Status is where an item stands.
type Status string

// The statuses of an item.
const (
	Queued     Status = "queued"
	InProgress Status = "in_progress"
	Done       Status = "done"
	Partial    Status = "partial"
	Failed     Status = "failed"
	Blocked    Status = "blocked"
	Deferred   Status = "deferred"
	Skipped    Status = "skipped"
)

// Statuses returns every status, in the order that outputs use.
func Statuses() []Status {
	return []Status{Queued, InProgress, Done, Partial, Failed, Blocked, Deferred, Skipped}
}

// moves lists where an item can go from each status in one step.
var moves = map[Status][]Status{
	Queued:     {InProgress, Skipped, Deferred},
	InProgress: {Done, Partial, Failed, Blocked},
	Partial:    {InProgress},
	Failed:     {InProgress},
	Blocked:    {Queued},
	Skipped:    {Queued},
	Deferred:   {Queued},
}

// Open reports whether work on an item with this status may still come.
func (s Status) Open() bool { return s != Done && s != Skipped }

// Held reports whether only the owner can move an item into or out of this status.
func (s Status) Held() bool { return s == Skipped || s == Deferred }

func (s Status) needsReason() bool { return s.Held() || s == Failed || s == Blocked }

// Route returns the shortest series of legal moves from s to another status:
// each status on the way, ending with to. It returns nil if there is none.
func (s Status) Route(to Status) []Status {
	routes := map[Status][]Status{s: nil}
	for queue := []Status{s}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, next := range moves[from] {
			if _, seen := routes[next]; !seen {
				routes[next] = append(slices.Clip(routes[from]), next)
				queue = append(queue, next)
			}
		}
	}
	return routes[to]
}

// A ThemeStatus is where a theme's branch stands. It only moves forward.
type ThemeStatus string

// The statuses of a theme, in order.
const (
	NotStarted ThemeStatus = "not_started"
	BranchOpen ThemeStatus = "branch_open"
	PROpen     ThemeStatus = "pr_open"
	Merged     ThemeStatus = "merged"
)

var themeStatuses = []ThemeStatus{NotStarted, BranchOpen, PROpen, Merged}

func (s ThemeStatus) before(other ThemeStatus) bool {
	return slices.Index(themeStatuses, s) < slices.Index(themeStatuses, other)
}
