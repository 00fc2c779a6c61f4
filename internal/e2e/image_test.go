package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/testenv"
	"github.com/stateward/stateward/internal/testenv/githubsim"
	"github.com/stateward/stateward/internal/testenv/githubsim/runner"
)

// TestTheImage runs what `.ci/image` has built, with nothing of this machine in it but the runner's files.
func TestTheImage(t *testing.T) {
	image := os.Getenv("STATEWARD_TEST_IMAGE")
	if image == "" {
		t.Skip("STATEWARD_TEST_IMAGE is not set")
	}
	w := newWorld(t)
	buildah := func(args ...string) *exec.Cmd {
		cmd := w.Command("buildah", args...)
		cmd.Env = append(cmd.Env, "STORAGE_DRIVER=vfs")
		return cmd
	}
	output := func(args ...string) []byte {
		out, err := buildah(args...).Output()
		if err != nil {
			t.Fatalf("buildah %v: %v", args, err)
		}
		return out
	}
	container := strings.TrimSpace(string(output("from", "--pull-never", image)))
	t.Cleanup(func() { output("rm", container) })
	var inspected struct {
		OCIv1 struct{ Config struct{ Entrypoint []string } }
	}
	if err := json.Unmarshal(output("inspect", container), &inspected); err != nil {
		t.Fatal(err)
	}
	run := func(event githubsim.Event, failOn string) *runner.Result {
		job := w.Job(event)
		job.Inputs["fail-on"] = failOn
		job.Contain = func(step *exec.Cmd, dir string) *exec.Cmd {
			args := []string{"run", "--isolation", "chroot", "--volume", dir + ":" + dir, "--workingdir", step.Dir}
			for _, variable := range step.Env {
				args = append(args, "--env", variable)
			}
			return buildah(slices.Concat(args, []string{container, "--"}, inspected.OCIv1.Config.Entrypoint)...)
		}
		return w.Run(job)
	}

	pull := w.work()
	w.Stateward("skip", "F12", "--by", "owner", "--reason", "not for us")
	w.Push("Skip it")
	pushed := pull.PullRequestEvent("pull_request", "synchronize")
	result := run(pushed, "error")
	wantFail(t, result, "decision-unproven")
	wantPass(t, run(pushed, "never"))

	for _, command := range []string{confirmLine(t, result.Summary), "/defer F10 later"} {
		if result := run(pull.Comment(testenv.Owner, command).Event("created"), "error"); result.ExitCode != 0 {
			t.Fatal(result.Log)
		}
	}
	w.wantStatus("work", "F-010", "deferred")
	wantPass(t, run(pull.PullRequestEvent("pull_request", "synchronize"), "error"))
}
