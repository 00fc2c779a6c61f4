// Action is the entry point of stateward's container Action.
package main

import (
	"context"
	"os"
	"time"

	"github.com/stateward/stateward/internal/action"
	"github.com/stateward/stateward/internal/contracts"
	"github.com/stateward/stateward/internal/workflow"
)

func main() {
	a := action.Action{Step: workflow.Step{Log: os.Stdout, Getenv: os.Getenv}, Contracts: contracts.For, Now: time.Now}
	os.Exit(a.Run(context.Background()))
}
