package readiness_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/state"
)

// A project is worked on by agents, and by an owner whose every comment is kept.
type project struct {
	t    *rapid.T
	said map[int64][]contract.Call
}

func (p project) must(err error) {
	if err != nil {
		p.t.Fatal(err)
	}
}

// grow returns the files after some legal acts.
func (p project) grow(files contracttest.Files, most int) contracttest.Files {
	for range rapid.IntRange(0, most).Draw(p.t, "acts") {
		finding := rapid.SampledFrom([]string{"F-002", "F-003", "F-007", "F-012"}).Draw(p.t, "finding")
		act := p.work
		if rapid.Bool().Draw(p.t, "owner") {
			act = p.command
		}
		files = files.With(act(files, finding)...)
	}
	return files
}

func (p project) command(files contracttest.Files, finding string) []contract.Edit {
	id := int64(len(p.said) + 1)
	body := rapid.SampledFrom([]string{
		"/skip @ no", "/unskip @", "/defer @ later", "/undefer @", "/block @ wait", "/unblock @", "/note @ ask first", "/skip @ no\n/unskip @",
		"/note @ " + strings.Repeat("long ", 50), "/pref a b c", "/pref unset a c", "/theme T1 merged --pr 4 --merged-sha abcdef0",
	}).Draw(p.t, "comment")
	p.said[id] = command.NewLanguage(bound(), false).Parse(strings.ReplaceAll(body, "@", finding)).FormatCalls()
	outcome, err := bound().Apply(p.t.Context(), files, contract.Request{Calls: p.said[id], Comment: id, Now: time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)})
	p.must(err)
	return outcome.Edits
}

func (p project) work(files contracttest.Files, finding string) []contract.Edit {
	d, err := readiness.Open(p.t.Context(), files, "")
	p.must(err)
	n := rapid.IntRange(1, 3).Draw(p.t, "variety")
	to, status := rapid.SampledFrom([]state.Status{state.Done, state.Partial, state.Blocked, ""}).Draw(p.t, "goal"), d.State.Item(finding).Status
	u := state.Update{Reason: "stuck", Note: fmt.Sprint("note ", n), Commits: []string{fmt.Sprint("abcdef", n)}, ClearDebt: to == state.Done}
	if to == state.Partial {
		u.Debt = []state.Debt{{What: "errors", Count: n}}
	}
	if route := status.Route(to); route != nil {
		status, u.Verification = route[0], &state.Verification{Command: "make", Result: fmt.Sprint(n)}
	}
	if d.State.SetStatus(state.Stamp{By: state.Agent, Date: fmt.Sprint("2026-12-0", n), Phase: "work"}, finding, status, u) != nil {
		return nil
	}
	edits, err := d.Edits(p.t.Context())
	p.must(err)
	return edits
}

func bound() contract.Formats { return kit.Bind(readiness.Format{}, config.Config{}.SettingsOf) }

func TestAMergePassesTheCheckAgainstEitherSide(t *testing.T) {
	example, err := contracttest.Load("../../../examples/tidepool")
	if err != nil {
		t.Fatal(err)
	}
	proofs, c := 0, bound()
	rapid.Check(t, func(t *rapid.T) {
		p := project{t, map[int64][]contract.Call{}}
		base := p.grow(example, 2)
		squashed := p.grow(base, 2)
		a, b := p.grow(squashed, 4), p.grow(squashed, 4)
		for _, sides := range [][2]contracttest.Files{{a, b}, {b, a}} {
			result, err := c.Merge(t.Context(), contract.Merge{Base: base, Trunk: sides[0], Work: sides[1]})
			if p.must(err); result.Edits == nil { // a conflict, or nothing that git cannot do
				continue
			}
			merged := sides[1].With(result.Edits...)
			recorded, err := c.Citations(t.Context(), merged)
			p.must(err)
			for _, side := range []contracttest.Files{base, a, b} {
				report, err := c.Check(t.Context(), contracttest.Change(side, merged))
				p.must(err)
				for _, problem := range report.Problems {
					if problem.Severity == contract.Error {
						t.Fatal(problem)
					}
				}
				for _, d := range report.Decisions {
					if proofs++; d.Breaches != nil || d.Comment == 0 || !d.MadeBy(p.said) {
						t.Fatalf("this is not proven: %s", d.Summary)
					}
				}
				effects, err := c.Citations(t.Context(), side)
				p.must(err)
				for comment, effect := range effects {
					if now := recorded[comment]; now == "" || !strings.HasPrefix(effect, now) {
						t.Fatalf("comment %d has lost its effect", comment)
					}
				}
			}
		}
	})
	if proofs == 0 {
		t.Error("no merge held a decision")
	}
}
