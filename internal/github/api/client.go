// Package api is stateward's client for one repository on GitHub.
//
// It reads commits as snapshots through the Git data API, so nothing is
// checked out and no code of a pull request runs. It writes a commit by
// compare-and-swap, and reads the comments, edits and permissions that show
// who decided what. It decides nothing itself.
//
// A [Client] caches what it has read by object id. Make one for each job; it is
// not safe for concurrent use.
package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
)

// DefaultAPI is the root of github.com's API.
const DefaultAPI = "https://api.github.com"

// A Host says where a GitHub API is, and how to authenticate there.
type Host struct {
	API       string            // the root of its REST API, used as given
	GraphQL   string            // if empty, it is derived from API
	Transport http.RoundTripper // usually a [Transport], or a wrapper of one
	Token     string            // needed only if the transport does not authenticate
}

// REST returns a client for the host's REST API.
func (h Host) REST() (*github.Client, error) {
	base, err := url.Parse(strings.TrimRight(h.API, "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, fmt.Errorf("%q is not the URL of GitHub's API; give one like %s", h.API, DefaultAPI)
	}
	client := github.NewClient(&http.Client{Transport: h.Transport})
	if h.Token != "" {
		client = client.WithAuthToken(h.Token)
	}
	client.BaseURL, client.UserAgent = base, "stateward"
	return client, nil
}

// A Client reads and writes one repository. It implements [contract.Repository].
type Client struct {
	Owner, Name   string
	DefaultBranch string

	rest    *github.Client
	graphQL string
	webURL  string

	commits     map[string]*commit
	trees       map[string][]treeEntry
	listings    map[string]contract.Paths // the files below each tree, as far as one answer lists them
	blobs       map[string][]byte
	comparisons map[commitRange]comparison
	moves       []Move
}

// Attach returns a client for the repository owner/name without asking GitHub.
// Unlike [Open], it leaves the default branch and the web address unknown.
func Attach(host Host, fullName string) (*Client, error) {
	owner, name, ok := strings.Cut(fullName, "/")
	if !ok {
		return nil, fmt.Errorf("%q is not a repository's name; give it as owner/name", fullName)
	}
	client, err := host.REST()
	return &Client{
		Owner: owner, Name: name, rest: client,
		// Enterprise Server has /api/v3 and /api/graphql.
		graphQL: cmp.Or(host.GraphQL, strings.TrimSuffix(strings.TrimRight(host.API, "/"), "/v3")+"/graphql"),
		commits: map[string]*commit{}, trees: map[string][]treeEntry{}, blobs: map[string][]byte{},
		listings: map[string]contract.Paths{}, comparisons: map[commitRange]comparison{},
	}, err
}

// Open returns a client for the repository owner/name, or [ErrNotFound].
func Open(ctx context.Context, host Host, fullName string) (*Client, error) {
	c, err := Attach(host, fullName)
	if err != nil {
		return nil, err
	}
	info, _, err := c.rest.Repositories.Get(ctx, c.Owner, c.Name)
	if err != nil {
		return nil, failure(err, "read the repository %s", fullName)
	}
	// The repository may have been renamed or transferred.
	c.Owner = cmp.Or(info.GetOwner().GetLogin(), c.Owner)
	c.Name = cmp.Or(info.GetName(), c.Name)
	c.DefaultBranch, c.webURL = info.GetDefaultBranch(), info.GetHTMLURL()
	return c, nil
}

// CommitURL returns the web page of a commit.
func (c *Client) CommitURL(sha string) string { return c.webURL + "/commit/" + sha }

// FileURL returns the web page of a file in a commit, safe to use in a Markdown link.
func (c *Client) FileURL(sha, path string) string {
	return c.webURL + "/blob/" + sha + "/" + escapePath(path)
}

// CompareURL returns the web page that compares two commits or branches, safe to use in a Markdown link.
func (c *Client) CompareURL(base, head string) string {
	return c.webURL + "/compare/" + escapePath(base) + "..." + escapePath(head)
}

func escapePath(path string) string {
	segments := strings.Split(path, "/")
	for i, s := range segments {
		segments[i] = url.PathEscape(s)
	}
	return strings.Join(segments, "/")
}

// get decodes the answer to a GET below the repository's path.
// It is for answers with fields that go-github's types lack.
func (c *Client) get(ctx context.Context, path string, into any) (*github.Response, error) {
	req, err := c.rest.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/%s", c.Owner, c.Name, path), nil)
	if err != nil {
		return nil, err
	}
	return c.rest.Do(ctx, req, into)
}
