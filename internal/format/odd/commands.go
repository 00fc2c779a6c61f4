package odd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/render"
)

var (
	filePattern   = regexp.MustCompile(`^\S+\.md$`)
	targetPattern = regexp.MustCompile(`^(\S+\.md|[0-9a-f]{24})$`)
)

// Commands implements [contract.Commander].
func (Contract) Commands() []contract.Command {
	file := contract.Param{Name: "file", Kind: contract.List, Optional: true, Pattern: filePattern}
	owners := func(name, help, example string, params ...contract.Param) contract.Command {
		return contract.Command{Name: name, Params: params, Who: contract.Owners, Prefixed: true, Help: help, Example: example}
	}
	return []contract.Command{
		owners("approve", "Pass an ODD run's hard gate. Name the file if there are several, or its digest to approve only what you read.", "",
			contract.Param{Name: "file", Kind: contract.List, Optional: true, Pattern: targetPattern}),
		owners("suspend", "Suspend an ODD run until an owner resumes it.", "we need the budget elsewhere", file, contract.Param{Name: "reason", Kind: contract.Rest}),
		owners("resume", "Let a suspended ODD run go on.", "", file),
		{Name: "status", Who: contract.Writers, Prefixed: true, Help: "Show where each ODD run stands."},
	}
}

// named reports whether a call can mean the file.
func (f *File) named(call contract.Call) bool {
	return !slices.ContainsFunc(call.Args["file"], func(word string) bool { return word != f.Digest() && !strings.HasSuffix("/"+f.Path, "/"+word) })
}

// madeBy says whether a comment has a command. What that did is vouched for by the reply to it.
func madeBy(comment int64, command string) func(map[int64][]contract.Call) bool {
	return func(said map[int64][]contract.Call) bool {
		return slices.ContainsFunc(said[comment], func(call contract.Call) bool { return call.Name == command })
	}
}

// Citations implements [contract.Commander].
func (c Contract) Citations(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	files, _, err := c.Find(ctx, snap)
	return citations(files), err
}

func citations(files []*File) map[int64]string {
	entries := make(map[int64][]string)
	for _, f := range files {
		for _, e := range f.log {
			if comment := sealOf(e).comment; comment != 0 {
				entries[comment] = append(entries[comment], plain(e.text))
			}
		}
	}
	return contract.Fingerprints(entries)
}

// Apply implements [contract.Commander].
func (c Contract) Apply(ctx context.Context, snap contract.Snapshot, req contract.Request) (contract.Outcome, error) {
	files, unreadable, err := c.Find(ctx, snap)
	if err != nil {
		return contract.Outcome{}, err
	}
	if files == nil && unreadable != nil {
		return contract.Outcome{Refusal: contract.Refuse("the ODD state file cannot be read: %v", unreadable)}, nil
	}
	o := contract.Outcome{CommitScope: c.Name(), NeedsReply: true, Recorded: citations(files)[req.Comment] != ""}
	var changed, shown []*File
	var verbs []string
	for _, call := range req.Calls {
		if call.Name == "status" || o.Recorded {
			shown = files
			continue
		}
		f, err := choose(files, call, req.Changed)
		if err == nil {
			err = f.obey(call, contract.Citation(req.Comment))
		}
		if refusal, ok := errors.AsType[*contract.Refusal](err); ok {
			return contract.Outcome{Documents: pathsOf(files), Refusal: refusal}, nil
		}
		changed, verbs = append(changed, f), append(verbs, call.Name)
		o.Changes = append(o.Changes, fmt.Sprintf("%s is now %s", f.Path, f.State))
	}
	for _, f := range files {
		if slices.Contains(changed, f) {
			o.Edits = append(o.Edits, f.Edit())
		}
		if slices.Contains(changed, f) || slices.Contains(shown, f) {
			o.Documents = append(o.Documents, f.Path)
			o.Answers = append(o.Answers, fmt.Sprintf("**%s.** %s\n\n%s", render.Text(f.Title), f.progress(), f.details()))
		}
	}
	o.Fingerprint, o.CommitSubject = citations(files)[req.Comment], contract.Enumerate(slices.Compact(verbs))+" a run"
	return o, nil
}

func pathsOf(files []*File) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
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
		return nil, contract.Refuse("there is no ODD state file: I looked for names that end in state.md, and for those under odd.files in the configuration")
	case len(candidates) == 0:
		return nil, &contract.Refusal{Cause: "no ODD state file has that name or digest; a digest changes with the Goal, criteria or constraints", Try: []string{"/stateward status"}}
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
	case command == "approve" && f.State == Active && f.lastSeal().digest == f.Digest():
		return "is approved as it stands"
	}
	return ""
}

// lastSeal returns that of the last approval, which is zero unless a command made it.
func (f *File) lastSeal() seal {
	for _, e := range slices.Backward(f.log) {
		if isApproval(e) {
			return sealOf(e)
		}
	}
	return seal{}
}

// obey carries out a command. Its error is a [*contract.Refusal].
func (f *File) obey(call contract.Call, citation string) error {
	for _, p := range f.Lint() {
		unfit := call.Name == "approve" && slices.Contains([]string{vagueCriteria.ID, untagged.ID, reauthoring.ID}, p.Rule)
		if p.Severity == contract.Error && (p.Rule == invalid.ID || unfit) {
			return contract.Refuse("%v", p)
		}
	}
	if why := f.objection(call.Name); why != "" {
		return contract.Refuse("%s %s", f.Path, why)
	}
	if err := contract.CheckReason(call.Arg("reason")); err != nil {
		return err
	}
	switch from := f.State; call.Name {
	case "suspend":
		f.record(Suspended, "The owner suspended the run. Lifecycle: %s → SUSPENDED. Reason: %s (%s)", from, render.Text(call.Arg("reason")), citation)
	case "resume":
		to := map[bool]State{true: Active, false: Draft}[f.approved()]
		f.record(to, "The owner resumed the run. Lifecycle: SUSPENDED → %s. (%s)", to, citation)
	default:
		to, lead, move := Active, "", map[State]string{Draft: "DRAFT → READY → ", Ready: "READY → ", Suspended: "SUSPENDED → "}[from]
		if from.final() {
			to = from
		}
		if f.approved() {
			lead = "[l] ESCALATE settled: "
		}
		f.record(to, "%s[e] HARD GATE cleared. The owner approved the Goal, Success Criteria and Constraints. Lifecycle: %s%s. (%s, digest %s, goal %s)",
			lead, move, to, citation, f.Digest(), f.goalDigest())
	}
	return nil
}
