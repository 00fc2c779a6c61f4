package runstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/render"
)

var notInSlug = lazyregexp.New(`[^a-z0-9]+`)

// Start returns a new running state, under the first id for a day and slug that nothing has used.
// The source may be nil. A refusal is a [*contract.Refusal].
func (st Store) Start(ctx context.Context, system, slug, date string, source *Source) (*State, contract.Edit, error) {
	slug = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(cmp.Or(slug, system)), "-"), "-")
	if slug == "" || len(slug) > 80 {
		return nil, contract.Edit{}, contract.Refuse(
			"%.100q gives no slug for the id; give --slug up to 80 letters from a to z, digits and dashes", system)
	}
	used, err := st.usedIDs(ctx)
	if err != nil {
		return nil, contract.Edit{}, err
	}
	id := func(n int) string { return fmt.Sprintf("%s-%s-%s-%02d", st.Settings.IDPrefix, date, slug, n) }
	const maxCounter = 99
	last := maxCounter // becomes the highest counter that is used, or 0
	for last > 0 && !slices.Contains(used, id(last)) {
		last--
	}
	if last == maxCounter {
		return nil, contract.Edit{}, contract.Refuse("%s is taken, and is the last id of that day; give another --slug", id(last))
	}
	s := &State{Type: st.Settings.StateType, ID: id(last + 1), System: textfile.Squeeze(system), Status: Running, Source: source}
	s.Path = st.StatePath(s.ID)
	s.Description = fmt.Sprintf("The state of the run %s, which pins its source and its outputs", s.ID)
	const body = "\n# Run %s\n\n## Run\n\nAn analysis of %s.\n\n## Outcome\n\nThe front matter has it.\n"
	s.text, _ = textfile.Parse(fmt.Appendf(nil, body, s.ID, render.Text(system)))
	edit, err := s.edit(st.Settings)
	return s, edit, err
}

// usedIDs returns the ids of the runs' folders and those that published reviews name.
// A review keeps its id in use even if git ignores the run's folder.
func (st Store) usedIDs(ctx context.Context) ([]string, error) {
	ids, err := st.IDs(ctx)
	if err != nil {
		return nil, err
	}
	files, err := st.published(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		review, err := st.openReview(ctx, file)
		if err != nil {
			return nil, err
		}
		if review != nil {
			ids = append(ids, review.runID())
		}
	}
	return ids, nil
}

// requireUnfinished returns a refusal unless the run is running, or its publication was interrupted.
func (st Store) requireUnfinished(ctx context.Context, s *State) error {
	if s.Status == Running {
		return nil
	}
	interrupted, err := st.wasInterrupted(ctx, s)
	if err != nil || interrupted {
		return err
	}
	return contract.Refuse("%s is %s, and a run is never resumed; start another with `stateward run start`", s.ID, s.Status)
}

// wasInterrupted reports whether a run's publisher was killed after it wrote the state and before it wrote the review.
// The pinned review is then still in the run's folder.
func (st Store) wasInterrupted(ctx context.Context, s *State) (bool, error) {
	if s.Review == nil {
		return false, nil
	}
	published, err := st.openReview(ctx, s.Review.Path)
	if err != nil || published != nil && !later(s.ID, published.runID()) {
		return false, err
	}
	files, err := contract.ListDir(ctx, st, path.Dir(s.Path))
	isPinnedReview := func(file contract.Entry) bool {
		data, _ := st.read(ctx, file.Path) // what cannot be read has another digest
		return digest(data) == s.Review.SHA256
	}
	return slices.ContainsFunc(files, isPinnedReview), err
}

// Fail returns the edit that ends a run as failed.
func (st Store) Fail(ctx context.Context, s *State, reason string) (contract.Edit, error) {
	if err := st.requireUnfinished(ctx, s); err != nil {
		return contract.Edit{}, err
	}
	s.Status, s.Failure = Failed, new(textfile.Squeeze(reason))
	s.Disposition, s.Result, s.Review, s.WantsSecond, s.Second = nil, nil, nil, nil, nil
	return s.edit(st.Settings)
}

// A Publication says what a run is to publish.
type Publication struct {
	Candidate string // in the run's folder; if empty, [CandidateName]
	To        string // if empty, the slug of the run's id in the folder of reviews

	// Uncommitted reports whether a file has changes that git does not have.
	Uncommitted func(file string) bool
}

// Publish returns the edits that complete a run, once all of that has been verified.
//
// The review is replaced after all else is in place, and the candidate is only
// removed after that. So wherever the writer dies, the review that was
// published is whole, and publishing again finishes the job.
// A refusal is a [*contract.Refusal] or a [contract.Problems].
func (st Store) Publish(ctx context.Context, s *State, p Publication) ([]contract.Edit, error) {
	if err := st.requireUnfinished(ctx, s); err != nil {
		return nil, err
	}
	result, err := st.requireOutput(ctx, path.Join(path.Dir(s.Path), resultName), "write the result there first")
	if err != nil {
		return nil, err
	}
	disposition := result.text("result-disposition")
	if !slices.Contains(dispositions, disposition) {
		return nil, contract.Problems{invalid.At(result.path, result.line("result-disposition"),
			"result-disposition is %.40q; use one of %s", disposition, strings.Join(dispositions, ", "))}
	}
	s.Status, s.Disposition = Complete, &disposition
	s.Result = &Pin{result.path, digest(result.data)}
	s.WantsSecond = new(false)
	p.Candidate = cmp.Or(p.Candidate, path.Join(path.Dir(s.Path), CandidateName))
	p.To = cmp.Or(p.To, path.Join(st.Settings.Published, s.slug()+".md"))

	var before, after []contract.Edit
	if disposition == Complete {
		if before, after, err = st.stageReview(ctx, s, result, p); err != nil {
			return nil, err
		}
	}
	state, err := s.edit(st.Settings)
	if err != nil {
		return nil, err
	}
	edits := slices.Concat(before, []contract.Edit{state}, after)
	staged := &contract.Overlay{Snapshot: st.Snapshot}
	staged.Add(edits)
	problems, err := Store{Snapshot: staged, Settings: st.Settings}.Verify(ctx, s)
	for i := range problems {
		if s.Review != nil && problems[i].File == s.Review.Path { // it is the candidate that is at fault
			problems[i].File = p.Candidate
		}
	}
	if problems != nil {
		return nil, problems
	}
	return edits, err
}

