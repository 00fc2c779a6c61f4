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
	// The process is short-lived, so it saves time by collecting garbage less often until it nears the memory limit.
	// A user's own settings of the collector take precedence.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(44 << 20)
	}
	c := cli.CLI{Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}
	os.Exit(c.Run(context.Background(), os.Args[1:]))
}
