package registration

// An Access is how far a permission goes. Its values are GitHub's.
type Access string

// The levels of access. Writing includes reading.
const (
	Read  Access = "read"
	Write Access = "write"
)

// A Permission is something that the App asks GitHub for.
type Permission struct {
	Name   string // as in GitHub's API
	Access Access
	Reason string // a sentence of plain text
}

// Permissions returns all that the App asks for, in the order to show it.
func Permissions() []Permission {
	return []Permission{
		{"contents", Write, "Read the state and the configuration, and commit changes."},
		{"issues", Write, "Read commands in comments, reply, and keep the dashboard."},
		{"pull_requests", Write, "Read pull requests, reply on them, keep their status comments, and open the one for decisions."},
		{"checks", Write, "Publish the check."},
		{"actions", Write, "Run the Action's check again after /confirm, where a repository also uses the Action."},
		{"merge_queues", Read, "Hear of entries in a merge queue, to check them."},
		{"members", Read, "Find out who belongs to an owner that is a team."},
		{"metadata", Read, "Look up a commenter's permission in the repository."},
	}
}

// Events returns the webhook events that the App subscribes to.
func Events() []string {
	return []string{
		"issue_comment",
		"pull_request",
		"pull_request_review",
		"pull_request_review_comment",
		"push",
		"merge_group",
		"check_run",
		"check_suite",
	}
}
