package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/state"
)

func readCorpus(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const (
	serviceReport = "example-service.audit-report.20261010T094207Z.json"
	serviceState  = "docs/agentic-readiness/example-service-agentic-readiness-state.json"
	serviceView   = "docs/agentic-readiness/example-service-agentic-readiness-STATE.md"
)

// initService starts a state from the framework's example report, in place of our own.
func initService(t *testing.T) *world {
	report := readCorpus(t, "readiness/example-service/"+serviceReport)
	w := newWorld(t)
	w.remove("docs")
	w.Push("Forget tidepool")
	w.Write("docs/agentic-readiness-report/"+serviceReport, report)
	w.Stateward("init", "--report", "docs/agentic-readiness-report/"+serviceReport, "--date", "2026-10-29")
	return w
}

func TestInitGivesTheFrameworksState(t *testing.T) {
	w := initService(t)
	frameworks := regexp.MustCompile(`(?s)"(last_)?framework": \{.*?\}`)
	want := readCorpus(t, "readiness/example-service/readiness-state.example-service.json")
	if diff := cmp.Diff(frameworks.ReplaceAllString(want, ""), frameworks.ReplaceAllString(w.Read(serviceState), "")); diff != "" {
		t.Errorf("the state (-framework +ours):\n%s", diff)
	}

	// The framework's own first state is a legal new state too.
	w.Write(serviceState, want)
	w.Write(serviceView, readCorpus(t, "readiness/example-service/readiness-state.example-service.md"))
	wantText(t, w.Stateward("check"), "3 decisions await the owner")
}

func TestTheFrameworksExamplesPass(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"readiness-state.example-service", "readiness-state.example-service.in-progress"} {
		t.Run(example, func(t *testing.T) {
			w := initService(t)
			w.Write(serviceState, readCorpus(t, "readiness/example-service/"+example+".json"))
			w.Write(serviceView, readCorpus(t, "readiness/example-service/"+example+".md"))
			w.Push("The framework's files")
			wantText(t, w.Stateward("check"), "Check passed")

			w.Switch("work", "main")
			view := w.Read(serviceView)
			w.Stateward("set-status", "F6", "in_progress")
			pull := w.Propose("main", "Go on with our tool")
			wantPass(t, w.Check(pull))
			w.Write(serviceView, view)
			w.Push("Keep the old view")
			wantFail(t, w.Check(pull), "view-stale")
		})
	}
}

// standIn returns a report of version 0.1 from which a state's findings could have come.
func standIn(t *testing.T, s *state.State, auditedSHA string) string {
	t.Helper()
	var checks, findings []string
	seen := map[string]bool{}
	add := func(id, check string, severity state.Severity, statement, disposition, note string) {
		if !seen[check] {
			checks = append(checks, fmt.Sprintf(`{"id": %q, "title": "A check", "severity": "BLOCKER", "verdict": "FAIL"}`, check))
		}
		seen[check] = true
		texts, err := json.Marshal(struct {
			Statement string `json:"statement"`
			Note      string `json:"disposition_note"`
		}{statement, note})
		if err != nil {
			t.Fatal(err)
		}
		findings = append(findings, fmt.Sprintf(`{"id": %q, "key": "%s:%[1]s", "check": %[2]q, "severity": %q, "evidence": [], "remediation": {"summary": "Mend it."},
			"disposition": %q, "confirmed_via": "interactive", %s`, id, check, severity, disposition, texts[1:]))
	}
	for _, it := range s.Items {
		add(it.Finding, it.Check, it.Severity, it.Statement, "confirmed", "")
	}
	for _, r := range s.NotQueued {
		add(r.Finding, r.Check, r.Severity, "An agent cannot do this because of that.", "rejected", r.Note)
	}
	return fmt.Sprintf(`{"schema_version": "0.1", "status": "final",
		"provenance": {"recipe": {"name": "brownfield-audit", "version": "0.2.0-dev"}, "framework_revision": null, "catalogue_version": %q,
			"finalised_at": "2026-10-28T13:14:09Z", "target": {"label": %q, "git_sha": %q, "branch": "dev", "dirty": false}},
		"run_context": {"eval_mode": false, "confirmation_policy": "interactive"}, "stack": {}, "components": [], "checks": [%s], "findings": [%s],
		"summary": {"phase1_score": 0, "blockers_remaining": {"total": 0}}, "unattested": [], "coverage": {}}`,
		s.SourceReports[0].CatalogueVersion, s.Repo.Label, auditedSHA, strings.Join(checks, ","), strings.Join(findings, ","))
}

