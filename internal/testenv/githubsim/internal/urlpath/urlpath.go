// Package urlpath matches URL paths against the templates of GitHub's API.
//
// [net/http.ServeMux] cannot do the job: it refuses to hold both
// issues/{number}/comments and issues/comments/{id}, and it answers some
// requests itself, with statuses that GitHub does not use.
package urlpath

import (
	"net/url"
	"strings"
)

// Match reports whether the path of u fits template, and returns the unescaped
// value of each parameter. In a template, {name} stands for one segment that is
// not empty, and {name...}, once at most, for all that the rest of the template
// leaves over.
func Match(template string, u *url.URL) (map[string]string, bool) {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, escaped := range segments {
		if segment, err := url.PathUnescape(escaped); err == nil {
			segments[i] = segment
		}
	}

	params := make(map[string]string)
	wants := strings.Split(template, "/")
	for i, want := range wants {
		switch {
		case len(segments) == 0:
			return nil, false
		case strings.HasSuffix(want, "...}"):
			n := max(len(segments)-len(wants[i+1:]), 1)
			params[strings.Trim(want, "{.}")] = strings.Join(segments[:n], "/")
			segments = segments[n-1:]
		case strings.HasPrefix(want, "{") && segments[0] != "":
			params[strings.Trim(want, "{}")] = segments[0]
		case want != segments[0]:
			return nil, false
		}
		segments = segments[1:]
	}
	if len(segments) > 0 {
		return nil, false
	}
	return params, true
}
