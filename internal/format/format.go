// Package format lists the formats, and makes them act as one for the engine.
//
// For most methods that is a matter of adding up. Commands need more, since two
// formats may declare the same one, each with arguments of its own. Such a line
// is read once for each, and goes to the format that has what it names.
package format

import (
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/andon"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/odd"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/runstate"
	"github.com/stateward/stateward/internal/format/tasks"
)

// all is the list of formats. In a repository that has no document, the first answers a command that several declare.
func all(c config.Config) set {
	return set{
		kit.Bind(readiness.Format{}, c.SettingsOf),
		kit.Bind(andon.Format{}, c.SettingsOf),
		kit.Bind(odd.Format{}, c.SettingsOf),
		kit.Bind(runstate.Format{}, c.SettingsOf),
		kit.Bind(tasks.Format{}, c.SettingsOf),
	}
}

// For returns all formats as one, with a repository's settings.
// The result remembers what it has read, and is not safe for concurrent use.
func For(c config.Config) contract.Formats { return all(c) }

// Descriptions returns what each format says of itself.
func Descriptions() []contract.Description {
	var descriptions []contract.Description
	for _, f := range all(config.Config{}) {
		descriptions = append(descriptions, f.Describe())
	}
	return descriptions
}

// Rules returns the rules of all formats.
func Rules() []contract.Rule {
	var rules []contract.Rule
	for _, d := range Descriptions() {
		for _, r := range d.Rules {
			r.Format = d.Name
			rules = append(rules, r)
		}
	}
	return rules
}
