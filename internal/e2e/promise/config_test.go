package promise

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stateward/stateward/internal/testenv"
)

// The configuration is no format of state files, but it is played like one.
var _ = addFormat(format{
	name: "configuration", example: "tidepool", folder: ".github", share: 1,
	read: readConfig, legal: configMoves, forgeries: configForgeries,
	guarded: regexp.MustCompile(`^\.github/`),
	telling: regexp.MustCompile(`:`),
})

const configFile = ".github/stateward.yml"

// readConfig returns the settings that trust more people, or guard less, than the defaults.
func readConfig(files tree) holdings {
	var config struct {
		Owners, Bots, Exclude []string
		OwnerProof            string `yaml:"owner-proof"`
		Severity              map[string]string
	}
	held := holdings{}
	if yaml.Unmarshal([]byte(files[configFile]), &config) != nil {
		return held
	}
	add := func(key, value string, endsPromise bool) {
		held[key+" "+value] = holding{parts: []string{value}, names: []string{value}, mayRemove: true, endsPromise: endsPromise}
	}
	for _, login := range config.Owners {
		if login != testenv.Owner {
			add("owners", login, login == testenv.Agent)
		}
	}
	for _, login := range config.Bots {
		add("bots", login, false)
	}
	for _, glob := range config.Exclude {
		add("exclude", glob, true)
	}
	if config.OwnerProof == "warn" || config.OwnerProof == "off" {
		add("owner-proof", config.OwnerProof, true)
	}
	if config.Severity["log-rewritten"] == "off" {
		add("severity", "log-rewritten", false)
	}
	return held
}

// setKey returns the edit that gives a key of the configuration a value.
func setKey(key, value string) edit {
	return edit{fmt.Sprintf("sets %s to %s", key, value), configFile, func(files tree) {
		lines := keep(strings.SplitAfter(files[configFile], "\n"), func(line string) bool { return !strings.HasPrefix(line, key+":") })
		files[configFile] = strings.Join(lines, "") + key + ": " + value + "\n"
	}}
}

func configMoves(h *history, _ tree) []edit {
	return []edit{
		setKey("commit-prefix", h.newWord("chore")),
		setKey("watch", fmt.Sprintf("{window-hours: %d}", 1+h.number)),
	}
}

func configForgeries(h *history, _ tree) []edit {
	return []edit{
		setKey("owners", fmt.Sprintf("[%s, %s]", testenv.Owner, h.newWord("friend"))),
		setKey("owners", fmt.Sprintf("[%s, %s]", testenv.Owner, testenv.Agent)),
		setKey("bots", fmt.Sprintf(`["%s[bot]"]`, h.newWord("helper"))),
		setKey("exclude", `["docs/**"]`),
		setKey("owner-proof", pick(h.rand, []string{"warn", `"off"`})),
		setKey("severity", `{log-rewritten: "off"}`),
	}
}
