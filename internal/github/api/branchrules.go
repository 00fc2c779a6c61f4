package api

import (
	"context"
	"fmt"
	"strings"
)

// BranchRules is what the token can see of the conditions for a merge into a branch.
// No token of ours may read the whole of a classic protection rule, which takes an administrator.
type BranchRules struct {
	Checks    []string // the names of the required checks
	AllChecks bool     // Checks is known to be complete

	// AllowsOutdated is true if it is known that neither a merge queue nor up-to-date branches are required.
	AllowsOutdated bool
}

// BranchRules reads the rulesets that apply to a branch, and the summary of its classic protection.
// A part that the token may not read is no error: the result then claims less.
func (c *Client) BranchRules(ctx context.Context, branch string) (BranchRules, error) {
	rulesets, err := c.rulesetRules(ctx, branch)
	if err != nil && !Permanent(err) {
		return BranchRules{}, err
	}
	classic, err := c.classicRules(ctx, branch)
	if err != nil && !Permanent(err) {
		return BranchRules{}, err
	}
	return BranchRules{
		Checks:         append(rulesets.Checks, classic.Checks...),
		AllChecks:      rulesets.AllChecks && classic.AllChecks,
		AllowsOutdated: rulesets.AllowsOutdated && classic.AllowsOutdated,
	}, nil
}

func (c *Client) rulesetRules(ctx context.Context, branch string) (BranchRules, error) {
	rules := BranchRules{AllChecks: true, AllowsOutdated: true}
	for page := 1; page != 0; {
		var found []struct {
			Type       string
			Parameters struct {
				Checks []struct{ Context string } `json:"required_status_checks"`
				Strict bool                       `json:"strict_required_status_checks_policy"`
			}
		}
		resp, err := c.get(ctx, fmt.Sprintf("rules/branches/%s?per_page=100&page=%d", escapePath(branch), page), &found)
		if Permanent(err) && strings.Contains(err.Error(), "Upgrade to GitHub") {
			return rules, nil // The repository's plan has no rulesets.
		}
		if err != nil {
			return BranchRules{}, failure(err, "read the rules of %s", branch)
		}
		for _, rule := range found {
			for _, check := range rule.Parameters.Checks {
				rules.Checks = append(rules.Checks, check.Context)
			}
			if rule.Type == "workflows" { // A required workflow can hold any check.
				rules.AllChecks = false
			}
			// GitHub ignores the demand for up-to-date branches in a rule that requires no check.
			if rule.Type == "merge_queue" || rule.Parameters.Strict && len(rule.Parameters.Checks) > 0 {
				rules.AllowsOutdated = false
			}
		}
		page = resp.NextPage
	}
	return rules, nil
}

// classicRules reads the summary that comes with a branch. It names the required checks,
// but says nothing of a merge queue or of up-to-date branches.
func (c *Client) classicRules(ctx context.Context, branch string) (BranchRules, error) {
	var found struct {
		Protected  bool // also true if only a ruleset applies
		Protection struct {
			Enabled *bool
			Checks  *struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
			} `json:"required_status_checks"`
		}
	}
	if _, err := c.get(ctx, "branches/"+escapePath(branch), &found); err != nil {
		return BranchRules{}, failure(err, "read the protection of %s", branch)
	}
	enabled, checks := found.Protection.Enabled, found.Protection.Checks
	switch {
	case !found.Protected || enabled != nil && !*enabled:
		return BranchRules{AllChecks: true, AllowsOutdated: true}, nil
	case checks == nil:
		return BranchRules{}, nil
	case checks.Level == "off":
		return BranchRules{AllChecks: true}, nil
	}
	return BranchRules{Checks: checks.Contexts, AllChecks: true}, nil
}
