package githubsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

// A reply is the answer to a call.
type reply struct {
	status    int
	mediaType string
	body      []byte
}

func (r *reply) send(w http.ResponseWriter) {
	if r.mediaType != "" {
		w.Header().Set("Content-Type", r.mediaType)
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // A client may hang up.
}

func jsonReply(status int, body any) *reply {
	return &reply{status, "application/json; charset=utf-8", must(json.Marshal(body))}
}

func success(body any) *reply {
	return jsonReply(http.StatusOK, body)
}

// custom answers in one of GitHub's own media types, such as "raw".
func custom(format string, body []byte) *reply {
	return &reply{http.StatusOK, "application/vnd.github." + format, body}
}

func (c *call) created(location string, body any) *reply {
	c.header.Set("Location", location)
	return jsonReply(http.StatusCreated, body)
}

type errorJSON struct {
	Message          string           `json:"message"`
	Errors           []fieldErrorJSON `json:"errors,omitempty"`
	DocumentationURL string           `json:"documentation_url"`
	Status           string           `json:"status"`
}

type fieldErrorJSON struct {
	Resource string `json:"resource"`
	Field    string `json:"field"`
	Code     string `json:"code"`
	Message  string `json:"message,omitempty"`
}

func failure(status int, message string, details ...fieldErrorJSON) *reply {
	return jsonReply(status, errorJSON{message, details, "https://docs.github.com/rest", strconv.Itoa(status)})
}

func notFound() *reply {
	return failure(http.StatusNotFound, "Not Found")
}

func unauthorized(message string) *reply {
	return failure(http.StatusUnauthorized, message)
}

func unprocessable(format string, args ...any) *reply {
	return failure(http.StatusUnprocessableEntity, fmt.Sprintf(format, args...))
}

// invalidRequest refuses a body that does not fit the operation's schema.
func invalidRequest(format string, args ...any) *reply {
	return unprocessable("Invalid request.\n\n%s", fmt.Sprintf(format, args...))
}

func notSupplied(field string) *reply {
	return invalidRequest("%q wasn't supplied.", field)
}

// invalidField refuses a body that fits the schema but breaks a further rule.
func invalidField(resource, field, message string) *reply {
	return failure(http.StatusUnprocessableEntity, "Validation Failed", fieldErrorJSON{resource, field, "unprocessable", message})
}

// null is a field that the simulator never has a value for.
type null = *struct{}

// An idJSON refers to a thing by its id alone.
type idJSON struct {
	ID int64 `json:"id"`
}

// orNull returns nil, which is null in JSON, for the zero value.
func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// nodeID makes the GraphQL id of a thing from the prefix of its type and its key.
func nodeID[K int64 | string](prefix string, key K) string {
	return fmt.Sprintf("%s_kw%v", prefix, key)
}
