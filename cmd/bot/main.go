// Bot is stateward's GitHub App server. It is configured through STATEWARD_*
// variables, which `bot setup` writes when it registers the App.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/stateward/stateward/internal/bot"
	"github.com/stateward/stateward/internal/bot/registration"
	"github.com/stateward/stateward/internal/exit"
	"github.com/stateward/stateward/internal/format"
)

const usage = `usage: bot            serve, with the settings in the STATEWARD_* variables
       bot setup -h   register the App, and write those settings`

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch {
	case len(args) > 0 && args[0] == "setup":
		return registration.Main(ctx, args[1:], os.Stdout, os.Stderr)
	case len(args) > 0:
		fmt.Fprintln(os.Stderr, usage)
		return exit.Refused
	}

	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	settings, err := bot.ReadSettings(os.Getenv)
	if err != nil {
		log.Error("cannot start", "error", err)
		return exit.Refused
	}
	b := &bot.Bot{Settings: settings, Formats: format.For, Log: log, Now: time.Now}
	if err := b.Serve(ctx); err != nil {
		log.Error("cannot serve", "error", err)
		return exit.Internal
	}
	return exit.OK
}
