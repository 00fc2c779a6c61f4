package andon

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
)

// An undoing collects what must change in a ledger to take some decisions back.
type undoing struct {
	*review
	extent contract.Extent
	added  []bool // for each entry of the head's log, whether the base lacks it

	dropped     map[int]bool // the indexes of the entries that go
	restoresLog bool         // the base's entries come back as they were
	movesBack   bool         // the ledger returns to the base's folder
	files       []string     // to restore as they are
}

// TakeBack implements [contract.Format].
func (Format) TakeBack(ctx context.Context, req contract.TakeBack, base, head *Stored) ([]contract.Edit, error) {
	r, err := startReview(ctx, req.Change, base, head)
	if r == nil || err != nil {
		return nil, err
	}
	u := &undoing{review: r, extent: req.Extent, dropped: make(map[int]bool)}
	u.added = kit.CompareLogs(meanings(r.base.log), meanings(r.head.log)).Added
	for _, d := range req.Decisions {
		u.takeBack(d)
	}
	if u.movesBack {
		u.files = append(u.files, settingsPath)
	}
	edits, err := req.Restore(ctx, u.files...)
	if err != nil {
		return nil, err
	}
	ofLog, err := u.logEdits(ctx)
	edits = append(edits, ofLog...)
	if err != nil || !u.movesBack {
		return edits, err
	}
	return u.moveBack(ctx, edits)
}

// takeBack notes what must change for one decision.
func (u *undoing) takeBack(d contract.Decision) {
	name := d.Subject.Name
	gap, evidence := after(name, gapPrefixes), after(name, evidencePrefixes)
	isRemoval := d.Key == "gaps/"+gap || d.Key == "evidence/"+evidence
	if u.extent == contract.WholeSubject {
		u.drop(func(e entry) bool { return e.isOwners() && e.decides() == d.Subject })
	}
	switch {
	case d.MadeBy != nil:
		u.drop(func(e entry) bool { return e.line == d.Line })
	case isRemoval:
		u.files = append(u.files, path.Join(u.base.Dir, name+".md"), path.Join(u.head.Dir, "retired", name+".md"))
		u.drop(func(e entry) bool { return e.kind == retire && e.subject == name })
	case u.extent == contract.BeforeCommand: // the command is about the gap as the owner reads it now
	case d.Subject == wholeLedger:
		u.files = append(append(u.files, u.Touched.Under(u.base.Dir)...), settingsPath)
	case name == "log":
		u.restoresLog = true
	case name == "stream":
		for _, stage := range u.base.Stages {
			u.files = append(u.files, stage.Path)
		}
	case name == "place":
		u.movesBack = true
	case evidence != "", strings.HasPrefix(name, lookalikePrefix):
		u.files = append(u.files, d.File)
	case gap != "":
		u.restoreGap(gap, d)
	case d.OnlyBreaches: // an agent's entry that breaks a rule of the loop
		u.drop(func(e entry) bool { return e.line == d.Line })
	}
	if (isRemoval || name == "stream") && u.base.Dir != u.head.Dir {
		u.movesBack = true // what is missing is still in the old folder
	}
}

// restoreGap takes back a decision that is in a gap's own file, or in the work on it.
func (u *undoing) restoreGap(slug string, d contract.Decision) {
	was, now := find(u.base.Gaps, slug), find(u.head.Gaps, slug)
	isAboutOwnersEntry := d.Subject == gapSubject(slug) || d.Subject == entry{kind: authorize, subject: slug}.decides()
	if isAboutOwnersEntry && (was == nil || now == nil || was.identity() == now.identity()) {
		return
	}
	if gap := cmp.Or(was, now); gap != nil {
		u.files = append(u.files, gap.Path)
	}
	if d.Key == "work on "+slug {
		u.drop(func(e entry) bool { return e.kind == pass && e.gap() == slug })
	}
}

// drop removes those of the change's own entries that match.
func (u *undoing) drop(matches func(entry) bool) {
	for i, e := range u.head.log {
		if i > 0 && u.added[i] && matches(e) {
			u.dropped[i] = true
		}
	}
}

// logEdits returns the edit of the log, if it needs one.
func (u *undoing) logEdits(ctx context.Context) ([]contract.Edit, error) {
	if len(u.dropped) == 0 && !u.restoresLog {
		return nil, nil
	}
	result := u.head.copy()
	if u.restoresLog {
		result = u.base.copy()
		result.Dir = u.head.Dir
		u.appendOwnEntries(result)
	} else {
		u.deleteDropped(result)
	}
	result.setLog(result.text)
	if u.base.Dir == u.head.Dir && slices.Equal(meanings(result.log), meanings(u.base.log)) {
		return u.Restore(ctx, u.head.LogPath())
	}
	return []contract.Edit{result.LogEdit()}, nil
}

// appendOwnEntries adds the change's own entries to a copy of the base. An edited entry of the base is none of them.
func (u *undoing) appendOwnEntries(result *Ledger) {
	lost := kit.CompareLogs(meanings(u.head.log), meanings(u.base.log)).Added
	for i, e := range u.head.log {
		isEdited := false
		for k, old := range u.base.log {
			isEdited = isEdited || lost[k] && old.heading == e.heading
		}
		if i > 0 && u.added[i] && !u.dropped[i] && !isEdited {
			result.appendLines(u.head.linesOf(i)...)
		}
	}
}

func (u *undoing) deleteDropped(result *Ledger) {
	text := result.text
	for i, e := range slices.Backward(u.head.log) {
		if u.dropped[i] {
			text.Delete(e.line, e.line+len(u.head.linesOf(i))-1)
		}
	}
	for n := len(text.Lines); n > 0 && text.Lines[n-1] == ""; n-- {
		text.Delete(n, n)
	}
}

// moveBack adds to some edits those that return the ledger's files to the base's folder.
func (u *undoing) moveBack(ctx context.Context, edits []contract.Edit) ([]contract.Edit, error) {
	if !u.base.Exists() || u.base.Dir == u.head.Dir {
		return edits, nil
	}
	edited := u.With(edits)
	for _, file := range edited.Touched.Under(u.head.Dir) {
		_, data, err := contract.ReadFile(ctx, edited.Head, file, maxLogSize)
		if contract.IsUnusable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		old := path.Join(u.base.Dir, strings.TrimPrefix(file, u.head.Dir))
		edits = append(edits, contract.Edit{Path: old, Data: data}, contract.Edit{Path: file, Remove: true})
	}
	return edits, nil
}

// subjectOf returns what an order would decide, whether or not it can be carried out.
func (l *Ledger) subjectOf(o order) contract.Subject {
	if gap := l.gapOf(o); gap != nil && o.kind != override {
		o.subject = gap.Slug
	}
	for _, e := range l.log {
		if e.kind == override && o.names(string(e.wire())) {
			o.subject = string(e.wire())
		}
	}
	return entry{kind: o.kind, subject: o.subject}.decides()
}

// isMetByTakingBack reports whether decisions about a gap were just taken back, and that has left it as an order would.
func (d *draft) isMetByTakingBack(o order) bool {
	gap := d.ledger.gapOf(o)
	if gap == nil || !slices.Contains(d.TakenBack, d.ledger.subjectOf(o)) {
		return false
	}
	aside := d.ledger.setAside(gap.Slug)
	return o.kind == aside || o.kind == resume && aside == ""
}
