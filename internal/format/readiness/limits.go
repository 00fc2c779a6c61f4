package readiness

import (
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/state"
)

// These limits are those of the state's schema, which other tools hold a state to as well.
const (
	maxLogEntries  = 5000
	maxPreferences = 200
)

const shortenLogRemedy = "remove the oldest entries that an agent made about finished findings, run `stateward render`, " +
	"and ask the owner to confirm that on the pull request"

// usage returns how much of their limits the parts of a state take up that grow as work goes on.
// The size is that of the file as it was read.
func (d *Document) usage() []kit.Usage {
	return []kit.Usage{
		{File: d.Path, Subject: "the log", Unit: "entries", Used: len(d.State.Log), Limit: maxLogEntries, Remedy: shortenLogRemedy},
		{File: d.Path, Subject: "the state", Unit: kit.Bytes, Used: len(d.data), Limit: state.MaxSize, Remedy: shortenLogRemedy},
		{
			File: d.Path, Subject: "the state", Unit: "preferences", Used: len(d.State.Preferences), Limit: maxPreferences,
			Remedy: "ask the owner which of them to unset",
		},
	}
}
