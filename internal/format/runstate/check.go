package runstate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/render"
)

// How many states, reviews or manifests a check reads that its change does not touch. Each costs requests to GitHub.
const (
	maxBystanders         = 100
	maxProposedBystanders = 10
)

// A review is the work on one change.
type review struct {
	*kit.Review
	base, head Store

	states             []*State
	reviews, manifests int
	unread             int
	seen               map[contract.Problem]bool
}

// Decisions implements [contract.Format].
func (f Format) Decisions(ctx context.Context, change contract.Change, base, head Store) ([]contract.Decision, error) {
	report, err := f.Check(ctx, change, base, head)
	return report.Decisions, err
}

// Check implements [contract.Format].
func (Format) Check(ctx context.Context, change contract.Change, base, head Store) (_ contract.Report, err error) {
	r := &review{base: base, head: head, seen: map[contract.Problem]bool{}}
	if r.Review, err = kit.StartReview(ctx, change); err != nil {
		return contract.Report{}, err
	}
	for _, check := range []func(context.Context) error{r.checkStates, r.checkReviews, r.checkManifests, r.checkRetained} {
		if err := check(ctx); err != nil {
			return contract.Report{}, err
		}
	}
	if len(r.states)+r.reviews+r.manifests+len(r.Problems) == 0 {
		return r.Report, nil
	}
	if r.unread > 0 {
		r.Problems = append(r.Problems, notChecked.At("", 0, "%s that the change does not touch went unread; `stateward run verify` reads every state", contract.Count(r.unread, "file")))
	}
	r.Documents = []contract.Document{r.document()}
	return r.Report, nil
}

// choose returns the files that the change touches in some way, and the last few of the others.
func (r *review) choose(files []string, touched func(file string) bool) (chosen []string) {
	room := maxBystanders
	if r.Proposed {
		room = maxProposedBystanders
	}
	for _, file := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(files)))) {
		if !touched(file) {
			if room--; room < 0 {
				r.unread++
				continue
			}
		}
		chosen = append(chosen, file)
	}
	slices.Reverse(chosen)
	return chosen
}

// blame adds the problems of some files. A proposal does not answer for those that it leaves alone.
func (r *review) blame(problems contract.Problems, files ...string) {
	for _, p := range problems {
		if !r.seen[p] {
			r.seen[p] = true
			r.AddFault(p, files...)
		}
	}
}

// breach records an error that an owner can confirm as a rewrite, which holds for the file as the head has it.
func (r *review) breach(ctx context.Context, summary string, p contract.Problem) {
	now, _ := r.head.read(ctx, p.File) // what cannot be read counts as empty
	r.Breach(Name, p, contract.Decision{Key: p.File, New: digest(now), Summary: summary})
}

func (r *review) folderTouched(file string) bool { return len(r.Touched.Under(path.Dir(file))) > 0 }

func (r *review) checkStates(ctx context.Context) error {
	ids, err := r.head.IDs(ctx)
	if err != nil {
		return err
	}
	files := slices.Clone(r.Touched.Under(r.head.Settings.States).Ending("/" + stateName))
	for _, id := range ids {
		files = append(files, r.head.StatePath(id))
	}
	publishers, err := r.publishers(ctx)
	if err != nil {
		return err
	}
	for _, file := range r.choose(files, func(file string) bool { return r.folderTouched(file) || slices.Contains(publishers, file) }) {
		s, problems, err := r.head.Open(ctx, file)
		v := &verification{Store: r.head, ctx: ctx, problems: problems, files: []string{file}, err: err}
		if s != nil {
			r.states = append(r.states, s)
			v.state(s)
		}
		r.blame(v.problems, v.files...)
		if s != nil && s.Source != nil && (!r.Proposed || r.folderTouched(file)) {
			r.Add(notChecked.At(file, s.front.line("source"), "the source of %s was not checked, as it is not in the repository; `stateward run verify` does that where it is", s.ID))
		}
		if err := cmp.Or(v.err, r.compareState(ctx, file, s, problems != nil)); err != nil {
			return err
		}
	}
	return nil
}

func (r *review) touchedReviews() []string {
	return slices.DeleteFunc(slices.Clone(r.Touched.Under(r.head.Settings.Published)), func(file string) bool { return !isPublished(r.head.Settings, file) })
}

