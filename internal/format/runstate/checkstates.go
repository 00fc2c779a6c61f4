package runstate

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// checkStates verifies the head's states, and compares those that the change touches with the base.
func (c *checker) checkStates(ctx context.Context) error {
	files, err := c.statesToRead(ctx)
	if err == nil {
		err = c.head.expectBeside(ctx, files)
	}
	if err != nil {
		return err
	}
	for _, file := range files {
		state, problems, err := c.head.Open(ctx, file)
		if err != nil {
			return err
		}
		v := &verification{Store: c.head, ctx: ctx, problems: problems, files: []string{file}}
		if state != nil {
			c.states = append(c.states, state)
			v.state(state)
		}
		if v.err != nil {
			return v.err
		}
		c.report(v)
		if state != nil && state.Source != nil && (!c.Proposed || c.folderTouched(file)) {
			c.Add(notChecked.At(file, state.front.line("source"),
				"the source of %s was not checked, as it is not in the repository; `stateward run verify` does that where it is", state.ID))
		}
		if c.Touched.Has(file) {
			if err := c.compareState(ctx, file, state, problems != nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checker) statesToRead(ctx context.Context) ([]string, error) {
	ids, err := c.head.IDs(ctx)
	if err != nil {
		return nil, err
	}
	files := c.touched(c.settings.isState)
	for _, id := range ids {
		files = append(files, c.head.StatePath(id))
	}
	publishers, err := c.publishers(ctx)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	// A second review does not name its run, so any state may pin it.
	readAll, err := c.altersAny(ctx, c.settings.mayBeSecondReview)
	return c.choose(files, func(file string) bool {
		return readAll || c.folderTouched(file) || slices.Contains(publishers, file)
	}), err
}

// publishers returns the states of the runs that a touched review names, before or after the change.
func (c *checker) publishers(ctx context.Context) ([]string, error) {
	var files []string
	c.head.Expect(c.touched(c.settings.isPublished)...)
	for _, file := range c.touched(c.settings.isPublished) {
		for _, store := range []Store{c.base, c.head} {
			review, err := store.openReview(ctx, file)
			if err != nil {
				return nil, err
			}
			if review != nil {
				files = append(files, c.head.StatePath(review.runID()))
			}
		}
	}
	return files, nil
}

// compareState judges a state against the base. Now is nil if the state is gone, or if it is invalid.
func (c *checker) compareState(ctx context.Context, file string, now *State, isInvalid bool) error {
	was, faults, err := c.base.Open(ctx, file)
	switch {
	case err != nil:
		return err
	case was == nil && faults != nil:
		return c.compareInvalidState(ctx, file, now)
	case was == nil && now != nil:
		return c.checkNewID(ctx, now)
	case was == nil:
		return nil
	case was.Status != Running:
		return c.compareFinishedState(ctx, was, now, isInvalid)
	case now != nil && (was.System != now.System || was.Source != nil && !sameSource(was.Source, now.Source)):
		return c.reuseID(ctx, now)
	}
	return nil
}

func (c *checker) compareFinishedState(ctx context.Context, was, now *State, isInvalid bool) error {
	file := was.Path
	switch {
	case now == nil && isInvalid:
		return c.rewrite(ctx, "Replace the finished run "+was.ID+" with a state that is not valid",
			finishedChanged.At(file, 1, "%s was %s, and its state can no longer be read; restore it", was.ID, was.Status))
	case now == nil:
		return c.rewrite(ctx, "Remove the finished run "+was.ID,
			finishedChanged.At(file, 1, "%s was %s, and is gone, so its id could be used again; restore it", was.ID, was.Status))
	case now.Status != was.Status:
		return c.rewrite(ctx, fmt.Sprintf("Take the run %s from %s to %s", was.ID, was.Status, now.Status),
			finishedChanged.At(file, now.front.line("run-status"),
				"%s was %s, and a run is never resumed; restore it, and start a new run", was.ID, was.Status))
	case was.System != now.System || !sameSource(was.Source, now.Source):
		return c.reuseID(ctx, now)
	case !reflect.DeepEqual(was.pins(), now.pins()):
		return c.rewrite(ctx, "Pin other outputs in the finished run "+was.ID,
			repinned.At(file, now.front.line("result"),
				"%s now pins other bytes than when it finished; restore it and its outputs, and start a new run", was.ID))
	case !was.meansTheSameAs(now):
		return c.rewrite(ctx, "Edit the finished run "+was.ID,
			finishedChanged.At(file, 1, "%s is %s, and its state was edited; restore it", was.ID, was.Status))
	}
	return nil
}

// compareInvalidState judges the change of a state that is not valid in the base.
// If that says that the run is finished, nothing shows that the change only repairs it.
func (c *checker) compareInvalidState(ctx context.Context, file string, now *State) error {
	data, err := c.base.read(ctx, file)
	if err != nil && !contract.IsUnusable(err) {
		return err
	}
	status := newOutput(file, data).text("run-status")
	if status == Complete || status == Failed {
		id := path.Base(path.Dir(file))
		return c.rewrite(ctx, "Change the finished run "+id+", whose state was not valid",
			finishedChanged.At(file, 1, "%s was %s, and its state was changed; restore it, or have an owner confirm the repair", id, status))
	}
	if now == nil {
		return nil
	}
	return c.checkNewID(ctx, now)
}

func (c *checker) reuseID(ctx context.Context, now *State) error {
	return c.rewrite(ctx, "Use the id "+now.ID+" for another run",
		idReused.At(now.Path, now.front.line("source"), "%s was a run of another system or source; restore it, and start a new run", now.ID))
}

// checkNewID reports a new state whose id has already published another review in the base.
func (c *checker) checkNewID(ctx context.Context, s *State) error {
	if s.Review == nil {
		return nil
	}
	was, err := c.base.openReview(ctx, s.Review.Path)
	if was == nil || was.runID() != s.ID || digest(was.data) == s.Review.SHA256 {
		return err
	}
	return c.rewrite(ctx, "Use the id "+s.ID+" for another run",
		idReused.At(s.Path, s.front.line("run-id"), "%s has published another review already; start a new run", s.ID))
}

func (s *State) pins() []*Pin { return []*Pin{s.Result, s.Review, s.Second} }

// sameSource reports whether two sources are the same, wherever they are on disk.
func sameSource(a, b *Source) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Identity == b.Identity && a.Revision == b.Revision && reflect.DeepEqual(a.SHA256, b.SHA256)
}

// meansTheSameAs reports whether two states have the same values, and bodies that a reader sees alike.
func (s *State) meansTheSameAs(other *State) bool {
	values := func(s State) State {
		s.text, s.front = nil, mapping{}
		return s
	}
	body := func(s *State) string {
		_, lines, _ := s.text.FrontMatter()
		return rendered(strings.Join(lines, "\n"))
	}
	return reflect.DeepEqual(values(*s), values(*other)) && body(s) == body(other)
}
