package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/check"
	"github.com/stateward/stateward/internal/engine/command"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/github/api"
	"github.com/stateward/stateward/internal/github/receipt"
	"github.com/stateward/stateward/internal/github/repo"
)

// gitHub is what a search needs of a repository. The methods are documented in the packages api and repo.
type gitHub interface {
	conversations
	commits
	accounts
}

type conversations interface {
	Comment(ctx context.Context, id int64) (api.Comment, error)
	Comments(ctx context.Context, thread int) ([]api.Comment, error)
	Edited(ctx context.Context, c api.Comment) (bool, error)
	Pull(ctx context.Context, number int) (api.Pull, error)
	PullHistory(ctx context.Context, number int, head string) (api.PullHistory, error)
	PullsWith(ctx context.Context, sha string) ([]api.Pull, error)
}

type commits interface {
	contract.Repository
	CommitsBetween(ctx context.Context, base, head contract.Snapshot) ([]string, error)
	Versions(ctx context.Context, tip contract.Snapshot, paths []string, since time.Time) ([]api.Version, error)
	MadeBy(ctx context.Context, sha string) (api.User, error)
}

type accounts interface {
	Authorize(ctx context.Context, c api.Comment, role contract.Role) error
	Self(ctx context.Context) string
}

// settings are those of the repository.
type settings struct {
	formats  contract.Formats
	language command.Language
	config   config.Config
	trusted  []string // the names of the trusted branches
}

// A search looks for the proofs of one change. It remembers what GitHub has told it.
type search struct {
	settings
	github gitHub
	change contract.Change
	pushed bool // the change has happened already, so only its rewrites need a proof
	claims []*claim

	// own holds the pull request and those that were merged into its branch.
	// closed holds the earlier pull requests from the same branch that were never merged.
	own, closed []*thread

	before int64               // people's comments count only if their ids are lower
	lists  map[string][]string // the members of each known list, by its code

	completions []check.Decision    // each becomes a claim if an owner has rejected it
	reductions  []receipt.Reduction // of earlier comments' effects, oldest first

	threads   map[int]*thread
	branches  []*branch                    // nil until they are needed
	citations map[string]map[int64]string  // by commit
	decided   map[string][]check.Decision  // by the commits on both sides of a change
	subjects  map[int64][]contract.Subject // what each comment's calls would decide at the head
}

// A claim is a decision while its proof is being looked for.
type claim struct {
	check.Decision
	offers []offer // at most one command, and then at most one confirmation
	proof  *offer  // the one that counts, if the search has found it

	code string // empty until it is needed
}

// Code returns the decision's code. It keeps that digest, since each claim is weighed against all the others.
func (c *claim) Code() string {
	if c.code == "" {
		c.code = c.Decision.Code()
	}
	return c.code
}

// An offer is a comment that proves a decision, unless something has happened since.
type offer struct {
	comment
	isCommand bool
	warnings  []contract.Problem
}

func newSearch(github gitHub, settings settings, change contract.Change, decisions []check.Decision) *search {
	s := &search{
		settings: settings, github: github, change: change, before: noLimit,
		lists:     make(map[string][]string),
		threads:   make(map[int]*thread),
		citations: make(map[string]map[int64]string),
		decided:   make(map[string][]check.Decision),
		subjects:  make(map[int64][]contract.Subject),
	}
	for _, d := range decisions {
		if d.IsCompletion {
			s.completions = append(s.completions, d)
		} else {
			s.claims = append(s.claims, &claim{Decision: d})
		}
	}
	return s
}

func (s *search) decisions() []check.Decision {
	var decisions []check.Decision
	for _, c := range s.claims {
		decisions = append(decisions, c.Decision)
	}
	return decisions
}

// unproven returns the claims that still need a proof.
func (s *search) unproven() []*claim {
	return slices.DeleteFunc(slices.Clone(s.claims), func(c *claim) bool { return c.Proof != "" || s.pushed && !c.Fails() })
}

// weighAll proves each claim that has an offer which still counts, and gives the others a doubt.
func (s *search) weighAll(ctx context.Context) error {
	overruled := make(map[*claim]offer)
	for _, c := range s.unproven() {
		for _, o := range c.offers {
			reason, err := s.tamperedSince(ctx, o.comment)
			if reason == "" && err == nil {
				reason, err = s.rejectedSince(ctx, c, o)
			}
			if err != nil {
				return err
			}
			if reason == "" {
				if reason, err = s.overruled(ctx, c, o); err != nil {
					return err
				}
				overruled[c] = o
			}
			if reason == "" {
				c.accept(o)
				break
			}
			c.doubt(o, reason)
		}
	}
	for _, c := range s.unproven() {
		if o, ok := overruled[c]; ok && s.isBuiltOn(c, o) {
			c.accept(o)
		}
	}
	return nil
}

