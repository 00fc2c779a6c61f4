// Package watch is the part of the scheduled check that needs neither GitHub nor a disk.
//
// The watch has two sources: the state files on the integration branch and, if
// one is configured, a snapshot of other people's documentation (see
// [conformance]). A run has three steps:
//
//  1. [Inspect] reads both sources and collects the news, which is whatever is worth telling.
//  2. [Inspection.Decide] asks the [gate], for each source, which of that has not been told yet.
//  3. The caller delivers the [Report], and only then stores its [Ledger] for the next run.
//
// The watch edits no state and no code.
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

// These limits keep a ledger small enough to be stored in an issue.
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

	// Workspace, if not nil, is the first place in which to look for the snapshot of watched documents.
	// The branch is the second.
	Workspace contract.Snapshot
}

// An Inspection is what was found on the integration branch.
type Inspection struct {
	Branch string
	Commit string        // the branch's tip; empty if the branch does not exist
	Result *check.Result // the check of that commit; empty if the branch does not exist
	contract.WatchReport

	conformance *config.Conformance // nil if no documents are watched
	pages       conformance.Snapshot
}

// Inspect reads the branch and the snapshot of watched documents.
// The news is the errors that the check finds, followed by what the formats report.
func Inspect(ctx context.Context, job Job) (*Inspection, error) {
	in := &Inspection{Branch: job.Branch, Result: &check.Result{}, conformance: job.Config.Conformance}
	tip, err := job.Repo.Branch(ctx, job.Branch)
	if err == nil {
		err = in.inspectBranch(ctx, job, tip)
	}
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return nil, err
	}
	if in.conformance == nil {
		return in, nil
	}
	data, err := readFirst(ctx, in.conformance.OrDefaults().Snapshot, job.Workspace, tip)
	if err != nil {
		return nil, err
	}
	in.pages = conformance.Parse(data)
	return in, nil
}

// readFirst reads a file from the first of the snapshots that has a usable one, or returns nil.
// It passes over snapshots that are nil.
func readFirst(ctx context.Context, path string, snapshots ...contract.Snapshot) ([]byte, error) {
	for _, snapshot := range snapshots {
		if snapshot == nil {
			continue
		}
		_, data, err := contract.ReadFile(ctx, snapshot, path, conformance.MaxSize)
		if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		if data != nil {
			return data, nil
		}
	}
	return nil, nil
}

func (in *Inspection) inspectBranch(ctx context.Context, job Job, tip contract.Snapshot) (err error) {
	in.Commit = tip.Commit()
	in.Result, err = check.Run(ctx, check.Job{
		Formats: job.Formats, Config: job.Config, ConfigFaults: job.ConfigFaults, FailOn: check.Never,
		Change: contract.Change{Repo: job.Repo, Base: tip, Head: tip, Now: time.Now()},
	})
	if err != nil {
		return err
	}
	if in.WatchReport, err = job.Formats.Watch(ctx, job.Repo, tip); err != nil {
		return err
	}
	in.News = append(errorNews(in.Result.Problems), in.News...)
	return nil
}

// errorNews returns one piece of news for each rule that reports an error in a file, however often it does.
func errorNews(problems []contract.Problem) []contract.News {
	var news []contract.News
	seen := map[string]bool{}
	for _, p := range problems {
		fact := p.Rule + " " + p.File
		if p.Severity != contract.Error || seen[fact] {
			continue
		}
		seen[fact] = true
		news = append(news, contract.News{Document: "faults", Facts: []string{fact}, Text: fmt.Sprintf("%s [%s]", p, p.Rule)})
	}
	return news
}

// Empty reports whether there is nothing to watch.
func (in *Inspection) Empty() bool { return len(in.Result.Documents) == 0 && in.conformance == nil }

// A Ledger is what one run leaves for the next. Its JSON is stored, so it may only gain fields.
type Ledger struct {
	Notices     int         `json:"notices,omitzero"` // how many notices have been delivered
	State       gate.Memory `json:"state,omitzero"`
	Conformance gate.Memory `json:"conformance,omitzero"`

	// Pages is what the last usable snapshot said, for runs that do not have one.
	Pages Pages `json:"pages,omitzero"`
}

// Pages holds the ids of the watched documents that need attention.
type Pages struct {
	Drifted  []string `json:"drifted,omitempty"`  // the pages that lack a watched word
	Troubled []string `json:"troubled,omitempty"` // the pages that have moved or are empty
}

// WithoutRunTimes returns the ledger without the times at which the watch ran.
// Two ledgers that differ only in those times are not worth a write.
func (l Ledger) WithoutRunTimes() Ledger {
	l.State.Checked, l.State.Attempted = time.Time{}, time.Time{}
	l.Conformance.Checked, l.Conformance.Attempted = time.Time{}, time.Time{}
	return l
}

