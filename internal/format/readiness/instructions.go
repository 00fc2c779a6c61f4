package readiness

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/textfile"
)

// Two instructions lead an agent to a state: the README of its folder, and
// a line in AGENTS.md that names its view.

const readme = `# Readiness work

This folder tracks what is being done about an audit of how well coding agents can work here.

| File | What it is |
| --- | --- |
| ` + "`*" + viewSuffix + "`" + ` | The page to read: progress, preferences and skips. It is generated. |
| ` + "`*" + stateSuffix + "`" + ` | The data behind that page. Change it with the ` + "`stateward`" + ` command, not by hand. |

Skipping or deferring a finding and setting a preference are the owner's decisions.
An agent that needs one stops and asks.
`

func (d *Document) agentsLine() string {
	return fmt.Sprintf("Read `%s` before you plan work: its preferences bind you, and the owner's skips are final.", d.ViewPath)
}

// missingInstructions returns the edits that add what is not there.
func (d *Document) missingInstructions(ctx context.Context) ([]contract.Edit, error) {
	var edits []contract.Edit
	if e, err := contract.Follow(ctx, d.snap, readmePath); errors.Is(err, contract.ErrMissing) {
		edits = append(edits, contract.Edit{Path: e.Path, Data: []byte(readme)})
	} else if err != nil {
		return nil, refuseUnusable(readmePath, err)
	}

	e, data, err := contract.ReadText(ctx, d.snap, agentsPath, maxAgents)
	if err != nil && !errors.Is(err, contract.ErrMissing) {
		return nil, refuseUnusable(agentsPath, err)
	}
	if line, _ := newAgentsFile(e.Path, data).findViewLine(d); line == 0 {
		edits = append(edits, textfile.AppendInstructions(e.Path, data, d.agentsLine()))
	}
	return edits, nil
}

func (d *Document) checkInstructions(ctx context.Context) (contract.Problems, error) {
	var found contract.Problems
	if e, err := contract.Follow(ctx, d.snap, readmePath); contract.IsUnusable(err) || err == nil && e.Kind != contract.File {
		found = append(found, readmeMissing.At(path.Join(path.Dir(d.Path), "README.md"), 1,
			"the state's folder has no README.md to say what its files are; run `stateward upgrade`, which adds one"))
	} else if err != nil {
		return nil, err
	}

	e, data, err := contract.ReadText(ctx, d.snap, agentsPath, maxAgents)
	if contract.IsUnusable(err) {
		return append(found, agentsLine.At(agentsPath, 1,
			"%s %v, so no agent is told about the state; make it a file with this line: %s",
			agentsPath, err, d.agentsLine())), nil
	}
	if err != nil {
		return nil, err
	}
	switch line, final := newAgentsFile(e.Path, data).findViewLine(d); {
	case line == 0:
		found = append(found, agentsLine.At(e.Path, 1,
			"no line tells agents about the state; add this one, outside any HTML: %s", d.agentsLine()))
	case !final:
		found = append(found, agentsFinality.At(e.Path, line,
			"this names the view, but does not say that the owner's skips are final; add those words"))
	}
	return found, nil
}
