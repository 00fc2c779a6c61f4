package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stateward/stateward/internal/engine/output"
)

// A manifest describes a command for a program that wants to call it.
type manifest struct {
	Usage    string         `json:"usage"`
	Summary  string         `json:"summary"`
	Flags    []flagManifest `json:"flags"`
	Commands []manifest     `json:"commands,omitempty"`
}

type flagManifest struct {
	Name    string `json:"name"`
	Value   string `json:"value,omitempty"` // a placeholder, if it takes one
	Summary string `json:"summary"`
}

func (v *invocation) describe(root *cobra.Command) error {
	return v.print(output.Marshal(manifestOf(root)))
}

func manifestOf(cmd *cobra.Command) manifest {
	m := manifest{Usage: cmd.UseLine(), Summary: cmd.Short}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, summary := pflag.UnquoteUsage(f)
		m.Flags = append(m.Flags, flagManifest{"--" + f.Name, value, summary})
	})
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			m.Commands = append(m.Commands, manifestOf(sub))
		}
	}
	return m
}

// flagValues returns the text of each flag that was given.
func flagValues(cmd *cobra.Command) (values []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = append(values, list.GetSlice()...)
		} else {
			values = append(values, f.Value.String())
		}
	})
	return values
}
