package trial

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// marker is the file by which a later trial knows that the repository's files are an earlier trial's.
const marker = ".stateward-trial"

// starterFiles are those that GitHub offers to put in a new repository.
var starterFiles = []string{"README.md", "LICENSE", ".gitignore"}

func requireScratchName(repo string) error {
	if !strings.Contains(strings.ToLower(path.Base(repo)), "scratch") {
		return fmt.Errorf("%q is no scratch repository; a trial overwrites files, so give one with \"scratch\" in its name", repo)
	}
	return nil
}

// scratchTip returns the tip of the base branch, if that holds nobody's work: it may only have
// the files of a new repository, and those that an earlier trial wrote.
func (r *run) scratchTip(ctx context.Context, ours []contract.Edit) (contract.Snapshot, error) {
	if err := requireScratchName(r.github.Name); err != nil { // GitHub follows the old name of a renamed repository.
		return nil, err
	}
	tip, err := r.github.Branch(ctx, baseBranch)
	if errors.Is(err, contract.ErrNoCommit) || r.github.DefaultBranch != baseBranch {
		return nil, fmt.Errorf("%s needs a first commit, such as a README, on a default branch named %s", r.Repo, baseBranch)
	}
	if err != nil {
		return nil, err
	}
	files, err := tip.Find(ctx, "")
	if err != nil {
		return nil, err
	}
	allowed := slices.Clone(starterFiles)
	if slices.Contains(files, marker) {
		for _, edit := range ours {
			allowed = append(allowed, edit.Path)
		}
	}
	for _, file := range files {
		if !slices.Contains(allowed, file) {
			return nil, fmt.Errorf("%s is no scratch repository, since it holds %q; make a new one with only a README", r.Repo, file)
		}
	}
	return tip, nil
}

// prepare runs the CLI on a copy of the example. It returns the files once stateward is set up, and once a finding is skipped.
func (r *run) prepare(ctx context.Context, name string) (setUp, claim []contract.Edit, _ error) {
	dir, err := os.MkdirTemp("", "trial")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS(r.Example)); err != nil {
		return nil, nil, fmt.Errorf("copy %s: %w; run this at the root of a clone of stateward", r.Example, err)
	}
	filesAfter := func(args ...string) ([]contract.Edit, error) {
		cmd := exec.CommandContext(ctx, r.CLI, args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("stateward %s: %w\n%s", args[0], err, out)
		}
		return readFiles(os.DirFS(dir))
	}
	if setUp, err = filesAfter("setup", "--action", r.Action); err != nil {
		return nil, nil, err
	}
	setUp = append(setUp, contract.Edit{Path: marker, Data: []byte("Trials of stateward overwrite this repository. The last was " + name + ".\n")})
	claim, err = filesAfter("skip", claimed, "--by", "owner", "--reason", "this is a trial")
	return setUp, claim, err
}

func readFiles(dir fs.FS) (files []contract.Edit, _ error) {
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		files = append(files, contract.Edit{Path: name, Data: data})
		return err
	})
	return files, err
}
