// Package conformance checks HTTP traffic against GitHub's OpenAPI description
// and its GraphQL schema.
//
// A client and a simulator written by the same hands can agree with each other
// and both be wrong. [Middleware] stands between them as a third party: it holds
// each request and each response to what GitHub has published, and changes
// neither.
//
// The description says less than GitHub does, so a few things pass that it does
// not declare: the errors that any operation can give, and a body in a custom
// media type that the client asked for. An operation that the
// description lacks is a violation.
package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
)

// generalErrors lists the statuses that GitHub documents for the API as a whole:
// credentials, permissions, hidden things, failed validation and rate limits.
var generalErrors = []int{
	http.StatusUnauthorized,
	http.StatusForbidden,
	http.StatusNotFound,
	http.StatusUnprocessableEntity,
	http.StatusTooManyRequests,
}

// customMediaType matches the media types whose bodies are not JSON.
var customMediaType = regexp.MustCompile(`application/vnd\.github(?:\.v3)?\.(raw|sha|diff|patch|html)\b`)

// Middleware returns middleware that calls report with each violation of the
// description in the file specPath, before the client gets its answer. Requests
// may call report concurrently. A file is loaded once in a process.
//
// GraphQL queries are checked against ../graphql/schema.graphql, relative to the
// description's folder. That file is loaded when the first query arrives.
func Middleware(specPath string, report func(error)) (func(http.Handler) http.Handler, error) {
	spec, err := load(specPath)
	if err != nil {
		return nil, fmt.Errorf("load OpenAPI description: %w", err)
	}
	schemaPath := filepath.Join(filepath.Dir(specPath), "..", "graphql", "schema.graphql")
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				panic(http.ErrAbortHandler) // The client has gone.
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)

			var violations []error
			if r.URL.Path == "/graphql" {
				violations = checkGraphQL(schemaPath, body)
			} else {
				violations = spec.check(r, body, answer)
			}
			for _, err := range violations {
				report(fmt.Errorf("%s %s: %w", r.Method, r.URL.RequestURI(), err))
			}
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes()) // A client may hang up.
		})
	}, nil
}

// check returns the violations in one exchange.
func (d *description) check(r *http.Request, body []byte, answer *httptest.ResponseRecorder) []error {
	route, params := d.find(r)
	if route == nil {
		return []error{errors.New("the description has no such operation")}
	}
	// Clients send null for a body that is optional, and GitHub takes it as none.
	if string(bytes.TrimSpace(body)) == "null" {
		body = nil
	}
	r = r.Clone(r.Context())
	r.Body, r.GetBody = io.NopCloser(bytes.NewReader(body)), nil

	options := &openapi3filter.Options{
		AuthenticationFunc:    openapi3filter.NoopAuthenticationFunc,
		SkipSettingDefaults:   true,
		IncludeResponseStatus: !slices.Contains(generalErrors, answer.Code),
		ExcludeResponseBody:   inRequestedFormat(r, answer),
	}
	options.WithCustomSchemaErrorFunc(brief)
	request := &openapi3filter.RequestValidationInput{Request: r, PathParams: params, Route: route, Options: options}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: answer.Code, Header: answer.Header(), Options: options}
	response.SetBodyBytes(answer.Body.Bytes())

	var violations []error
	if err := openapi3filter.ValidateRequest(r.Context(), request); err != nil {
		violations = append(violations, fmt.Errorf("request: %w", err))
	}
	// Some errors are described as exactly one of two shapes that overlap, which no
	// error with a message can satisfy.
	err := openapi3filter.ValidateResponse(r.Context(), response)
	overlap := answer.Code >= http.StatusBadRequest && errors.Is(err, openapi3.ErrOneOfConflict)
	if err != nil && !overlap {
		violations = append(violations, fmt.Errorf("response %d: %w", answer.Code, err))
	}
	return violations
}

// inRequestedFormat reports whether the answer has a custom media type that the
// request asked for.
func inRequestedFormat(r *http.Request, answer *httptest.ResponseRecorder) bool {
	got := customMediaType.FindStringSubmatch(answer.Header().Get("Content-Type"))
	asked := customMediaType.FindStringSubmatch(strings.Join(r.Header.Values("Accept"), ","))
	return got != nil && asked != nil && got[1] == asked[1]
}

// brief words a schema error without the whole schema and the whole value.
func brief(err *openapi3.SchemaError) string {
	reason := err.Reason
	if err.Origin != nil {
		reason = err.Origin.Error()
	}
	return fmt.Sprintf("at /%s: %s", strings.Join(err.JSONPointer(), "/"), reason)
}
