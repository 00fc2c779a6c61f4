package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
)

// ErrTooManyCommits says that [Client.Versions] would have to read more than 2,000 commits.
var ErrTooManyCommits = errors.New("the branch has too many new commits to read")

// maxVersionRequests is how often [Client.Versions] asks for 100 commits.
const maxVersionRequests = 20

// A Version is a step on a branch's first-parent line that changed a file or a folder.
type Version struct {
	Before, After contract.Snapshot // Before is nil if After is a root commit.
	At            time.Time         // when After was committed
}

// Versions returns the steps on the first-parent line of tip that changed one of paths,
// oldest first. It goes back as far as the first commit that is older than since.
//
// The commits that a merge brought in are never steps, and their dates do not matter,
// because their authors chose them. They do count towards [ErrTooManyCommits].
// It makes one request for about 100 commits, and exactly one if tip is older than since.
func (c *Client) Versions(ctx context.Context, tip contract.Snapshot, paths []string, since time.Time) ([]Version, error) {
	var (
		versions []Version
		batch    map[string]*stepNode
		requests int
	)
	for sha := tip.Commit(); ; {
		if batch[sha] == nil {
			if requests == maxVersionRequests {
				return nil, failure(ErrTooManyCommits, "read the history of %s", tip.Commit())
			}
			requests++
			var err error
			batch, err = c.readSteps(ctx, sha, paths, since)
			if err != nil {
				return nil, failure(err, "read the history of %s", tip.Commit())
			}
		}
		step := batch[sha]
		if step.CommittedDate.Before(since) {
			break
		}
		version := Version{After: c.rememberNode(step.commitNode), At: step.CommittedDate}
		parent := &stepNode{}
		if len(step.Parents.Nodes) > 0 {
			parent = step.Parents.Nodes[0]
			version.Before = c.rememberNode(parent.commitNode)
		}
		if !maps.Equal(step.files, parent.files) {
			versions = append(versions, version)
		}
		if version.Before == nil || parent.CommittedDate.Before(since) {
			break
		}
		sha = parent.OID
	}
	slices.Reverse(versions)
	return versions, nil
}

// versionsQuery lacks the declarations of the paths' variables, and their selections.
// The history only fetches in bulk what the walk is likely to need. Whatever it leaves
// out is asked for again, so neither its order nor its since has to be exact.
const versionsQuery = `
query Versions($owner: String!, $name: String!, $oid: GitObjectID!, $since: GitTimestamp!%s) {
  repository(owner: $owner, name: $name) {
    object(oid: $oid) { ... on Commit { ...step history(first: 100, since: $since) { nodes { ...step } } } }
  }
}
fragment step on Commit { ...state parents(first: 1) { nodes { ...state } } }
fragment state on Commit { oid tree { oid } committedDate%s }`

// fileAlias starts the alias and the variable of each path in versionsQuery.
const fileAlias = "file"

// A stepNode is a commit in the answer to versionsQuery.
type stepNode struct {
	commitNode
	CommittedDate time.Time
	Parents       *connection[stepNode]
	History       *connection[stepNode]

	files map[string]fileNode // by alias; a path that the commit lacks has no entry
}

type fileNode struct {
	OID  string
	Mode int // A file that becomes a symbolic link can keep its id.
}

// UnmarshalJSON also collects the fields whose names depend on the number of paths.
func (s *stepNode) UnmarshalJSON(data []byte) error {
	type fixedFields stepNode
	if err := json.Unmarshal(data, (*fixedFields)(s)); err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	s.files = map[string]fileNode{}
	for name, value := range fields {
		if !strings.HasPrefix(name, fileAlias) {
			continue
		}
		var file *fileNode
		if err := json.Unmarshal(value, &file); err != nil {
			return err
		}
		if file != nil {
			s.files[name] = *file
		}
	}
	return nil
}

// readSteps returns the commit sha and up to 99 of its recent ancestors, by their ids.
func (c *Client) readSteps(ctx context.Context, sha string, paths []string, since time.Time) (map[string]*stepNode, error) {
	if epoch := time.Unix(0, 0); since.Before(epoch) {
		since = epoch // Git has no earlier dates.
	}
	variables := map[string]string{"owner": c.Owner, "name": c.Name, "oid": sha, "since": since.UTC().Format(time.RFC3339)}
	var declarations, selections strings.Builder
	for i, file := range paths {
		alias := fmt.Sprint(fileAlias, i)
		if path.Clean(file) == "." {
			fmt.Fprintf(&selections, " %s: tree { oid }", alias)
			continue
		}
		variables[alias] = path.Clean(file)
		fmt.Fprintf(&declarations, ", $%s: String!", alias)
		fmt.Fprintf(&selections, " %[1]s: file(path: $%[1]s) { oid mode }", alias)
	}
	var data struct {
		Repository *struct{ Object *stepNode }
	}
	failures, err := c.queryPartial(ctx, fmt.Sprintf(versionsQuery, &declarations, &selections), variables, &data)
	if err != nil {
		return nil, err
	}
	if failures = slices.DeleteFunc(failures, isMissingFile); len(failures) > 0 {
		return nil, failures[0].asError()
	}
	if data.Repository == nil {
		return nil, errIncomplete
	}
	start := data.Repository.Object
	if start == nil || start.OID != sha {
		return nil, contract.ErrNoCommit
	}
	if !start.History.complete() {
		return nil, errIncomplete
	}
	steps := map[string]*stepNode{}
	for _, step := range append(start.History.Nodes, start) {
		if !step.Parents.complete() {
			return nil, errIncomplete
		}
		steps[step.OID] = step
	}
	return steps, nil
}

// isMissingFile reports whether an error only says that a commit lacks one of the paths.
func isMissingFile(e graphQLError) bool {
	if e.Type != "NOT_FOUND" || len(e.Path) == 0 {
		return false
	}
	var field string
	return json.Unmarshal(e.Path[len(e.Path)-1], &field) == nil && strings.HasPrefix(field, fileAlias)
}
