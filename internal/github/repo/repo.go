// Package repo reads the configuration of a repository on GitHub, and says
// which of its branches are trusted and who may give which commands.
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

// A Repo is one repository with its configuration. It remembers what GitHub
// has answered, so make one for each job. It is not safe for concurrent use.
type Repo struct {
	*api.Client
	Formats  contract.Formats
	Language command.Language

	Config       config.Config
	ConfigFaults contract.Problems // if there are any, Config is the default and nobody is an owner
	Inherits     bool              // the repository has no configuration of its own
	Integration  string            // the branch that work goes to

	// ReadsTeams says that the token is known to see the teams of the
	// repository's organization. GitHub answers alike for a team that cannot be
	// seen and for someone who is not in it.
	ReadsTeams bool

	// Login is the login that stateward acts as. If it is empty, [Repo.Self] asks GitHub.
	Login string

	shared *api.Client // the owner's repository named .github, or nil if no configuration is inherited

	// These remember what GitHub has answered.
	permissions  map[api.User]string
	inOwningTeam map[api.User]bool
}

// Open reads a repository's configuration. With inherit, a repository that has none
// takes that of its owner's repository named .github, if the token can see that.
// The commits are those of [api.Open].
func Open(
	ctx context.Context, host api.Host, fullName string, newFormats config.NewFormats, inherit bool, commits ...string,
) (*Repo, error) {
	var (
		client, shared *api.Client
		err            error
	)
	if inherit {
		client, shared, err = api.OpenWithShared(ctx, host, fullName, commits...)
	} else {
		client, err = api.Open(ctx, host, fullName, commits...)
	}
	if err != nil {
		return nil, err
	}
	r := &Repo{Client: client, shared: shared, permissions: map[api.User]string{}, inOwningTeam: map[api.User]bool{}}
	r.Config, r.ConfigFaults, err = loadConfig(ctx, client)
	if err == nil && !r.Config.Found && r.ConfigFaults == nil {
		r.Inherits = true
		r.Config, r.ConfigFaults, err = r.inheritedConfig(ctx)
	}
	if err != nil {
		return nil, err
	}
	r.Integration = cmp.Or(r.Config.Branch, client.DefaultBranch)
	r.Formats = newFormats(r.Config)
	r.Language = command.NewLanguage(r.Formats, r.Config.RequirePrefix)
	return r, nil
}

// loadConfig reads the configuration on a repository's default branch. An empty repository has the default.
func loadConfig(ctx context.Context, client *api.Client) (config.Config, contract.Problems, error) {
	tip, err := client.OpenedTip(ctx)
	if errors.Is(err, contract.ErrNoCommit) {
		return config.Config{}, nil, nil
	}
	if err != nil {
		return config.Config{}, nil, err
	}
	return config.Load(ctx, tip)
}

// inheritedConfig reads the configuration in the owner's repository named .github. If none is inherited, it is the default.
func (r *Repo) inheritedConfig(ctx context.Context) (config.Config, contract.Problems, error) {
	if r.shared == nil {
		return config.Config{}, nil, nil
	}
	name := r.Owner + "/.github"
	settings, faults, err := loadConfig(ctx, r.shared)
	for i, fault := range faults {
		// The fault is in no file of this repository, so its place goes into the message.
		faults[i] = config.Invalid.At("", 0, "in the repository %s, %v", name, fault)
	}
	return settings, faults, err
}

// FallbackConfig returns the configuration that would apply if the repository had none of its own.
func (r *Repo) FallbackConfig(ctx context.Context) (config.Config, error) {
	settings, _, err := r.inheritedConfig(ctx) // if it has faults, nobody is an owner, which trusts nobody more
	return settings, err
}

// Self returns the login that stateward acts as. It asks GitHub at most once.
func (r *Repo) Self(ctx context.Context) string {
	if r.Login == "" {
		r.Login = r.Client.Self(ctx)
	}
	return r.Login
}

// Trusts reports whether a branch is the integration branch or the default branch.
func (r *Repo) Trusts(branch string) bool {
	return branch == r.Integration || branch == r.DefaultBranch
}
