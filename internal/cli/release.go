package cli

import (
	"github.com/spf13/cobra"

	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/readiness/audit"
	"github.com/stateward/stateward/state"
)

// versions says which release made a report, which release this tool is, and how the two compare.
type versions struct {
	Report   state.Tool     `json:"report"`
	Tools    state.Tool     `json:"tools"`
	Relation audit.Relation `json:"relation"`
}

func (v *invocation) versionsOf(r *audit.Report, tools state.Tool) versions {
	if r.Relation() != audit.Same {
		v.warn("the report was made by release %s, and this tool is %s; it is read as it is", r.MadeBy().Release, tools.Release)
	}
	return versions{r.MadeBy(), tools, r.Relation()}
}

// withAllowNewerFlag adds --allow-newer, which [invocation.parseReport] heeds.
func (v *invocation) withAllowNewerFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&v.allowNewer, "allow-newer", false,
		"accept a report from a later release of the framework, if it fits a known schema")
	return cmd
}

// parseReport reads the report in a file. It refuses one from a newer release, unless that is allowed.
func (v *invocation) parseReport(file string, data []byte) (*audit.Report, error) {
	report, err := readiness.ParseReport(file, data)
	if err == nil && !v.allowNewer {
		err = readiness.CheckRelease(file, report)
	}
	return report, err
}