// overruled says which later word of an owner overrules an offer, or returns "" if none does.
func (s *search) overruled(ctx context.Context, c *claim, o offer) (string, error) {
	if c.IsNote {
		return "", nil // no decision is contrary to a remark
	}
	rules := []func(context.Context, *claim, offer) (string, error){s.overruledByConfirmation}
	if !s.pushed {
		rules = append(rules, s.overruledInSeries, s.overruledByCommand, s.overruledOnBranch)
	}
	for _, rule := range rules {
		if reason, err := rule(ctx, c, o); reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}

func (c *claim) accept(o offer) {
	c.proof, c.Doubt, c.Warnings = &o, "", o.warnings
	if o.isCommand {
		c.Proof = "a command of " + o.User.Login
	} else {
		c.Proof = "confirmed by " + o.User.Login
	}
}

// doubt records why an offer proves nothing, and the way out.
func (c *claim) doubt(o offer, reason string) {
	if o.isCommand {
		c.Doubt = fmt.Sprintf("it cites comment %d, but %s, so an owner must confirm it", o.ID, reason)
	} else {
		c.Doubt = fmt.Sprintf("comment %d confirms it, but %s, so an owner must confirm it in a new comment", o.ID, reason)
	}
}

// cited returns the comments that a snapshot cites, with their fingerprints. The snapshot may be nil.
func (s *search) cited(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	if snap == nil {
		return map[int64]string{}, nil
	}
	if known, ok := s.citations[snap.Commit()]; ok {
		return known, nil
	}
	found, err := s.formats.Citations(ctx, snap)
	if err == nil {
		s.citations[snap.Commit()] = found
	}
	return found, err
}

// decidedBetween returns the decisions on the way from one commit to another.
func (s *search) decidedBetween(ctx context.Context, from, to contract.Snapshot) ([]check.Decision, error) {
	if from == nil || from.Commit() == to.Commit() {
		return nil, nil
	}
	key := from.Commit() + ".." + to.Commit()
	if known, ok := s.decided[key]; ok {
		return known, nil
	}
	change := contract.Change{Repo: s.github, Base: from, Head: to, Proposed: true, Now: s.change.Now}
	found, err := check.Decisions(ctx, s.formats, change)
	if err == nil {
		s.decided[key] = found
	}
	return found, err
}

// decidedSinceParting returns the decisions that a commit has made since it parted from another.
func (s *search) decidedSinceParting(ctx context.Context, other, commit contract.Snapshot) ([]check.Decision, error) {
	parting, err := s.github.MergeBase(ctx, other, commit)
	if errors.Is(err, contract.ErrNoCommit) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.decidedBetween(ctx, parting, commit)
}

// notFromOwner says why a comment's author is no owner, or returns "" if they are one.
func (s *search) notFromOwner(ctx context.Context, c api.Comment) (string, error) {
	err := s.github.Authorize(ctx, c, contract.Owners)
	_, denied := errors.AsType[repo.Denial](err)
	_, misconfigured := errors.AsType[repo.Misconfiguration](err)
	if denied || misconfigured {
		return err.Error(), nil
	}
	return "", err
}

// notOwnersWords says why a comment is not what an owner wrote, or returns "" if it is.
func (s *search) notOwnersWords(ctx context.Context, c comment) (string, error) {
	if reason, err := s.notFromOwner(ctx, c.Comment); reason != "" || err != nil {
		return reason, err
	}
	edited, err := s.edited(ctx, c.thread, c.Comment)
	if edited {
		return "it has been edited, or has come with an issue from another repository, and anyone with write access can do either", nil
	}
	return "", err
}

// unfit says why a comment can prove nothing at all, or returns "" if it may prove something.
func (s *search) unfit(ctx context.Context, c comment) (string, error) {
	if reason, err := s.notOwnersWords(ctx, c); reason != "" || err != nil {
		return reason, err
	}
	if slices.ContainsFunc(c.replies(), isRefusal) {
		return "it was refused at the time", nil
	}
	return "", nil
}
