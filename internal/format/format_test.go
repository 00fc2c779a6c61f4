package format_test

import (
	"context"
	"maps"
	"testing"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format"
)

// counting is files that count how often each is read.
type counting struct {
	ct.Files
	reads map[string]int
}

func (c counting) Read(ctx context.Context, file contract.Entry) ([]byte, error) {
	c.reads[file.Path]++
	return c.Files.Read(ctx, file)
}

func TestACommitsDocumentsAreLoadedOnce(t *testing.T) {
	snap := counting{ct.Files{}, map[string]int{}}
	for _, example := range []string{"tidepool", "andon", "odd"} {
		maps.Copy(snap.Files, ct.Example(t, example))
	}
	formats := format.For(config.Config{})
	for range 2 {
		if _, err := formats.Citations(t.Context(), snap); err != nil {
			t.Fatal(err)
		}
	}
	report, err := formats.Check(t.Context(), contract.Change{Head: snap, Now: ct.Now})
	if err != nil || len(report.Documents) != 3 {
		t.Fatalf("%d documents, and %v", len(report.Documents), err)
	}
	for _, doc := range report.Documents {
		if snap.reads[doc.Path] != 1 {
			t.Errorf("%s was read %d times", doc.Path, snap.reads[doc.Path])
		}
	}
}

func TestNoTwoFormatsShareANameOrARule(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range format.Descriptions() {
		names := []string{"format " + d.Name}
		for _, r := range d.Rules {
			names = append(names, "rule "+r.ID)
		}
		for _, name := range names {
			if seen[name] {
				t.Errorf("the %s is declared twice", name)
			}
			seen[name] = true
		}
	}
}
