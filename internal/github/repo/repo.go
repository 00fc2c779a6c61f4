// Package repo is a repository on GitHub as stateward knows it: its settings,
// its integration branch, and who has authority in it.
//
// All of that comes from the default branch and from GitHub's own records.
// Neither a pull request nor a state has any say in whom to trust.
package repo

import (
	"cmp"
	"context"
	"errors"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
)

// A Repo serves one job. It is not safe for concurrent use.
type Repo struct {
	*api.Client
	Formats  contract.Formats
	Language command.Language

	Config       config.Config
	ConfigFaults contract.Problems // if there are any, Config is the default and nobody is an owner
	Integration  string            // the branch that work goes to

	// ReadsTeams says that the token is known to see the teams of the
	// repository's organization. GitHub answers alike for a team that cannot be
	// seen and for someone who is not in it.
	ReadsTeams bool

	permissions map[api.User]string
	owners      map[api.User]bool
}

// Open reads a repository's settings. With inherit, one that has none takes
// those of its owner's repository named .github, if the token can see that.
func Open(ctx context.Context, host api.Host, fullName string, contracts config.NewFormats, inherit bool) (*Repo, error) {
	repo, err := api.Open(ctx, host, fullName)
	if err != nil {
		return nil, err
	}
	s := &Repo{Client: repo, permissions: map[api.User]string{}, owners: map[api.User]bool{}}
	err = s.configure(ctx, repo)
	if err == nil && inherit && !s.Config.Found && s.ConfigFaults == nil {
		err = s.inherit(ctx, host)
	}
	if err != nil {
		return nil, err
	}
	s.Integration = cmp.Or(s.Config.Branch, repo.DefaultBranch)
	s.Formats = contracts(s.Config)
	s.Language = command.NewLanguage(s.Formats, s.Config.RequirePrefix)
	return s, nil
}

// configure takes the settings from a repository's default branch.
func (s *Repo) configure(ctx context.Context, from *api.Client) error {
	tip, err := from.Branch(ctx, from.DefaultBranch)
	if errors.Is(err, contract.ErrNoCommit) {
		return nil
	}
	if err == nil {
		s.Config, s.ConfigFaults, err = config.Load(ctx, tip)
	}
	return err
}

func (s *Repo) inherit(ctx context.Context, host api.Host) error {
	name := s.Owner + "/.github"
	shared, err := api.Open(ctx, host, name)
	if errors.Is(err, api.ErrNotFound) {
		return nil
	}
	if err == nil {
		err = s.configure(ctx, shared)
	}
	for i, p := range s.ConfigFaults { // which are not in a file of this repository
		s.ConfigFaults[i] = config.Invalid.At("", 0, "in the repository %s, %v", name, p)
	}
	return err
}

// Trusts reports whether a branch is the integration branch or the default branch.
func (s *Repo) Trusts(branch string) bool {
	return branch == s.Integration || branch == s.DefaultBranch
}
