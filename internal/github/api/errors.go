package api

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// ErrForbidden says that the token lacks a permission.
var ErrForbidden = errors.New("the token lacks a permission")

// ErrStale says that GitHub keeps giving an answer that is known to be out of date.
var ErrStale = errors.New("GitHub's answer is out of date")

// These errors match GitHub's answers 401 and 404 in [errors.Is].
var (
	ErrBadToken error = status(http.StatusUnauthorized)
	ErrNotFound error = status(http.StatusNotFound) // also for what the token may not see
)

// A status is GitHub's answer to a request that failed.
type status int

func (s status) Error() string { return fmt.Sprintf("GitHub answered %d", int(s)) }

// permissionSpelling turns the permissions in GitHub's header into the form that a workflow file uses.
var permissionSpelling = strings.NewReplacer("=", ": ", "_", "-", "; ", " or ", ";", " or ")

// failure adds to an error what was being done and, if GitHub names it, the permission that is lacking.
func failure(err error, doing string, args ...any) error {
	if err == nil {
		return nil
	}
	doing = fmt.Sprintf(doing, args...)
	if throttled, ok := errors.AsType[*Throttled](err); ok {
		err = throttled // Drop the wrapper, which names the request's URL.
	}
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	switch {
	case isUntrusted(err):
		return fmt.Errorf("%s: %w; if a private authority issued that certificate, name its own in SSL_CERT_FILE", doing, err)
	case !ok:
		return fmt.Errorf("%s: %w", doing, err)
	case strings.Contains(answer.Message, "not accessible by"):
		needs := permissionSpelling.Replace(answer.Response.Header.Get("X-Accepted-GitHub-Permissions"))
		return fmt.Errorf("%s: %w; grant it %s", doing, ErrForbidden, cmp.Or(needs, "what the documentation lists"))
	}
	return fmt.Errorf("%s: %w: %s", doing, status(answer.Response.StatusCode), answer.Message)
}

// Permanent reports whether an error is an answer that asking again is unlikely to change.
func Permanent(err error) bool {
	lasting := []int{
		http.StatusForbidden, http.StatusNotFound, http.StatusGone,
		http.StatusUnprocessableEntity, http.StatusUnavailableForLegalReasons,
	}
	s, _ := errors.AsType[status](err)
	return errors.Is(err, ErrForbidden) || slices.Contains(lasting, int(s)) || answered(err, lasting...)
}

// Transient reports whether an error is a failure of GitHub or of the network, which may be over in a moment.
func Transient(err error) bool {
	if _, throttled := errors.AsType[*Throttled](err); throttled || isUntrusted(err) {
		return false
	}
	code, _ := errors.AsType[status](err)
	_, unreachable := errors.AsType[*url.Error](err)
	answer, isGraphQL := errors.AsType[graphQLError](err)
	return code >= http.StatusInternalServerError || unreachable || isGraphQL && answer.isOutage() ||
		errors.Is(err, errIncomplete) || errors.Is(err, ErrStale) || errors.Is(err, ErrNoComment)
}

// isUntrusted reports whether a request has failed because of the server's certificate.
func isUntrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

// answered reports whether err is GitHub's answer with one of the statuses.
func answered(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && slices.Contains(statuses, answer.Response.StatusCode)
}
