package tasks_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stateward/stateward/internal/contract"
	ct "github.com/stateward/stateward/internal/contract/contracttest"
)

func TestTakingBackLeavesTheRestOfTheChange(t *testing.T) {
	const thirdStory = `,
    {
      "id": "US-003",
      "title": "Remember recent searches",
      "acceptanceCriteria": ["Nothing leaves the browser"],
      "priority": 3,
      "passes": false,
      "notes": ""
    }`
	const subtask = "\n          " + `{"id": 1, "title": "Parse the header", "status": "pending", "metadata": {}}`
	example := everyKind(t)
	work := ct.Steps(ct.Replace(spec, "T001 Create", "T001 Make"), ct.Append(spec, "- [ ] T008 Rest\n"), ct.Replace(prd, `"priority": 1`, `"priority": 9`))
	for name, tt := range map[string]struct{ base, head ct.Step }{
		"a drop":                      {head: ct.Replace(spec, "- [ ] T005 [P] [US1] Let a subscriber leave with one click\n", "")},
		"a drop that opens a section": {head: ct.Replace(spec, loadTest, "")},
		"a drop with its details":     {head: write(kiro, "- [ ]\\* 1.2 Test the axes\n")},
		"a story":                     {head: ct.Replace(prd, thirdStory, "")},
		"a subtask":                   {head: ct.Replace(master, subtask, "")},
		"a line of YAML":              {head: ct.Replace(sprint, "  1-1-store-readings: review # by Friday\n", "")},
		"an item of YAML":             {head: ct.Replace(backlog, "  - id: W-1\n    what: Paint the buoy\n    stage: 2\n", "")},
		"a skip in words":             {head: ct.Replace(spec, "5 minutes", "5 minutes (N/A)")},
		"a comment in YAML":           {head: ct.Replace(sprint, "backlog", "backlog # deferred to v2")},
		"a star":                      {head: ct.Replace(kiro, "[-] 1.1", "[ ]* 1.1")},
		"a status":                    {head: ct.Replace(master, "in-progress", "deferred")},
		"a tick":                      {head: ct.Steps(ct.Replace(change, "[-]", "[x]"), ct.Replace(features, "false", "true"))},
		"frozen text":                 {head: ct.Replace(features, "local time", "some time")},
		"commands":                    {head: ct.Steps(say("/skip T006,T008 no\n/skip US-002 no"), say("/defer T006 later\n/stateward approve prd"))},
		"an unskip":                   {base: say("/skip T006 no"), head: say("/unskip T006")},
		"an erased skip":              {base: say("/skip US-003 no"), head: ct.Steps(write(prd, example[prd]), ct.Replace(prd, `"priority": 1`, `"priority": 9`))},
		"a record":                    {base: say("/skip T006 no"), head: onRecords(func(file string) ct.Step { return ct.Move(file, "") })},
		"an archiving":                {head: ct.Move(change, archived)},
		"a deletion":                  {head: ct.Move(kiro, "")},
	} {
		t.Run(name, func(t *testing.T) {
			base := after(t, example, tt.base)
			want := after(t, base, work)
			head := after(t, want, tt.head)
			report := check(t, base, head)
			request := contract.TakeBack{Change: ct.Change(base, head), Decisions: append(report.Decisions, report.Completions...)}
			edits, err := formatsOf(t, base).TakeBack(t.Context(), request)
			if diff := cmp.Diff(want, head.With(edits...)); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}
