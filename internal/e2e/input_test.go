package e2e

import (
	"cmp"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/testenv"
)

func TestFilesAsTheyAreSaved(t *testing.T) {
	w := newWorld(t)
	const settings = ".github/stateward.yml"
	w.Write(settings, "branch: main\nseverity:\n  drift: off\n")
	w.Push("Configure")
	ways := maps.Clone(contracttest.Saved)
	ways["sorted and with tabs"] = func(s string) string {
		if !json.Valid([]byte(s)) {
			return s
		}
		data, _ := json.MarshalIndent(decoded(t, s), "", "\t")
		return string(data)
	}
	const same = "Check passed: no problems"
	for file, exceptions := range map[string]map[string]string{
		settings:          {},
		testenv.StatePath: {"with a byte order mark": "save it as UTF-8 without BOM"},
		testenv.ViewPath:  {"with trailing spaces": "by hand or by a formatter"},
		testenv.ReportPath: {
			"with CRLF": "[report-line-ends]\ntidepool", "with a byte order mark": "gained a byte order mark", "without a last newline": "edited or reformatted",
			"with trailing spaces": "edited or reformatted", "sorted and with tabs": "edited or reformatted",
		},
	} {
		clean := w.Read(file)
		for way, save := range ways {
			w.Write(file, save(clean))
			w.Push("Save " + way)
			if out, want := w.Try("check").Stdout, cmp.Or(exceptions[way], same); !strings.Contains(out, want) {
				t.Errorf("%s %s: want %q in:\n%s", file, way, want, out)
			}
		}
		w.Write(file, clean)
	}
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" || *racePrograms {
		t.Skip("only Linux counts a Go program's heap as data, and the race detector needs more")
	}
	const mib = 1 << 20
	many := strings.Repeat
	for _, tt := range []struct{ example, file, content, says string }{
		{"tidepool", testenv.StatePath, many(" ", 8*mib+1), "over the limit of 8 MiB"},
		{"tidepool", testenv.StatePath, many("[", mib), "nested more than 100 deep"},
		{"tidepool", testenv.StatePath, "[" + many("0,", 3*mib) + "0]", "too many values"},
		{"tidepool", testenv.StatePath, "[" + many("["+many("0,", 999)+"0],", 3000) + "0]", "too many values"},
		{"tidepool", testenv.ViewPath, many("\n", 16*mib) + ".", "too long to be a view"},
		{"tidepool", ".github/stateward.yml", many("[", mib), "max depth"},
		{"tidepool", ".github/stateward.yml", "a: &a [x, x]\nb: [*a, *a]", "no YAML aliases"},
		{"andon", andonLog, many("\n", 8*mib), "over 200000 lines"},
		{"andon", andonLog, many("### Note\n", 20_001), "20001 entries, and the limit is 20000"},
		{"andon", redEvidence, "---\na: " + many("[ ", mib/4) + "\n---\n", "front matter has over 64 KiB"},
		{"odd", oddFile, many("## Goal\n", 10_001), "over 10000 lines"},
		{"runs", "runs/RUN-2026-11-02-almanac-01/run-state.md", many("a", mib+1), "over the limit of 1 MiB"},
	} {
		dir := copyOf(t, filepath.Join(programs.Module, "examples", tt.example))
		writeFile(t, filepath.Join(dir, tt.file), tt.content)
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 262144 && exec "$0" check`, programs.Path("stateward"))
		cmd.Dir = dir
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), tt.says) {
			t.Errorf("%s: want %q in:\n%.500s", tt.file, tt.says, out)
		}
	}
}
