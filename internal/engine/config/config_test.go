package config_test

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/schema"
)

func utf16(text string) string {
	var data []byte
	for _, r := range "\ufeff" + text {
		data = binary.LittleEndian.AppendUint16(data, uint16(r))
	}
	return string(data)
}

func TestEveryKeyAsPeopleSaveIt(t *testing.T) {
	const block = `# Who decides.
owners:
  - kim
  - "@acme/leads" # a team
branch: 1.10
owner-proof: off
severity:
  drift: error
  debt-fell: off
commit-prefix: chore(état)
require-prefix: True
`
	want := config.Config{
		Owners: []string{"kim", "acme/leads"}, Branch: "1.10", OwnerProof: "off", CommitPrefix: "chore(état)", RequirePrefix: true,
		Severity: map[string]contract.Severity{"drift": contract.Error, "debt-fell": config.Off},
	}
	for name, text := range map[string]string{
		"plain": block, "BOM": "\ufeff" + block, "CRLF": strings.ReplaceAll(block, "\n", "\r\n"), "UTF-16": utf16(block), "markers": "---\n" + block + "---\n",
		"flow": "{owners: ['@kim', acme/leads], branch: '1.10', owner-proof: 'off',\n severity: {drift: error, debt-fell: off}, commit-prefix: chore(état), require-prefix: true}",
	} {
		got, err := config.Parse([]byte(text))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFilesThatSayNothing(t *testing.T) {
	for _, text := range []string{"", "\ufeff", "# a comment\r\n", "---\n", "{}", "owners:\n#  - kim\nseverity:\n"} {
		if got, err := config.Parse([]byte(text)); err != nil || !cmp.Equal(got, config.Config{}) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, tt := range []struct {
		text string
		line int
		says string
	}{
		{"# c\r\n\r\nowner: [kim]", 3, `did you mean "owners"?`},
		{utf16("branch: dev\nrequire_prefix: true"), 2, `did you mean "require-prefix"?`},
		{"severity:\n  drift: off\n  view-stal: off", 3, `did you mean "view-stale"?`},
		{"severity:\n  drift: fatal", 2, `use one of "error"`},
		{"owner-proof: maybe", 1, `use one of "required"`},
		{"require-prefix: yes", 1, "must be boolean"},
		{"owners: kim", 1, "must be array, so put it in square brackets"},
		{"owners: []", 1, "at least 1"},
		{"owners:\n  - kim\n  - helper[bot]", 3, "a bot cannot be an owner"},
		{"owners:\n  - kim\n  - @lee", 3, "cannot start with @"},
		{"owners:\n\t- kim", 2, "replace the tab"},
		{"branch: --force", 1, "integration branch"},
		{"commit-prefix: |\n  a\n  b", 1, "one line"},
		{"branch: a\nbranch: b", 2, "repeated"},
		{"branch: a\n---\nbranch: b", 2, "second YAML document"},
		{"branch: &b a\ncommit-prefix: *b", 2, "aliases"},
		{"```yaml\nbranch: a\n```", 1, "code fence"},
		{"branch: a\nowners:\u00a0[b]\nowner-proof: warn", 2, "no-break space"},
		{"branch: a\n<<<<<<< ours\nowners: [a]\n=======\nowners: [b]\n>>>>>>> theirs", 2, "conflict markers"},
		{"branch: caf\xe9 au lait", 1, "not UTF-8"},
		{"branch: a\nowner-proof: b: c", 2, "invalid YAML"},
		{"branch: a\ntrue: b", 2, `unknown key "true"`},
		{"branch: a\n[kim]: b", 2, "not a plain name"},
		{"- kim", 1, "must be object"},
	} {
		_, err := config.Parse([]byte(tt.text))
		faults, _ := errors.AsType[schema.Faults](err)
		if len(faults) != 1 || faults[0].Line != tt.line || !strings.Contains(faults[0].Message, tt.says) {
			t.Errorf("%q: got %v, want %q on line %d", tt.text, err, tt.says, tt.line)
		}
	}
}

func TestProofSeverity(t *testing.T) {
	for proof, want := range map[config.Proof]contract.Severity{"": contract.Error, "required": contract.Error, "warn": contract.Warning, "off": config.Off} {
		if got := proof.Severity(); got != want {
			t.Errorf("%q gives %s, want %s", proof, got, want)
		}
	}
}

// oneFile is a snapshot with one entry in .github, whose ID is its content.
type oneFile contract.Entry

func (oneFile) Commit() string { return "" }

func (oneFile) Immutable() bool { return false }

func (oneFile) Find(context.Context, string) ([]string, error) { return nil, nil }

func (f oneFile) List(_ context.Context, dir contract.Entry) ([]contract.Entry, error) {
	if dir.Path == "" {
		return []contract.Entry{{Path: ".github"}}, nil
	}
	return []contract.Entry{contract.Entry(f)}, nil
}

func (oneFile) Read(_ context.Context, e contract.Entry) ([]byte, error) { return []byte(e.ID), nil }

func TestLoad(t *testing.T) {
	for _, tt := range []struct {
		file          oneFile
		branch, fault string
	}{
		{oneFile{Path: config.Path, Kind: contract.File, ID: "branch: dev"}, "dev", ""},
		{oneFile{Path: ".github/other.yml", Kind: contract.File}, "", ""},
		{oneFile{Path: config.Path, Kind: contract.File, ID: "branch: dev\nowners: []"}, "", config.Path + ":2: owners has 0 entries"},
		{oneFile{Path: config.Path, Kind: contract.Symlink}, "", "is a symbolic link"},
		{oneFile{Path: ".github/stateward.yaml", Kind: contract.File}, "", "rename the file"},
	} {
		c, faults, err := config.Load(t.Context(), tt.file)
		if err != nil || c.Branch != tt.branch || (len(faults) > 0) != (tt.fault != "") || len(faults) > 0 && !strings.Contains(faults.Error(), tt.fault) {
			t.Errorf("%+v: got %+v, %v, %v", tt.file, c, []contract.Problem(faults), err)
		}
	}
}

// A file gives settings, or faults.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"owners: [a, b/c]\nwatch:\n  window-hours: 3\n", "\ufeffbranch: 1.0\r\n", "a: &x [*x]", "? [a]\n: b\n---\nc: d", "severity: {drift: off,"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := config.Parse(data); err != nil && !errors.As(err, new(schema.Faults)) {
			t.Errorf("%v is no fault of the file", err)
		}
	})
}

func TestBots(t *testing.T) {
	for text, want := range map[string][]string{
		"branch: main\n": nil,
		"bots: []\n":     {},
		"bots:\n  - github-actions[bot]\n  - ward\n  - '@other'\n": {"github-actions[bot]", "ward[bot]", "other[bot]"},
	} {
		c, err := config.Parse([]byte(text))
		if err != nil || !slices.Equal(c.Bots, want) || (c.Bots == nil) != (want == nil) {
			t.Errorf("%q gives %#v and %v, want %#v", text, c.Bots, err, want)
		}
	}
}
