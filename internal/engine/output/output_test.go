package output_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/output"
	"github.com/stateward/stateward/internal/githubactions"
)

var result = &check.Result{
	Problems: []contract.Problem{
		{Rule: "one", Severity: contract.Error, File: "a b.json", Line: 3, Message: "bad\n::error::##[x]"},
		{Rule: "two", Severity: contract.Notice, Message: "caf\xe9"},
	},
	Decisions: []check.Decision{{Decision: contract.Decision{Summary: "skip", File: "f", Line: 4}}},
	Documents: []contract.Document{{Name: "web", Path: "f", Drift: []contract.Drift{{Status: contract.Current, Audited: "abc"}}}},
}

func TestTextAndAnnotations(t *testing.T) {
	var log strings.Builder
	output.Text(githubactions.Step{Log: &log}, result)
	output.Annotations(githubactions.Step{Log: &log}, result)
	const end = "web: This is the audited commit.\nCheck failed: 1 error, 1 notice; 1 decision awaits the owner.\n"
	const want = "a b.json:3: error: bad ::error::## [x] [one]\nnotice: caf\ufffd [two]\n" + end +
		"::error file=a b.json,line=3,title=one::bad ::error::## [x]\n::notice title=two::caf\ufffd\n" + end
	if diff := cmp.Diff(want, log.String()); diff != "" {
		t.Error(diff)
	}
}

func checkJSON(t *testing.T, data []byte, err error, want string) {
	t.Helper()
	var got, wanted any
	if err != nil || json.Unmarshal(data, &got) != nil || json.Unmarshal([]byte(want), &wanted) != nil || bytes.Contains(data, []byte("##[")) {
		t.Fatalf("got %s, %v", data, err)
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Error(diff)
	}
}

func TestJSON(t *testing.T) {
	data, err := output.JSON(&check.Result{})
	checkJSON(t, data, err, `{"ok": true, "problems": [], "decisions": [], "documents": []}`)

	data, err = output.JSON(result)
	checkJSON(t, data, err, `{"ok": false,
		"problems": [
			{"rule": "one", "severity": "error", "file": "a b.json", "line": 3, "message": "bad\n::error::##[x]"},
			{"rule": "two", "severity": "notice", "file": "", "line": 0, "message": "caf\ufffd"}],
		"decisions": [{"code": "`+result.Decisions[0].Code()+`", "summary": "skip", "file": "f", "line": 4, "proven": false, "awaits_owner": true}],
		"documents": [{"file": "f", "drift": [{"status": "current", "audited_sha": "abc", "changed_count": 0, "actionable": []}]}]}`)
}

func TestSARIF(t *testing.T) {
	data, err := output.SARIF(result, []contract.Rule{{ID: "unused"}, {ID: "one", Meaning: "The first."}})
	checkJSON(t, data, err, `{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{
		"tool": {"driver": {"name": "stateward", "rules": [{"id": "one", "shortDescription": {"text": "The first."}}]}},
		"results": [
			{"ruleId": "one", "level": "error", "message": {"text": "bad\n::error::##[x]"},
				"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a%20b.json"}, "region": {"startLine": 3}}}]},
			{"ruleId": "two", "level": "note", "message": {"text": "caf\ufffd"}}]}]}`)
}
