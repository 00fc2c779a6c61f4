package render_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stateward/stateward/schema"
	"github.com/stateward/stateward/state"
)

// corpus returns the n states in a folder of the corpus, and the view of each.
func corpus(t *testing.T, folder, pattern string, n int) (states, views [][]byte) {
	t.Helper()
	root := os.Getenv("STATEWARD_CORPUS")
	if root == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	names, err := filepath.Glob(filepath.Join(root, "readiness", folder, pattern))
	if len(names) != n {
		t.Fatalf("found %q (%v), want %d states", names, err, n)
	}
	for _, name := range names {
		states = append(states, read(t, name))
		views = append(views, read(t, strings.NewReplacer("-state.json", "-STATE.md", ".json", ".md").Replace(name)))
	}
	return states, views
}

func TestTheFrameworksExamples(t *testing.T) {
	states, views := corpus(t, "example-service", "readiness-state.*.json", 2)
	for i, data := range states {
		s, err := state.Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		kept, _ := s.Encode()
		written, _ := schema.Marshal(s, nil)
		if !bytes.Equal(kept, data) || !bytes.Equal(written, data) {
			t.Errorf("state %d does not come back byte for byte", i)
		}
		checkVerify(t, "its own view", s, string(views[i]), "")
		checkVerify(t, "the other state's view", s, string(views[1-i]), "line ")
	}
}

func TestARealRunOfVersion01(t *testing.T) {
	states, views := corpus(t, "assistant-server", "*-state.json", 1)
	_, err := state.Parse(states[0])
	if v, ok := errors.AsType[*state.VersionError](err); !ok || v.Found != "0.1" {
		t.Errorf("Parse: %v, want a refusal of 0.1", err)
	}
	s, err := state.Upgrade(states[0], func(string) (state.Tool, string, error) {
		return state.Tool{Release: "0.2.0"}, strings.Repeat("0", 64), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	checkVerify(t, "its view", s, string(views[0]), "")
}
