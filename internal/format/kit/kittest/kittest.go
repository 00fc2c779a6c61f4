// Package kittest connects a format to the tests of package contracttest.
package kittest

import (
	"testing"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/contract/contracttest"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/kit"
)

// Bind returns a format with the settings in the text of a configuration, which may be empty.
func Bind[Docs any](t testing.TB, format contract.Format[Docs], configuration string) kit.Bound {
	t.Helper()
	settings, err := config.Parse([]byte(configuration))
	if err != nil {
		t.Fatal(err)
	}
	return kit.Bind(format, settings.SettingsOf)
}

// RunSuite runs the tests that every format must pass. It fills in the suite's Description, New and Parse.
func RunSuite[Docs any](t *testing.T, format contract.Format[Docs], suite contracttest.Suite) {
	suite.Description = format.Describe()
	suite.New = func() contract.Formats { return Bind(t, format, suite.Example[config.Path]) }
	language := command.NewLanguage(suite.New(), false)
	suite.Parse = func(comment string) []contract.Call { return language.Parse(comment).FormatCalls() }
	suite.Run(t)
}
