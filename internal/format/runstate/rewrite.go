package runstate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// rewrite records an error that an owner can confirm. The code covers the
// whole of the problem's file as the head has it, so the details list every line that changes.
func (c *checker) rewrite(ctx context.Context, summary string, p contract.Problem) error {
	decision := contract.Decision{Key: p.File, Summary: summary}
	before, err := c.base.read(ctx, p.File)
	if err != nil && !contract.IsUnusable(err) {
		return err
	}
	after, err := c.head.read(ctx, p.File)
	decision.New = digest(after)
	switch {
	case err == nil:
		decision.Details = changedLines(before, after)
	case errors.Is(err, contract.ErrMissing):
		decision.Details = []string{"The file is removed"}
	case contract.IsUnusable(err):
		decision.New = err.Error() // a confirmed removal must not cover this too
		decision.Details = []string{"The file " + err.Error()}
	default:
		return err
	}
	c.Breach(Name, p, decision)
	return nil
}

// changedLines names each line that a new version of a file removes or adds.
func changedLines(before, after []byte) []string {
	if !utf8.Valid(before) || !utf8.Valid(after) {
		return []string{"The file is not text, and now has the SHA-256 " + digest(after)}
	}
	withLF := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	_, hunks, _ := strings.Cut(string(diff.Diff("before", withLF(before), "after", withLF(after))), "\n@@")
	var changes []string
	for line := range strings.SplitSeq(hunks, "\n") {
		if removed, ok := strings.CutPrefix(line, "-"); ok {
			changes = append(changes, fmt.Sprintf("Remove the line %q", removed))
		}
		if added, ok := strings.CutPrefix(line, "+"); ok {
			changes = append(changes, fmt.Sprintf("Add the line %q", added))
		}
	}
	return changes
}

var (
	markdown = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))

	codeBlockOrSpace = lazyregexp.New(`(?s)<pre>.*?</pre>|\s+`)
)

// rendered returns Markdown in a form that is the same however a formatter wraps and marks it up. It is only compared, never shown.
func rendered(text string) string {
	var page strings.Builder
	_ = markdown.Convert([]byte(text), &page) // writing to a builder cannot fail
	return codeBlockOrSpace.ReplaceAllStringFunc(page.String(), func(match string) string {
		if strings.HasPrefix(match, "<pre>") {
			return match
		}
		return " "
	})
}
