package githubsim

import (
	"fmt"
	"regexp"
	"slices"
	"time"
)

// The queries that the simulator understands.
const (
	lastEditedQuery = `query($id: ID!) { node(id: $id) { ... on IssueComment { lastEditedAt } } }`
	viewerQuery     = `query { viewer { login } }`
)

// graphQLToken matches a word or a mark. Space and commas mean nothing in GraphQL.
var graphQLToken = regexp.MustCompile(`\w+|\.\.\.|[^\s,]`)

type graphQLJSON struct {
	Data   *graphQLDataJSON   `json:"data,omitempty"`
	Errors []graphQLErrorJSON `json:"errors,omitempty"`
}

type graphQLDataJSON struct {
	Node *lastEditedJSON `json:"node"`
}

type lastEditedJSON struct {
	LastEditedAt *time.Time `json:"lastEditedAt"`
}

type viewerJSON struct {
	Data struct {
		Viewer struct {
			Login string `json:"login"`
		} `json:"viewer"`
	} `json:"data"`
}

type graphQLErrorJSON struct {
	Type    string   `json:"type,omitempty"`
	Path    []string `json:"path,omitempty"`
	Message string   `json:"message"`
}

// queryGraphQL answers 200 to any authenticated query, however it fails.
func queryGraphQL(c *call) *reply {
	if c.token == nil {
		return unauthorized("This endpoint requires you to be authenticated.")
	}
	var in struct {
		Query     string `json:"query"`
		Variables struct {
			ID string `json:"id"`
		} `json:"variables"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	is := func(query string) bool {
		return slices.Equal(graphQLToken.FindAllString(in.Query, -1), graphQLToken.FindAllString(query, -1))
	}
	if is(viewerQuery) {
		var out viewerJSON
		out.Data.Viewer.Login = c.token.app.Bot.Login
		return success(out)
	}
	if !is(lastEditedQuery) {
		return success(graphQLJSON{Errors: []graphQLErrorJSON{{Message: "The simulator answers only this query: " + lastEditedQuery + " and " + viewerQuery}}})
	}

	for _, comment := range c.comments {
		t := comment.thread
		if comment.nodeID() != in.Variables.ID || !c.token.sees(t.repo) {
			continue
		}
		if !c.token.can(t.repo, t.permission(), read) {
			return noNode("FORBIDDEN", "Resource not accessible by integration")
		}
		return success(graphQLJSON{Data: &graphQLDataJSON{&lastEditedJSON{orNull(comment.edited)}}})
	}
	return noNode("NOT_FOUND", fmt.Sprintf("Could not resolve to a node with the global id of '%s'", in.Variables.ID))
}

func noNode(kind, message string) *reply {
	return success(graphQLJSON{Data: &graphQLDataJSON{}, Errors: []graphQLErrorJSON{{kind, []string{"node"}, message}}})
}
