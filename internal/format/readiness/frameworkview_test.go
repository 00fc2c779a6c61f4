package readiness

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheFrameworksOwnViewsHaveNoFault(t *testing.T) {
	corpus := os.Getenv("STATEWARD_CORPUS")
	if corpus == "" {
		t.Skip("STATEWARD_CORPUS is not set")
	}
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(corpus, "readiness", name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	const service, server = "example-service/readiness-state.example-service", "assistant-server/digital-assistant-server"
	for _, example := range []struct{ label, state, view string }{
		{"example-service", service + ".json", service + ".md"},
		{"example-service", service + ".in-progress.json", service + ".in-progress.md"},
		{"digital-assistant-server", server + stateSuffix, server + viewSuffix},
	} {
		doc := &Document{Label: example.label, data: read(example.state)}
		for _, fault := range frameworkViewFaults(doc.olderState(), viewFile(read(example.view)), "") {
			t.Errorf("%s: %s", example.view, fault)
		}
	}
}
