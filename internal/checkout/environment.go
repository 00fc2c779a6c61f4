package checkout

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// repositoryVariables are the environment variables that tell git where the parts of one repository are.
// Git sets some of them for a hook, and `git rev-parse --local-env-vars` lists them.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX", "GIT_INDEX_FILE", "GIT_CONFIG",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
}

// inheritedEnvironment returns the environment of this process for a git that runs in the checkout.
//
// The [repositoryVariables] would lead that git to the repository whose hook is running, wherever the checkout is.
// So they are kept only if the checkout is the place that they describe, and has no .git by which git could find it.
func (c *Checkout) inheritedEnvironment() []string {
	_, hasDotGit := enclosingRepository(c.Root)
	if !hasDotGit && c.isDescribedByEnvironment() {
		return os.Environ()
	}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
}

// isDescribedByEnvironment reports whether the checkout lies in GIT_WORK_TREE or, if that is not set, is the working directory.
func (c *Checkout) isDescribedByEnvironment() bool {
	workTree := os.Getenv("GIT_WORK_TREE")
	described, err := Open(cmp.Or(workTree, "."))
	if err != nil {
		return false
	}
	rel, inside := described.Rel(c.Root)
	return rel == "." || inside && workTree != ""
}

// enclosingRepository returns the nearest directory at or above dir that has a .git, or dir and false if there is none.
func enclosingRepository(dir string) (top string, found bool) {
	for up := dir; ; up = filepath.Dir(up) {
		if _, err := os.Lstat(filepath.Join(up, ".git")); err == nil {
			return up, true
		}
		if up == filepath.Dir(up) {
			return dir, false
		}
	}
}