// Including returns the ledger with all that another one records as told, so that none of it is told again.
func (l Ledger) Including(other Ledger) Ledger {
	l.Notices = max(l.Notices, other.Notices)
	l.State.Told = union(l.State.Told, other.State.Told)
	l.Conformance.Told = union(l.Conformance.Told, other.Conformance.Told)
	return l
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// A Report is what a run has to tell.
type Report struct {
	Status    gate.Status     // the gravest of the sources' statuses
	Open      bool            // whether there is drift, even if it has been told already
	New       []contract.News // the news that has not been told yet
	Signature string          // a digest of all the news, old and new; empty if none is new
	Ledger    Ledger          // to be stored once the report has been delivered
}

// Route reports whether someone must be told.
func (r Report) Route() bool { return len(r.New) > 0 }

// Decide compares the inspection with the ledger of the last run, and reports what is new.
func (in *Inspection) Decide(g gate.Gate, last Ledger) Report {
	r := Report{Ledger: last}
	in.decideState(g, &r)
	in.decidePages(g, &r)
	if r.Route() {
		r.Ledger.Notices++
		r.Signature = r.Ledger.signature()
	}
	return r
}

// decideState adds to the report what is new about the state files.
func (in *Inspection) decideState(g gate.Gate, r *Report) {
	observed := gate.Observation{Conclusive: in.Commit != "", Unseen: func(key string) bool {
		return slices.ContainsFunc(in.Unreadable, func(document string) bool { return gate.Concerns(key, document) })
	}}
	for _, news := range in.News {
		observed.Keys = append(observed.Keys, keysOf(news)...)
	}
	whyInconclusive := fmt.Sprintf("the branch %s does not exist; correct `branch` in %s", in.Branch, config.Path)
	result := r.addSource(g, &r.Ledger.State, observed, maxStateKeys, whyInconclusive)

	isNew := func(key string) bool {
		_, found := slices.BinarySearch(result.New, key)
		return found
	}
	for _, news := range in.News {
		if slices.ContainsFunc(keysOf(news), isNew) {
			r.New = append(r.New, news)
		}
	}
}

// decidePages adds to the report what is new about the watched documents.
// If none are watched any longer, the ledger forgets them.
func (in *Inspection) decidePages(g gate.Gate, r *Report) {
	if in.conformance == nil {
		r.Ledger.Conformance, r.Ledger.Pages = gate.Memory{}, Pages{}
		return
	}
	whyInconclusive := fmt.Sprintf("nothing can be concluded from %s, because %s; run the job that writes it",
		in.conformance.OrDefaults().Snapshot, in.pages.Unusable(g))
	result := r.addSource(g, &r.Ledger.Conformance, in.pages.Observe(g), maxPageKeys, whyInconclusive)
	if result.Status == gate.Drift || result.Status == gate.NoDrift {
		r.Ledger.Pages = Pages{Drifted: shortenIDs(in.pages.Drifted()), Troubled: shortenIDs(in.pages.Troubled())}
	}
	if len(result.New) > 0 {
		r.New = append(r.New, in.PageNews(r.Ledger)...)
	}
}

// addSource asks the gate about one source, and updates that source's memory and the report's status.
// If the source has been inconclusive for too long, it adds news that says so and why.
func (r *Report) addSource(g gate.Gate, memory *gate.Memory, observed gate.Observation, maxKeys int, why string) gate.Result {
	slices.Sort(observed.Keys)
	observed.Keys = atMost(maxKeys, slices.Compact(observed.Keys))
	result, next := g.Decide(*memory, observed)
	next.Told = atMost(maxKeys, next.Told)
	*memory = next

	r.Status = gate.Gravest(r.Status, result.Status)
	r.Open = r.Open || result.Open
	if result.Route && result.Status == gate.Stale {
		since := memory.SilentSince.Format(time.DateOnly)
		r.New = append(r.New, contract.News{Text: fmt.Sprintf("The watch has been inconclusive since %s: %s.", since, why)})
	}
	return result
}

// signature returns a short digest of everything that the ledger records as told.
func (l Ledger) signature() string {
	told := fmt.Append(nil, l.State.Told, l.State.SilenceTold, l.Conformance.Told, l.Conformance.SilenceTold)
	return fmt.Sprintf("%.6x", sha256.Sum256(told))
}

// atMost returns the first n of the strings, or all if there are fewer.
func atMost(n int, list []string) []string { return list[:min(n, len(list))] }

func keysOf(n contract.News) []string {
	keys := make([]string, len(n.Facts))
	for i, fact := range n.Facts {
		keys[i] = gate.Key(n.Document, fact)
	}
	return keys
}

// shortenIDs limits the number and the length of page ids, so that they fit in a ledger.
func shortenIDs(ids []string) []string {
	var short []string
	for _, id := range atMost(maxPageIDs, ids) {
		short = append(short, fmt.Sprintf("%.24s", id))
	}
	return short
}

// PageNews returns the news about the watched documents that a ledger lists, or nil if it lists none.
func (in *Inspection) PageNews(l Ledger) []contract.News {
	if in.conformance == nil || len(l.Pages.Drifted)+len(l.Pages.Troubled) == 0 {
		return nil
	}
	settings := in.conformance.OrDefaults()
	n := contract.News{
		Text: fmt.Sprintf("Watched documents have changed. This is for %s, by %s", settings.RouteTarget, settings.Procedure),
	}
	for _, id := range l.Pages.Drifted {
		n.Details = append(n.Details, id+" lacks watched words")
	}
	for _, id := range l.Pages.Troubled {
		n.Details = append(n.Details, id+" has moved, or is empty")
	}
	return []contract.News{n}
}
