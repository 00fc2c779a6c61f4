package andon

import (
	"context"
	"path"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// layout is the names in a ledger's folder that are read.
var layout = []string{"log.md", "stages", "gaps", "evidence", "retired"}

// Guarded implements [contract.Format].
func (Format) Guarded(ctx context.Context, stored *Stored, paths contract.Paths) (contract.Paths, error) {
	read := stored.pathsRead()
	for _, name := range read {
		e, err := contract.Follow(ctx, stored.snap, name)
		if err != nil && !contract.IsUnusable(err) {
			return nil, err
		}
		if e.Path != "" && e.Path != name {
			return paths, nil // The way leads through symbolic links, and any path may be one of them.
		}
	}
	return paths.Where(func(file string) bool {
		for _, name := range []string{settingsPath, stored.dir} {
			if name == "." || liesInAnyCase(file, name) || liesInAnyCase(name, file) {
				return true
			}
		}
		return false
	}), nil
}

// pathsRead returns the files and folders that make up the ledger, before any symbolic link is followed.
func (s *Stored) pathsRead() []string {
	read := []string{settingsPath}
	for _, name := range layout {
		read = append(read, path.Join(s.dir, name))
	}
	return read
}

// liesInAnyCase reports whether a path is another, or lies below it, on a file system that ignores letter case.
func liesInAnyCase(file, dir string) bool {
	return strings.HasPrefix(strings.ToLower(file)+"/", strings.ToLower(dir)+"/")
}

// placeHoldings returns where the ledger is, and whatever would lead an agent to another one.
func (s *Stored) placeHoldings(ctx context.Context, touched contract.Paths) ([]contract.Holding, error) {
	l := s.logOnly
	holdings := []contract.Holding{{
		Subject: subjectNamed("place"), Value: l.Dir,
		Name: "the folder of the andon ledger", Text: l.Dir, File: l.LogPath(), AgentMayAdd: true,
	}}
	pluginDir, err := s.pluginDir(ctx)
	if err != nil {
		return nil, err
	}
	if pluginDir != l.Dir {
		holdings = append(holdings, contract.Holding{
			Subject: subjectNamed("place"), Aspect: "plugin", Value: pluginDir,
			Name: "the folder that the andon plugin uses in place of " + l.Dir, Text: pluginDir, File: settingsPath, AgentMayRemove: true,
		})
	}
	for _, file := range touched.Where(s.isLookAlike) {
		_, err := contract.Stat(ctx, s.snap, file)
		if contract.IsUnusable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		holdings = append(holdings, contract.Holding{
			Subject: subjectNamed(lookalikePrefix + file), Value: file,
			Name: "the file " + file, Text: "its path differs from the andon ledger's only in letter case", File: file,
			AgentMayRemove: true,
		})
	}
	return holdings, nil
}

// pluginDir returns the folder that the plugin's settings name. Git may ignore that file, so without it the folder is ours.
func (s *Stored) pluginDir(ctx context.Context) (string, error) {
	settings, err := LoadSettings(ctx, s.snap)
	switch {
	case isRefusal(err):
		return "unknown, since " + settingsPath + " cannot be read", nil
	case err != nil:
		return "", err
	case !settings.isTrue("_settings_file_present"):
		return s.logOnly.Dir, nil
	}
	named := settings.Text("ledger_dir")
	folder, err := contract.Follow(ctx, s.snap, named)
	if contract.IsUnusable(err) {
		return path.Clean(named), nil
	}
	return folder.Path, err
}

// isLookAlike reports whether a file would be a part of the ledger only on a file system that ignores letter case.
func (s *Stored) isLookAlike(file string) bool {
	for _, name := range s.pathsRead() {
		if liesInAnyCase(file, name) && !strings.HasPrefix(file+"/", name+"/") {
			return true
		}
	}
	return false
}
