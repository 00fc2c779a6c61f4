// Stateward keeps the state files of coding agents valid. Run it with --help for its commands.
package main

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/stateward/stateward/internal/cli"
)

func main() {
	// The process is short, so it collects garbage seldom until it has grown large.
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(44 << 20)
	}
	c := cli.CLI{Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}
	os.Exit(c.Run(context.Background(), os.Args[1:]))
}
