package runstate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

const manifestName = "ARTIFACT.yaml"

// A verification follows the pins of one file, and collects what is wrong with them.
type verification struct {
	Store
	ctx      context.Context
	problems contract.Problems
	files    []string // the files that were read
	err      error    // the first failure to read the snapshot
}

func (v *verification) add(p contract.Problem) { v.problems = append(v.problems, p) }

// pinned returns the file that a line pins, and whether it has the digest. It is nil if it cannot be read.
func (v *verification) pinned(from string, line int, pin Pin) (data []byte, intact bool) {
	data, err := v.read(v.ctx, pin.Path)
	v.files = append(v.files, pin.Path)
	if contract.IsUnusable(err) {
		v.add(pinBroken.At(from, line, "the pinned file %s %v; restore it", pin.Path, err))
		return nil, false
	}
	v.err = cmp.Or(v.err, err)
	if data == nil {
		data = []byte{} // an empty file is not a missing one
	}
	return data, digest(data) == pin.SHA256
}

// mismatch reports a file that does not have its pinned digest.
func (v *verification) mismatch(from string, line int, pin Pin, data []byte) {
	if digest(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == pin.SHA256 {
		v.add(pinBroken.At(from, line, "%s differs from its pin only in its line ends; "+
			"run `stateward setup`, which keeps git from converting it, or restore it from git", pin.Path))
		return
	}
	v.add(pinBroken.At(from, line,
		"%s no longer has the pinned digest, but %.12s…; restore it, since a correction is a new run", pin.Path, digest(data)))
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

// Verify returns what is wrong between a state and its outputs. It does not look at the source.
func (st Store) Verify(ctx context.Context, s *State) (contract.Problems, error) {
	v := &verification{Store: st, ctx: ctx}
	v.state(s)
	return v.problems, v.err
}

// A field is a key of front matter with its value.
type field struct{ key, value string }

// requireFields reports each field that an output's front matter does not have.
func (v *verification) requireFields(o output, fields ...field) {
	if faults, _ := pinBroken.ProblemsIn(o.path, o.fault); faults != nil {
		v.problems = append(v.problems, faults...)
		return
	}
	for _, want := range fields {
		if got := o.text(want.key); got != want.value {
			v.add(pinBroken.At(o.path, o.line(want.key), "%s is %.100q, but its run has %q; make them agree", want.key, got, want.value))
		}
	}
}

// state verifies the outputs that a state pins.
func (v *verification) state(s *State) {
	if s.Result == nil {
		return
	}
	if data := v.intact(s.Path, s.front.line("result"), *s.Result); data != nil {
		fields := []field{{"type", v.Settings.ResultType}, {"run-id", s.ID}, {"system", s.System}, {"result-disposition", *s.Disposition}}
		if s.Source != nil {
			fields = append(fields, field{"reviewed-boundary", s.Source.Revision})
		}
		v.requireFields(newOutput(s.Result.Path, data), fields...)
	}
	if s.Review == nil {
		return
	}
	line := s.front.line("generated-review")
	data, intact := v.pinned(s.Path, line, *s.Review)
	review := newOutput(s.Review.Path, data)
	switch {
	case data == nil: // that has been reported
	case intact:
		v.requireFields(review,
			field{"type", v.Settings.ReviewType}, field{"generated-by", v.Settings.GeneratedBy}, field{runKey, s.ID},
			field{"source-identity", s.Source.Identity}, field{"reviewed-revision", s.Source.Revision})
		v.review(review)
	case later(review.runID(), s.ID) && review.text("source-identity") == s.Source.Identity && v.isPinnedByItsRun(review):
		v.add(superseded.At(s.Path, line, "the run %s has since replaced the review %s", review.runID(), s.Review.Path))
		return
	default:
		v.mismatch(s.Path, line, *s.Review, data)
	}
	if s.Second != nil {
		v.intact(s.Path, s.front.line("legacy-review"), *s.Second)
	}
}

// isPinnedByItsRun reports whether the run that a review names is complete, and published at the review's path.
func (v *verification) isPinnedByItsRun(review output) bool {
	s, _, err := v.Open(v.ctx, v.StatePath(review.runID()))
	v.err = cmp.Or(v.err, err)
	return s != nil && s.Review != nil && s.Review.Path == review.path
}

// review follows a review's own pins.
func (v *verification) review(o output) {
	for _, key := range pinKeys {
		pin := o.pin(key)
		if pin == (Pin{}) {
			continue
		}
		if !normal(pin.Path) || !digestPattern.MatchString(pin.SHA256) {
			v.add(invalid.At(o.path, o.line(key),
				"%s needs a path from the repository's root, and %[1]s-sha256 64 lower-case hex digits; correct them", key))
			continue
		}
		if folder := path.Base(path.Dir(pin.Path)); idPattern.MatchString(folder) && folder != o.runID() {
			v.add(pinBroken.At(o.path, o.line(key),
				"this pins a file of the run %s, but the review is of %.100q; make them agree", folder, o.runID()))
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
			v.add(invalid.At(file, members.line(name),
				"a member is a file beside the manifest, with its sha256 in 64 lower-case hex digits; correct it"))
			continue
		}
		v.intact(file, members.line(name), pin)
	}
}

// membersOf returns the members that a manifest lists. Its error is a [schema.Faults].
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
