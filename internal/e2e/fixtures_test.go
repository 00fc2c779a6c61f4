package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

func (w *world) remove(name string) {
	if err := os.RemoveAll(filepath.Join(w.Clone, name)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) symlink(target, name string) {
	w.remove(name)
	if err := os.Symlink(target, filepath.Join(w.Clone, name)); err != nil {
		w.t.Fatal(err)
	}
}

// downgrade rewrites the clone's state as version 0.1 had it.
func (w *world) downgrade() {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(w.Read(testenv.StatePath)), &members); err != nil {
		w.t.Fatal(err)
	}
	delete(members, "framework")
	delete(members, "last_framework")
	members["schema_version"] = []byte(`"0.1"`)
	members["recipe"] = []byte(`{"name": "brownfield-implement", "version": "0.2.0", "framework_rev": null}`)
	members["source_reports"] = fmt.Appendf(nil, `[{"path": %q, "git_sha": null, "catalogue_version": "0.7.0"}]`, testenv.ReportPath)
	data, err := schema.Marshal(members, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	w.Write(testenv.StatePath, string(data))
}

// citing returns the stamp of a move that cites a comment.
func citing(c *githubsim.Comment) state.Stamp {
	return state.Stamp{By: state.Owner, Date: "2026-12-01", Phase: fmt.Sprintf("comment-%d", c.ID)}
}

// forge records an owner's move with the CLI, citing a comment.
func (w *world) forge(c *githubsim.Comment, args ...string) {
	w.Stateward(append(args, "--by", "owner", "--phase", citing(c).Phase)...)
}

func logEntry(event string) state.LogEntry {
	return state.LogEntry{Date: "2026-12-01", Phase: "work", Event: event}
}

// failing returns an interceptor under which the requests whose paths end so get a 502.
func failing(suffix string) func(http.ResponseWriter, *http.Request) bool {
	return func(rw http.ResponseWriter, r *http.Request) bool {
		fails := hasEndpoint(r, suffix)
		if fails {
			http.Error(rw, `{"message": "Server Error"}`, http.StatusBadGateway)
		}
		return fails
	}
}

// commitEndpoint is that of the mutation with which a command commits.
const commitEndpoint = "/graphql/Commit"

// hasEndpoint reports whether a request's path, with the name of any GraphQL operation, ends in a suffix.
func hasEndpoint(r *http.Request, suffix string) bool {
	return strings.HasSuffix(githubsim.Describe(r).Endpoint(), suffix)
}

// stall holds up the first request that matches, until it is released. The channel is closed when that arrives.
func (w *world) stall(method, suffix string) (arrived <-chan struct{}, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	w.GitHub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == method && hasEndpoint(r, suffix) && !taken.Swap(true) {
			close(reached)
			<-released
		}
		return false
	})
	release = sync.OnceFunc(func() { close(released) })
	w.t.Cleanup(release)
	return reached, release
}

// another adds a copy of the repository.
func (w *world) another(name string) *githubsim.Repo {
	repo := w.GitHub.AddRepo(name, githubsim.RepoOptions{Private: true})
	repo.Grant(testenv.Owner, "admin")
	w.Git("push", "--quiet", repo.Dir, "main")
	return repo
}

// repoRequests returns the requests so far, without those that the bot makes as it starts.
func (w *world) repoRequests() []githubsim.Request {
	return slices.DeleteFunc(w.GitHub.Requests(), func(r githubsim.Request) bool { return r.Path == "/app/hook/deliveries" })
}

// adopt puts one of the other examples on main.
func (w *world) adopt(example string) {
	w.copyIn(filepath.Join(w.Module, "examples", example))
	w.Push("Adopt " + example)
}

func (w *world) copyIn(dir string) {
	if err := os.CopyFS(w.Clone, os.DirFS(dir)); err != nil {
		w.t.Fatal(err)
	}
}

// runIn runs the CLI in a directory, with no stage around it.
func runIn(t *testing.T, dir string, args ...string) testenv.Output {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), programs.Path("stateward"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return testenv.Output{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// tally counts the problems that a check of a directory finds, by "SEVERITY RULE" and notices aside. It also returns their messages.
func tally(t *testing.T, dir string) (counts map[string]int, messages string) {
	t.Helper()
	var result struct{ Problems []contract.Problem }
	if err := json.Unmarshal([]byte(runIn(t, dir, "check", "--format", "json").Stdout), &result); err != nil {
		t.Fatal(err)
	}
	counts, lines := map[string]int{}, []string{}
	for _, p := range result.Problems {
		if lines = append(lines, p.String()); p.Severity != contract.Notice {
			counts[string(p.Severity)+" "+p.Rule]++
		}
	}
	return counts, strings.Join(lines, "\n")
}

func writeFile(t *testing.T, file, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// copyOf returns a copy of a directory that a test may change.
func copyOf(t *testing.T, dir string) string {
	t.Helper()
	to := t.TempDir()
	if err := os.CopyFS(to, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return to
}
