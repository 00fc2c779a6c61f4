package andon

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/lazyregexp"
)

// Counters are what the log says of the loop's progress.
type Counters struct {
	Passes      int            `json:"total_passes"`
	Cycle       int            `json:"current_cycle"`
	PassInCycle int            `json:"pass_in_cycle"`
	Converged   int            `json:"cycles_converged"`
	Reopens     map[string]int `json:"reopen_counts"` // by the wire as it is spelt
	Retired     int            `json:"retired_count,omitzero"`
}

// legacyPass matches the end of a heading such as "Gaps 7-8 (pass 1, cycle 1)". Some legacy logs name their passes only so.
var legacyPass = lazyregexp.New(`\(pass [0-9]+, cycle ([0-9]+)\)$`)

// Counters returns nil if the loop has never run.
func (l *Ledger) Counters() *Counters {
	if l.log == nil {
		return nil
	}
	c := &Counters{Cycle: 1, Reopens: map[string]int{}}
	byCycle := map[int]int{}
	named := map[string]bool{} // the passes that a legacy heading has named already
	for _, e := range l.log {
		if m := legacyPass.FindStringSubmatch(e.heading); m != nil && e.legacy && e.kind == "" && !named[m[0]] {
			named[m[0]] = true
			e.kind = pass
			e.count, _ = strconv.Atoi(m[1]) // 0 if it is too large
		}
		switch e.kind {
		case pass:
			c.Passes, c.Cycle = c.Passes+1, e.count
			byCycle[e.count]++
		case converged:
			c.Converged++
			if c.Passes == 0 {
				c.Cycle = e.count + 1
			}
		case subCycle:
			c.Reopens[e.subject] = max(c.Reopens[e.subject], e.count)
		case retire:
			c.Retired++
		}
		// A legacy log has no sub-cycles: each red pass reopens its wire, and the gap keeps a count.
		if wire := e.bullets["wire"]; e.kind == pass && e.legacy && strings.HasPrefix(e.bullets["verdict"], red) {
			c.Reopens[wire]++
		}
	}
	for _, e := range l.log {
		if gap := find(l.Gaps, e.gap()); e.kind == pass && gap != nil && gap.reopens > 0 {
			c.Reopens[e.bullets["wire"]] = max(c.Reopens[e.bullets["wire"]], gap.reopens)
		}
	}
	c.PassInCycle = byCycle[c.Cycle]
	return c
}

// escalated reports whether a wire has been reopened too often for another attempt.
func (c *Counters) escalated(wire Wire) bool {
	for spelt, n := range c.Reopens {
		if wireOf(spelt) == wire && n >= maxReopens {
			return true
		}
	}
	return false
}

// lastPass returns the last pass that matches, which is zero if there is none.
func (l *Ledger) lastPass(matches func(entry) bool) entry {
	for _, e := range slices.Backward(l.log) {
		if e.kind == pass && matches(e) {
			return e
		}
	}
	return entry{}
}
