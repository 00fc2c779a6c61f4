// Package tasks guards the task lists that coding agents keep, such as those of spec-kit, OpenSpec and Task Master.
//
// Package [list] reads and compares them. This one says which changes are the
// owner's: those that give up open work, or undo a skip. Most other changes are
// normal, and get a warning, a notice or nothing.
//
// The lists have no log. So each comment that is carried out adds a record under
// [RecordDir]. The check takes the base's lists, applies the change's new records
// to them, and compares the result with the head. Each entry of such a record is
// a decision that its comment proves. Whatever else differs needs confirming.
//
// Many lists are created and finished in one pull request, so that the base has
// nothing to compare. The branch's own versions of the list then give warnings.
// An owner's approval puts a copy of the list in a record, which stands in for the base.
package tasks

import (
	"context"
	"errors"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/kit"
	"github.com/stateward/stateward/internal/format/tasks/list"
)

// Format is the format of task lists.
type Format struct{ kit.NoMerging[*Stored] }

var _ contract.Format[*Stored] = Format{}

// Name is the format's name, and the key of its section in the configuration.
const Name = "tasks"

// Describe implements [contract.Format].
func (Format) Describe() contract.Description {
	return contract.Description{
		Name: Name, Rules: rules, SettingsSchema: strings.TrimSpace(list.Schema), OptIn: true,
		Note: "A task is named by its id, by `LIST:ID`, or by some words of its title in quotes. Commas separate several ids.",
	}
}

// Stored is the lists and the records of one snapshot. It reads each file when that is first needed.
type Stored struct {
	descriptions []list.Description
	settings     contract.Settings
	isOn         bool // there are descriptions

	snap    contract.Snapshot
	lists   *list.Finder
	records map[string]*record // by path; nil for a file that is missing
}

// Descriptions returns the descriptions in the format's section of a configuration.
func Descriptions(settings contract.Settings) ([]list.Description, error) {
	return list.ParseDescriptions(settings.Section)
}

// Load implements [contract.Format].
func (Format) Load(_ context.Context, snap contract.Snapshot, settings contract.Settings) (*Stored, error) {
	descriptions, err := Descriptions(settings)
	unread := Stored{descriptions: descriptions, settings: settings, isOn: len(descriptions) > 0}
	return unread.at(snap), err
}

// at returns the lists and the records of another snapshot, with the same settings.
func (s Stored) at(snap contract.Snapshot) *Stored {
	s.snap, s.lists, s.records = snap, list.NewFinder(snap, s.descriptions, s.settings), map[string]*record{}
	return &s
}

// Guarded implements [contract.Format].
func (Format) Guarded(ctx context.Context, s *Stored, paths contract.Paths) (contract.Paths, error) {
	if !s.isOn {
		return nil, nil
	}
	twins, err := s.twinsAmong(ctx, paths)
	agentsFile, agentsErr := s.agentsFile(ctx)
	return paths.Where(func(file string) bool {
		return s.lists.Matches(file) || affectsRecords(file) || twins[file] != "" || file == agentsPath || file == agentsFile
	}), errors.Join(err, agentsErr)
}

// twinsAmong returns, for those of some paths that differ from a list's only in letter case, the path of that list.
func (s *Stored) twinsAmong(ctx context.Context, paths contract.Paths) (map[string]string, error) {
	files, err := s.lists.Paths(ctx)
	byLowerCase := map[string]string{}
	for _, file := range files {
		byLowerCase[strings.ToLower(file)] = file
	}
	twins := map[string]string{}
	for _, file := range paths {
		if twin := byLowerCase[strings.ToLower(file)]; twin != "" && twin != file {
			twins[file] = twin
		}
	}
	return twins, err
}

// Record implements [contract.Format]. A list keeps no track of pull requests.
func (Format) Record(context.Context, *Stored, contract.MergedPull) (contract.Outcome, error) {
	return contract.Outcome{}, nil
}
