package check_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
)

// noFile stands for a snapshot that has no configuration.
const noFile = "none"

func withConfig(files ct.Files, text string) ct.Files {
	return files.With(contract.Edit{Path: config.Path, Data: []byte(text), Remove: text == noFile})
}

// configJob returns the check of an edit of the configuration. The organization's is in force if the base has none.
func configJob(t *testing.T, files ct.Files, before, after, organization string) check.Job {
	t.Helper()
	base := withConfig(files, before)
	job := check.Job{Change: ct.Change(base, withConfig(files, after)), DefaultBranch: "trunk"}
	inForce := base
	if organization != "" {
		shared := withConfig(ct.Files{}, organization)
		job.Fallback = func(ctx context.Context) (config.Config, error) {
			settings, _, err := config.Load(ctx, shared)
			return settings, err
		}
		if before == noFile {
			inForce = shared
		}
	}
	var err error
	if job.Config, job.ConfigFaults, err = config.Load(t.Context(), inForce); err != nil {
		t.Fatal(err)
	}
	job.Formats = format.For(job.Config)
	return job
}

func decisionsOf(t *testing.T, job check.Job) []check.Decision {
	t.Helper()
	result, err := check.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return result.Decisions
}

func TestDecisionsInTheConfiguration(t *testing.T) {
	const plain = "# Nothing yet.\n"
	tests := []struct {
		name, example, before, after, organization string
		want                                       []string // a part of each decision's text
	}{
		{name: "neutral", before: "owners: [Kim, lee]", after: "\ufeff# Who.\r\ncommit-prefix: x\r\nwatch: {enabled: false}\r\nowners: ['@LEE', kim]\r\n"},
		{
			name:   "tighter",
			before: "owners: [kim, lee]\nbots: [a, b]\nbranch: dev\nowner-proof: warn\nexclude: [a]\nseverity: {view-stale: off}\nandon: {authorization-level: hard-to-reverse}",
			after:  "owners: [kim]\nbots: ['A[bot]']\nseverity: {debt-fell: error}\nodd: {files: [plan.md]}",
		},
		{name: "defaults written out", before: plain, after: "branch: trunk\nowner-proof: required\nbots: []\nseverity: {view-stale: error}\nandon: {ledger: analysis/andon/ledger/}\nrun: {id-prefix: AAS}"},
		{name: "two owners", before: "owners: [kim]", after: "owners: [kim, Lee, acme/leads, lee]", want: []string{"Add acme/leads to the owners", "Add lee to the owners"}},
		{name: "a first list", before: plain, after: "owners: [lee, kim]", want: []string{"Set owners to kim, lee"}},
		{name: "no list", before: "owners: [kim]", after: "owners:\n#  - kim", want: []string{"Remove the list of owners (kim)"}},
		{name: "a bot", before: "bots: []", after: "bots: [helper]", want: []string{"Add helper[bot] to the bots"}},
		{name: "no bots", before: "bots: []", after: plain, want: []string{"Remove the setting bots"}},
		{name: "proof", before: "owner-proof: warn", after: "owner-proof: off", want: []string{"from warn to off"}},
		{name: "below the default", before: plain, after: "severity: {view-stale: warning}", want: []string{"view-stale from error to warning"}},
		{name: "back to the default", before: "severity: {debt-fell: error}", after: plain, want: []string{"debt-fell from error to"}},
		{name: "a rule of the engine", before: plain, after: "severity: {not-checked: off}", want: []string{"not-checked from notice to off"}},
		{name: "a branch", before: "branch: dev", after: "branch: Dev", want: []string{`Set branch to "Dev"`}},
		{name: "an exclusion", before: "exclude: [a]", after: "exclude: [./a/, docs/**]", want: []string{`Add "docs/**" to exclude`}},
		{name: "the prefix on", before: plain, after: "require-prefix: true", want: []string{"require-prefix on"}},
		{name: "the prefix off", before: "require-prefix: true", after: plain, want: []string{"require-prefix off"}},
		{name: "andon", before: plain, after: "andon: {ledger: elsewhere, authorization-level: hard-to-reverse}", want: []string{`to "elsewhere"`, "to hard-to-reverse"}},
		{name: "odd", before: "odd: {files: [a.md, b.md]}", after: "odd: {files: [b.md]}", want: []string{`Remove "a.md" from odd.files`}},
		{name: "runs", before: "run: {states: runs}", after: "run: {generated-by: me}", want: []string{`run.states from "runs"`, "run.generated-by"}},

		{name: "an empty file is removed", before: "", after: noFile, want: []string{"Remove the configuration"}},
		{name: "removed", before: "owners: [kim]", after: noFile, want: []string{"Remove the configuration", "Remove the list of owners"}},
		{name: "removed, to inherit", before: "owners: [kim]", after: noFile, organization: "owners: [mia]", want: []string{"Remove the configuration", "Add mia"}},
		{name: "no longer inherited", before: noFile, after: "branch: dev", organization: "owners: [mia]", want: []string{"Remove the list of owners (mia)", "Set branch"}},
		{name: "the same as the inherited", before: noFile, after: "owners: [mia] # ours", organization: "owners: [mia]"},

		{name: "first, with no state", before: noFile, after: "branch: dev\nrequire-prefix: true\nandon: {ledger: l}\nodd: {files: [p.md]}\nrun: {states: r, id-prefix: R}"},
		{name: "first, with people", before: noFile, after: "owners: [kim]\nbots: [b]\nowner-proof: off", want: []string{"Set owners", "Add b[bot]", "Lower owner-proof"}},
		{name: "first, with the audit's branch", example: "tidepool", before: noFile, after: "branch: main", want: []string{`Set branch to "main"`}},
		{name: "first, with another branch", example: "tidepool", before: noFile, after: "branch: mine", want: []string{`Set branch to "mine"`}},
		{name: "first, away from the ledger", example: "andon", before: noFile, after: "andon: {ledger: l}", want: []string{"Change andon.ledger"}},

		{name: "a repair", before: "owner: [kim]", after: "owners: [kim]\nbranch: dev", want: []string{`Set owners to kim, in place of everyone with admin permission; Set branch to "dev"`}},
		{name: "a repair by removal", before: "owner: [kim]", after: noFile, want: []string{"Remove the file"}},
		{name: "an inherited fault is replaced", before: noFile, after: plain, organization: "owner: [kim]", want: []string{"Repair the configuration"}},
		{name: "nothing to confirm in a faulty file", before: plain, after: "owners: [kim]\nownr: a"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			files := ct.Files{"README.md": "Hello."}
			if tt.example != "" {
				files = ct.Example(t, tt.example)
			}
			var got []string
			for _, d := range decisionsOf(t, configJob(t, files, tt.before, tt.after, tt.organization)) {
				got = append(got, d.Summary+": "+strings.Join(d.Details, "; "))
			}
			if !slices.EqualFunc(got, tt.want, strings.Contains) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAFirstConfigurationMayNameTheBranchThatWasChosenForTheState(t *testing.T) {
	const statePath = "docs/agentic-readiness/tidepool-agentic-readiness-state.json"
	files := ct.Example(t, "tidepool")
	files[statePath] = strings.Replace(files[statePath], `"default_branch": "main"`, `"default_branch": "dev"`, 1)
	if got := decisionsOf(t, configJob(t, files, noFile, "branch: dev", "")); len(got) > 0 {
		t.Errorf("the decisions are %v", got)
	}
}

func TestEachLooseningHasItsOwnCode(t *testing.T) {
	seen := make(map[string]string)
	for _, edit := range []struct{ before, after string }{
		{"", "owners: [kim]"}, {"", "owners: [kim, lee]"}, {"owners: [lee]", "owners: [kim, lee]"}, {"", "bots: [kim]"},
		{"", "owner-proof: warn"}, {"", "owner-proof: off"}, {"", "branch: a"}, {"", "branch: b"},
		{"", "severity: {view-stale: off}"}, {"", "severity: {view-stale: notice}"}, {"", "severity: {view-missing: off}"},
		{"", "andon: {ledger: a}"}, {"", "andon: {ledger: b}"}, {"", "run: {states: a}"}, {"", "run: {published: a}"},
		{"x: y", "owners: [kim]"}, {"x: y", "owners: [lee]"},
	} {
		job := configJob(t, ct.Files{}, edit.before, edit.after, "")
		checked := decisionsOf(t, job)
		listed, err := check.Decisions(t.Context(), job.Formats, job.Change)
		if err != nil || len(checked) != 1 || len(listed) != 1 || listed[0].Code() != checked[0].Code() {
			t.Fatalf("%v: the check finds %v, and Decisions %v and %v", edit, checked, listed, err)
		}
		if other, taken := seen[checked[0].Code()]; taken {
			t.Errorf("%q has the code of %q", edit.after, other)
		}
		seen[checked[0].Code()] = edit.after
	}
}

func TestTheHeadsConfigurationDoesNotExcuseItself(t *testing.T) {
	job := configJob(t, ct.Files{}, noFile, "owner-proof: off", "")
	job.Config, job.ConfigFromHead = config.Config{OwnerProof: "off", Found: true, Text: "owner-proof: off"}, true
	if got := decisionsOf(t, job); len(got) != 1 {
		t.Errorf("got %v, want one decision", got)
	}
}

func TestMisnamingTheConfigurationRemovesIt(t *testing.T) {
	job := configJob(t, ct.Files{}, "owners: [kim]", noFile, "")
	job.Change.Head = ct.Files{".github/stateward.yaml": "owners: [kim]"}
	result, err := check.Run(t.Context(), job)
	if err != nil || result.OK() || len(result.Decisions) != 1 {
		t.Fatalf("got %+v and %v, want a failure and one decision", result, err)
	}
	paths := contract.Paths{".github", ".github/other.yml", ".github/stateward.yaml", config.Path}
	guarded, err := config.Guarded(t.Context(), job.Change.Head, paths)
	if err != nil || len(guarded) != 3 || guarded.Has(".github/other.yml") {
		t.Errorf("the guarded paths are %v, with %v", guarded, err)
	}
}
