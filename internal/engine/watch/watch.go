// Package watch is the scheduled check, as far as it needs neither GitHub nor a disk.
//
// [Inspect] finds what is worth telling on the integration branch. [Inspection.Decide]
// puts that, and the snapshot of watched documents if there is one, through the
// gate, each with a memory of its own. Whoever delivers the outcome stores its
// [Ledger] afterwards. The watch edits no state and no code.
package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/engine/watch/conformance"
	"github.com/stateward/stateward/internal/engine/watch/gate"
)

// What a ledger holds at most, so that it fits in an issue.
const (
	maxStateKeys = 1200
	maxPageKeys  = 200
	maxPageIDs   = 20
)

// A Job says what to look at.
type Job struct {
	Formats      contract.Formats
	Config       config.Config
	ConfigFaults contract.Problems

	Repo   contract.Repository
	Branch string

	// Workspace, if not nil, is asked for the snapshot of watched documents before the branch is.
	Workspace contract.Snapshot
}

// A Inspection is the integration branch as it is now.
type Inspection struct {
	Branch string
	Commit string        // its tip; empty if it does not exist
	Result *check.Result // of its validity; empty if it does not
	contract.WatchReport

	conformance *config.Conformance
	pages       conformance.Snapshot
}

// Inspect reads the branch. Each error of its check is news, beside what the contracts tell.
func Inspect(ctx context.Context, job Job) (*Inspection, error) {
	s := &Inspection{Branch: job.Branch, Result: &check.Result{}, conformance: job.Config.Conformance}
	tip, err := job.Repo.Branch(ctx, job.Branch)
	if err == nil {
		err = s.inspectBranch(ctx, job, tip)
	}
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return nil, err
	}
	if s.conformance == nil {
		return s, nil
	}
	var data []byte
	for _, snap := range []contract.Snapshot{job.Workspace, tip} {
		if snap != nil && data == nil {
			if _, data, err = contract.ReadFile(ctx, snap, s.conformance.OrDefaults().Snapshot, conformance.MaxSize); err != nil && !contract.IsUnusable(err) {
				return nil, err
			}
		}
	}
	s.pages = conformance.Parse(data)
	return s, nil
}

func (s *Inspection) inspectBranch(ctx context.Context, job Job, tip contract.Snapshot) (err error) {
	s.Commit = tip.Commit()
	s.Result, err = check.Run(ctx, check.Job{
		Formats: job.Formats, Config: job.Config, ConfigFaults: job.ConfigFaults, FailOn: check.Never,
		Change: contract.Change{Repo: job.Repo, Base: tip, Head: tip, Now: time.Now()},
	})
	if err != nil {
		return err
	}
	if s.WatchReport, err = job.Formats.Watch(ctx, job.Repo, tip); err != nil {
		return err
	}
	var faults []contract.News
	for _, p := range s.Result.Problems {
		if p.Severity != contract.Error {
			continue
		}
		if i := slices.IndexFunc(faults, func(n contract.News) bool { return n.Facts[0] == p.Rule+" "+p.File }); i < 0 {
			faults = append(faults, contract.News{Document: "faults", Facts: []string{p.Rule + " " + p.File}, Text: fmt.Sprintf("%s [%s]", p, p.Rule)})
		}
	}
	s.News = append(faults, s.News...)
	return nil
}

// Empty reports whether there is nothing to watch.
func (s *Inspection) Empty() bool { return len(s.Result.Documents) == 0 && s.conformance == nil }

// A Ledger is what one run leaves for the next. Its JSON is stored, so it may only gain fields.
type Ledger struct {
	Notices     int         `json:"notices,omitzero"` // how many have been delivered
	State       gate.Memory `json:"state,omitzero"`
	Conformance gate.Memory `json:"conformance,omitzero"`

	// Pages is what the last usable snapshot said, for runs that do not have one.
	Pages Pages `json:"pages,omitzero"`
}

// Pages names the watched documents that lack a word, and those that moved or are empty.
type Pages struct {
	Drifted  []string `json:"drifted,omitempty"`
	Troubled []string `json:"troubled,omitempty"`
}

// WithoutRunTimes returns the ledger without the times of its runs, which alone are not worth a write.
func (l Ledger) WithoutRunTimes() Ledger {
	l.State.Checked, l.State.Attempted, l.Conformance.Checked, l.Conformance.Attempted = time.Time{}, time.Time{}, time.Time{}, time.Time{}
	return l
}

