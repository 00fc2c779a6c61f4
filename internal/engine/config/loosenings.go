package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// The settings that a repository's first configuration may be free to choose.
const (
	BranchSetting        = "branch"
	RequirePrefixSetting = "require-prefix"
)

// Loosenings returns the ways in which one configuration trusts more people or
// guards less than another, apart from the formats' own sections.
// The rules give the default severities. The default branch is "" if it is not known.
func Loosenings(before, after Config, rules []contract.Rule, defaultBranch string) []contract.Loosening {
	return slices.Concat(
		moreOwners(before.Owners, after.Owners),
		moreBots(before.Bots, after.Bots),
		otherBranch(before.Branch, after.Branch, defaultBranch),
		weakerProof(before.OwnerProof, after.OwnerProof),
		otherPrefixRule(before.RequirePrefix, after.RequirePrefix),
		moreExcluded(before.Exclude, after.Exclude),
		lowerSeverities(before.Severity, after.Severity, rules),
	)
}

// normalSet returns the normal forms of some values, sorted and without repeats.
func normalSet(values []string, normalize func(string) string) []string {
	var set []string
	for _, value := range values {
		set = append(set, normalize(value))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// additions returns a loosening for each entry that a list gains. The summary has one verb, for the entry.
func additions(setting string, before, after []string, summary string) []contract.Loosening {
	var found []contract.Loosening
	for _, entry := range after {
		if !slices.Contains(before, entry) {
			found = append(found, contract.Loosening{Setting: setting, Item: entry, New: entry, Summary: fmt.Sprintf(summary, entry)})
		}
	}
	return found
}

func moreOwners(before, after []string) []contract.Loosening {
	before, after = normalSet(before, strings.ToLower), normalSet(after, strings.ToLower)
	whole := contract.Loosening{Setting: "owners", Old: strings.Join(before, ", "), New: strings.Join(after, ", ")}
	switch {
	case before == nil && after != nil:
		whole.Summary = "Set owners to " + whole.New + ", in place of everyone with admin permission"
	case before != nil && after == nil:
		whole.Summary = "Remove the list of owners (" + whole.Old + "), so that everyone with admin permission is an owner"
	default:
		return additions("owners", before, after, "Add %s to the owners")
	}
	return []contract.Loosening{whole}
}

func moreBots(before, after []string) []contract.Loosening {
	listed := normalSet(before, strings.ToLower)
	if before != nil && after == nil {
		return []contract.Loosening{{
			Setting: "bots", Old: "[" + strings.Join(listed, ", ") + "]",
			Summary: "Remove the setting bots, so that the reply of any bot that made the commit can count as evidence",
		}}
	}
	return additions("bots", listed, normalSet(after, strings.ToLower), "Add %s to the bots, so that its replies count as evidence")
}

// otherBranch finds a new trusted branch. The default branch is trusted in any case.
func otherBranch(before, after, defaultBranch string) []contract.Loosening {
	if after == "" || after == before || after == defaultBranch {
		return nil
	}
	return []contract.Loosening{{
		Setting: BranchSetting, New: after,
		Summary: fmt.Sprintf("Set branch to %q, so that whatever is on that branch counts as decided", after),
	}}
}

// isLower reports whether one severity is less grave than another.
func isLower(severity, than contract.Severity) bool {
	order := []contract.Severity{Off, contract.Notice, contract.Warning, contract.Error}
	return slices.Index(order, severity) < slices.Index(order, than)
}

func weakerProof(before, after Proof) []contract.Loosening {
	if !isLower(after.Severity(), before.Severity()) {
		return nil
	}
	before = cmp.Or(before, "required")
	return []contract.Loosening{{
		Setting: "owner-proof", Old: string(before), New: string(after),
		Summary: fmt.Sprintf("Lower owner-proof from %s to %s, so that a decision passes without an owner", before, after),
	}}
}

// otherPrefixRule finds a change in either direction, because it changes what the owners' earlier comments say.
func otherPrefixRule(before, after bool) []contract.Loosening {
	if before == after {
		return nil
	}
	summary := "Turn require-prefix off, so that an owner's comments that were meant for another bot count as commands"
	if after {
		summary = "Turn require-prefix on, so that an owner's earlier commands without /stateward no longer count"
	}
	return []contract.Loosening{{
		Setting: RequirePrefixSetting, Old: strconv.FormatBool(before), New: strconv.FormatBool(after), Summary: summary,
	}}
}

func moreExcluded(before, after []string) []contract.Loosening {
	const summary = "Add %q to exclude, so that the files it matches are not guarded"
	return additions("exclude", normalSet(before, path.Clean), normalSet(after, path.Clean), summary)
}

func lowerSeverities(before, after map[string]contract.Severity, rules []contract.Rule) []contract.Loosening {
	var found []contract.Loosening
	for _, rule := range rules {
		from, to := cmp.Or(before[rule.ID], rule.Severity), cmp.Or(after[rule.ID], rule.Severity)
		if isLower(to, from) {
			found = append(found, contract.Loosening{
				Setting: "severity." + rule.ID, Old: string(from), New: string(to),
				Summary: fmt.Sprintf("Lower the severity of %s from %s to %s", rule.ID, from, to),
			})
		}
	}
	return found
}
