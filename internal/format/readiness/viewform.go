package readiness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
)

// A viewFile is a state's view in one snapshot. Its text is empty if there is none to read.
type viewFile string

func (d *Document) readView(ctx context.Context) (viewFile, error) {
	if d == nil {
		return "", nil
	}
	_, data, err := contract.ReadFile(ctx, d.snap, d.ViewPath, maxView)
	if contract.IsUnusable(err) {
		return "", nil
	}
	return viewFile(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")), err
}

func (v viewFile) isFrameworks() bool { return strings.HasPrefix(string(v), frameworkTitle) }

// format returns the number in the marker of a view that stateward wrote, or "" if it has none.
func (v viewFile) format() string {
	rest, isOurs := strings.CutPrefix(string(v), "<!-- stateward:view format=")
	if !isOurs {
		return ""
	}
	number, _, _ := strings.Cut(rest, " ")
	return number
}

// checkViewForm records a change that leaves a view with text that we cannot check against the state.
// Base is nil if the change adds the state.
func (r *review) checkViewForm(ctx context.Context, base, head *Document) error {
	if head.State == nil || !r.Touched.Has(head.ViewPath) && !r.Touched.Has(head.Path) {
		return nil
	}
	now, err := head.readView(ctx)
	inOtherFormat := render.InOtherFormat([]byte(now))
	if err != nil || !now.isFrameworks() && !inOtherFormat {
		return err
	}
	was, err := base.readView(ctx)
	if err != nil || render.Verify(head.State, []byte(now)) != nil {
		return err // a stale view is an error already
	}

	var fault string
	var details []string
	switch {
	case inOtherFormat && base != nil && was.format() != now.format():
		fault = fmt.Sprintf("it changes to format %.9s, whose text this release cannot check", now.format())
	case inOtherFormat:
		return nil
	case was.format() != "":
		fault = "it changes to the framework's style, which cannot be checked in full"
		details = frameworkViewFaults(head.State, now, "")
	default:
		details = newFrameworkViewFaults(base, head, was, now)
		if len(details) == 0 {
			return nil
		}
		fault = details[0]
	}
	r.Decide(head.id(), head.ViewPath, 1, contract.Decision{
		Key: "view", New: textDigest([]byte(now)),
		Summary: fmt.Sprintf("Accept the view %s as it now is, though %s", head.ViewPath, fault), Details: details,
		Breaches: contract.Problems{viewWeakened.At(head.ViewPath, 1,
			"the view may mislead agents, since %s; run `stateward render` with the release that checks it", fault)},
	})
	return nil
}

// newFrameworkViewFaults returns the faults of a view in the framework's style that the base's view lacks.
func newFrameworkViewFaults(base, head *Document, was, now viewFile) []string {
	if base == nil {
		// Releases of the framework word the introduction differently, so a first one is taken as it is.
		was = now.introduction()
	}
	faults := frameworkViewFaults(head.State, now, was)
	if base == nil || base.State == nil {
		return faults
	}
	inherited := frameworkViewFaults(base.State, was, "")
	return slices.DeleteFunc(faults, func(fault string) bool { return slices.Contains(inherited, fault) })
}
