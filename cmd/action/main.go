// Action is the entry point of stateward's container Action.
package main

import (
	"context"
	"os"
	"time"

	"github.com/stateward/stateward/internal/action"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/githubactions"
)

func main() {
	a := action.Action{Step: githubactions.Step{Log: os.Stdout, Getenv: os.Getenv}, Formats: format.For, Now: time.Now}
	os.Exit(a.Run(context.Background()))
}
