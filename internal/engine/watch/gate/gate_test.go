package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stateward/stateward/internal/engine/watch/gate"
)

// Each life is a series of runs: the time since the one before, the keys seen ("?" if the source is inconclusive), and the verdict.
func TestLives(t *testing.T) {
	type run struct {
		after      time.Duration
		keys, want string
	}
	const day = 24 * time.Hour
	for name, runs := range map[string][]run{
		"a drift is routed once":          {{0, "a", "drift!"}, {day, "a", "drift"}, {day, "a b", "drift!"}},
		"a partial mend is no news":       {{0, "a b", "drift!"}, {day, "a", "drift"}},
		"a drift that returns is":         {{0, "a", "drift!"}, {day, "", "no-drift"}, {day, "a", "drift!"}},
		"once in a window":                {{0, "", "no-drift"}, {23 * time.Hour, "a", "fresh-skip"}, {50 * time.Minute, "a", "drift!"}},
		"silence does not restart it":     {{0, "?", "stale-snapshot"}, {59 * time.Minute, "?", "attempt-throttled"}, {0, "a", "drift!"}},
		"silence does not clear a drift":  {{0, "a", "drift!"}, {day, "?", "stale-snapshot"}, {day, "a", "drift"}},
		"a clock that was ahead":          {{10 * day, "", "no-drift"}, {-9 * day, "a", "drift!"}},
		"a silence whose clock was ahead": {{10 * day, "?", "stale-snapshot"}, {-9 * day, "?", "stale-snapshot"}, {3 * day, "?", "stale-snapshot!"}},
		"each long silence is told of once": {
			{0, "?", "stale-snapshot"}, {2 * day, "?", "stale-snapshot"}, {day, "?", "stale-snapshot!"}, {5 * day, "?", "stale-snapshot"},
			{day, "", "no-drift"}, {day, "?", "stale-snapshot"}, {3 * day, "?", "stale-snapshot!"},
		},
	} {
		g, m := gate.Gate{Now: time.Date(2026, 10, 1, 5, 0, 0, 0, time.UTC), Window: day}, gate.Memory{}
		for i, r := range runs {
			g.Now = g.Now.Add(r.after)
			var v gate.Result
			v, m = g.Decide(m, gate.Observation{Conclusive: r.keys != "?", Keys: strings.Fields(r.keys)})
			if got := string(v.Status) + map[bool]string{true: "!"}[v.Route]; got != r.want {
				t.Errorf("%s: run %d gave %s, want %s", name, i, got, r.want)
			}
		}
	}
}
