// Package bot is the GitHub App: a server that receives webhooks, and carries
// out the commands in them as the installation that they came from.
//
// It answers a delivery only when its work is done, and holds nothing in
// between. A delivery that fails or is interrupted therefore shows as failed
// on GitHub, and redelivering it is always safe.
package bot

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/dispatch"
)

const (
	maxPayload = 25 << 20 // GitHub sends nothing larger
	workLimit  = 5 * time.Minute
)

// A Bot is the server.
type Bot struct {
	settings Settings
	log      *slog.Logger
	app      *app
}

// New returns a bot for a contract.
func New(settings Settings, c contract.Contract, log *slog.Logger, now func() time.Time) *Bot {
	return &Bot{settings: settings, log: log, app: newApp(settings, c, now)}
}

// Serve listens until ctx is done, and then finishes the deliveries in hand.
func (b *Bot) Serve(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", b.settings.Listen)
	if err != nil {
		return err
	}
	ok := func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, "ok") }
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", b.webhook)
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", ok)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: time.Minute}

	b.log.Info("listening", "address", listener.Addr().String())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		b.log.Info("stopping")
		return server.Shutdown(context.WithoutCancel(ctx)) // each delivery has its own limit
	}
}

func (b *Bot) webhook(w http.ResponseWriter, r *http.Request) {
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		respond(w, http.StatusRequestEntityTooLarge, "the payload is larger than any that GitHub sends")
		return
	}
	if err != nil {
		respond(w, http.StatusBadRequest, "the payload could not be read")
		return
	}
	// The library would also accept a weaker hash.
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if !strings.HasPrefix(signature, "sha256=") || github.ValidateSignature(signature, payload, []byte(b.settings.WebhookSecret)) != nil {
		b.log.Warn("refused a delivery with a bad signature")
		respond(w, http.StatusUnauthorized, "the signature does not match; check the webhook secret")
		return
	}

	event, err := dispatch.ParseEvent(github.WebHookType(r), payload)
	if err != nil {
		respond(w, http.StatusBadRequest, "the payload is not the JSON of this event")
		return
	}
	if event.Installation == 0 || !event.Addressed(b.app.contract) {
		respond(w, http.StatusOK, "nothing to do")
		return
	}

	// GitHub hangs up after ten seconds, which is no reason to stop halfway.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), workLimit)
	defer cancel()
	log := b.log.With("delivery", github.DeliveryID(r), "repository", event.Repo, "comment", event.Comment.ID)
	if err := b.app.handle(ctx, event); err != nil {
		log.Error("could not handle a comment", "error", err)
		respond(w, http.StatusBadGateway, "the comment could not be handled; it is safe to redeliver it")
		return
	}
	log.Info("handled a comment")
	respond(w, http.StatusOK, "done")
}

func respond(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // if the caller has gone, nobody is left to tell
}
