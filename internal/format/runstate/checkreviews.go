package runstate

import (
	"bytes"
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

// checkReviews verifies the head's published reviews, and compares those that the change touches with the base.
func (c *checker) checkReviews(ctx context.Context) error {
	files, err := c.head.published(ctx)
	if err != nil {
		return err
	}
	// A retained file does not name the review that pins it.
	readAll, err := c.altersAny(ctx, c.settings.isRetained)
	if err != nil {
		return err
	}
	affected := func(file string) bool { return readAll || c.Touched.Has(file) }
	for _, file := range c.choose(slices.Concat(files, c.touched(c.settings.isPublished)), affected) {
		review, err := c.head.openReview(ctx, file)
		if err != nil {
			return err
		}
		if review != nil {
			c.reviews++
			v := &verification{Store: c.head, ctx: ctx, files: []string{file}}
			v.review(*review)
			if v.err != nil {
				return v.err
			}
			c.report(v)
		}
		if c.Touched.Has(file) {
			if err := c.compareReview(ctx, file, review); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareReview judges a published file against the base. Now is nil if the file is gone, or is not a run's.
func (c *checker) compareReview(ctx context.Context, file string, now *output) error {
	was, err := c.base.openReview(ctx, file)
	switch {
	case err != nil, was == nil && now == nil:
		return err
	case now == nil:
		return c.checkRemovedReview(ctx, *was)
	case was != nil && was.runID() == now.runID():
		return c.checkEditedReview(ctx, *was, *now)
	}
	return c.checkNewReview(ctx, was, *now)
}

// checkRemovedReview lets a review leave its place only for another one where reviews are published.
func (c *checker) checkRemovedReview(ctx context.Context, was output) error {
	for _, file := range c.touched(c.settings.isPublished) {
		data, err := c.head.read(ctx, file)
		if err != nil && !contract.IsUnusable(err) {
			return err
		}
		if bytes.Equal(data, was.data) {
			return nil
		}
	}
	return c.rewrite(ctx, "Remove "+was.path+", or cut it loose from its run",
		repinned.At(was.path, 1, "this review is gone, or no longer says which run generated it; restore it"))
}

// checkEditedReview judges a review that names the same run as before.
func (c *checker) checkEditedReview(ctx context.Context, was, now output) error {
	pinChanged := func(key string) bool { return was.pin(key).SHA256 != "" && was.pin(key).SHA256 != now.pin(key).SHA256 }
	if slices.ContainsFunc(pinKeys, pinChanged) {
		return c.rewrite(ctx, "Pin other bytes in "+now.path, repinned.At(now.path, now.line(runKey),
			"the review pins other bytes under the same run; restore it and what it pinned, and start a new run"))
	}
	if was.text("reviewed-revision") != now.text("reviewed-revision") || was.text("source-identity") != now.text("source-identity") {
		return c.publishUnderTakenID(ctx, now)
	}
	run, _, err := c.head.Open(ctx, c.head.StatePath(now.runID()))
	isPinned := run != nil && run.Review != nil && run.Review.Path == now.path
	if err == nil && !isPinned && !bytes.Equal(was.data, now.data) {
		c.Add(reviewEdited.At(now.path, 1,
			"the review changed, and still names the run %.100q, whose digest for it no longer holds; publish from a new run", now.runID()))
	}
	return err
}

// checkNewReview judges a review that is new, or that replaces the review of another run. Was is nil if it is new.
func (c *checker) checkNewReview(ctx context.Context, was *output, now output) error {
	run, _, err := c.base.Open(ctx, c.base.StatePath(now.runID()))
	if err != nil {
		return err
	}
	finishedOtherwise := run != nil && run.Status != Running && (run.Review == nil || run.Review.SHA256 != digest(now.data))
	switch {
	case finishedOtherwise, was != nil && !later(now.runID(), was.runID()):
		return c.publishUnderTakenID(ctx, now)
	case was != nil && was.text("source-identity") != now.text("source-identity"):
		return c.rewrite(ctx, "Replace "+now.path+" with the review of another source", repinned.At(now.path, now.line("source-identity"),
			"this replaces the review of another source, %.100q; restore that, and publish this one under another name",
			was.text("source-identity")))
	}
	return nil
}

func (c *checker) publishUnderTakenID(ctx context.Context, now output) error {
	return c.rewrite(ctx, "Publish "+now.path+" under an id that is taken",
		idReused.At(now.path, now.line(runKey), "%.100q is not the id of a new run; start one, and publish from that", now.runID()))
}
