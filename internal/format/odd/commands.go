package odd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/lazyregexp"
	"github.com/stateward/stateward/render"
)

var (
	filePattern   = lazyregexp.New(`^\S+\.md$`)
	targetPattern = lazyregexp.New(`^(\S+\.md|[0-9a-f]{24})$`)
)

// handlers returns every command of the format, in the order of the help.
func handlers() kit.Commands[*draft] {
	var (
		file         = contract.Param{Name: "file", Kind: contract.List, Optional: true, Pattern: filePattern}
		fileOrDigest = contract.Param{Name: "file", Kind: contract.List, Optional: true, Pattern: targetPattern}
		reason       = contract.Param{Name: "reason", Kind: contract.Rest}
	)
	// Other bots have commands of these names, so each is only understood after /stateward.
	prefixed := func(name, help, example string, params ...contract.Param) contract.Command {
		c := kit.OwnerCommand(name, help, example, params...)
		c.Prefixed = true
		return c
	}
	return kit.Commands[*draft]{{
		Command: kit.Common(prefixed("approve", "Pass an ODD run's hard gate. Name the file if there are several, or its digest to approve only what you read.",
			"", fileOrDigest)),
		Run: handlerOf((*File).approve),
	}, {
		Command: prefixed("suspend", "Suspend an ODD run until an owner resumes it.", "we need the budget elsewhere", file, reason),
		Run:     handlerOf((*File).suspend),
	}, {
		Command: prefixed("resume", "Let a suspended ODD run go on.", "", file),
		Run:     handlerOf((*File).resume),
	}, {
		Command: kit.Query("status", "Show where each ODD run stands.", ""),
		Run:     (*draft).showAll,
	}}
}

// Commands implements [contract.Format].
func (Format) Commands() []contract.Command { return handlers().Declarations() }

// named reports whether a call can mean the file.
func (f *File) named(call contract.Call) bool {
	for _, word := range call.Args["file"] {
		if word != f.Digest() && !strings.HasSuffix("/"+f.Path, "/"+word) {
			return false
		}
	}
	return true
}

// madeBy returns a test of whether a comment has a command. Our reply to the comment proves what the command did.
func madeBy(comment int64, command string) func(map[int64][]contract.Call) bool {
	return func(said map[int64][]contract.Call) bool {
		return slices.ContainsFunc(said[comment], func(call contract.Call) bool { return call.Name == command })
	}
}

// Citations implements [contract.Format].
func (Format) Citations(ctx context.Context, stored *Stored) (map[int64]string, error) {
	files, _, err := stored.Find(ctx)
	return citations(files), err
}

func citations(files []*File) map[int64]string {
	entries := make(map[int64][]string)
	for _, f := range files {
		for _, e := range f.log {
			if comment := stampOf(e).comment; comment != 0 {
				entries[comment] = append(entries[comment], plain(e.text))
			}
		}
	}
	return contract.Fingerprints(entries)
}

// Apply implements [contract.Format].
func (Format) Apply(ctx context.Context, stored *Stored, req contract.Request) (contract.Outcome, error) {
	d := &draft{Request: req, stored: stored}
	outcome, err := handlers().Apply(ctx, d, req.Calls)
	outcome.Subjects = d.subjects
	return outcome, err
}

// A draft is the state files as one comment changes them. It implements [kit.Draft].
type draft struct {
	contract.Request
	stored *Stored

	files    []*File // copies of all of them
	changed  []*File
	showsAll bool // the reply is about every file, and not only about those that changed

	verbs    []string // the names of the commands that have changed a file
	changes  []string
	subjects []contract.Subject // that the comment decides
}

func (d *draft) Open(ctx context.Context) (recorded bool, _ error) {
	files, unreadable, err := d.stored.Find(ctx)
	if err != nil {
		return false, err
	}
	if crowded := d.stored.tooManyGuesses(); crowded != nil {
		return false, crowded
	}
	if files == nil && unreadable != nil {
		return false, contract.Refuse("the ODD state file cannot be read: %v", unreadable)
	}
	for _, f := range files {
		d.files = append(d.files, Parse(f.Path, f.text.Clone()))
	}
	d.subjects = d.decidedSubjects()
	d.showsAll = citations(d.files)[d.Comment] != ""
	return d.showsAll, nil
}

// concerned returns the files that the reply is about.
func (d *draft) concerned() []*File {
	return slices.DeleteFunc(slices.Clone(d.files), func(f *File) bool { return !d.showsAll && !slices.Contains(d.changed, f) })
}

func (d *draft) Documents() []string {
	var paths []string
	for _, f := range d.concerned() {
		paths = append(paths, f.Path)
	}
	return paths
}

func (d *draft) showAll(context.Context, contract.Call) error {
	d.showsAll = true
	return nil
}

// handlerOf returns the handler of a command that changes the one file which its call means.
func handlerOf(change func(f *File, call contract.Call, citation string)) func(*draft, context.Context, contract.Call) error {
	return func(d *draft, _ context.Context, call contract.Call) error {
		f, err := choose(d.files, call, d.Changed)
		if err == nil && d.isMetByTakingBack(f, call) {
			d.showsAll = true
			return nil
		}
		if err == nil {
			err = f.checkCall(call)
		}
		if err != nil {
			d.showsAll = true // it may have been meant for any of them
			return err
		}
		change(f, call, contract.Citation(d.Comment))
		d.changed = append(d.changed, f)
		d.verbs = append(d.verbs, call.Name)
		d.changes = append(d.changes, fmt.Sprintf("%s is now %s", f.Path, f.State))
		return nil
	}
}

