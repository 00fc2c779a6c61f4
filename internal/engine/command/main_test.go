package command_test

import (
	"flag"
	"log"
	"testing"
)

// TestMain gives the property tests the same cases on every run.
// The flag -rapid.seed chooses others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}
