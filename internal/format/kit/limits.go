package kit

import (
	"fmt"

	"github.com/stateward/stateward/internal/contract"
)

// Bytes is the [Usage.Unit] of a size, whose limit must be a whole number of MiB.
const Bytes = "bytes"

// A Usage says how much of one of its limits a document takes up.
type Usage struct {
	File        string // where to report it
	Subject     string // what has the limit, such as "the log"
	Unit        string // what is counted, such as "entries", or [Bytes]
	Used, Limit int
	Remedy      string // how to make room
}

// IsNear reports whether at least nine tenths of the limit are used, and no more than all of it.
func (u Usage) IsNear() bool { return u.Used >= u.Limit-u.Limit/10 && !u.IsOver() }

// IsOver reports whether more is used than the limit allows.
func (u Usage) IsOver() bool { return u.Used > u.Limit }

// String gives the amount, the limit and the remedy.
func (u Usage) String() string { return u.describe("has") }

// Refusal is like [Usage.String], for a document as it would be after a change that is refused.
func (u Usage) Refusal() string { return u.describe("would have") }

func (u Usage) describe(verb string) string {
	limit := fmt.Sprint(u.Limit)
	if u.Unit == Bytes {
		limit = fmt.Sprintf("%d MiB", u.Limit>>20)
	}
	return fmt.Sprintf("%s %s %d %s, and the limit is %s; %s", u.Subject, verb, u.Used, u.Unit, limit, u.Remedy)
}

// FirstOver returns the first usage that is over its limit, and whether there is one.
func FirstOver(usages []Usage) (Usage, bool) {
	for _, u := range usages {
		if u.IsOver() {
			return u, true
		}
	}
	return Usage{}, false
}

// WarnNearLimits reports each usage that is near its limit, unless the
// change is a proposal that leaves a document's file or folder alone.
func (r *Review) WarnNearLimits(rule contract.Rule, path string, usages []Usage) {
	for _, u := range usages {
		if u.IsNear() && !r.Inherits(path) {
			r.Add(rule.At(u.File, 1, "%s", u))
		}
	}
}
