// Package gate decides whether a scheduled check must tell someone.
//
// A source, such as a branch, is looked at once in each window of time. It gives
// a set of keys, one for each fact worth telling. Someone must be told if any key
// has not been told before. So drift is told once, even if it is later partly
// mended, and is told again only if it clears and then returns.
//
// A source is inconclusive if it cannot say anything, as when its file is missing.
// Such a run does not restart the window. If the source stays inconclusive for
// some days, someone is told of that.
//
// The package is pure. The caller stores the [Memory] that it returns, and does
// so only once the news has been delivered.
package gate

import (
	"slices"
	"time"
)

// The gate's durations.
const (
	DefaultWindow = 24 * time.Hour     // the least time between two conclusive runs
	Throttle      = time.Hour          // the least time between two inconclusive runs
	Patience      = 3 * 24 * time.Hour // how long a source may stay inconclusive before someone is told

	maxClockSkew = 5 * time.Minute // how far two clocks may differ
)

// A Status says how a run ended.
type Status string

// The statuses.
const (
	FreshSkip Status = "fresh-skip"        // the last check was within the window
	NoDrift   Status = "no-drift"          // there is nothing to tell
	Throttled Status = "attempt-throttled" // the source is inconclusive, as it was within the hour
	Stale     Status = "stale-snapshot"    // the source is inconclusive
	Drift     Status = "drift"             // there is something to tell, or it has been told already
)

// Gravest returns whichever of two statuses needs more attention.
func Gravest(a, b Status) Status {
	order := []Status{FreshSkip, NoDrift, Throttled, Stale, Drift}
	return order[max(0, slices.Index(order, a), slices.Index(order, b))]
}

// A Memory is what the gate keeps about one source.
type Memory struct {
	Checked   time.Time `json:"checked,omitzero"`   // the last conclusive run
	Attempted time.Time `json:"attempted,omitzero"` // the last inconclusive run

	Told []string `json:"told,omitempty"` // the keys that were delivered and still hold, sorted

	SilentSince time.Time `json:"silent_since,omitzero"` // when the source became inconclusive; zero if it is not
	SilenceTold bool      `json:"silence_told,omitzero"` // whether someone has been told of that
}

// An Observation is what a source has to say.
type Observation struct {
	Conclusive bool
	Keys       []string

	// Unseen, if not nil, reports whether a key concerns a part of the source
	// that could not be looked at. If such a key was told, it is remembered
	// as told although it is missing from Keys.
	Unseen func(key string) bool
}

// A Result is the gate's answer about one observation.
type Result struct {
	Status Status

	// Route is true if someone must be told: of the New keys or, if the
	// status is Stale, that the source has long been inconclusive.
	Route bool

	New  []string // the keys that have not been told, sorted
	Open bool     // whether there is drift, as far as is known
}

// A Gate is the settings of one run.
type Gate struct {
	Now    time.Time
	Window time.Duration // zero or less forces the run, however recent the last was
}

func (g Gate) forced() bool { return g.Window <= 0 }

// Future reports whether a time is later than any correct clock could have shown.
// A stored time in the future never makes the gate skip a run.
func (g Gate) Future(t time.Time) bool { return t.Sub(g.Now) > maxClockSkew }

// within reports whether t is known, is not in the future, and is less than span ago.
func (g Gate) within(t time.Time, span time.Duration) bool {
	return !t.IsZero() && !g.Future(t) && g.Now.Sub(t) < span
}

// Recent reports whether data from a time is new enough to conclude anything, which is no older than the window.
func (g Gate) Recent(t time.Time) bool {
	window := g.Window
	if g.forced() {
		window = DefaultWindow
	}
	return g.within(t, window+time.Nanosecond) // Data that is exactly one window old still counts.
}

// Decide returns the result for an observation, and the memory to keep once that result is delivered.
func (g Gate) Decide(m Memory, o Observation) (Result, Memory) {
	switch {
	case !g.forced() && g.within(m.Checked, g.Window-g.leeway()):
		return Result{Status: FreshSkip, Open: len(m.Told) > 0}, m
	case o.Conclusive:
		return g.decideConclusive(m, o)
	case !g.forced() && g.within(m.Attempted, Throttle):
		return Result{Status: Throttled}, m
	}
	return g.decideInconclusive(m)
}

// leeway is how early a run may be and still count as due. A daily job does not start at the same minute each day.
func (g Gate) leeway() time.Duration { return min(g.Window/48, 30*time.Minute) }

func (g Gate) decideConclusive(m Memory, o Observation) (Result, Memory) {
	keys, told := sortedSet(o.Keys), sortedSet(m.Told)
	result := Result{Status: NoDrift, Open: len(keys) > 0}
	if result.Open {
		result.Status = Drift
	}
	result.New = slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, wasTold := slices.BinarySearch(told, key)
		return wasTold
	})
	result.Route = len(result.New) > 0

	stillHold := keys
	for _, key := range told {
		if o.Unseen != nil && o.Unseen(key) {
			stillHold = append(stillHold, key)
		}
	}
	return result, Memory{Checked: g.Now, Attempted: m.Attempted, Told: sortedSet(stillHold)}
}

func (g Gate) decideInconclusive(m Memory) (Result, Memory) {
	m.Attempted = g.Now
	if m.SilentSince.IsZero() || g.Future(m.SilentSince) {
		m.SilentSince = g.Now
	}
	route := !m.SilenceTold && g.Now.Sub(m.SilentSince) >= Patience-g.leeway()
	if route {
		m.SilenceTold = true
	}
	return Result{Status: Stale, Route: route}, m
}

func sortedSet(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