// requireOutput returns an output that must be there, with front matter.
func (st Store) requireOutput(ctx context.Context, file, remedy string) (output, error) {
	_, data, err := contract.ReadFile(ctx, st, file, maxOutputSize)
	if contract.IsUnusable(err) {
		return output{}, contract.Refuse("%s %v; %s", file, err, remedy)
	}
	o := newOutput(file, data)
	if faults, _ := invalid.ProblemsIn(file, o.fault); err == nil && faults != nil {
		return o, faults
	}
	return o, err
}

// stageReview pins the candidate as the run's review, and returns the edits that come before the state's and after it.
func (st Store) stageReview(
	ctx context.Context, s *State, result output, p Publication,
) (before, after []contract.Edit, _ error) {
	folder := path.Dir(s.Path)
	switch {
	case s.Source == nil:
		return nil, nil, contract.Refuse("%s froze no source, so it has nothing to publish about; start a run with --git or --capture", s.ID)
	case !strings.HasPrefix(p.Candidate, folder+"/") || p.Candidate == s.Path || p.Candidate == result.path:
		return nil, nil, contract.Refuse("the candidate must be a file of its own in %s; move it there", folder)
	case !normal(p.To) || !st.Settings.isPublished(p.To):
		return nil, nil, contract.Refuse("%s is no place for a review; name a Markdown file in %s", p.To, st.Settings.Published)
	}
	candidate, err := st.requireOutput(ctx, p.Candidate, "write the review there, or name it with --candidate")
	if err != nil {
		return nil, nil, err
	}
	if err := st.mayReplace(ctx, s, p); err != nil {
		return nil, nil, err
	}
	s.Review = &Pin{p.To, digest(candidate.data)}
	kept := candidate.pin("analysis-result")
	isInRunsFolder := normal(kept.Path) && st.Settings.isRetained(kept.Path) && path.Base(path.Dir(kept.Path)) == s.ID
	if isInRunsFolder && kept.SHA256 == s.Result.SHA256 {
		if _, err := contract.Stat(ctx, st, kept.Path); errors.Is(err, contract.ErrMissing) {
			before = []contract.Edit{{Path: kept.Path, Data: result.data}}
		}
	}
	return before, []contract.Edit{{Path: p.To, Data: candidate.data}, {Path: p.Candidate, Remove: true}}, nil
}

// mayReplace returns a refusal unless the destination is free, or holds an older committed review of the same source.
func (st Store) mayReplace(ctx context.Context, s *State, p Publication) error {
	_, data, err := contract.ReadFile(ctx, st, p.To, maxOutputSize)
	current := newOutput(p.To, data)
	switch {
	case errors.Is(err, contract.ErrMissing):
		return nil
	case contract.IsUnusable(err):
		return contract.Refuse("%s %v; publish elsewhere with --to", p.To, err)
	case err != nil:
		return err
	case current.text("generated-by") != st.Settings.GeneratedBy || current.text("source-identity") != s.Source.Identity:
		return contract.Refuse("%s was not generated by a run on this source, so it is not replaced; publish elsewhere with --to", p.To)
	case !later(s.ID, current.runID()):
		return contract.Refuse("%s is from the run %.100q, which is not older than this one; start a new run", p.To, current.runID())
	case p.Uncommitted(p.To):
		return contract.Refuse("%s has changes that are not committed, and they would be lost; commit or discard them first", p.To)
	}
	return nil
}

// Handoff returns the Markdown that hands a complete run on.
func (s *State) Handoff() []string {
	source := "not established"
	if s.Source != nil {
		source = render.Code(s.Source.Identity + " @ " + s.Source.Revision)
	}
	place := func(p *Pin) string {
		if p == nil {
			return "not applicable"
		}
		return render.Code(p.Path)
	}
	return []string{
		"# Handoff of " + s.ID, "",
		"- **Result:** " + place(s.Result),
		"- **System and disposition:** " + render.Text(s.System) + ", " + *s.Disposition,
		"- **Frozen source:** " + source,
		"- **Generated system review:** " + place(s.Review),
		"- **Legacy memory review:** " + place(s.Second),
		"- **Run status:** " + s.Status,
	}
}

// SourceProblem returns the problem of a state whose source no longer holds.
func (s *State) SourceProblem(why error) contract.Problem {
	return pinBroken.At(s.Path, s.front.line("source"), "the frozen source no longer holds: %v; restore it, or start a new run", why)
}
