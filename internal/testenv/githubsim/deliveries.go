package githubsim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// redeliveryWindow is how long after an attempt GitHub will repeat it.
const redeliveryWindow = 3 * 24 * time.Hour

// errDropped is the outcome of a delivery that was given to [App.Drop].
var errDropped = errors.New("dropped")

// An attempt is an entry in an App's log of deliveries.
type attempt struct {
	Delivery
	id         int64
	ended      time.Time
	took       time.Duration
	redelivery bool
}

// Drop logs d, which came from [App.Take], as an attempt that reached nobody, as
// when the receiver is down. The App can find it in the log and ask for it again.
func (a *App) Drop(d Delivery) {
	d.Status, d.Err = 0, errDropped
	a.record(d, 0)
}

// record logs an attempt that has just ended. It takes the lock.
func (a *App) record(d Delivery, took time.Duration) {
	s := a.server
	defer s.lock()()
	repeated := slices.ContainsFunc(a.attempts, func(at *attempt) bool { return at.GUID == d.GUID })
	a.attempts = append(a.attempts, &attempt{d, s.nextWideID(), s.Now(), took, repeated})
}

// outcomes holds the status codes that each value of the status filter selects.
// An attempt that got no answer has the code 0, so it is not even a failure.
var outcomes = map[string]struct{ lowest, highest int }{
	"":        {0, 999},
	"success": {200, 399},
	"failure": {400, 599},
}

// cursorPrefix precedes the id of the attempt at which a page starts.
const cursorPrefix = "v1_"

func listDeliveries(c *call) *reply {
	codes, ok := outcomes[c.query("status")]
	if !ok {
		return invalidRequest("%s is not a valid status.", c.query("status"))
	}
	attempts := filter(c.app.attempts, func(at *attempt) bool { return codes.lowest <= at.Status && at.Status <= codes.highest })
	slices.Reverse(attempts)

	start := 0
	if cursor := c.query("cursor"); cursor != "" {
		start = slices.IndexFunc(attempts, func(at *attempt) bool { return at.cursor() == cursor })
		if start < 0 {
			return failure(http.StatusBadRequest, "Invalid cursor")
		}
	}
	size := c.pageSize()
	var links []string
	if next := start + size; next < len(attempts) {
		links = append(links, c.link("next", "cursor", attempts[next].cursor()))
	}
	if start > 0 {
		links = append(links, c.link("prev", "cursor", attempts[max(start-size, 0)].cursor()))
	}
	if len(links) > 0 {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	return success(each(firstN(attempts[start:], size), (*attempt).json))
}

func (at *attempt) cursor() string {
	return cursorPrefix + strconv.FormatInt(at.id, 10)
}

func requestRedelivery(c *call) *reply {
	at := find(c.app.attempts, func(at *attempt) bool { return at.id == c.number("id") })
	if at == nil {
		return notFound()
	}
	if c.Now().Sub(at.ended) > redeliveryWindow {
		return unprocessable("Deliveries older than 3 days cannot be redelivered.")
	}
	d := at.Delivery
	d.Status, d.Err = 0, nil
	c.app.pending = append(c.app.pending, d)
	return jsonReply(http.StatusAccepted, struct{}{})
}

type attemptJSON struct {
	ID             int64     `json:"id"`
	GUID           string    `json:"guid"`
	DeliveredAt    time.Time `json:"delivered_at"`
	Redelivery     bool      `json:"redelivery"`
	Duration       float64   `json:"duration"`
	Status         string    `json:"status"`
	StatusCode     int       `json:"status_code"`
	Event          string    `json:"event"`
	Action         *string   `json:"action"`
	InstallationID *int64    `json:"installation_id"`
	RepositoryID   *int64    `json:"repository_id"`
	ThrottledAt    null      `json:"throttled_at"`
}

func (at *attempt) json() attemptJSON {
	var about struct{ Installation, Repository idJSON }
	_ = json.Unmarshal(at.Payload, &about) // A test may send a payload that it has broken.
	return attemptJSON{
		ID:             at.id,
		GUID:           at.GUID,
		DeliveredAt:    at.ended,
		Redelivery:     at.redelivery,
		Duration:       at.took.Round(10 * time.Millisecond).Seconds(),
		Status:         at.outcome(),
		StatusCode:     at.Status,
		Event:          at.Event,
		Action:         orNull(at.Action),
		InstallationID: orNull(about.Installation.ID),
		RepositoryID:   orNull(about.Repository.ID),
	}
}

func (at *attempt) outcome() string {
	switch {
	case errors.Is(at.Err, context.DeadlineExceeded):
		return "timed out"
	case at.Status == 0:
		return "failed to connect to host"
	case at.Status/100 == 2:
		return "OK"
	}
	return fmt.Sprintf("Invalid HTTP Response: %d", at.Status)
}
