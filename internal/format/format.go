// Package format joins every kind of state file into one contract, which is
// all that the engines see.
//
// Checking is a matter of adding up. Commands need more, since two contracts
// may declare the same one, each with arguments of its own. Such a line is read
// once for each, and goes to the contract that has what it names.
package format

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
	"github.com/stateward/stateward/internal/format/andon"
	"github.com/stateward/stateward/internal/format/odd"
	"github.com/stateward/stateward/internal/format/readiness"
	"github.com/stateward/stateward/internal/format/runstate"
)

// A member is a contract that can work beside others.
type member interface {
	contract.Checker

	// Name is one word, unlike that of any other member.
	Name() string

	// Rules returns its rules, in the order of the reference.
	Rules() []contract.Rule
}

// A commander is a member that takes commands.
type commander interface {
	member
	contract.Commander

	// Present reports whether a snapshot has any of its documents, valid or not.
	Present(ctx context.Context, snap contract.Snapshot) (bool, error)

	// Has reports whether a snapshot has what a call names. It is only asked
	// about commands that another member declares too.
	Has(ctx context.Context, snap contract.Snapshot, call contract.Call) (bool, error)
}

// A set is contracts that act as one. The first speaks where none has a document.
type set []member

func all(c config.Config) set {
	return set{
		readiness.Contract{},
		andon.Contract{Config: c.Andon},
		odd.Contract{Config: c.ODD},
		runstate.Contract{Config: c.Run},
	}
}

// For returns all contracts as one, with a repository's settings.
func For(c config.Config) contract.Formats { return all(c) }

// Rules returns the rules of all contracts.
func Rules() (rules []contract.Rule) {
	for _, m := range all(config.Config{}) {
		for _, r := range m.Rules() {
			r.Format = m.Name()
			rules = append(rules, r)
		}
	}
	return rules
}

// Check implements [contract.Formats].
func (s set) Check(ctx context.Context, change contract.Change) (sum contract.Report, _ error) {
	hearing := s.hear(ctx, change.Head)
	for _, m := range s {
		report, err := m.Check(ctx, change)
		if err != nil {
			return contract.Report{}, err
		}
		sum.Documents = append(sum.Documents, report.Documents...)
		sum.Problems = append(sum.Problems, report.Problems...)
		sum.Decisions = append(sum.Decisions, hearing.confine(m, report.Decisions)...)
	}
	return sum, nil
}

// Decisions implements [contract.Formats].
func (s set) Decisions(ctx context.Context, change contract.Change) (sum []contract.Decision, _ error) {
	hearing := s.hear(ctx, change.Head)
	for _, m := range s {
		decisions, err := decisionsOf(ctx, m, change)
		if err != nil {
			return nil, err
		}
		sum = append(sum, hearing.confine(m, decisions)...)
	}
	return sum, nil
}

// decisionsOf spares a member the rest of the check, if it can do without.
func decisionsOf(ctx context.Context, m member, change contract.Change) ([]contract.Decision, error) {
	if d, ok := m.(contract.Decider); ok {
		return d.Decisions(ctx, change)
	}
	report, err := m.Check(ctx, change)
	return report.Decisions, err
}

// Citations implements [contract.Formats].
func (s set) Citations(ctx context.Context, snap contract.Snapshot) (map[int64]string, error) {
	parts := make(map[int64][]string)
	for _, m := range able[commander](s) {
		cited, err := m.Citations(ctx, snap)
		if err != nil {
			return nil, err
		}
		for comment, effect := range cited {
			parts[comment] = append(parts[comment], effect)
		}
	}
	sum := make(map[int64]string, len(parts))
	for comment, effects := range parts {
		sum[comment] = contract.JoinFingerprints(effects)
	}
	return sum, nil
}

// Commands implements [contract.Formats].
func (s set) Commands() (sum []contract.Command) {
	for _, m := range able[commander](s) {
		for _, c := range m.Commands() {
			c.Format = m.Name()
			sum = append(sum, c)
		}
	}
	return sum
}

func (s set) named(name string) commander {
	commanders := able[commander](s)
	return commanders[max(0, slices.IndexFunc(commanders, func(m commander) bool { return m.Name() == name }))]
}