func TestRealRunUpgradesAndReplays(t *testing.T) {
	const name = "digital-assistant-server-agentic-readiness-state.json"
	old := readCorpus(t, "readiness/assistant-server/"+name)
	var run state.State
	if err := json.Unmarshal([]byte(old), &run); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	w.remove("docs")
	w.Push("Forget tidepool")
	w.Write("docs/agentic-readiness/"+name, old)
	for _, command := range []string{"show", "render", "check"} {
		out := w.Try(command)
		if wantText(t, out.Stdout+out.Stderr, name+":2:", `"0.1"`, `"0.3"`, "stateward upgrade"); out.Code != 2 {
			t.Errorf("%s exited with %d", command, out.Code)
		}
	}

	w.Write(run.SourceReports[0].Path, standIn(t, &run, string(run.SourceReports[0].GitSHA)))
	w.Stateward("upgrade")
	upgraded, err := state.Parse([]byte(w.Read("docs/agentic-readiness/" + name)))
	if err != nil || len(upgraded.Log) != 161 || !cmp.Equal(upgraded.Log, run.Log) || !cmp.Equal(upgraded.Items, run.Items) {
		t.Fatalf("the upgrade changed the log or the items: %v", err)
	}

	// As a new state, its whole log must lead from what init makes to where it is.
	w.Git("switch", "--quiet", "--create", "work")
	pull := w.Propose("main", "The whole run")
	result := w.Check(pull)
	wantFail(t, result, "decision-unproven")
	pull.Comment(testenv.Owner, confirmLine(t, result.Summary))
	wantPass(t, w.Check(pull))

	w.Replace("docs/agentic-readiness/"+name, "F-024 blocked to queued by agent", "F-024 was looked at")
	wantText(t, w.Try("check").Stdout, "[move-illegal]")
}

// GitHub's example payloads go through the Action and the bot with only their
// ids and text changed, so that they are about the simulator's repository.
func TestRealPayloadsDriveTheWork(t *testing.T) {
	files, err := filepath.Glob(corpus(t, "webhooks/*/*.json"))
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	pull := w.work()
	w.edit(func(s *state.State) { s.Log = s.Log[1:] })
	base, head := w.Repo.Head("main"), w.Push("Tidy the log")
	commits := map[string][]string{ // for each event: the paths to the base, then to the head
		"pull_request": {"pull_request.base.sha", "pull_request.head.sha"},
		"merge_group":  {"merge_group.base_sha", "merge_group.head_sha"},
		"push":         {"before", "head_commit.id"},
	}
	for _, file := range files {
		event := githubsim.Event{Name: filepath.Base(filepath.Dir(file)), SHA: base}
		if event.Payload, err = os.ReadFile(file); err != nil {
			t.Fatal(err)
		}
		paths := commits[event.Name]
		if paths == nil || strings.Contains(string(event.Payload), `"deleted": true`) || strings.Contains(string(event.Payload), `"action": "closed"`) {
			wantPass(t, w.Run(w.Job(event)))
			continue
		}
		event.Payload = set(t, set(t, event.Payload, paths[0], base), paths[1], head)
		event.Payload = set(t, set(t, event.Payload, "pull_request.number", pull.Number), "merge_group.head_ref", "refs/heads/gh-readonly-queue/main/pr-1-"+base)
		wantFail(t, w.Run(w.Job(event)), "log-rewritten")
	}

	bot := w.startBot(testenv.AppPermissions())
	issue := w.Repo.OpenIssue(testenv.Owner, "Triage")
	c := issue.Comment(testenv.Owner, "/skip F12 not for us")
	payload := []byte(readCorpus(t, "webhooks/issue_comment/created.with-installation.payload.json"))
	payload = set(t, set(t, payload, "comment.id", c.ID), "comment.body", c.Body)
	payload = set(t, set(t, payload, "issue.number", issue.Number), "repository.full_name", w.Repo.FullName)
	payload = set(t, payload, "installation.id", bot.Install(w.Repo).ID)
	if status := send(t, http.MethodPost, bot.URL+"/webhook", "issue_comment", sign("sha256", sha256.New, bot.WebhookSecret, payload), payload); status != http.StatusAccepted {
		t.Errorf("the bot answered %d", status)
	}
	bot.Settle()
	w.wantStatus("main", "F-012", state.Skipped)
}

// set replaces the value at a dotted path of a JSON object, if it has one.
func set[T any](t *testing.T, object []byte, path string, value T) []byte {
	t.Helper()
	var members map[string]json.RawMessage
	err := json.Unmarshal(object, &members)
	key, rest, nested := strings.Cut(path, ".")
	switch {
	case err != nil || members[key] == nil:
	case nested:
		members[key] = set(t, members[key], rest, value)
	default:
		members[key], err = json.Marshal(value)
	}
	if err == nil {
		object, err = json.Marshal(members)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}
