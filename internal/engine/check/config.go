package check

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/engine/config"
)

// repairKey is the key of the decision to replace a configuration that is not valid.
const repairKey = "repair"

// configHandle is the handle of a decision about the configuration as a whole.
const configHandle = "config"

// RepairsConfig reports whether the decision replaces a configuration that is
// not valid. Nobody is an owner under such a one, so an admin confirms it.
func (d Decision) RepairsConfig() bool { return d.Document == config.Path && d.Key == repairKey }

// A configFile is a configuration as it was loaded. If it has faults, its settings are the default.
type configFile struct {
	config.Config
	faults contract.Problems
}

func loadConfig(ctx context.Context, snap contract.Snapshot) (configFile, error) {
	settings, faults, err := config.Load(ctx, snap)
	return configFile{settings, faults}, err
}

func (f configFile) isValid() bool { return len(f.faults) == 0 }

// plainText returns the file's text without what an editor adds in saving it.
func (f configFile) plainText() string {
	return strings.ReplaceAll(strings.TrimPrefix(f.Text, "\ufeff"), "\r", "")
}

func (f configFile) equals(other configFile) bool {
	return f.Found == other.Found && f.plainText() == other.plainText() && slices.Equal(f.faults, other.faults)
}

// checkConfig reports on the configuration in force, and on the head's if the change edits it.
func (job Job) checkConfig(ctx context.Context, r *Result) error {
	head, err := loadConfig(ctx, job.Change.Head)
	if err != nil {
		return err
	}
	edited := !head.equals(configFile{job.Config, job.ConfigFaults})
	if edited && job.Change.Base != nil {
		base, err := loadConfig(ctx, job.Change.Base)
		if err != nil {
			return err
		}
		edited = !head.equals(base)
	}
	if !edited {
		r.Problems = append(r.Problems, job.ConfigFaults...)
		return nil
	}
	// The faults in force are not reported, or nothing could ever mend them.
	r.Problems = append(r.Problems, head.faults...)
	if head.isValid() {
		notice := ConfigChanged.At(config.Path, 1, "this check used the default branch's configuration; the edit counts once it is there")
		r.Problems = append(r.Problems, job.configure(contract.Problems{notice})...)
	}
	return nil
}

// configDecisions returns a decision for each way in which a change makes the configuration trust more people or guard less.
func (job Job) configDecisions(ctx context.Context, change contract.Change) ([]contract.Decision, error) {
	if change.Base == nil {
		return nil, nil
	}
	base, err := loadConfig(ctx, change.Base)
	if err != nil {
		return nil, err
	}
	head, err := loadConfig(ctx, change.Head)
	if err != nil || head.equals(base) {
		return nil, err
	}

	var decisions []contract.Decision
	if base.Found && base.isValid() && !head.Found {
		decisions = append(decisions, removalOfConfig())
	}
	if !head.isValid() {
		return decisions, nil // the check fails for that alone
	}
	after := head.Config
	if !head.Found && job.Fallback != nil {
		if after, err = job.Fallback(ctx); err != nil {
			return nil, err
		}
	}

	before := job.replacedConfig(base)
	loosenings, err := job.loosenings(ctx, change, before, after)
	if err != nil {
		return nil, err
	}
	if !before.isValid() {
		return []contract.Decision{repairOfConfig(head, loosenings)}, nil
	}
	for _, l := range loosenings {
		key := strings.TrimSpace(l.Setting + " " + l.Item)
		decisions = append(decisions, contract.Decision{
			Document: config.Path, Key: key, Old: l.Old, New: l.New,
			Subject: contract.Subject{Document: config.Path, Name: key}, Handle: l.Setting,
			Summary: l.Summary, File: config.Path, Line: head.LineOf(l.Setting),
		})
	}
	return decisions, nil
}

// replacedConfig returns the configuration with which to compare the head's. That is the base's,
// or else the one in force, which may be inherited or may be on the default branch alone.
func (job Job) replacedConfig(base configFile) configFile {
	inForce := configFile{job.Config, job.ConfigFaults}
	switch {
	case job.ConfigFromHead:
		return base
	case !inForce.isValid(), inForce.Found && (!base.Found || !base.isValid()):
		return inForce
	}
	return base
}

func removalOfConfig() contract.Decision {
	return contract.Decision{
		Document: config.Path, Key: "file", Old: "present",
		Subject: contract.Subject{Document: config.Path, Name: "file"}, Handle: configHandle,
		Summary: "Remove the configuration, so that the defaults apply or, with the App, whatever the organization configures",
		File:    config.Path, Line: 1,
	}
}

// repairOfConfig returns the one decision to replace a configuration that is not
// valid. Nothing is known of what that meant, so the loosenings are those against the defaults.
func repairOfConfig(head configFile, loosenings []contract.Loosening) contract.Decision {
	d := contract.Decision{
		Document: config.Path, Key: repairKey, Subject: contract.Subject{Document: config.Path}, Handle: configHandle,
		Summary: "Repair the configuration, which takes an admin, since nobody is an owner while it is not valid",
		File:    config.Path, Line: 1,
	}
	if !head.Found {
		d.Details = append(d.Details, "Remove the file, so that the defaults apply or, with the App, whatever the organization configures")
	}
	for _, l := range loosenings {
		d.Details = append(d.Details, l.Summary)
	}
	if head.Found && len(head.Owners) == 0 {
		d.Details = append(d.Details, "Everyone with admin permission is then an owner")
	}
	d.New = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", head.plainText(), d.Details)))
	return d
}

// loosenings compares two configurations, with the formats' own sections.
func (job Job) loosenings(
	ctx context.Context, change contract.Change, before configFile, after config.Config,
) ([]contract.Loosening, error) {
	first := !before.Found && before.isValid()
	own := config.Loosenings(before.Config, after, slices.Concat(Rules(), job.Formats.Rules()), job.DefaultBranch)
	var found []contract.Loosening
	for _, l := range own {
		if first {
			free, err := job.isFreeAtFirst(ctx, change, l)
			if err != nil {
				return nil, err
			}
			if free {
				continue
			}
		}
		found = append(found, l)
	}
	ofFormats, err := job.Formats.Loosenings(ctx, func(format string) contract.SettingsChange {
		return contract.SettingsChange{
			Before: before.SettingsOf(format), After: after.SettingsOf(format),
			Base: change.Base, Head: change.Head, First: first,
		}
	})
	return append(found, ofFormats...), err
}

// isFreeAtFirst reports whether a repository's first configuration may make a
// choice without an owner. It may name the branch that `stateward setup` would.
// While the base has no document, it may name any, and may require the prefix.
func (job Job) isFreeAtFirst(ctx context.Context, change contract.Change, l contract.Loosening) (bool, error) {
	if l.Setting != config.BranchSetting && l.Setting != config.RequirePrefixSetting {
		return false, nil
	}
	report, err := job.Formats.Check(ctx, contract.Change{Head: change.Base, Now: change.Now})
	if err != nil {
		return false, err
	}
	if len(report.Documents) == 0 {
		return true, nil
	}
	if l.Setting != config.BranchSetting {
		return false, nil
	}
	for _, snap := range []contract.Snapshot{change.Base, change.Head} {
		setup, err := job.Formats.Setup(ctx, snap)
		if errors.As(err, new(contract.Problems)) {
			return false, nil // a document that cannot be read names no branch
		}
		if err != nil {
			return false, err
		}
		if setup.Branch != "" {
			return setup.Branch == l.New && !setup.BranchIsGuess, nil
		}
	}
	return false, nil
}
