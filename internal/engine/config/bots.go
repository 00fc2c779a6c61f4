package config

import (
	"slices"
	"strings"
)

// Bots is the setting that lists the other bots whose comments count as stateward's own.
// Each login ends in [bot]. It is nil if it is not set.
type Bots []string

// Lists reports whether the setting names a bot.
func (b Bots) Lists(login string) bool {
	return slices.ContainsFunc(b, func(listed string) bool { return strings.EqualFold(listed, login) })
}

// Admits reports whether a bot's comment on a pull request may be stateward's: the
// setting lists the bot or is not set, and the bot did not open that pull request.
func (b Bots) Admits(login, pullAuthor string) bool {
	return (b == nil || b.Lists(login)) && login != pullAuthor
}
