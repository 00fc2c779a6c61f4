package command

import "github.com/stateward/stateward/internal/contract"

// OwnersCommand returns the first command in a comment that only an owner may give, and reports whether there is one.
// A command with a mistake in it counts too. One that is only quoted or mentioned does not, even if it would get a hint.
func (l Language) OwnersCommand(body string) (contract.Command, bool) {
	for _, line := range readComment(body).commands {
		if command, _, _ := l.parseLine(line); command.Who == contract.Owners {
			return command, true
		}
	}
	return contract.Command{}, false
}
