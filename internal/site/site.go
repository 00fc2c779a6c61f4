// Package site is a repository on GitHub as stateward knows it: its settings,
// its integration branch, and who has authority in it.
//
// All of that comes from the default branch and from GitHub's own records.
// Neither a pull request nor a state has any say in whom to trust.
package site

import (
	"cmp"
	"context"
	"errors"

	"github.com/stateward/stateward/internal/command"
	"github.com/stateward/stateward/internal/config"
	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/hub"
)

// A Site serves one job. It is not safe for concurrent use.
type Site struct {
	*hub.Repo
	Contract contract.Contract
	Language command.Language

	Config       config.Config
	ConfigFaults contract.Problems // if there are any, Config is the default and nobody is an owner
	Integration  string            // the branch that work goes to

	// ReadsTeams says that the token is known to see the teams of the
	// repository's organization. GitHub answers alike for a team that cannot be
	// seen and for someone who is not in it.
	ReadsTeams bool

	permissions map[hub.User]string
	owners      map[hub.User]bool
}

// Open reads a repository's settings.
func Open(ctx context.Context, host hub.Host, fullName string, c contract.Contract) (*Site, error) {
	repo, err := hub.Open(ctx, host, fullName)
	if err != nil {
		return nil, err
	}
	s := &Site{Repo: repo, Contract: c, permissions: map[hub.User]string{}, owners: map[hub.User]bool{}}
	tip, err := repo.Branch(ctx, repo.DefaultBranch)
	if err == nil {
		s.Config, s.ConfigFaults, err = config.Load(ctx, tip)
	}
	if err != nil && !errors.Is(err, contract.ErrNoCommit) {
		return nil, err
	}
	s.Integration = cmp.Or(s.Config.Branch, repo.DefaultBranch)
	s.Language = command.NewLanguage(c, s.Config.RequirePrefix)
	return s, nil
}

// Trusts reports whether a branch is the integration branch or the default branch.
func (s *Site) Trusts(branch string) bool {
	return branch == s.Integration || branch == s.DefaultBranch
}
