package contracttest

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stateward/stateward/internal/contract"
)

// A Suite is the tests that every format must pass, with what they need to know of one format.
type Suite struct {
	Description contract.Description

	// New returns the format with the example's settings. Each call returns one that has read nothing yet.
	New func() contract.Formats

	// Parse returns the calls in a comment, or none if it has a mistake.
	Parse func(comment string) []contract.Call

	// Example has valid documents of the format.
	Example Files

	// Break makes one of them invalid.
	Break Step

	// Remove takes away a document that holds something of the owner's, once the Comments are carried out.
	Remove Step

	// Comments are carried out on the example one after another, and each decides something.
	// Where one gives a reason, that has the word "because". Refused is a comment that the example refuses.
	Comments []string
	Refused  string

	// Exact are the example's files that are checked byte for byte, and that an editor therefore must not save again.
	Exact []string
}

// Run runs the suite.
func (s Suite) Run(t *testing.T) {
	t.Run("it describes itself", s.describesItself)
	t.Run("a repository without its documents hears nothing", s.silentWithoutDocuments)
	t.Run("valid documents pass", s.validDocumentsPass)
	t.Run("saving a file in another way decides nothing", s.savingDecidesNothing)
	t.Run("only a proposal that leaves a fault alone is excused", s.inheritedFaults)
	t.Run("removing a document is a decision", s.removalIsADecision)
	t.Run("a command is applied once, and proves its own decisions", s.commandsProveThemselves)
	t.Run("a decision can be rejected", s.decisionsCanBeRejected)
	t.Run("one refusal refuses the whole comment", s.allOrNone)
	t.Run("a failed read is an error", s.failedReadsAreErrors)
}

// check checks a change, and makes sure that Decisions agrees with Check.
func (s Suite) check(t *testing.T, change contract.Change) contract.Report {
	t.Helper()
	report, err := s.New().Check(t.Context(), change)
	if err != nil {
		t.Fatal(err)
	}
	decisions, err := s.New().Decisions(t.Context(), change)
	if err != nil || !slices.Equal(codes(decisions), codes(report.Decisions)) {
		t.Errorf("Decisions gives %v and %v, but Check gives %v", codes(decisions), err, codes(report.Decisions))
	}
	return report
}

func codes(decisions []contract.Decision) []string {
	var all []string
	for _, d := range decisions {
		all = append(all, d.Code())
	}
	return all
}

func hasError(report contract.Report) bool {
	return slices.ContainsFunc(report.Problems, func(p contract.Problem) bool { return p.Severity == contract.Error })
}

func after(t *testing.T, files Files, step Step) Files {
	changed := files.With()
	step(t, changed)
	return changed
}

// Unrelated changes a file that no format cares about.
var Unrelated = Append("unrelated.txt", "more\n")

func (s Suite) describesItself(t *testing.T) {
	d := s.Description
	if d.Name == "" || strings.ContainsAny(d.Name, " \t") {
		t.Errorf("the name %q is not one word", d.Name)
	}
	if d.SettingsSchema != "" && !jsontext.Value(d.SettingsSchema).IsValid() {
		t.Error("the schema of its settings is not JSON")
	}
	seen := map[string]bool{}
	for _, r := range d.Rules {
		if seen[r.ID] || r.Meaning == "" || r.Example == "" || r.Remedy == "" {
			t.Errorf("the rule %q is repeated, or lacks a part of its description", r.ID)
		}
		seen[r.ID] = true
	}
	decides := false
	for _, c := range s.New().Commands() {
		if calls := s.Parse(c.Sample()); c.Help == "" || len(calls) != 1 || calls[0].Name != c.Name {
			t.Errorf("the command %s has no help, or its example %q is not understood", c.Name, c.Sample())
		}
		decides = decides || c.Who == contract.Owners
	}
	if decides && (len(s.Comments) == 0 || s.Refused == "") {
		t.Error("the format has commands for owners, so the suite needs Comments and Refused")
	}
}

func (s Suite) silentWithoutDocuments(t *testing.T) {
	base := Files{"README.md": "# Hello\n"}
	head := after(t, base, Unrelated)
	if report := s.check(t, Change(base, head)); !reflect.DeepEqual(report, contract.Report{}) {
		t.Errorf("the check found %+v", report)
	}
	for _, comment := range s.Comments {
		if outcome := s.apply(t, s.New(), head, 1, comment); outcome.Refusal == nil || outcome.Documents != nil {
			t.Errorf("%q came to %+v", comment, outcome)
		}
	}
}

func (s Suite) validDocumentsPass(t *testing.T) {
	for name, change := range map[string]contract.Change{
		"beside an unrelated change": Change(s.Example, after(t, s.Example, Unrelated)),
		"with no base":               {Head: s.Example, Now: Now},
	} {
		report := s.check(t, change)
		if found, words := Findings(report); hasError(report) || report.Decisions != nil || len(report.Documents) == 0 {
			t.Errorf("%s: %d documents, and %s:\n%s", name, len(report.Documents), found, words)
		}
	}
}

func (s Suite) savingDecidesNothing(t *testing.T) {
	base := s.decided(t)
	for name, save := range Saved {
		head := base.With()
		for file, text := range base {
			if !slices.Contains(s.Exact, file) {
				head[file] = save(text)
			}
		}
		report := s.check(t, Change(base, head))
		if found, words := Findings(report); hasError(report) || report.Decisions != nil {
			t.Errorf("%s: %s:\n%s", name, found, words)
		}
	}
}

