package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// openQuery reads a repository, and with it the objects that lead to its configuration.
// It lacks the selection of any further commits. The objects
// only fill the cache: which of them count is decided by the ids in the tip's tree.
const openQuery = `
query Open($owner: String!, $name: String!, $withShared: Boolean!) {
  repository(owner: $owner, name: $name) { ...opened }%s
  shared: repository(owner: $owner, name: ".github") @include(if: $withShared) { ...opened }
  viewer { login }
}
fragment opened on Repository {
  id nameWithOwner url
  defaultBranchRef { name target { oid ... on Commit { tree { ...object } } } }
  folder: object(expression: "HEAD:.github") { ...object }
  config: object(expression: "HEAD:.github/stateward.yml") { ...object }
}` + objectFragment

// A rootedNode is a commit with the entries of its tree.
type rootedNode struct {
	OID  string
	Tree objectNode
}

var fullID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// commitsSelection returns the part of openQuery that looks for some commits.
func commitsSelection(commits []string) string {
	var fields strings.Builder
	for i, sha := range commits {
		if fullID.MatchString(sha) {
			fmt.Fprintf(&fields, " c%d: object(oid: %q) { oid ... on Commit { tree { ...object } } }", i, sha)
		}
	}
	if fields.Len() == 0 {
		return ""
	}
	return "\n  commits: repository(owner: $owner, name: $name) {" + fields.String() + " }"
}

type openedNode struct {
	ID, NameWithOwner, URL string
	DefaultBranchRef       *struct {
		Name   string
		Target rootedNode
	}
	Folder, Config *objectNode
}

// Open returns a client for the repository owner/name, or [ErrNotFound].
// The commits are the full ids of those that the job will need. Looking for them now spares it a request for each.
func Open(ctx context.Context, host Host, fullName string, commits ...string) (*Client, error) {
	c, _, err := open(ctx, host, fullName, false, commits)
	return c, err
}

// OpenWithShared is like [Open]. In the same request it opens the owner's
// repository named .github, which is nil if the token cannot see one.
func OpenWithShared(ctx context.Context, host Host, fullName string, commits ...string) (c, shared *Client, _ error) {
	return open(ctx, host, fullName, true, commits)
}

func open(ctx context.Context, host Host, fullName string, withShared bool, commits []string) (c, shared *Client, _ error) {
	const doing = "read the repository %s"
	c, err := Attach(host, fullName)
	if err != nil {
		return nil, nil, err
	}
	variables := struct {
		Owner      string `json:"owner"`
		Name       string `json:"name"`
		WithShared bool   `json:"withShared"`
	}{c.Owner, c.Name, withShared}
	var data struct {
		Repository, Shared *openedNode
		Commits            map[string]*rootedNode
		Viewer             struct{ Login string }
	}
	failures, err := c.queryPartial(ctx, fmt.Sprintf(openQuery, commitsSelection(commits)), variables, &data)
	if err != nil {
		return nil, nil, failure(err, doing, fullName)
	}
	for _, e := range failures {
		noShared := e.Type == "NOT_FOUND" && len(e.Path) == 1 && string(e.Path[0]) == `"shared"`
		if !noShared {
			return nil, nil, failure(e.asError(), doing, fullName)
		}
	}
	if data.Repository == nil {
		return nil, nil, failure(errIncomplete, doing, fullName)
	}
	c.viewer = data.Viewer.Login
	if err := c.adopt(ctx, data.Repository); err != nil {
		return nil, nil, err
	}
	for _, n := range data.Commits {
		if n != nil && n.Tree.OID != "" {
			c.adoptCommit(n)
		}
	}
	if withShared && !strings.EqualFold(c.Owner, variables.Owner) {
		// The repository has been transferred, so its former owner's configuration does not apply.
		return open(ctx, host, c.Owner+"/"+c.Name, true, commits)
	}
	if data.Shared == nil {
		return c, nil, nil
	}
	if shared, err = Attach(host, c.Owner+"/.github"); err != nil {
		return nil, nil, err
	}
	return c, shared, shared.adopt(ctx, data.Shared)
}

// adopt takes over what openQuery says about the repository.
func (c *Client) adopt(ctx context.Context, n *openedNode) error {
	c.rename(n.NameWithOwner)
	c.nodeID, c.webURL = n.ID, n.URL
	ref := n.DefaultBranchRef
	if ref == nil {
		return c.readDetails(ctx) // Only REST names the default branch of an empty repository.
	}
	c.DefaultBranch = ref.Name
	c.openedTip = c.adoptCommit(&ref.Target)
	c.keepObject(n.Folder)
	c.keepObject(n.Config)
	return nil
}

func (c *Client) adoptCommit(n *rootedNode) *commit {
	c.keepObject(&n.Tree)
	return c.remember(n.OID, n.Tree.OID)
}

// rename takes the name that GitHub gives the repository, which may have been renamed or transferred.
func (c *Client) rename(fullName string) {
	owner, name, _ := strings.Cut(fullName, "/")
	c.Owner, c.Name = cmp.Or(owner, c.Owner), cmp.Or(name, c.Name)
}

// readDetails reads the repository through REST.
func (c *Client) readDetails(ctx context.Context) error {
	var found Repository
	if _, err := c.get(ctx, "", &found); err != nil {
		return failure(err, "read the repository %s/%s", c.Owner, c.Name)
	}
	c.rename(found.FullName)
	c.nodeID, c.webURL, c.DefaultBranch = found.NodeID, found.URL, found.DefaultBranch
	return nil
}

// OpenedTip returns the tip that the default branch had when the repository was opened, or [contract.ErrNoCommit].
func (c *Client) OpenedTip(ctx context.Context) (contract.Snapshot, error) {
	if c.openedTip == nil {
		return c.Branch(ctx, c.DefaultBranch)
	}
	return c.openedTip, nil
}

// A Repository is a repository as REST describes it. The type of go-github
// is not used anywhere, because it cannot decode every kind of custom property.
type Repository struct {
	ID            int64  `json:"id"`
	NodeID        string `json:"node_id"`
	FullName      string `json:"full_name"`
	URL           string `json:"html_url"`
	DefaultBranch string `json:"default_branch"`
	Archived      bool   `json:"archived"`
	HasIssues     *bool  `json:"has_issues"`
}

// Repositories returns the repositories that an installation's token may use.
func (h Host) Repositories(ctx context.Context) ([]Repository, error) {
	rest, err := h.REST()
	if err != nil {
		return nil, err
	}
	var all []Repository
	for page := 1; page != 0; {
		var found struct {
			Repositories []Repository `json:"repositories"`
		}
		resp, err := send(ctx, rest, http.MethodGet, fmt.Sprint("installation/repositories?per_page=100&page=", page), nil, &found)
		if err != nil {
			return nil, err
		}
		all = append(all, found.Repositories...)
		page = resp.NextPage
	}
	return all, nil
}
