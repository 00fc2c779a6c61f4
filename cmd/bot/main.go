// Bot is stateward's GitHub App server. It is configured through STATEWARD_* variables.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/stateward/stateward/internal/bot"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/readiness"
)

func main() { os.Exit(run(slog.New(slog.NewJSONHandler(os.Stderr, nil)))) }

func run(log *slog.Logger) int {
	settings, err := bot.ReadSettings(os.Getenv)
	if err != nil {
		log.Error("cannot start", "error", err)
		return exit.Refused
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := bot.New(settings, readiness.Contract{}, log, time.Now).Serve(ctx); err != nil {
		log.Error("cannot serve", "error", err)
		return exit.Internal
	}
	return exit.OK
}
