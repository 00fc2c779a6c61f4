// Package bot is the GitHub App: a server that receives webhooks, and then
// carries out commands and publishes checks as the installation they came from.
//
// Receiving and working are apart. A delivery that needs work is reduced to
// a task and stored before it is answered, so an answered delivery survives any
// crash. One that was not answered is found in GitHub's own log and asked for
// again. Workers take the tasks from the queue, and may do one more than once:
// whether a command has been carried out is recorded on GitHub, not here.
package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/stateward/stateward/internal/bot/queue"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
)

// A Bot is the server.
type Bot struct {
	Settings
	Formats config.NewFormats
	Log     *slog.Logger
	Now     func() time.Time

	language command.Language // with every command that any settings allow
	app      *app
	queue    *queue.Queue
	metrics  *metrics
}

// Serve runs the bot until ctx is done, and then finishes the work in hand.
func (b *Bot) Serve(ctx context.Context) (err error) {
	if b.queue, err = queue.Open(ctx, b.Database, b.work, b.Log); err != nil {
		return fmt.Errorf("open STATEWARD_DATABASE: %w", err)
	}
	defer b.queue.Close()
	b.language = command.NewLanguage(b.Formats(config.Config{}), false)
	b.metrics = newMetrics(b.queue)
	b.app = newApp(b.Settings, b.metrics.countRequests(http.DefaultTransport))

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", b.Listen)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", b.receive)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", b.ready)
	mux.Handle("GET /metrics", b.metrics.handler())
	server := &http.Server{
		Handler: mux, ErrorLog: slog.NewLogLogger(b.Log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: 25 * time.Second, IdleTimeout: time.Minute,
	}
	b.Log.Info("listening", "address", listener.Addr().String())

	// Whichever part ends first ends the others.
	ctx, stop := context.WithCancel(ctx)
	var parts sync.WaitGroup
	var serveErr, workErr error
	parts.Go(func() {
		defer stop()
		serveErr = server.Serve(listener)
	})
	parts.Go(func() {
		defer stop()
		workErr = b.queue.Run(ctx)
	})
	parts.Go(func() { b.keepRecovering(ctx) })
	parts.Go(func() { b.keepWatching(ctx) })
	<-ctx.Done()
	stop()
	b.Log.Info("stopping")
	err = server.Shutdown(context.WithoutCancel(ctx)) // the timeouts of the requests limit the wait
	parts.Wait()
	if errors.Is(serveErr, http.ErrServerClosed) {
		serveErr = nil
	}
	return errors.Join(err, serveErr, workErr)
}

// ready says whether a delivery could be stored.
func (b *Bot) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), storeLimit)
	defer cancel()
	if err := b.queue.Probe(ctx); err != nil {
		b.Log.Warn("could not write to the database", "error", err)
		respond(w, http.StatusServiceUnavailable, "the database cannot be written")
		return
	}
	respond(w, http.StatusOK, "ok")
}

func respond(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // if the caller has gone, nobody is left to tell
}
