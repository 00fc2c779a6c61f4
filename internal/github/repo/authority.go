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

// A Misconfiguration is the error for a configuration from which nobody can
// tell who the owners are. It does not say that the person is no owner.
type Misconfiguration string

// Error gives the cause and the remedy.
func (m Misconfiguration) Error() string { return string(m) }

// Repairers is the role of those who may confirm the repair of the configuration:
// the admins while it is not valid, and otherwise the owners.
const Repairers contract.Role = "repairers"

// Authorize returns nil if a comment's author has a role and wrote it in
// person. Otherwise the error is a [Denial], a [Misconfiguration], or
// GitHub's. The comment's author_association decides nothing.
func (r *Repo) Authorize(ctx context.Context, c api.Comment, role contract.Role) error {
	switch {
	case c.User.Login == "":
		return Denial("its author's account no longer exists")
	case c.User.IsBot():
		return Denial(c.User.Login + " is a bot, and a bot is never an owner")
	case role == contract.Writers:
		return r.requireWriter(ctx, c.User)
	case c.App != nil:
		return Denial(fmt.Sprintf("the App %s posted it for %s, and an App is never an owner", c.App.Slug, c.User.Login))
	case role == Repairers && len(r.ConfigFaults) > 0:
		return r.requireAdmin(ctx, c.User)
	}
	return r.requireOwner(ctx, c.User)
}

// requireWriter accepts anyone who may push, and any owner.
func (r *Repo) requireWriter(ctx context.Context, user api.User) error {
	permission, err := r.permission(ctx, user)
	if err != nil || permission == "admin" || permission == "write" {
		return err
	}
	err = r.requireOwner(ctx, user)
	if errors.As(err, new(Denial)) || errors.As(err, new(Misconfiguration)) {
		return Denial(user.Login + " has no write access here")
	}
	return err
}

func (r *Repo) requireAdmin(ctx context.Context, user api.User) error {
	permission, err := r.permission(ctx, user)
	if err != nil || permission == "admin" {
		return err
	}
	return Denial(user.Login + " is not an owner: that takes admin permission here")
}

func (r *Repo) requireOwner(ctx context.Context, user api.User) error {
	isUser := func(owner string) bool { return strings.EqualFold(owner, user.Login) }
	switch {
	case len(r.ConfigFaults) > 0:
		return Misconfiguration(fmt.Sprintf("the owners are unknown until the configuration on %s is mended (%v)",
			r.DefaultBranch, r.ConfigFaults))
	case len(r.Config.Owners) == 0:
		return r.requireAdmin(ctx, user)
	case slices.ContainsFunc(r.Config.Owners, isUser):
		return nil
	}
	member, known := r.inOwningTeam[user]
	if !known {
		var err error
		if member, err = r.askTeams(ctx, user); err != nil {
			return err
		}
		r.inOwningTeam[user] = member
	}
	if !member {
		return Denial(fmt.Sprintf("%s is not among the owners that %s lists", user.Login, config.Path))
	}
	return nil
}

// permission returns a user's permission in the repository, such as "write".
func (r *Repo) permission(ctx context.Context, user api.User) (_ string, err error) {
	if r.permissions[user] == "" {
		r.permissions[user], err = r.Permission(ctx, user)
	}
	return r.permissions[user], err
}

// askTeams reports whether a user is in one of the teams among the owners.
// If the token cannot tell, the error is a [Misconfiguration].
func (r *Repo) askTeams(ctx context.Context, user api.User) (bool, error) {
	var unreadable error
	for _, owner := range r.Config.Owners {
		org, team, isTeam := strings.Cut(owner, "/")
		if !isTeam {
			continue
		}
		member, err := r.InTeam(ctx, org, team, user)
		switch {
		case member:
			return true, nil
		case err != nil && !errors.Is(err, api.ErrForbidden):
			return false, err
		case err != nil || !r.ReadsTeams || !strings.EqualFold(org, r.Owner):
			unreadable = Misconfiguration(fmt.Sprintf(unreadableTeam, config.Path, owner))
		}
	}
	return false, unreadable
}

const unreadableTeam = "%s names the team %s, and this token cannot tell who is in it (GITHUB_TOKEN never can); " +
	"list the owners by login, or use an App of that organization that may read members"

// OwnedByAdmins returns the repository as if its admins were the owners. It is only
// for judging who has confirmed the repair of a configuration that is not valid.
func (r *Repo) OwnedByAdmins() *Repo {
	copied := *r
	copied.Config.Owners, copied.ConfigFaults = nil, nil
	return &copied
}
