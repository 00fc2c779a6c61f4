package state_test

import (
	"fmt"
	"log"
	"os"

	"github.com/stateward/stateward/state"
)

// The owner skips a finding, and the change is then judged against the file as it was.
func Example() {
	data, err := os.ReadFile("../examples/tidepool/docs/agentic-readiness/tidepool-agentic-readiness-state.json")
	if err != nil {
		log.Fatal(err)
	}
	base, err := state.Parse(data)
	if err != nil {
		log.Fatal(err)
	}
	head, _ := state.Parse(data)

	stamp := state.Stamp{By: state.Owner, Date: "2026-12-01", Phase: "triage"}
	for _, finding := range []string{"F-006", "F-012"} {
		if err := head.Skip(stamp, finding, "We all use one editor."); err != nil {
			fmt.Println("refused:", err)
		}
	}
	if _, err := head.Encode(); err != nil { // the bytes to write back
		log.Fatal(err)
	}

	for _, history := range state.Compare(base, head) {
		for _, i := range history.Added {
			fmt.Printf("%s (%d breaches)\n", head.Log[i].Event, len(history.Breaches))
		}
	}
	// Output:
	// refused: F-006 is blocked and cannot become skipped this way; the legal route is blocked -> queued -> skipped (the owner's skip)
	// F-012 queued to skipped by owner: We all use one editor. (0 breaches)
}