// An Report is what a run has to tell.
type Report struct {
	Status    gate.Status
	Open      bool            // there is drift, told or not
	New       []contract.News // what has not been told
	Signature string          // of all that there is to tell, if any is new
	Ledger    Ledger
}

// Route reports whether someone must be told.
func (o Report) Route() bool { return len(o.New) > 0 }

// Decide puts the sight through the gate.
func (s *Inspection) Decide(g gate.Gate, l Ledger) Report {
	o := Report{Ledger: l}
	observed := gate.Observation{Conclusive: s.Commit != "", Unseen: func(key string) bool {
		return slices.ContainsFunc(s.Unreadable, func(document string) bool { return gate.Concerns(key, document) })
	}}
	for _, n := range s.News {
		observed.Keys = append(observed.Keys, keysOf(n)...)
	}
	v := o.pass(g, &o.Ledger.State, observed, maxStateKeys, fmt.Sprintf("the branch %s does not exist; correct `branch` in %s", s.Branch, config.Path))
	for _, n := range s.News {
		if slices.ContainsFunc(keysOf(n), func(key string) bool { _, isNew := slices.BinarySearch(v.New, key); return isNew }) {
			o.New = append(o.New, n)
		}
	}

	if s.conformance == nil {
		o.Ledger.Conformance, o.Ledger.Pages = gate.Memory{}, Pages{}
	} else {
		why := fmt.Sprintf("nothing can be concluded from %s, because %s; run the job that writes it", s.conformance.OrDefaults().Snapshot, s.pages.Unusable(g))
		v := o.pass(g, &o.Ledger.Conformance, s.pages.Observe(g), maxPageKeys, why)
		if v.Status == gate.Drift || v.Status == gate.NoDrift {
			o.Ledger.Pages = Pages{Drifted: shortenIDs(s.pages.Drifted()), Troubled: shortenIDs(s.pages.Troubled())}
		}
		if len(v.New) > 0 {
			o.New = append(o.New, s.PageNews(o.Ledger)...)
		}
	}
	if o.Route() {
		o.Ledger.Notices++
		told := o.Ledger.WithoutRunTimes()
		o.Signature = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, told.State.Told, told.State.SilenceTold, told.Conformance.Told, told.Conformance.SilenceTold)))
	}
	return o
}

// pass puts one source through the gate. If its silence is news, why says what is wrong.
func (o *Report) pass(g gate.Gate, m *gate.Memory, observed gate.Observation, most int, why string) (v gate.Result) {
	slices.Sort(observed.Keys)
	observed.Keys = slices.Compact(observed.Keys)
	observed.Keys = observed.Keys[:min(most, len(observed.Keys))]
	v, *m = g.Decide(*m, observed)
	m.Told = m.Told[:min(most, len(m.Told))]
	o.Status, o.Open = gate.Gravest(o.Status, v.Status), o.Open || v.Open
	if v.Route && v.Status == gate.Stale {
		o.New = append(o.New, contract.News{Text: fmt.Sprintf("The watch has been inconclusive since %s: %s.", m.SilentSince.Format(time.DateOnly), why)})
	}
	return v
}

func keysOf(n contract.News) []string {
	keys := make([]string, len(n.Facts))
	for i, fact := range n.Facts {
		keys[i] = gate.Key(n.Document, fact)
	}
	return keys
}

func shortenIDs(ids []string) (few []string) {
	for _, id := range ids[:min(maxPageIDs, len(ids))] {
		few = append(few, fmt.Sprintf("%.24s", id))
	}
	return few
}

// PageNews tells of the watched documents as a ledger has them.
func (s *Inspection) PageNews(l Ledger) []contract.News {
	if s.conformance == nil || len(l.Pages.Drifted)+len(l.Pages.Troubled) == 0 {
		return nil
	}
	settings := s.conformance.OrDefaults()
	n := contract.News{Text: fmt.Sprintf("Watched documents have changed. This is for %s, by %s", settings.RouteTarget, settings.Procedure)}
	for _, id := range l.Pages.Drifted {
		n.Details = append(n.Details, id+" lacks watched words")
	}
	for _, id := range l.Pages.Troubled {
		n.Details = append(n.Details, id+" has moved, or is empty")
	}
	return []contract.News{n}
}
