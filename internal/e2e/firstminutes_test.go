package e2e

// These tests cover what someone meets who sets the Action up: when its jobs start, a copy's release, and a private CA.

import (
	"cmp"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// A workflowJob is what these tests read of a job.
type workflowJob struct {
	If    string
	Steps []struct{ Run string }
}

func (w *world) readJob(file, id string) workflowJob {
	var workflow struct{ Jobs map[string]workflowJob }
	w.must(yaml.Unmarshal([]byte(w.readFile(file)), &workflow))
	return workflow.Jobs[id]
}

func TestTheCommandsJobStartsForWhatMayBeACommand(t *testing.T) {
	w := newWorld(t)
	w.Stateward("setup", "--action", "acme/stateward@v1.0.0")
	condition, err := runner.ParseCondition(w.readJob(filepath.Join(w.Clone, testenv.CommandsWorkflow), "stateward-commands").If)
	w.must(err)
	starts := func(authorType, body string) bool {
		return condition(map[string]string{"github.event.comment.user.type": authorType, "github.event.comment.body": body})
	}

	for _, body := range []string{
		"Looks good.", "See https://example.com/skip/notes?next=/a.", "[The run](https://github.com/acme/stateward/actions/runs/1)",
		"Change `src/theme/main.go` and/or docs/notes.md by 12/25.", "@acme/reviewers 3/4 of this is done",
	} {
		if starts("User", body) {
			t.Errorf("it starts for %q", body)
		}
	}
	if starts("Bot", "/skip F12 not for us") {
		t.Error("it starts for a bot")
	}

	formats := format.For(config.Config{})
	language := command.NewLanguage(formats, false)
	for _, c := range append(formats.Commands(), command.Confirm, command.Reject, command.Sync, command.Help) {
		for _, form := range []string{"%", "See https://example.com.\r\n%", "  %", "`%`", "- %", "**%**", "<p>%</p>", "OK, %", "\u200e%"} {
			if body := strings.ReplaceAll(form, "%", c.Sample()); !starts("User", body) {
				t.Errorf("it does not start for %q", body)
			}
		}
	}
	for _, body := range []string{
		"/SKIP F4 no", "- /skpi F4 no", "/ skip F4 no", `\skip F4 no`, "@Stateward skip F4 no", "/statewrd help",
		"Reject F4", command.Confirm.Sample()[1:], "Looks good. " + command.Confirm.Sample(),
	} {
		if language.Parse(body).Needs == "" || !starts("User", body) {
			t.Errorf("%q gets no answer", body)
		}
	}

	// The parser says which characters may stand before the slash, or in its place. The only hints that are given up
	// are those after an invisible character of another script or notation, which no keyboard or editor adds.
	isAddedByEditors := func(r rune) bool {
		return unicode.In(r, unicode.Bidi_Control, unicode.Join_Control) || strings.ContainsRune("\u00ad\u200b\u2060\ufeff", r)
	}
	for r := range rune(0x10000) {
		if !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z, unicode.P, unicode.Sm, unicode.Sk) {
			continue
		}
		mark := string(r)
		closing := cmp.Or(map[rune]string{'„': "“", '«': "»", '‘': "’"}[r], mark)
		for _, body := range []string{mark + "/skip F4 no", mark + "/skip F4 no" + closing, mark + "skip F4 no"} {
			script := language.Parse(body)
			hintIsGivenUp := unicode.Is(unicode.Cf, r) && !isAddedByEditors(r) && len(script.Calls) == 0
			if script.Needs != "" && !hintIsGivenUp && !starts("User", body) {
				t.Errorf("it does not start for %+q", body)
			}
		}
	}
}

// The workflow's own scripts run in a copy that has another name. The steps that need a registry or GitHub do not.
func TestACopyReleasesUnderItsOwnName(t *testing.T) {
	w := newWorld(t)
	for _, file := range []string{"action.yml", ".ci/pin"} {
		w.Write(file, w.readFile(filepath.Join(w.Module, file)))
	}
	w.must(os.Chmod(filepath.Join(w.Clone, ".ci/pin"), 0o755))
	main := w.Push("Copy stateward")
	digest := "sha256:" + strings.Repeat("0", 64)
	summary := filepath.Join(t.TempDir(), "summary")

	release := func(version string) (string, error) {
		envFile := filepath.Join(t.TempDir(), "env")
		writeFile(t, envFile, "")
		for _, step := range w.readJob(filepath.Join(w.Module, ".github/workflows/release.yml"), "release").Steps {
			if step.Run == "" || step.Run == ".ci/run" {
				continue
			}
			script := w.Command("bash", "-e", "-c", step.Run)
			script.Env = append(script.Env, "GITHUB_REPOSITORY=Globex-Corp/State.Ward", "GITHUB_ENV="+envFile, "VERSION="+version, "DIGEST="+digest)
			script.Env = append(script.Env, "GITHUB_STEP_SUMMARY="+summary)
			script.Env = append(script.Env, strings.Fields(w.readFile(envFile))...)
			if out, err := script.CombinedOutput(); err != nil {
				return string(out), err
			}
		}
		return "", nil
	}
	if out, err := release("v1.0.0"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	tagged, _ := w.Repo.File("v1.0.0", "action.yml")
	wantText(t, tagged, "image: docker://ghcr.io/globex-corp/state.ward@"+digest)
	wantText(t, w.readFile(summary), "stateward setup --action Globex-Corp/State.Ward@"+w.Repo.Git("rev-parse", "v1.0.0"))
	if w.Repo.Head("main") != main {
		t.Error("the release moved main")
	}

	for version, want := range map[string]string{"v1.0.0": "already exists", "1.0": "such as v1.2.3"} {
		out, err := release(version)
		if wantText(t, out, want); err == nil {
			t.Errorf("%s was released", version)
		}
	}
}

func TestAPrivateCA(t *testing.T) {
	w := newWorld(t)
	server := httptest.NewTLSServer(http.HandlerFunc(w.GitHub.Serve))
	defer server.Close()
	job := w.Job(w.work().PullRequestEvent("pull_request", "opened"))
	job.Env = map[string]string{"GITHUB_API_URL": server.URL, "GITHUB_GRAPHQL_URL": server.URL + "/graphql"}
	if log := w.Run(job).Log; !strings.Contains(log, "SSL_CERT_FILE") || strings.Contains(log, "Trying again") {
		t.Errorf("without the certificate, the log is:\n%s", log)
	}

	job.Env["SSL_CERT_FILE"] = filepath.Join(t.TempDir(), "ca.pem")
	writeFile(t, job.Env["SSL_CERT_FILE"], string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	wantPass(t, w.Run(job))
}
