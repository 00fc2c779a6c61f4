package tasks

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stateward/stateward/internal/contract"
	"github.com/stateward/stateward/internal/format/tasks/list"
	"github.com/stateward/stateward/internal/lazyregexp"
)

// Setup implements [contract.Format]. It asks for the lists that are not guarded yet, and for
// the instructions about those that are. Formatters do not change what a list means, so none is kept off.
func (Format) Setup(ctx context.Context, s *Stored) (contract.Setup, error) {
	var setup contract.Setup
	discovered, err := list.Discover(ctx, s.snap, s.settings)
	if err != nil {
		return setup, err
	}
	addition := contract.Addition{Setting: Name}
	for _, found := range discovered {
		var files []string
		for _, l := range found.Lists {
			switch {
			case s.lists.Matches(l.Path):
			case l.Fault != nil:
				setup.Advice = append(setup.Advice, fmt.Sprintf("%s is named like a task list, but cannot be read (%v). "+
					"Mend it and run this again, or list it under `exclude` in the configuration.", l.Path, l.Fault))
			default:
				files = append(files, l.Path)
			}
		}
		if files != nil {
			addition.Files = append(addition.Files, files...)
			addition.Lines = append(addition.Lines, entryFor(found.Preset, files)...)
		}
	}
	if addition.Files != nil {
		setup.Additions = []contract.Addition{addition}
	}
	setup.Instructions, err = s.missingInstructions(ctx)
	return setup, err
}

// entryFor returns the lines of YAML that guard some lists of a preset, and any that later appear beside them.
func entryFor(preset list.Description, files []string) []string {
	var folders []string
	for _, file := range files {
		if folder := projectFolder(preset, file); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	lines := []string{"- preset: " + preset.Preset}
	if slices.Equal(folders, []string{""}) {
		return lines
	}
	addGlobs := func(key string, globs []string) {
		if globs != nil {
			lines = append(lines, "  "+key+":")
		}
		for _, folder := range folders {
			for _, glob := range globs {
				lines = append(lines, "    - "+strconv.Quote(globSigns.ReplaceAllString(folder, `?`)+glob))
			}
		}
	}
	addGlobs("files", preset.Files)
	addGlobs("archive", preset.Archive)
	return lines
}

// globSigns are the characters of a folder's name that a glob cannot hold as they are.
var globSigns = lazyregexp.New(`[*\[\]{}\\]`)

// projectFolder returns the folder from which a preset finds a file, with its last slash. That is "" for the repository's root.
func projectFolder(preset list.Description, file string) string {
	rest := file
	for !preset.Matches(rest) && strings.Contains(rest, "/") {
		_, rest, _ = strings.Cut(rest, "/")
	}
	return strings.TrimSuffix(file, rest)
}
