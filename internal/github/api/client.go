// Package api is stateward's client for one repository on GitHub.
//
// It reads commits as snapshots through the API, so nothing is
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

	shared sharedCache // set by [Cache.Serve]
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
	shared  sharedCache

	// These are known once the repository is opened.
	nodeID, webURL string
	viewer         string // the login of the token's account
	openedTip      *commit

	// These hold what has been read. None of it can change.
	commits     map[string]*commit
	trees       map[string][]treeEntry
	folders     map[folder][]contract.Entry
	blobs       map[string][]byte
	comparisons map[commitRange]comparison

	// These decide what is read together. They never decide what a snapshot holds.
	listingSize   int                   // how many entries a commit has; 0 until one has been listed
	compared      []*commit             // the commits that the job has lately compared
	expecting     []*commit             // the commits in which files have been expected
	likelyFolders map[string]bool       // the folders in which the compared commits may differ
	asked         map[string]bool       // the blobs and folders whose texts GraphQL has been asked for
	listed        map[string]listingEnd // the trees that REST has listed recursively
	failedBatches int

	moves []Move
}

// Attach returns a client for the repository owner/name without asking GitHub.
// Unlike [Open], it leaves the default branch and the web address unknown.
func Attach(host Host, fullName string) (*Client, error) {
	owner, name, ok := strings.Cut(fullName, "/")
	if !ok {
		return nil, fmt.Errorf("%q is not a repository's name; give it as owner/name", fullName)
	}
	client, err := host.REST()
	shared := host.shared
	shared.repo = strings.ToLower(fullName)
	return &Client{
		Owner: owner, Name: name, rest: client, shared: shared,
		// Enterprise Server has /api/v3 and /api/graphql.
		graphQL: cmp.Or(host.GraphQL, strings.TrimSuffix(strings.TrimRight(host.API, "/"), "/v3")+"/graphql"),
		commits: map[string]*commit{}, trees: map[string][]treeEntry{}, folders: map[folder][]contract.Entry{},
		blobs: map[string][]byte{}, comparisons: map[commitRange]comparison{},
		likelyFolders: map[string]bool{}, asked: map[string]bool{}, listed: map[string]listingEnd{},
	}, err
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
// It is for answers with fields that go-github's types lack, and for any that can hold a [Repository].
func (c *Client) get(ctx context.Context, path string, into any) (*github.Response, error) {
	return c.send(ctx, http.MethodGet, path, nil, into)
}

// send is like [Client.get] for any method. The body and into may be nil.
func (c *Client) send(ctx context.Context, method, path string, body, into any) (*github.Response, error) {
	address := strings.TrimSuffix(fmt.Sprintf("repos/%s/%s/%s", c.Owner, c.Name, path), "/")
	return send(ctx, c.rest, method, address, body, into)
}

func send(ctx context.Context, rest *github.Client, method, address string, body, into any) (*github.Response, error) {
	req, err := rest.NewRequest(method, address, body)
	if err != nil {
		return nil, err
	}
	return rest.Do(ctx, req, into)
}
