// Package gate decides whether a scheduled check must tell someone.
//
// A source is looked at once per window. What it finds is a set of keys, one
// for each fact worth telling, and it is news if one of them has not been told.
// So a drift is routed once however it is partly mended, and again if it clears
// and returns. A source that cannot say anything does not restart the window,
// and after some days its silence is the news.
//
// The package is pure. The caller stores the [Memory] that it returns, and does
// so only once the news has been delivered.
package gate

import (
	"slices"
	"time"
)

// The gate's times.
const (
	DefaultWindow = 24 * time.Hour
	Throttle      = time.Hour          // between two runs that are inconclusive
	Patience      = 3 * 24 * time.Hour // with a source that stays so

	maxClockSkew = 5 * time.Minute // that two clocks may differ by
)

// A Status says how a run ended.
type Status string

// The statuses.
const (
	FreshSkip Status = "fresh-skip"        // the last check was within the window
	NoDrift   Status = "no-drift"          // there is nothing to tell
	Throttled Status = "attempt-throttled" // the source is inconclusive, as it was within the hour
	Stale     Status = "stale-snapshot"    // the source is inconclusive
	Drift     Status = "drift"             // there is something, told or not
)

// Gravest returns the status that sums up two.
func Gravest(a, b Status) Status {
	order := []Status{FreshSkip, NoDrift, Throttled, Stale, Drift}
	return order[max(0, slices.Index(order, a), slices.Index(order, b))]
}

// A Memory is what the gate keeps about one source.
type Memory struct {
	Checked   time.Time `json:"checked,omitzero"`
	Attempted time.Time `json:"attempted,omitzero"`

	Told []string `json:"told,omitempty"` // the keys that were delivered and still hold, sorted

	SilentSince time.Time `json:"silent_since,omitzero"`
	SilenceTold bool      `json:"silence_told,omitzero"`
}

// An Observation is what a source has to say.
type Observation struct {
	Conclusive bool
	Keys       []string

	// Unseen, if not nil, reports whether a key concerns a part of the source
	// that could not be looked at. Such a key has not cleared.
	Unseen func(key string) bool
}

// A Result is the gate's decision.
type Result struct {
	Status Status
	Route  bool     // someone must be told: of New or, if the status is Stale, of the silence
	New    []string // sorted
	Open   bool     // as far as is known, there is drift
}

// A Gate is the settings of one run.
type Gate struct {
	Now    time.Time
	Window time.Duration // at most zero means a forced run
}

func (g Gate) forced() bool { return g.Window <= 0 }

// Future reports whether a time is later than any clock could have shown. Such a time silences nothing.
func (g Gate) Future(t time.Time) bool { return t.Sub(g.Now) > maxClockSkew }

func (g Gate) within(t time.Time, span time.Duration) bool {
	return !t.IsZero() && !g.Future(t) && g.Now.Sub(t) < span
}

// Recent reports whether data from a time is new enough to conclude anything.
func (g Gate) Recent(t time.Time) bool {
	if g.forced() {
		return g.within(t, DefaultWindow+1)
	}
	return g.within(t, g.Window+1)
}

// Decide returns the verdict on an observation, and the memory to keep once that is delivered.
func (g Gate) Decide(m Memory, o Observation) (Result, Memory) {
	early := min(g.Window/48, 30*time.Minute) // a daily job does not start at the same minute each day
	switch {
	case !g.forced() && g.within(m.Checked, g.Window-early):
		return Result{Status: FreshSkip, Open: len(m.Told) > 0}, m
	case !o.Conclusive && !g.forced() && g.within(m.Attempted, Throttle):
		return Result{Status: Throttled}, m
	case !o.Conclusive:
		if m.Attempted = g.Now; m.SilentSince.IsZero() || g.Future(m.SilentSince) {
			m.SilentSince = g.Now
		}
		route := !m.SilenceTold && g.Now.Sub(m.SilentSince) >= Patience-early
		m.SilenceTold = m.SilenceTold || route
		return Result{Status: Stale, Route: route}, m
	}

	keys, told := sortedSet(o.Keys), sortedSet(m.Told)
	v := Result{Status: NoDrift, Open: len(keys) > 0}
	if v.Open {
		v.Status = Drift
	}
	v.New = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { _, found := slices.BinarySearch(told, key); return found })
	v.Route = len(v.New) > 0
	unseen := slices.DeleteFunc(told, func(key string) bool { return o.Unseen == nil || !o.Unseen(key) })
	return v, Memory{Checked: g.Now, Attempted: m.Attempted, Told: sortedSet(append(keys, unseen...))}
}

func sortedSet(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
