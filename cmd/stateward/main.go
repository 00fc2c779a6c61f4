// Stateward keeps the state files of coding agents valid. Run it with --help for its commands.
package main

import (
	"context"
	"os"
	"time"

	"github.com/stateward/stateward/internal/cli"
)

func main() {
	c := cli.CLI{Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}
	os.Exit(c.Run(context.Background(), os.Args[1:]))
}
