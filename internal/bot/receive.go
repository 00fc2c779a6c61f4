package bot

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

const (
	maxPayload = 25 << 20        // GitHub sends nothing larger
	storeLimit = 5 * time.Second // GitHub waits ten seconds for an answer
)

// receive answers a delivery, with success only if whatever it asks for is stored.
func (b *Bot) receive(w http.ResponseWriter, r *http.Request) {
	log := b.Log.With("delivery", github.DeliveryID(r), "event", github.WebHookType(r))
	answer := func(status int, outcome, text string) {
		b.metrics.deliveries.WithLabelValues(outcome).Inc()
		respond(w, status, text)
	}

	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		answer(http.StatusRequestEntityTooLarge, "refused", "the payload is larger than any that GitHub sends")
		return
	}
	if err != nil {
		answer(http.StatusRequestTimeout, "refused", "the payload could not be read")
		return
	}
	if !b.signed(r, payload) {
		b.Log.Warn("refused a delivery with a bad signature") // without its headers, which anyone could have written
		answer(http.StatusUnauthorized, "refused", "the signature does not match; check the webhook secret")
		return
	}
	t, err := b.taskFor(github.WebHookType(r), payload)
	if err != nil {
		log.Warn("refused a delivery", "error", err)
		answer(http.StatusBadRequest, "refused", "the payload is not the JSON of this event")
		return
	}
	if t == nil {
		answer(http.StatusOK, "ignored", "nothing to do")
		return
	}

	ctx, cancel := context.WithTimeout(r.Context(), storeLimit)
	defer cancel()
	if err := b.put(ctx, github.DeliveryID(r), t); err != nil {
		log.Error("could not store a delivery", "error", err)
		answer(http.StatusServiceUnavailable, "failed", "the delivery could not be stored; it will be asked for again")
		return
	}
	log.Info("stored a delivery", "repository", t.Repo)
	answer(http.StatusAccepted, "stored", "stored")
}

// signed reports whether a payload is signed with one of the secrets.
func (b *Bot) signed(r *http.Request, payload []byte) bool {
	signature := r.Header.Get(github.SHA256SignatureHeader)
	// The library would also accept a weaker hash.
	return strings.HasPrefix(signature, "sha256=") && slices.ContainsFunc(b.WebhookSecrets, func(secret string) bool {
		return github.ValidateSignature(signature, payload, []byte(secret)) == nil
	})
}
