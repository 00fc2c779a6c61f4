package githubsim

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// deliveryTimeout is how long GitHub waits for a webhook's answer.
const deliveryTimeout = 10 * time.Second

// subscriptions lists the events that an App from [Server.AddApp] subscribes to.
var subscriptions = []string{"issue_comment", "pull_request_review", "pull_request_review_comment"}

// A Delivery is one webhook, and the outcome of sending it.
type Delivery struct {
	Event   string
	Action  string
	GUID    string
	Payload []byte
	Status  int   // of the answer; 0 if none came
	Err     error // why none came
}

// SetWebhookURL says where deliveries go. From then on, comments and reviews in
// the App's repositories are queued for [App.Deliver], its own included, provided
// that it subscribes to them and may read the issue or pull request.
func (a *App) SetWebhookURL(url string) {
	defer a.server.lock()()
	a.webhookURL = url
}

// WebhookURL returns where deliveries go, or "" if nowhere.
func (a *App) WebhookURL() string {
	defer a.server.lock()()
	return a.webhookURL
}

// Queue queues any event of r, such as a [Thread.PullRequestEvent], for delivery.
func (a *App) Queue(r *Repo, e Event) {
	defer a.server.lock()()
	in := a.installationIn(r)
	if in == nil {
		misuse("%s is not installed in %s", a.Slug, r.FullName)
	}
	in.queue(e)
}

// announce queues an event of the thread for each App that may see it.
func (t *Thread) announce(e Event) {
	for _, app := range t.repo.server.apps {
		listening := app.webhookURL != "" && slices.Contains(app.events, e.Name)
		if in := app.installationIn(t.repo); in != nil && listening && app.permissions.allow(t.permission(), read) {
			in.queue(e)
		}
	}
}

// queue adds to the payload what an App gets and a workflow does not.
func (in *Installation) queue(e Event) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(e.Payload, &fields); err != nil {
		misuse("the payload of %s is no JSON object: %v", e.Name, err)
	}
	fields["installation"] = fmt.Appendf(nil, `{"id":%d,"node_id":%q}`, in.ID, nodeID("II", in.ID))

	d := Delivery{Event: e.Name, GUID: newGUID(), Payload: must(json.Marshal(fields))}
	_ = json.Unmarshal(fields["action"], &d.Action) // A push has none.
	in.app.pending = append(in.app.pending, d)
}

func newGUID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Take empties the queue and returns what it held, unsent. A test can then lose
// deliveries with [App.Drop], or send them out of order with [App.Redeliver].
func (a *App) Take() []Delivery {
	defer a.server.lock()()
	pending := a.pending
	a.pending = nil
	return pending
}

// Deliver sends the queued deliveries in order and returns their outcomes. What
// is queued meanwhile waits for the next call. Like GitHub, it never retries.
func (a *App) Deliver() []Delivery {
	return each(a.Take(), a.Redeliver)
}

// Redeliver sends d, under the same GUID, and returns it with the new outcome. The
// attempt enters the App's log when it ends, which is after 10 seconds at most. It
// is logged as a redelivery unless it is the first with that GUID.
func (a *App) Redeliver(d Delivery) Delivery {
	url := a.WebhookURL()
	if url == "" {
		misuse("%s has no webhook URL", a.Slug)
	}
	start := time.Now()
	d.Status, d.Err = a.post(url, d) // Unlocked: the receiver may call the API before it answers.
	a.record(d, time.Since(start))
	return d
}

func (a *App) post(url string, d Delivery) (status int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), deliveryTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(d.Payload))
	if err != nil {
		return 0, err
	}
	mac := hmac.New(sha256.New, []byte(a.WebhookSecret))
	mac.Write(d.Payload)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "GitHub-Hookshot/githubsim")
	req.Header.Set("X-GitHub-Event", d.Event)
	req.Header.Set("X-GitHub-Delivery", d.GUID)
	req.Header.Set("X-GitHub-Hook-Installation-Target-Type", "integration")
	req.Header.Set("X-GitHub-Hook-Installation-Target-ID", strconv.FormatInt(a.ID, 10))
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))

	// A bare transport, because GitHub follows no redirect.
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}
