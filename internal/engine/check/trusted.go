package check

import (
	"context"
	"errors"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// acceptTrusted proves the decisions, and excuses the errors, that the change
// only takes over from a trusted branch. That branch was judged when it got them,
// so promoting it, merging it back or picking a commit from it needs nothing new.
func (job Job) acceptTrusted(ctx context.Context, report *contract.Report, decisions []Decision) error {
	if job.Change.Base == nil {
		return nil
	}
	for _, branch := range slices.Compact(slices.Clone(job.Trusted)) {
		unproven := slices.ContainsFunc(decisions, func(d Decision) bool { return d.Proof == "" })
		// A document that cannot be read could hide anything, wherever it comes from.
		excusable := slices.ContainsFunc(report.Problems, job.isError) && report.Unreadable == nil
		if !unproven && !excusable {
			return nil
		}
		theirs, err := job.sinceParting(ctx, branch)
		if err != nil {
			return err
		}
		if theirs == nil {
			continue
		}
		if unproven {
			if err := job.acceptDecisions(ctx, branch, *theirs, decisions); err != nil {
				return err
			}
		}
		if excusable {
			if err := job.excuseErrors(ctx, branch, *theirs, report.Problems); err != nil {
				return err
			}
		}
	}
	return nil
}

func (job Job) isError(p contract.Problem) bool {
	return !p.Inherited && (p.Severity == contract.Error || job.Config.Severity[p.Rule] == contract.Error)
}

// sinceParting returns what a branch has done since it parted from the change's base, or nil if that is nothing.
func (job Job) sinceParting(ctx context.Context, branch string) (*contract.Change, error) {
	repo := job.Change.Repo
	tip, err := repo.Branch(ctx, branch)
	var parting contract.Snapshot
	if err == nil {
		parting, err = repo.MergeBase(ctx, job.Change.Base, tip)
	}
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, nil
	}
	if err != nil || parting.Commit() == tip.Commit() {
		return nil, err
	}
	return &contract.Change{Repo: repo, Base: parting, Head: tip, Proposed: true, Now: job.Change.Now}, nil
}

// acceptDecisions proves the decisions that a trusted branch has made since it parted from the base.
func (job Job) acceptDecisions(ctx context.Context, branch string, theirs contract.Change, ours []Decision) error {
	onTrusted, err := job.decisionsIn(ctx, theirs)
	if err != nil || len(onTrusted) == 0 {
		return err
	}
	var onBase []Decision
	if theirs.Base.Commit() != job.Change.Base.Commit() {
		bases := theirs
		bases.Head = job.Change.Base
		if onBase, err = job.decisionsIn(ctx, bases); err != nil {
			return err
		}
	}
	for _, i := range takenOver(ours, onTrusted, onBase) {
		if ours[i].Proof == "" {
			ours[i].Proof = "already on " + branch
		}
	}
	return nil
}

// takenOver returns the indexes of those of our decisions that only repeat a trusted branch's.
// OnTrusted and onBase are what that branch and our base have decided since they parted.
//
// That holds for a subject only if we have the trusted branch's whole series of
// decisions about it, since one that the branch has taken back proves nothing.
// It does not hold if the base has decided the subject in a way that the
// trusted branch has not seen. Notes stand outside the series.
func takenOver(ours, onTrusted, onBase []Decision) []int {
	wanted := seriesBySubject(without(onTrusted, onBase))
	have := seriesBySubject(ours)
	onlyOnBase := seriesBySubject(without(onBase, onTrusted))

	// contested are the subjects of which we do not hold the last word on either branch.
	var contested []contract.Subject
	for subject := range onlyOnBase {
		contested = append(contested, subject)
	}
	for subject, series := range wanted {
		if len(have[subject]) < len(series) || !slices.Equal(have[subject][:len(series)], series) {
			contested = append(contested, subject)
		}
	}

	notes := make(map[string]bool)
	for _, d := range onTrusted {
		notes[d.Code()] = d.IsNote
	}
	var indexes []int
	place := make(map[contract.Subject]int) // in our series about each subject
	for i, d := range ours {
		repeats := notes[d.Code()]
		if !d.IsNote {
			place[d.Subject]++
			repeats = place[d.Subject] <= len(wanted[d.Subject])
		}
		if repeats && !slices.ContainsFunc(contested, d.Subject.Overlaps) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// seriesBySubject returns the codes of each subject's decisions in order, without the notes.
func seriesBySubject(decisions []Decision) map[contract.Subject][]string {
	series := make(map[contract.Subject][]string)
	for _, d := range decisions {
		if !d.IsNote {
			series[d.Subject] = append(series[d.Subject], d.Code())
		}
	}
	return series
}

// without returns the decisions that are not among some others.
func without(decisions, others []Decision) []Decision {
	codes := make(map[string]bool, len(others))
	for _, d := range others {
		codes[d.Code()] = true
	}
	return slices.DeleteFunc(slices.Clone(decisions), func(d Decision) bool { return codes[d.Code()] })
}

// excuseErrors turns the errors that a trusted branch has too into warnings. Nobody could
// mend some of them, such as an old log entry that later evidence has shown to be wrong.
func (job Job) excuseErrors(ctx context.Context, branch string, theirs contract.Change, ours []contract.Problem) error {
	report, err := job.Formats.Check(ctx, theirs)
	if err != nil {
		return err
	}
	type fault struct{ rule, file, message string } // a merge may move it to another line
	left := make(map[fault]int)
	for _, p := range report.Problems {
		if !p.Inherited {
			left[fault{p.Rule, p.File, p.Message}]++
		}
	}
	for i, p := range ours {
		f := fault{p.Rule, p.File, p.Message}
		if job.isError(p) && left[f] > 0 {
			left[f]--
			ours[i] = p.Inherit()
			ours[i].Message += " (" + branch + " has this fault too)"
		}
	}
	return nil
}
