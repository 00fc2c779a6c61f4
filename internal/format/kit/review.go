package kit

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// maxInherited is how many problems a format reports that the change is not to blame for.
const maxInherited = 100

// A Review collects what one format finds in one change.
type Review struct {
	contract.Change // with Touched filled in
	contract.Report

	inherited int
}

// StartReview returns an empty review of a change.
func StartReview(ctx context.Context, change contract.Change) (*Review, error) {
	touched, err := change.Paths(ctx)
	change.Touched = touched
	return &Review{Change: change}, err
}

// Add reports problems that the change has caused.
func (r *Review) Add(problems ...contract.Problem) {
	r.Problems = append(r.Problems, problems...)
}

// Inherits is the rule for inherited faults. It reports whether the change is
// excused for a fault in some files or folders.
//
// A proposal is excused if it leaves them all alone, so that one broken state
// does not hold up everyone's unrelated work. Nothing else is excused: on a
// trusted branch, or with no change at all, the files are judged as they stand.
func (r *Review) Inherits(paths ...string) bool {
	touches := func(path string) bool { return r.Touched.Has(path) || len(r.Touched.Under(path)) > 0 }
	return r.Proposed && len(r.Touched) > 0 && !slices.ContainsFunc(paths, touches)
}

// AddFault reports something that is wrong with some files or folders of the
// head. It is only a warning if the change [Review.Inherits] it.
func (r *Review) AddFault(p contract.Problem, paths ...string) {
	if r.Inherits(paths...) {
		r.AddInherited(p)
	} else {
		r.Add(p)
	}
}

// AddInherited reports, as a warning at most, a problem that the change is not
// to blame for. Call it directly for what nobody can mend, such as an old log entry.
func (r *Review) AddInherited(p contract.Problem) {
	if r.WantsInherited() {
		r.inherited++
		r.Add(p.Inherit())
	}
}

// WantsInherited reports whether there is room for another inherited problem, so that it is worth looking for one.
func (r *Review) WantsInherited() bool { return r.inherited < maxInherited }

// Decide records a decision about a document, at a line of a file.
// If it has no Subject, its Key names one.
//
// Where there is no base, nothing is known to have changed, and nothing can be
// confirmed. The decision's breaches are then reported as they are.
func (r *Review) Decide(document, file string, line int, d contract.Decision) {
	if r.Base == nil {
		r.Add(d.Breaches...)
		return
	}
	d.Document, d.File, d.Line = document, file, max(1, line)
	if d.Subject == (contract.Subject{}) {
		d.Subject = contract.Subject{Document: document, Name: d.Key}
	}
	r.Decisions = append(r.Decisions, d)
}

// Breach records an error of the change that an owner can confirm as a rewrite. Nothing else makes it a decision.
func (r *Review) Breach(document string, p contract.Problem, d contract.Decision) {
	d.Breaches, d.OnlyBreaches = []contract.Problem{p}, true
	r.Decide(document, p.File, p.Line, d)
}
