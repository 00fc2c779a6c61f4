package shell

import "path/filepath"

// git follows the commands of git that remove files or bring them back, and the one that prints the repository's root.
func (r *reader) git(args []string) string {
	if len(args) == 0 {
		return Unknown
	}
	switch a := ParseArguments(args); {
	case (args[0] == "rm" || args[0] == "mv") && !a.Has("--cached", "-n", "--dry-run"):
		r.run(args, "")
	case args[0] == "restore", args[0] == "stash", args[0] == "checkout" && !a.Has("-b", "-B"), args[0] == "reset" && a.Has("--hard"):
		for i := range r.Writes {
			r.Writes[i].IsConditional = true
		}
	case args[0] == "rev-parse" && len(args) == 2 && a.Has("--show-toplevel"):
		return r.repositoryRoot() + "\n"
	}
	return Unknown
}

// repositoryRoot returns the nearest directory that has a .git, which in a linked work tree is a file.
func (r *reader) repositoryRoot() string {
	for dir := r.resolve("."); dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		git := filepath.Join(dir, ".git")
		if _, isFile := r.machine.ReadFile(git); isFile || r.machine.IsDir(git) {
			return dir
		}
	}
	return Unknown
}