// publishers returns the states of the runs whose reviews the change touches.
func (r *review) publishers(ctx context.Context) (files []string, _ error) {
	for _, file := range r.touchedReviews() {
		if was, err := r.base.openReview(ctx, file); err != nil {
			return nil, err
		} else if was != nil {
			files = append(files, r.head.StatePath(was.text("analysis-run")))
		}
	}
	return files, nil
}

// compareState judges a state against the base. Now is nil if it is gone or, if it is faulty, cannot be read.
func (r *review) compareState(ctx context.Context, file string, now *State, faulty bool) error {
	if !r.Touched.Has(file) {
		return nil
	}
	was, _, err := r.base.Open(ctx, file)
	reused := func() {
		r.breach(ctx, "Use the id "+was.ID+" for another run", idReused.At(file, now.front.line("source"), "%s was a run of another system or source; restore it, and start a new run", was.ID))
	}
	switch {
	case err != nil, now == nil && faulty:
	case was == nil && now != nil:
		return r.checkNewID(ctx, now)
	case was == nil:
	case was.Status == Running && now != nil && (was.System != now.System || was.Source != nil && !sameSource(was.Source, now.Source)):
		reused()
	case was.Status == Running:
	case now == nil:
		r.breach(ctx, "Remove the finished run "+was.ID, finishedChanged.At(file, 1, "%s was %s, and is gone, so its id could be used again; restore it", was.ID, was.Status))
	case now.Status != was.Status:
		r.breach(ctx, fmt.Sprintf("Take the run %s from %s to %s", was.ID, was.Status, now.Status),
			finishedChanged.At(file, now.front.line("run-status"), "%s was %s, and a run is never resumed; restore it, and start a new run", was.ID, was.Status))
	case was.System != now.System || !sameSource(was.Source, now.Source):
		reused()
	case !reflect.DeepEqual(was.pins(), now.pins()):
		r.breach(ctx, "Pin other outputs in the finished run "+was.ID, repinned.At(file, now.front.line("result"), "%s now pins other bytes than when it finished; restore it and its outputs, and start a new run", was.ID))
	case textfile.Squeeze(was.text.Lines...) != textfile.Squeeze(now.text.Lines...):
		r.breach(ctx, "Edit the finished run "+was.ID, finishedChanged.At(file, 1, "%s is %s, and its state was edited; restore it", was.ID, was.Status))
	}
	return err
}

func (s *State) pins() []*Pin { return []*Pin{s.Result, s.Review, s.Second} }

// sameSource leaves aside where a source is on disk.
func sameSource(a, b *Source) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Identity == b.Identity && a.Revision == b.Revision && reflect.DeepEqual(a.SHA256, b.SHA256)
}

// checkNewID wants a new state's id not to be that of a review which the base has from another run.
func (r *review) checkNewID(ctx context.Context, s *State) error {
	if s.Review == nil {
		return nil
	}
	was, err := r.base.openReview(ctx, s.Review.Path)
	if was != nil && was.text("analysis-run") == s.ID && digest(was.data) != s.Review.SHA256 {
		r.breach(ctx, "Use the id "+s.ID+" for another run", idReused.At(s.Path, s.front.line("run-id"), "%s has published another review already; start a new run", s.ID))
	}
	return err
}

func (r *review) checkReviews(ctx context.Context) error {
	files, err := r.head.published(ctx)
	if err != nil {
		return err
	}
	for _, file := range r.choose(append(files, r.touchedReviews()...), r.Touched.Has) {
		now, err := r.head.openReview(ctx, file)
		v := &verification{Store: r.head, ctx: ctx, files: []string{file}, err: err}
		if now != nil {
			r.reviews++
			v.review(*now)
		}
		r.blame(v.problems, v.files...)
		if err := cmp.Or(v.err, r.compareReview(ctx, file, now)); err != nil {
			return err
		}
	}
	return nil
}

