package config

import (
	"cmp"
	"strconv"
	"time"

	"github.com/stateward/stateward/internal/engine/watch/gate"
)

// Watch is the settings of the scheduled check.
type Watch struct {
	Enabled     *bool    `json:"enabled"`
	Mention     []string `json:"mention"` // logins and org/team
	WindowHours string   `json:"window-hours"`
}

// Disabled reports whether the repository wants no dashboard.
func (w Watch) Disabled() bool { return w.Enabled != nil && !*w.Enabled }

// Window returns how long after one check the next is skipped.
func (w Watch) Window() time.Duration {
	hours, _ := strconv.Atoi(w.WindowHours) // the schema admits only a number, or nothing
	return cmp.Or(time.Duration(hours)*time.Hour, gate.DefaultWindow)
}

// Conformance is the settings of the check of watched documents.
type Conformance struct {
	Snapshot    string `json:"snapshot"`
	Ledger      string `json:"ledger"`
	RouteTarget string `json:"route-target"`
	Procedure   string `json:"procedure"`
}

// OrDefaults returns the settings, and fills in what is not set with the values of the agentteams project. The receiver may be nil.
func (c *Conformance) OrDefaults() Conformance {
	const folder = "tmp/daily-pipeline/framework-research/"
	given := cmp.Or(c, &Conformance{})
	return Conformance{
		Snapshot:    cmp.Or(given.Snapshot, folder+"latest.json"),
		Ledger:      cmp.Or(given.Ledger, folder+"agent-check-ledger.json"),
		RouteTarget: cmp.Or(given.RouteTarget, "@framework-adapters-expert"),
		Procedure:   cmp.Or(given.Procedure, "references/provider-adapter-refresh.procedure.md#7-the-agent-infrastructure-standard-check-24h-trigger"),
	}
}
