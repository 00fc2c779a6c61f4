// Demo shows stateward at work, with nothing but Go and git.
//
// It builds the real programs and runs them on examples/tidepool, against a
// simulated GitHub on loopback. It fails if any step does not end as the demo
// says that it will.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "stateward-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	defer func() {
		if p := recover(); p != nil { // Package testenv and expect panic when a step fails.
			err = fmt.Errorf("%v", p)
		}
	}()

	fmt.Println("Building the CLI, the Action and the bot...")
	programs, err := testenv.Build(ctx, dir)
	if err != nil {
		return err
	}
	env := testenv.New(ctx, programs, dir, githubsim.Options{})
	defer env.GitHub.Close()
	bot := env.StartBot(env.Install(testenv.AppPermissions()))
	defer bot.Stop()
	d := &demo{Env: env, bot: bot}
	d.run()
	return nil
}