func (s Suite) inheritedFaults(t *testing.T) {
	broken := after(t, s.Example, s.Break)
	inheriting := Change(broken, after(t, broken, Unrelated))
	pushed := inheriting
	pushed.Proposed = false
	watched := Change(broken, broken)
	watched.Proposed = false

	for name, change := range map[string]contract.Change{
		"the proposal that breaks it": Change(s.Example, broken),
		"a push to a trusted branch":  pushed,
		"the watch":                   watched,
		"a check with no base":        {Head: broken, Now: Now},
	} {
		report := s.check(t, change)
		if !hasError(report) {
			t.Errorf("%s has no error", name)
		}
		for _, p := range report.Problems {
			if p.Severity == contract.Error && (p.File == "" || p.Line == 0) {
				t.Errorf("%s: this error names no file and line: %s", name, p)
			}
		}
	}
	report := s.check(t, inheriting)
	warns := slices.ContainsFunc(report.Problems, func(p contract.Problem) bool { return p.Inherited && p.Severity == contract.Warning })
	if found, words := Findings(report); hasError(report) || !warns || report.Decisions != nil {
		t.Errorf("a proposal that leaves it alone should only be warned, but has %s:\n%s", found, words)
	}
}

func (s Suite) removalIsADecision(t *testing.T) {
	base := s.decided(t)
	if report := s.check(t, Change(base, after(t, base, s.Remove))); report.Decisions == nil {
		t.Error("there is no decision")
	}
}

func (s Suite) apply(t *testing.T, formats contract.Formats, files Files, id int64, comment string) contract.Outcome {
	t.Helper()
	outcome, err := formats.Apply(t.Context(), files, contract.Request{Calls: s.Parse(comment), Comment: id, Now: Now})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// decided returns the example once the comments are carried out.
func (s Suite) decided(t *testing.T) Files {
	files := s.Example
	for i, comment := range s.Comments {
		files = files.With(s.apply(t, s.New(), files, int64(i+1), comment).Edits...)
	}
	return files
}

func (s Suite) commandsProveThemselves(t *testing.T) {
	formats, base := s.New(), s.Example
	for i, comment := range s.Comments {
		id := int64(i + 1)
		outcome := s.apply(t, formats, base, id, comment)
		if outcome.Refusal != nil || len(outcome.Edits) == 0 || len(outcome.Changes) == 0 || len(outcome.Documents) == 0 {
			t.Fatalf("%q came to %+v", comment, outcome)
		}
		if outcome.CommitSubject == "" || strings.Contains(outcome.CommitSubject, "because") {
			t.Errorf("%q has the commit subject %q", comment, outcome.CommitSubject)
		}
		if again := s.apply(t, formats, base, id, comment); !reflect.DeepEqual(again, outcome) {
			t.Errorf("%q changed the documents that were loaded: a second try came to %+v", comment, again)
		}

		head := base.With(outcome.Edits...)
		cited, err := formats.Citations(t.Context(), head)
		if err != nil || cited[id] == "" || cited[id] != outcome.Fingerprint {
			t.Errorf("%q has the fingerprint %q, but the head gives %q and %v", comment, outcome.Fingerprint, cited[id], err)
		}
		if again := s.apply(t, formats, head, id, comment); !again.Recorded || again.Edits != nil || again.Fingerprint != outcome.Fingerprint {
			t.Errorf("%q was not recognised as recorded: %+v", comment, again)
		}
		s.wantProven(t, Change(base, head), id, comment)
		base = head
	}
}

// wantProven wants a change to hold decisions, all of which a comment makes and no other comment does.
func (s Suite) wantProven(t *testing.T, change contract.Change, id int64, comment string) {
	t.Helper()
	report := s.check(t, change)
	if found, words := Findings(report); hasError(report) || report.Decisions == nil {
		t.Errorf("the effect of %q has %s:\n%s", comment, found, words)
	}
	for _, d := range report.Decisions {
		if d.Comment != id || d.Breaches != nil || !d.MadeBy(map[int64][]contract.Call{id: s.Parse(comment)}) {
			t.Errorf("%q does not prove: %s", comment, d.Summary)
			continue
		}
		for _, other := range append(slices.Clone(s.Comments), "") {
			if other != comment && d.MadeBy(map[int64][]contract.Call{id: s.Parse(other)}) {
				t.Errorf("%q proves: %s", other, d.Summary)
			}
		}
	}
}

func (s Suite) allOrNone(t *testing.T) {
	for _, comment := range s.Comments[:min(1, len(s.Comments))] {
		outcome := s.apply(t, s.New(), s.Example, 1, comment+"\n"+s.Refused)
		if outcome.Refusal == nil || outcome.Edits != nil || len(outcome.Documents) == 0 {
			t.Errorf("it came to %+v", outcome)
		}
	}
}

// unreadable is files whose content cannot be fetched.
type unreadable struct{ Files }

var errUnreachable = errors.New("the server is unreachable")

func (unreadable) Read(context.Context, contract.Entry) ([]byte, error) { return nil, errUnreachable }

func (s Suite) failedReadsAreErrors(t *testing.T) {
	snap := unreadable{maps.Clone(s.Example)}
	if _, err := s.New().Check(t.Context(), contract.Change{Head: snap, Now: Now}); !errors.Is(err, errUnreachable) {
		t.Errorf("Check gives the error %v", err)
	}
	for _, comment := range s.Comments {
		if _, err := s.New().Apply(t.Context(), snap, contract.Request{Calls: s.Parse(comment), Comment: 1, Now: Now}); !errors.Is(err, errUnreachable) {
			t.Errorf("%q gives the error %v", comment, err)
		}
	}
}