// compareReview judges a published file against the base. Now is nil if no run claims it.
func (r *review) compareReview(ctx context.Context, file string, now *output) error {
	if !r.Touched.Has(file) {
		return nil
	}
	was, err := r.base.openReview(ctx, file)
	if err != nil {
		return err
	}
	if now == nil {
		moved := func(to string) bool {
			data, _ := r.head.read(ctx, to) // what cannot be read has other bytes
			return bytes.Equal(data, was.data)
		}
		if was != nil && !slices.ContainsFunc(r.touchedReviews(), moved) {
			r.breach(ctx, "Remove "+file+", or cut it loose from its run", repinned.At(file, 1, "this review is gone, or no longer says which run generated it; restore it"))
		}
		return nil
	}
	id, line := now.text("analysis-run"), now.line("analysis-run")
	owner, _, err := r.base.Open(ctx, r.base.StatePath(id))
	switch same := was != nil && was.text("analysis-run") == id; {
	case same && slices.ContainsFunc(pinKeys, func(key string) bool { return was.pin(key).SHA256 != "" && was.pin(key).SHA256 != now.pin(key).SHA256 }):
		r.breach(ctx, "Pin other bytes in "+file, repinned.At(file, line, "the review pins other bytes under the same run; restore it and what it pinned, and start a new run"))
	case same && (was.text("reviewed-revision") != now.text("reviewed-revision") || was.text("source-identity") != now.text("source-identity")),
		was != nil && !same && !later(id, was.text("analysis-run")),
		!same && owner != nil && owner.Status != Running && (owner.Review == nil || owner.Review.SHA256 != digest(now.data)):
		r.breach(ctx, "Publish "+file+" under an id that is taken", idReused.At(file, line, "%.100q is not the id of a new run; start one, and publish from that", id))
	case same && owner == nil:
		r.Problems = append(r.Problems, reviewEdited.At(file, 1, "the review changed, and still names the run %.100q, whose digest for it no longer holds; publish from a new run", id))
	}
	return err
}

func (r *review) checkManifests(ctx context.Context) error {
	if entries, err := contract.ListDir(ctx, r.Head, topFolder(r.head.Settings)); len(entries) == 0 {
		return err
	}
	files, err := r.Head.Find(ctx, "/"+manifestName)
	for _, file := range r.choose(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isRetained(r.head.Settings, file) }), r.folderTouched) {
		data, err := r.head.read(ctx, file)
		if contract.IsUnusable(err) {
			continue
		}
		v := &verification{Store: r.head, ctx: ctx, files: []string{file}, err: err}
		v.manifest(file, data)
		if r.manifests++; v.err != nil {
			return v.err
		}
		r.blame(v.problems, v.files...)
	}
	return err
}

// checkRetained wants what a run has retained, and each manifest, to stay as it is or to move whole to an archive.
func (r *review) checkRetained(ctx context.Context) error {
	kept := slices.DeleteFunc(slices.Clone(r.Touched), func(file string) bool {
		return !isRetained(r.head.Settings, file) || path.Base(file) != manifestName && !idPattern.MatchString(path.Base(path.Dir(file)))
	})
	var digests [2]map[string]string
	for i, st := range []Store{r.base, r.head} {
		digests[i] = make(map[string]string)
		for _, file := range kept {
			if data, err := st.read(ctx, file); err == nil {
				digests[i][file] = digest(data)
			} else if !contract.IsUnusable(err) {
				return err
			}
		}
	}
	present := slices.Collect(maps.Values(digests[1]))
	for _, file := range kept {
		if was := digests[0][file]; was != "" && !slices.Contains(present, was) {
			r.breach(ctx, "Edit or remove the retained file "+file, repinned.At(file, 1, "a finished run retained this file, and it was edited or removed; restore it, and start a new run"))
		}
	}
	return nil
}

func (r *review) document() contract.Document {
	const shown = 10
	counts := make(map[string]int)
	var details strings.Builder
	for i, s := range slices.Backward(r.states) {
		if counts[s.Status]++; len(r.states)-i <= shown {
			fmt.Fprintf(&details, "- `%s`, %s: %s\n", s.ID, render.Text(s.System), render.Text(fmt.Sprintf("%.300s", s.Outcome())))
		}
	}
	doc := contract.Document{Name: "runs", Path: r.head.Settings.States, ViewPath: r.head.Settings.Published, Details: details.String()}
	doc.Progress = fmt.Sprintf("%s: %d running, %d complete, %d failed. %s and %s.", contract.Count(len(r.states), "run state"),
		counts[Running], counts[Complete], counts[Failed], contract.Count(r.reviews, "published review"), contract.Count(r.manifests, "manifest"))
	return doc
}

// Outcome says in a few words how the run stands.
func (s *State) Outcome() string {
	switch {
	case s.Failure != nil:
		return "failed (" + *s.Failure + ")"
	case s.Review != nil:
		return "complete, and published " + s.Review.Path
	case s.Disposition != nil:
		return "complete, and " + *s.Disposition
	}
	return s.Status
}
