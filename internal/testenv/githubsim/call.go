package githubsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// The sizes of a page of a list.
const (
	defaultPageSize = 30
	maxPageSize     = 100
)

// A call is a request being served, under the server's lock.
type call struct {
	*Server
	request *http.Request
	params  map[string]string // from the path
	header  http.Header       // of the answer

	// What the route's guards have found.
	app          *App   // of a request that bears a JWT
	token        *token // nil for an anonymous request
	installation *Installation
	repo         *Repo
	thread       *Thread
	comment      *comment
	run          *WorkflowRun
}

// number returns a numeric path parameter, or 0, which names nothing.
func (c *call) number(param string) int64 {
	n, err := strconv.ParseInt(c.params[param], 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func (c *call) query(name string) string {
	return c.request.URL.Query().Get(name)
}

// accepts reports whether the client asked for a custom media type such as "raw".
func (c *call) accepts(format string) bool {
	accept := strings.Join(c.request.Header.Values("Accept"), ",")
	return strings.Contains(accept, "application/vnd.github."+format) ||
		strings.Contains(accept, "application/vnd.github.v3."+format)
}

// decode reads the request's body, if it has one, into v.
func (c *call) decode(v any) *reply {
	err := json.NewDecoder(c.request.Body).Decode(v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalidRequest("For 'properties/%s', a %s is not allowed.", mismatch.Field, mismatch.Value)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return failure(http.StatusBadRequest, "Problems parsing JSON")
	}
	return nil
}

// positive returns a query parameter, or 0 unless it is a positive number.
func (c *call) positive(name string) int {
	n, err := strconv.ParseInt(c.query(name), 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}

// page returns the page of items that the client asked for.
func page[T any](c *call, items []T) []T {
	return pageOfSize(c, items, c.pageSize())
}

func (c *call) pageSize() int {
	return min(cmp.Or(c.positive("per_page"), defaultPageSize), maxPageSize)
}

// link returns an entry for the Link header: this request, with one query
// parameter changed.
func (c *call) link(rel, param, value string) string {
	query := c.request.URL.Query()
	query.Set(param, value)
	return fmt.Sprintf("<%s%s?%s>; rel=%q", c.URL, c.request.URL.EscapedPath(), query.Encode(), rel)
}

// pageOfSize cuts one page out of items and sets the Link header.
func pageOfSize[T any](c *call, items []T, size int) []T {
	current := cmp.Or(c.positive("page"), 1)
	last := max((len(items)+size-1)/size, 1)

	var links []string
	link := func(rel string, n int) { links = append(links, c.link(rel, "page", strconv.Itoa(n))) }
	if current > 1 {
		link("prev", current-1)
		link("first", 1)
	}
	if current < last {
		link("next", current+1)
		link("last", last)
	}
	if len(links) > 0 {
		c.header.Set("Link", strings.Join(links, ", "))
	}

	if current > last {
		return nil
	}
	return firstN(items[(current-1)*size:], size)
}
