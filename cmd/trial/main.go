// Trial tries a check, a /confirm and a /skip in a scratch repository on GitHub.
// Run it at the root of a clone of stateward, with an admin's token in TRIAL_TOKEN.
package main

import (
	"cmp"
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/trial"
)

func main() {
	t := trial.Trial{
		Host: api.Host{
			API:       cmp.Or(os.Getenv("GITHUB_API_URL"), api.DefaultAPI),
			Token:     os.Getenv("TRIAL_TOKEN"),
			Transport: &api.Transport{Next: http.DefaultTransport, Patience: time.Minute},
		},
		Example: "examples/tidepool",
		Log:     os.Stdout,
		Pause:   func(ctx context.Context) error { return api.Sleep(ctx, 5*time.Second) },
	}
	flag.StringVar(&t.Repo, "repo", "", "the scratch repository, as `OWNER/NAME`")
	flag.StringVar(&t.Action, "action", "", "the Action to try, as `OWNER/REPO@REF`")
	flag.StringVar(&t.CLI, "stateward", "stateward", "the stateward `program`")
	flag.Parse()
	log.SetFlags(0)
	if t.Repo == "" || t.Action == "" || flag.NArg() > 0 {
		log.Fatal("usage: trial -repo OWNER/NAME -action OWNER/REPO@REF")
	}
	if err := t.Run(context.Background()); err != nil {
		log.Fatal("trial: ", err)
	}
}
