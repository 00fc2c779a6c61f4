package runstate

import (
	"path"
	"slices"
	"strings"
)

// topFolder returns the folder at the root that holds the reviews, and what runs retain.
func (c Config) topFolder() string {
	top, _, _ := strings.Cut(c.Published, "/")
	return top
}

// publishedFolders returns the folders that hold reviews.
func (c Config) publishedFolders() []string { return []string{c.Published, c.Published + "/reviews"} }

// folders returns the folders through which the files of runs are read.
func (c Config) folders() []string {
	return slices.Concat([]string{c.States, c.topFolder()}, c.publishedFolders())
}

// leadsToFolder reports whether a path is one of those folders, or a parent of one.
func (c Config) leadsToFolder(name string) bool {
	return slices.ContainsFunc(c.folders(), func(folder string) bool { return isAtOrAbove(name, folder) })
}

// isAtOrAbove reports whether a name is that of a path, or of one of its parents.
func isAtOrAbove(name, other string) bool { return strings.HasPrefix(other+"/", name+"/") }

func (c Config) isInStates(file string) bool { return strings.HasPrefix(file, c.States+"/") }

func (c Config) isState(file string) bool { return c.isInStates(file) && path.Base(file) == stateName }

// isPublished reports whether a file is where a review may be.
func (c Config) isPublished(file string) bool {
	return path.Ext(file) == ".md" && slices.Contains(c.publishedFolders(), path.Dir(file))
}

// isRetained reports whether a file is in a folder of the outputs that are kept.
func (c Config) isRetained(file string) bool {
	return strings.HasPrefix(file, c.topFolder()+"/") && strings.Contains(file, "/retained")
}

// isFrozen reports whether a retained file must not change even if nothing pins it: it is a manifest, or is in a run's folder.
func (c Config) isFrozen(file string) bool {
	return c.isRetained(file) && (path.Base(file) == manifestName || idPattern.MatchString(path.Base(path.Dir(file))))
}

// isGuarded reports whether a file is in one of the places of states, reviews and retained outputs.
func (c Config) isGuarded(file string) bool {
	return c.isInStates(file) || c.isPublished(file) || c.isRetained(file)
}

// mayBeSecondReview reports whether a file is where the format keeps a run's second review.
func (c Config) mayBeSecondReview(file string) bool {
	return path.Ext(file) == ".md" && strings.HasPrefix(file, c.topFolder()+"/") && !c.isInStates(file)
}

// isGuardedInAnyCase is [Config.isGuarded] for a file system that ignores the case of letters.
func (c Config) isGuardedInAnyCase(file string) bool {
	lower := Config{States: strings.ToLower(c.States), Published: strings.ToLower(c.Published)}
	return lower.isGuarded(strings.ToLower(file))
}
