package runstate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

const manifestName = "ARTIFACT.yaml"

// A Store is the runs in one snapshot.
type Store struct {
	contract.Snapshot
	Settings Config // with the defaults filled in

	configured bool // the configuration has settings for runs
	exclude    []string
}

// excludes reports whether the configuration says that a file is none of a run's.
func (st Store) excludes(file string) bool {
	return contract.Settings{Exclude: st.exclude}.Excludes(file)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// StatePath returns the file of the run with an id.
func (st Store) StatePath(id string) string { return path.Join(st.Settings.States, id, stateName) }

// Open returns the state in a file, which is nil if its shape is wrong or it does not exist.
// Only in the first case are there errors among the problems.
func (st Store) Open(ctx context.Context, file string) (*State, contract.Problems, error) {
	_, text, err := textfile.Read(ctx, st, file, maxStateSize)
	if errors.Is(err, contract.ErrMissing) {
		return nil, nil, nil
	}
	if err != nil {
		faults, err := invalid.ProblemsIn(file, err)
		return nil, faults, err
	}
	s, problems := parseState(st.Settings, file, text)
	return s, problems, nil
}

// read returns a file, following symbolic links inside the repository.
func (st Store) read(ctx context.Context, file string) ([]byte, error) {
	e, err := contract.Follow(ctx, st, file)
	if err != nil {
		return nil, err
	}
	return contract.ReadEntry(ctx, st, e, maxOutputSize)
}

// An output is a file with front matter that names its run.
type output struct {
	path string
	data []byte
	mapping
	fault error // why it has no front matter
}

// runKey is the key by which a review names its run.
const runKey = "analysis-run"

func (o output) runID() string { return o.text(runKey) }

func newOutput(file string, data []byte) output {
	o := output{path: file, data: data}
	text, err := textfile.Parse(data)
	if o.fault = err; err == nil {
		o.mapping, o.fault = frontMatter(text)
	}
	return o
}

// A verification collects what is wrong with pins.
type verification struct {
	Store
	ctx      context.Context
	problems contract.Problems
	files    []string // that were looked at
	err      error
}

func (v *verification) add(p contract.Problem) { v.problems = append(v.problems, p) }

// pinned returns the file that a line pins, and whether it has the digest. It is nil if it cannot be read.
func (v *verification) pinned(from string, line int, pin Pin) (data []byte, intact bool) {
	data, err := v.read(v.ctx, pin.Path)
	if v.files = append(v.files, pin.Path); contract.IsUnusable(err) {
		v.add(pinBroken.At(from, line, "the pinned file %s %v; restore it", pin.Path, err))
		return nil, false
	}
	v.err = cmp.Or(v.err, err)
	return append([]byte{}, data...), digest(data) == pin.SHA256
}

func (v *verification) mismatch(from string, line int, pin Pin, data []byte) {
	if digest(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == pin.SHA256 {
		v.add(pinBroken.At(from, line, "%s differs from its pin only in its line ends; run `stateward setup`, which keeps git from converting it, or restore it from git", pin.Path))
		return
	}
	v.add(pinBroken.At(from, line, "%s no longer has the pinned digest, but %.12s…; restore it, since a correction is a new run", pin.Path, digest(data)))
}

// intact returns a pinned file if it has its digest, and else reports that and returns nil.
func (v *verification) intact(from string, line int, pin Pin) []byte {
	data, ok := v.pinned(from, line, pin)
	if data != nil && !ok {
		v.mismatch(from, line, pin, data)
		return nil
	}
	return data
}

// says wants an output's front matter to have some values, given as pairs with their keys.
func (v *verification) says(o output, pairs ...[2]string) {
	if faults, _ := pinBroken.ProblemsIn(o.path, o.fault); faults != nil {
		v.problems = append(v.problems, faults...)
		return
	}
	for _, pair := range pairs {
		if got := o.text(pair[0]); got != pair[1] {
			v.add(pinBroken.At(o.path, o.line(pair[0]), "%s is %.100q, but its run has %q; make them agree", pair[0], got, pair[1]))
		}
	}
}

// Verify returns what is wrong between a state and its outputs. It does not look at the source.
func (st Store) Verify(ctx context.Context, s *State) (contract.Problems, error) {
	v := &verification{Store: st, ctx: ctx}
	v.state(s)
	return v.problems, v.err
}

func (v *verification) state(s *State) {
	if s.Result == nil {
		return
	}
	if data := v.intact(s.Path, s.front.line("result"), *s.Result); data != nil {
		pairs := [][2]string{{"type", v.Settings.ResultType}, {"run-id", s.ID}, {"system", s.System}, {"result-disposition", *s.Disposition}}
		if s.Source != nil {
			pairs = append(pairs, [2]string{"reviewed-boundary", s.Source.Revision})
		}
		v.says(newOutput(s.Result.Path, data), pairs...)
	}
	if s.Review == nil {
		return
	}
	line := s.front.line("generated-review")
	data, intact := v.pinned(s.Path, line, *s.Review)
	switch review := newOutput(s.Review.Path, data); {
	case data == nil:
	case intact:
		v.says(review, [2]string{"type", v.Settings.ReviewType}, [2]string{"generated-by", v.Settings.GeneratedBy}, [2]string{"analysis-run", s.ID},
			[2]string{"source-identity", s.Source.Identity}, [2]string{"reviewed-revision", s.Source.Revision})
		v.review(review)
	case later(review.text("analysis-run"), s.ID) && review.text("source-identity") == s.Source.Identity && v.vouchedFor(review):
		v.add(superseded.At(s.Path, line, "the run %s has since replaced the review %s", review.text("analysis-run"), s.Review.Path))
		return
	default:
		v.mismatch(s.Path, line, *s.Review, data)
	}
	if s.Second != nil {
		v.intact(s.Path, s.front.line("legacy-review"), *s.Second)
	}
}

// vouchedFor reports whether the run that a review names is complete, and published there.
func (v *verification) vouchedFor(review output) bool {
	s, _, err := v.Open(v.ctx, v.StatePath(review.text("analysis-run")))
	v.err = cmp.Or(v.err, err)
	return s != nil && s.Review != nil && s.Review.Path == review.path
}

// pinKeys are those by which a review pins a tracked file. Each has a partner that ends in -sha256.
var pinKeys = []string{"analysis-result", "analysis-artifact"}

func (o output) pin(key string) Pin { return Pin{o.text(key), o.text(key + "-sha256")} }

// review follows a review's own pins.
func (v *verification) review(o output) {
	for _, key := range pinKeys {
		pin := o.pin(key)
		if pin == (Pin{}) {
			continue
		}
		if !normal(pin.Path) || !digestPattern.MatchString(pin.SHA256) {
			v.add(invalid.At(o.path, o.line(key), "%s needs a path from the repository's root, and %[1]s-sha256 64 lower-case hex digits; correct them", key))
			continue
		}
		if folder := path.Base(path.Dir(pin.Path)); idPattern.MatchString(folder) && folder != o.text("analysis-run") {
			v.add(pinBroken.At(o.path, o.line(key), "this pins a file of the run %s, but the review is of %.100q; make them agree", folder, o.text("analysis-run")))
		}
		if data := v.intact(o.path, o.line(key), pin); data != nil && key == "analysis-artifact" {
			v.manifest(pin.Path, data)
		}
	}
}

// manifest verifies the members that a manifest lists.
func (v *verification) manifest(file string, data []byte) {
	members, err := membersOf(data)
	if faults, _ := invalid.ProblemsIn(file, err); faults != nil {
		v.problems = append(v.problems, faults...)
		return
	}
	for _, name := range members.keys {
		member, _ := mappingOf(members.values[name]) // any other shape has no digest
		pin := Pin{path.Join(path.Dir(file), name), member.text("sha256")}
		if !normal(name) || !digestPattern.MatchString(pin.SHA256) {
			v.add(invalid.At(file, members.line(name), "a member is a file beside the manifest, with its sha256 in 64 lower-case hex digits; correct it"))
			continue
		}
		v.intact(file, members.line(name), pin)
	}
}

func membersOf(data []byte) (mapping, error) {
	if len(data) > maxStateSize {
		return mapping{}, textfile.Fault(1, fmt.Sprintf("the manifest has over %d MiB; list fewer members", maxStateSize>>20))
	}
	text, err := textfile.Parse(data)
	if err != nil {
		return mapping{}, err
	}
	m, err := parseMapping(text.Lines)
	switch {
	case err != nil:
		return m, err
	case m.null("members"):
		return m, textfile.Fault(1, "the manifest has no members; list them under that key")
	}
	return mappingOf(m.values["members"])
}

// IsSuperseded reports whether some problems say that a later run has replaced a review.
func IsSuperseded(problems contract.Problems) bool {
	return slices.ContainsFunc(problems, func(p contract.Problem) bool { return p.Rule == superseded.ID })
}

// IDs returns the names of the runs' folders, sorted.
func (st Store) IDs(ctx context.Context) (ids []string, _ error) {
	entries, err := contract.ListDir(ctx, st, st.Settings.States)
	for _, e := range entries {
		if name := path.Base(e.Path); e.Kind == contract.Dir && !strings.HasPrefix(name, ".") {
			ids = append(ids, name)
		}
	}
	return ids, err
}

// published returns the Markdown files where reviews are published.
func (st Store) published(ctx context.Context) (files []string, _ error) {
	for _, dir := range st.Settings.publishedFolders() {
		entries, err := contract.ListDir(ctx, st, dir)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Kind != contract.Dir && path.Ext(e.Path) == ".md" {
				files = append(files, path.Join(dir, path.Base(e.Path)))
			}
		}
	}
	return files, nil
}

// openReview returns the published file at a path, or nil if there is none or no run made it.
func (st Store) openReview(ctx context.Context, file string) (*output, error) {
	data, err := st.read(ctx, file)
	if contract.IsUnusable(err) {
		return nil, nil
	}
	if o := newOutput(file, data); err == nil && o.text("generated-by") == st.Settings.GeneratedBy {
		return &o, nil
	}
	return nil, err
}
