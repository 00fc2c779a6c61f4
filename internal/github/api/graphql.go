package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// errIncomplete says that an answer is cut short, or has a null where data is needed.
var errIncomplete = errors.New("GitHub's answer is incomplete")

// A graphQLError is an entry in the errors of a GraphQL answer. Such answers have status 200.
type graphQLError struct {
	Type    string
	Message string
	Path    []json.RawMessage // field names and list indexes
}

func (e graphQLError) Error() string { return strings.TrimSpace(e.Message) }

// isOutage reports whether the fault lies with GitHub, and not with the query.
func (e graphQLError) isOutage() bool {
	return e.Type == "" || e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE"
}

// asError returns the error for a query that has failed so.
func (e graphQLError) asError() error {
	switch e.Type {
	case "FORBIDDEN":
		return fmt.Errorf("%w; grant it contents: read and pull-requests: read (%s)", ErrForbidden, e.Message)
	case "NOT_FOUND":
		return fmt.Errorf("%w: %s", ErrNotFound, e.Message)
	}
	return fmt.Errorf("GitHub's GraphQL API answered: %w", e)
}

// queryPartial decodes the data of a GraphQL answer, and returns the errors that came with it.
// The fields that failed are left zero.
func (c *Client) queryPartial(ctx context.Context, query string, variables, data any) ([]graphQLError, error) {
	req, err := c.rest.NewRequest(http.MethodPost, c.graphQL, struct {
		Query     string `json:"query"`
		Variables any    `json:"variables,omitempty"`
	}{query, variables})
	if err != nil {
		return nil, err
	}
	answer := struct {
		Data   any
		Errors []graphQLError
	}{Data: data}
	_, err = c.rest.Do(ctx, req, &answer)
	return answer.Errors, err
}

// query decodes the data of a GraphQL answer. It fails if any part of the query did.
func (c *Client) query(ctx context.Context, query string, variables, data any) error {
	failures, err := c.queryPartial(ctx, query, variables, data)
	if err == nil && len(failures) > 0 {
		return failures[0].asError()
	}
	return err
}

// mutate sends a mutation that takes one input. If GitHub answers with an error, that is a [graphQLError].
func (c *Client) mutate(ctx context.Context, mutation string, input, data any) error {
	variables := struct {
		Input any `json:"input"`
	}{input}
	failures, err := c.queryPartial(context.WithValue(ctx, mutationKey{}, true), mutation, variables, data)
	if err == nil && len(failures) > 0 {
		return failures[0]
	}
	return err
}

// mutationKey marks the context of a request that holds a mutation.
type mutationKey struct{}

func isMutation(req *http.Request) bool { return req.Context().Value(mutationKey{}) != nil }

// graphQLRateLimited reports whether the body of a GraphQL answer is a refusal because of a rate limit.
// It reads only the errors, since the data holds text that anyone can choose.
func graphQLRateLimited(body []byte) bool {
	var answer struct{ Errors []graphQLError }
	if json.Unmarshal(body, &answer) != nil {
		return false
	}
	return slices.ContainsFunc(answer.Errors, func(e graphQLError) bool {
		return e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT"
	})
}

// pullVariables are the variables that name a pull request.
type pullVariables struct {
	Owner  string `json:"owner"`
	Name   string `json:"name"`
	Number int    `json:"number"`
}

// A connection is one page of a GraphQL list.
type connection[T any] struct {
	Nodes    []*T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// complete reports whether the page, its nodes and the cursor of any next page are all there.
func (c *connection[T]) complete() bool {
	if c == nil || c.Nodes == nil || slices.Contains(c.Nodes, nil) {
		return false
	}
	return !c.PageInfo.HasNextPage || c.PageInfo.EndCursor != ""
}

// actorFragment selects the fields of an [actorNode].
const actorFragment = `
fragment actor on Actor { __typename login ... on User { databaseId } ... on Bot { databaseId } }`

type actorNode struct {
	Type       string `json:"__typename"`
	Login      string
	DatabaseID int64
}

// user returns the account as REST names it. GitHub shows a deleted account as null or as "ghost".
func (a *actorNode) user() User {
	if a == nil || a.Type == "User" && a.Login == "ghost" {
		return User{}
	}
	u := User{ID: a.DatabaseID, Login: a.Login, Type: a.Type}
	if a.Type == "Bot" {
		u.Login = botLogin(a.Login)
	}
	return u
}

// botLogin returns a bot's login as REST spells it. GraphQL usually leaves out the suffix.
func botLogin(login string) string { return strings.TrimSuffix(login, "[bot]") + "[bot]" }

// A commitNode is a commit with the selection { oid tree { oid } }.
type commitNode struct {
	OID  string
	Tree struct{ OID string }
}

func (c *Client) rememberNode(n commitNode) *commit { return c.remember(n.OID, n.Tree.OID) }
