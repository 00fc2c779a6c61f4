package andon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// checkLog compares the head's log with the base's, and replays it.
func (r *review) checkLog() {
	r.checkEnd()
	before, after := meanings(r.base.log), meanings(r.head.log)
	change := kit.CompareLogs(before, after)

	// Git's merge of two logs may put new entries before the base's last ones. That is
	// no rewrite, but they are replayed as the latest, so that they gain nothing by it.
	var old, added []entry
	var kept []string
	for i, e := range r.head.log {
		if change.Added[i] {
			added = append(added, e)
		} else {
			old, kept = append(old, e), append(kept, after[i])
		}
	}
	if slices.Equal(kept, before) {
		isAdded := slices.Concat(make([]bool, len(old)), slices.Repeat([]bool{true}, len(added)))
		r.replay(slices.Concat(old, added), isAdded)
	} else {
		r.decideRewrite(kit.CompareLogs(after, before).Added, r.base.log[change.FirstMoved])
		r.replay(r.head.log, change.Added)
	}
	r.checkOrder(change.Added)
}

// checkEnd reports a log that ends inside a code block or an HTML comment.
func (r *review) checkEnd() {
	open := r.head.unclosed
	if open.closer == "" {
		return
	}
	p := invalid.At(r.head.LogPath(), open.line,
		"the code block or comment that starts here never ends, and would hide the next entry; end it with a line of %s", open.closer)
	if r.base.unclosed.closer != "" {
		r.AddFault(p, r.head.LogPath())
	} else {
		r.Add(p)
	}
}

// decideRewrite records that the base's log is not kept as it was. Lost says of each of its entries whether it is gone.
func (r *review) decideRewrite(lost []bool, firstMoved entry) {
	d := contract.Decision{Key: "log", New: "its entries change their order"}
	var gone []string
	for i, e := range r.base.log {
		if !lost[i] {
			continue
		}
		gone = append(gone, fmt.Sprintf("%q", e.text))
		// The code names the lost entry, and so the end of what it decided. It says nothing of what takes its place.
		switch {
		case e.kind == override:
			d.Covers = append(d.Covers, removalOf(r.base.overrideHolding(e)))
		case e.isOwners() && (e.line == r.base.setAsideBy(e.subject).line || e.line == r.base.authorizedBy(e.subject).line):
			d.Covers = append(d.Covers, contract.Coverage{Subject: e.decides()})
		}
	}
	if gone != nil {
		d.New = "it loses " + strings.Join(gone, ", ")
	}
	d.Summary = "Rewrite the andon log: " + d.New
	d.Breaches = []contract.Problem{logRewritten.At(r.head.LogPath(), firstMoved.line,
		"%q was removed, edited or moved; the log only grows, so restore it and add new entries at the end",
		cmp.Or(firstMoved.heading, "The preamble"))}
	r.Decide(Name, r.head.LogPath(), firstMoved.line, d)
}
