package andon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/textfile"
	"github.com/stateward/stateward/render"
)

const codeTier1 = "TIER1_NON_OVERRIDABLE"

const preamble = "# Andon log\n\nEntries are only ever added, at the end. Add them with `stateward andon append-log`.\n"

// Scope returns where a path leads, if that is inside a folder. Both are from the root. A refusal is an [*Error].
func Scope(ctx context.Context, snap contract.Snapshot, name, dir string) (string, error) {
	switch slashed := strings.ReplaceAll(name, `\`, "/"); {
	case slices.Contains(strings.Split(slashed, "/"), "..") && !path.IsAbs(slashed):
		return "", refuse("WRITE_SCOPE_TRAVERSAL", "%s has a .. in it; name the file directly", name)
	case contract.Escapes(name):
		return "", refuse("WRITE_SCOPE_ABSOLUTE", "%s is absolute; give it from the repository's root", name)
	}
	target, err := resolve(ctx, snap, name)
	if err != nil {
		return "", err
	}
	folder, err := resolve(ctx, snap, dir)
	if err != nil {
		return "", err
	}
	if folder != "" && !strings.HasPrefix(target+"/", folder+"/") {
		return "", refuse("WRITE_SCOPE_OUTSIDE", "%s is outside %s; keep to the ledger", name, dir)
	}
	return target, nil
}

// resolve returns where a path leads after its symbolic links. Nothing need be there yet.
func resolve(ctx context.Context, snap contract.Snapshot, name string) (string, error) {
	e, err := contract.Follow(ctx, snap, name)
	switch {
	case err == nil || errors.Is(err, contract.ErrMissing):
		return e.Path, nil
	case contract.IsUnusable(err):
		return "", refuse("WRITE_SCOPE_OUTSIDE", "%s %v; keep to the ledger", name, err)
	}
	return "", err
}

// Started reports whether the loop has run.
func (l *Ledger) Started() bool { return l.log != nil || len(l.faults) > 0 }

// Readable returns an [*Error] if the log or all the records cannot be read.
func (l *Ledger) Readable() error {
	if len(l.faults) > 0 {
		return refuse("UNREADABLE", "%v", l.faults)
	}
	return nil
}

// LogEdit returns the log as it now is. One that does not exist is started.
func (l *Ledger) LogEdit() contract.Edit {
	if l.text == nil {
		return contract.Edit{Path: l.LogPath(), Data: []byte(preamble)}
	}
	return contract.Edit{Path: l.LogPath(), Data: l.text.Bytes()}
}

// append adds an entry with those of the bullets that have a value.
func (l *Ledger) append(heading string, now time.Time, bullets ...part) error {
	if l.text == nil {
		if i := slices.IndexFunc(l.faults, func(p contract.Problem) bool { return p.File == l.LogPath() }); i >= 0 {
			return refuse("UNREADABLE", "%v", l.faults[i])
		}
		l.text, _ = textfile.Parse([]byte(preamble))
	}
	lines := []string{fmt.Sprintf("### %s -- %s", textfile.Squeeze(heading), now.UTC().Format(time.RFC3339))}
	for _, b := range bullets {
		if b.value != "" {
			lines = append(lines, fmt.Sprintf("- %s: %s", b.key, textfile.Squeeze(b.value)))
		}
	}
	l.appendLines(append(lines, "")...)
	l.setLog(l.text)
	if u, over := kit.FirstOver(l.logUsage()); over {
		return refuse(codeLimit, "%s", u.Refusal())
	}
	return nil
}

// appendLines adds a paragraph to the log's text. It first ends a code block or a comment that would hide the paragraph.
func (l *Ledger) appendLines(lines ...string) {
	if l.unclosed.closer != "" {
		l.text.Insert(len(l.text.Lines), l.unclosed.closer)
		l.unclosed = openBlock{}
	}
	if n := len(l.text.Lines); n > 0 && l.text.Lines[n-1] != "" {
		l.text.Insert(n, "")
	}
	l.text.Insert(len(l.text.Lines), lines...)
}

// inputs lists what each kind of entry needs.
var inputs = map[entryKind][]string{
	pass:      {"stage", "wire", "gap", "strategy", "verdict", "next_cursor", "cycle", "pass_number"},
	converged: {"passes", "cycle"},
	subCycle:  {"wire", "depth", "reopen_count", "escalated"},
	retire:    {"kind", "slug", "reason"},
	authorize: {"gap", "reason"}, override: {"wire", "reason"}, deferral: {"gap", "reason"}, skip: {"gap", "reason"}, resume: {"gap"},
}

// EntryKinds returns the kinds that [Ledger.Append] takes.
func EntryKinds() []string {
	return []string{
		string(pass), string(converged), string(subCycle), string(retire),
		string(authorize), string(override), string(deferral), string(skip), string(resume),
	}
}

// Append adds an entry to the log. Its error is an [*Error].
func (l *Ledger) Append(kind string, f Fields, now time.Time) error {
	for _, key := range inputs[entryKind(kind)] {
		if !f.has(key) {
			return refuse("LOG_MISSING_FIELD", "a %s entry needs %s; it takes %s", kind, key, strings.Join(inputs[entryKind(kind)], ", "))
		}
	}
	bullets := func(keys ...string) (list []part) {
		for _, key := range keys {
			list = append(list, part{strings.ReplaceAll(key, "_", "-"), f.Text(key)})
		}
		return list
	}
	for _, key := range []string{"cycle", "pass_number", "passes", "reopen_count"} {
		if f.has(key) && (!integer.MatchString(f.Text(key)) || f.number(key) < 0) {
			return refuse("LOG_BAD_FIELD", "%s is %.40q; give a whole number", key, f.Text(key))
		}
	}
	switch entryKind(kind) {
	case pass:
		if !slices.Contains(verdicts, f.Text("verdict")) {
			return refuse("SCHEMA_BAD_VERDICT", "the verdict is %.40q; use green, red or unknown", f.Text("verdict"))
		}
		return l.append(fmt.Sprintf("Pass %d (cycle %d)", f.number("pass_number"), f.number("cycle")), now,
			bullets("stage", "wire", "gap", "strategy", "verdict", "next_cursor")...)
	case converged:
		return l.append(fmt.Sprintf("Cycle %d converged after %d passes", f.number("cycle"), f.number("passes")), now,
			part{"stream-state", cmp.Or(f.Text("stream_state"), "all wires green")},
			part{"sub-cycle-count", cmp.Or(f.Text("sub_cycle_count"), "0")})
	case subCycle:
		return l.append(fmt.Sprintf("Sub-cycle: %s reopened (count %d)", f.Text("wire"), f.number("reopen_count")), now,
			bullets("depth", "escalated")...)
	case retire:
		return l.append(fmt.Sprintf("Retired %s/%s", f.Text("kind"), f.Text("slug")), now, part{"reason", render.Text(f.Text("reason"))})
	}
	subject := cmp.Or(string(wireOf(f.Text("wire"))), f.Text("gap"))
	return l.decide(order{kind: entryKind(kind), subject: subject, reason: render.Text(f.Text("reason"))}, "", now)
}

// lookUp returns a gap or a piece of evidence, or nil, and whether it is a tier 1 contradiction that stands.
// If the records are too many to read, it reads only this one, and takes any contradiction to stand.
func (l *Ledger) lookUp(ctx context.Context, snap contract.Snapshot, folder, slug string) (r *Record, isHold bool, _ error) {
	if !l.recordsUnread {
		r = find(l.in(folder), slug)
		return r, slices.Contains(l.holds(), r), nil
	}
	i := slices.IndexFunc(l.files[folder], func(e contract.Entry) bool { return path.Base(e.Path) == slug+".md" })
	if i < 0 {
		return nil, false, nil
	}
	records, err := readRecords(ctx, snap, folder, l.files[folder][i:i+1])
	if err != nil {
		return nil, false, err
	}
	return records[0], records[0].contradicts(), nil
}

// Retire returns the edits that move a gap or a piece of evidence away and log that. A refusal is an [*Error].
func (l *Ledger) Retire(ctx context.Context, snap contract.Snapshot, folder, slug, reason string, now time.Time) ([]contract.Edit, error) {
	r, isHold, err := l.lookUp(ctx, snap, folder, slug)
	switch {
	case err != nil:
		return nil, err
	case r == nil:
		return nil, refuse("RETIRE_NOT_FOUND", "%s has no %s/%s.md", l.Dir, folder, slug)
	case isHold:
		return nil, refuse(codeTier1,
			"%s is a tier 1 contradiction, which cannot be retired; only green evidence of tier 1 ends it", slug)
	}
	to, err := Scope(ctx, snap, path.Join(l.Dir, "retired", folder, slug+".md"), l.Dir)
	if err != nil {
		return nil, err
	}
	if _, err := contract.Stat(ctx, snap, to); err == nil {
		return nil, refuse("RETIRE_EXISTS", "%s exists already and would be lost; rename one of the two", to)
	}
	_, data, err := contract.ReadFile(ctx, snap, r.Path, maxRecordSize)
	if contract.IsUnusable(err) {
		return nil, refuse("UNREADABLE", "%s %v; put a regular file in its place", r.Path, err)
	}
	var f Fields
	f.set("kind", folder)
	f.set("slug", slug)
	f.set("reason", cmp.Or(reason, "unspecified"))
	err = cmp.Or(err, l.Append(string(retire), f, now))
	return []contract.Edit{{Path: to, Data: data}, l.LogEdit(), {Path: r.Path, Remove: true}}, err
}

// Write returns the edit that writes a record at a path inside the ledger. It adds the time and rebuilds the tags.
// A refusal is an [*Error].
func (l *Ledger) Write(ctx context.Context, snap contract.Snapshot, name string, f Fields, body string, now time.Time) (contract.Edit, error) {
	if !contract.Escapes(name) && !strings.HasPrefix(name, l.Dir+"/") {
		name = l.Dir + "/" + name
	}
	file, err := Scope(ctx, snap, name, l.Dir)
	if err != nil {
		return contract.Edit{}, err
	}
	slug := strings.TrimSuffix(path.Base(file), ".md")
	if faults := Validate(f, slug); faults != nil {
		return contract.Edit{}, faults[0]
	}
	if i := slices.IndexFunc(f, func(f Field) bool { return !slugPattern.MatchString(f.Key) }); i >= 0 {
		return contract.Edit{}, refuse("SCHEMA_BAD_KEY", "%.80q cannot be a key of front matter; use letters, digits and _", f[i].Key)
	}
	kind := f.Text("type")
	if path.Ext(file) != ".md" || path.Dir(path.Dir(file)) != l.Dir || folders[path.Base(path.Dir(file))] != kind {
		return contract.Edit{}, refuse("WRITE_SCOPE_OUTSIDE",
			"a %s at %s would never be read; put it in stages/, gaps/ or evidence/, as SLUG.md", kind, file)
	}
	old, isHold, err := l.lookUp(ctx, snap, "evidence", slug)
	if err != nil {
		return contract.Edit{}, err
	}
	if isHold && old.Path == file && claim(old) != claim(&Record{Fields: f}) {
		return contract.Edit{}, refuse(codeTier1,
			"%s is a tier 1 contradiction, which cannot be overwritten; file new evidence under another slug", slug)
	}

	if !f.has("timestamp") {
		f.set("timestamp", now.UTC().Format(time.RFC3339))
	}
	f.set("tags", tagsOf(f))
	text := "---\n" + strings.Join(f.lines(), "\n") + "\n---\n"
	if body = strings.TrimSpace(body); body != "" {
		text += "\n" + body + "\n"
	}
	if _, err := textfile.Parse([]byte(text)); err != nil {
		return contract.Edit{}, refuse("UNREADABLE", "%s could not be read again: %v", file, err)
	}
	err = l.files.checkRoomFor(path.Base(path.Dir(file)), contract.Entry{Path: file, Size: int64(len(text))})
	return contract.Edit{Path: file, Data: []byte(text)}, err
}

// tagsOf returns the tags that mirror fields, and then those that were given and mirror none.
func tagsOf(f Fields) []string {
	tags, given := []string{}, f.list("tags")
	for _, key := range []string{"kind", "status", "blast_radius", "on_constraint", "strategy", "verdict", "tier", "lane"} {
		name := strings.ReplaceAll(key, "_", "-") + ":"
		if !f.has(key) {
			continue
		}
		given = slices.DeleteFunc(given, func(tag string) bool { return strings.HasPrefix(tag, name) })
		if tag := name + f.Text(key); tagPattern.MatchString(tag) && tag != "on-constraint:false" {
			tags = append(tags, tag)
		}
	}
	return append(tags, given...)
}
