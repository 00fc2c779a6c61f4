package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
)

// A Denial is the error for a comment whose author lacks a role.
type Denial string

// Error says why.
func (d Denial) Error() string { return string(d) }

// A Misconfiguration is the error for when the settings do not let anyone
// tell who the owners are. It is never a verdict on a person.
type Misconfiguration string

// Error gives the cause and the remedy.
func (m Misconfiguration) Error() string { return string(m) }

// Authorize returns nil if a comment's author has a role and wrote it in
// person. Otherwise the error is a [Denial], a [Misconfiguration], or
// GitHub's. The comment's author_association decides nothing.
func (s *Repo) Authorize(ctx context.Context, c api.Comment, role contract.Role) error {
	switch {
	case c.User.Login == "":
		return Denial("its author's account no longer exists")
	case c.User.IsBot():
		return Denial(c.User.Login + " is a bot, and a bot is never an owner")
	case c.App != nil && role == contract.Owners:
		return Denial(fmt.Sprintf("the App %s posted it for %s, and an App is never an owner", c.App.Slug, c.User.Login))
	}
	if role == contract.Writers {
		if permission, err := s.permission(ctx, c.User); err != nil || permission == "admin" || permission == "write" {
			return err
		}
	}
	owner, err := s.isOwner(ctx, c.User)
	_, unknowable := errors.AsType[Misconfiguration](err)
	switch {
	case owner, err != nil && (role == contract.Owners || !unknowable):
		return err
	case role == contract.Writers:
		return Denial(c.User.Login + " has no write access here")
	case len(s.Config.Owners) > 0:
		return Denial(fmt.Sprintf("%s is not among the owners that %s lists", c.User.Login, config.Path))
	}
	return Denial(c.User.Login + " is not an owner: that takes admin permission here")
}

func (s *Repo) permission(ctx context.Context, u api.User) (_ string, err error) {
	if s.permissions[u] == "" {
		s.permissions[u], err = s.Permission(ctx, u)
	}
	return s.permissions[u], err
}

func (s *Repo) isOwner(ctx context.Context, u api.User) (bool, error) {
	switch {
	case len(s.ConfigFaults) > 0:
		return false, Misconfiguration(fmt.Sprintf("the owners are unknown until the configuration on %s is mended (%v)", s.DefaultBranch, s.ConfigFaults))
	case len(s.Config.Owners) == 0:
		permission, err := s.permission(ctx, u)
		return permission == "admin", err
	case slices.ContainsFunc(s.Config.Owners, func(owner string) bool { return strings.EqualFold(owner, u.Login) }):
		return true, nil
	}
	if owner, ok := s.owners[u]; ok {
		return owner, nil
	}
	owner, err := s.inOwningTeam(ctx, u)
	if err == nil {
		s.owners[u] = owner
	}
	return owner, err
}

func (s *Repo) inOwningTeam(ctx context.Context, u api.User) (bool, error) {
	var unreadable error
	for _, owner := range s.Config.Owners {
		org, team, ok := strings.Cut(owner, "/")
		if !ok {
			continue
		}
		member, err := s.InTeam(ctx, org, team, u)
		switch {
		case member:
			return true, nil
		case err != nil && !errors.Is(err, api.ErrForbidden):
			return false, err
		case err != nil || !s.ReadsTeams || !strings.EqualFold(org, s.Owner):
			unreadable = Misconfiguration(fmt.Sprintf("%s names the team %s, and this token cannot tell who is in it (GITHUB_TOKEN never can); "+
				"list the owners by login, or use an App of that organization that may read members", config.Path, owner))
		}
	}
	return false, unreadable
}
