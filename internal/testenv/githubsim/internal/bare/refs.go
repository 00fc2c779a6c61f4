package bare

import "strings"

// ValidName reports whether name is well formed as a reference or a part of one.
// Such a name holds none of git's revision operators.
func ValidName(name string) bool {
	forbidden := func(c rune) bool { return c <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", c) }
	if strings.ContainsFunc(name, forbidden) || strings.Contains(name, "..") || strings.Contains(name, "@{") {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return name != "@" && !strings.HasSuffix(name, ".")
}

// Ref returns the object that a full reference, such as refs/heads/main, points at.
func (r *Repo) Ref(ref string) (Object, bool) {
	if !ValidName(ref) {
		return Object{}, false
	}
	return r.Lookup(ref)
}

// Resolve returns the id of the commit or tree, as objectType says, that a
// branch, a tag or a possibly abbreviated object id leads to.
func (r *Repo) Resolve(name, objectType string) (string, bool) {
	if !ValidName(name) {
		return "", false
	}
	obj, ok := r.Lookup(name + "^{" + objectType + "}")
	return obj.SHA, ok
}

// Empty reports whether the repository has no branch.
func (r *Repo) Empty() bool {
	if _, ok := r.Lookup("HEAD"); ok {
		return false
	}
	return r.Git("for-each-ref", "--count=1", "refs/heads") == ""
}

// SetRef points ref at sha, whatever it pointed at before.
func (r *Repo) SetRef(ref, sha string) {
	r.Git("update-ref", ref, sha)
}

// SwapRef points ref at sha if it points at old, where an empty old means that
// ref does not exist, and reports whether it did so.
func (r *Repo) SwapRef(ref, old, sha string) bool {
	_, err := r.run(nil, "update-ref", ref, sha, old)
	return err == nil
}

// Fetch copies references, and the objects behind them, from another repository.
func (r *Repo) Fetch(from *Repo, refspecs ...string) {
	r.Git(append([]string{"fetch", "--quiet", "--no-tags", "--force", from.dir}, refspecs...)...)
}
