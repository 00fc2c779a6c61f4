// Demo shows stateward at work, with nothing but Go and git.
//
// It builds the real programs and runs them on examples/tidepool and
// examples/tasks, against a simulated GitHub on loopback. It fails if any step
// does not end as the demo says that it will.
//
// With -picture FILE it also photographs the status comment, which takes Chromium.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
)

func main() {
	picture := flag.String("picture", "", "write a picture of the status comment on a phone to this PNG `file`; it needs chromium")
	flag.Parse()
	if err := run(*picture); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(picture string) (err error) {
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
	if picture == "" {
		return nil
	}
	const height = 635 // CSS pixels, which the whole comment fits in
	return testenv.Photograph(ctx, picture, "stateward[bot]", d.status, height)
}