func (d *draft) asksForStatus() bool {
	return slices.ContainsFunc(d.Calls, func(call contract.Call) bool { return call.Name == "status" })
}

func (d *draft) Finish(context.Context) (contract.Outcome, error) {
	outcome := contract.Outcome{
		NeedsReply:    true,
		Fingerprint:   citations(d.files)[d.Comment],
		CommitSubject: contract.Enumerate(slices.Compact(d.verbs)) + " a run",
		Changes:       d.changes,
	}
	for _, f := range d.concerned() {
		if slices.Contains(d.changed, f) {
			if err := f.checkLimits(); err != nil {
				return contract.Outcome{}, err
			}
			outcome.Edits = append(outcome.Edits, f.Edit())
		}
		progress := fmt.Sprintf("**%s.** %s", render.Text(f.Title), f.progress())
		if d.asksForStatus() {
			outcome.Answers = append(outcome.Answers, progress+"\n\n"+f.details())
		} else {
			outcome.Views = append(outcome.Views, contract.View{Path: f.Path, Markdown: f.details(), Progress: progress})
		}
	}
	return outcome, nil
}

// choose returns the file that a call names. Among several it prefers those
// that the pull request changes, and then those that the command makes sense for.
func choose(files []*File, call contract.Call, changed contract.Paths) (*File, error) {
	candidates := slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return !f.named(call) })
	for _, unlikely := range []func(*File) bool{
		func(f *File) bool { return !changed.Has(f.Path) },
		func(f *File) bool { return f.objection(call.Name) != "" },
	} {
		if rest := slices.DeleteFunc(slices.Clone(candidates), unlikely); len(rest) > 0 {
			candidates = rest
		}
	}
	switch {
	case len(files) == 0:
		return nil, contract.Refuse("there is no ODD state file: " +
			"I looked for names that end in state.md, and for those under odd.files in the configuration")
	case len(candidates) == 0:
		return nil, &contract.Refusal{
			Cause: "no ODD state file has that name or digest; a digest changes with the Goal, criteria or constraints",
			Try:   []string{"/stateward status"},
		}
	case len(candidates) == 1:
		return candidates[0], nil
	}
	refusal := contract.Refuse("there are several ODD state files; say which one you mean")
	for _, f := range candidates[:min(5, len(candidates))] {
		refusal.Try = append(refusal.Try, strings.TrimSpace(fmt.Sprintf("/stateward %s %s %s", call.Name, f.Path, call.Arg("reason"))))
	}
	return nil, refusal
}

// objection says why a command makes no sense for the file, or returns "".
func (f *File) objection(command string) string {
	switch {
	case f.State.final() && (command != "approve" || f.approved()):
		return fmt.Sprintf("is %s, which is final", f.State)
	case command == "resume" && f.State != Suspended:
		return fmt.Sprintf("is %s, not SUSPENDED", f.State)
	case command == "suspend" && f.State == Suspended && f.suspension().n > 0:
		return "is SUSPENDED already"
	case command == "approve" && f.State == Active && f.lastApproval().digest == f.Digest():
		return "is approved as it stands"
	}
	return ""
}

// checkCall returns a [*contract.Refusal] if a call cannot be carried out on the file.
func (f *File) checkCall(call contract.Call) error {
	for _, p := range f.Lint() {
		unfit := call.Name == "approve" && slices.Contains([]string{vagueCriteria.ID, untagged.ID, reauthoring.ID}, p.Rule)
		if p.Severity == contract.Error && (p.Rule == invalid.ID || unfit) {
			return contract.Refuse("%v", p)
		}
	}
	if why := f.objection(call.Name); why != "" {
		return contract.Refuse("%s %s", f.Path, why)
	}
	return kit.CheckReason(call.Arg("reason"))
}

func (f *File) suspend(call contract.Call, citation string) {
	reason := render.Text(call.Arg("reason"))
	f.record(Suspended, "The owner suspended the run. Lifecycle: %s → SUSPENDED. Reason: %s (%s)", f.State, reason, citation)
}

func (f *File) resume(_ contract.Call, citation string) {
	to := Draft
	if f.approved() {
		to = Active
	}
	f.record(to, "The owner resumed the run. Lifecycle: SUSPENDED → %s. (%s)", to, citation)
}

// waysToActive is how the log writes the moves from a state up to ACTIVE.
var waysToActive = map[State]string{Draft: "DRAFT → READY → ", Ready: "READY → ", Suspended: "SUSPENDED → "}

func (f *File) approve(_ contract.Call, citation string) {
	to := Active
	if f.State.final() {
		to = f.State
	}
	lead := ""
	if f.approved() {
		lead = "[l] ESCALATE settled: "
	}
	f.record(to, "%s[e] HARD GATE cleared. The owner approved the Goal, Success Criteria and Constraints. Lifecycle: %s%s. %s",
		lead, waysToActive[f.State], to, f.approvalStamp(citation))
}
