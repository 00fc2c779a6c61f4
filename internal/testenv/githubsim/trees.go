package githubsim

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// Where a tree is truncated. GitHub does not say what its 7 MB measures, and its
// JSON can be larger, so the simulator counts the paths, modes, types and ids.
const (
	maxTreeEntries = 100_000
	maxTreeBytes   = 7 << 20
)

func getTree(c *call) *reply {
	sha, ok := c.repo.git.Resolve(c.params["ref"], "tree")
	if !ok {
		return notFound()
	}
	if c.request.URL.Query().Has("recursive") {
		return success(c.repo.treeJSON(sha, c.repo.git.Walk(sha), c.treeLimit))
	}
	return success(c.repo.treeJSON(sha, slices.Values(c.repo.git.Tree(sha)), c.treeLimit))
}

type treeEditJSON struct {
	Path    string          `json:"path"`
	Mode    string          `json:"mode"`
	Type    string          `json:"type"`
	SHA     json.RawMessage `json:"sha"` // null deletes, which absence does not
	Content *string         `json:"content"`
}

func createTree(c *call) *reply {
	var in struct {
		BaseTree string         `json:"base_tree"`
		Tree     []treeEditJSON `json:"tree"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	git := c.repo.git
	if len(in.Tree) == 0 {
		return unprocessable("Invalid tree info")
	}
	if in.BaseTree != "" && !git.Has("tree", in.BaseTree) {
		return unprocessable("base_tree is not a valid tree oid")
	}

	b := git.NewBatch()
	edits := make([]bare.Entry, len(in.Tree))
	for i, edit := range in.Tree {
		var refusal *reply
		if edits[i], refusal = c.treeEdit(b, edit); refusal != nil {
			return refusal
		}
	}
	sha, err := b.Tree(in.BaseTree, edits)
	if errors.Is(err, bare.ErrBadPath) {
		return unprocessable("tree.path contains a malformed path component")
	}
	if err != nil {
		return unprocessable("GitRPC::BadObjectState")
	}
	b.Flush()
	out := c.repo.treeJSON(sha, slices.Values(git.Tree(sha)), c.treeLimit)
	return c.created(out.URL, out)
}

// treeEdit checks one entry of a new tree, and adds its content, if any, to b.
func (c *call) treeEdit(b *bare.Batch, in treeEditJSON) (bare.Entry, *reply) {
	e := bare.Entry{Path: in.Path, Mode: in.Mode}
	switch {
	case strings.HasPrefix(e.Path, ".github/workflows/") && !c.token.can(c.repo, "workflows", write):
		return e, c.refuse("contents=write,workflows=write")
	case e.Type() == "":
		return e, unprocessable("Must supply a valid tree.mode")
	case in.Type != "" && in.Type != e.Type(), in.Content != nil && e.Type() != "blob":
		return e, unprocessable("Must supply a valid tree.type")
	case (in.SHA == nil) == (in.Content == nil):
		return e, unprocessable("Must supply either tree.sha or tree.content. Request will be rejected if both are present.")
	case in.Content != nil:
		e.SHA = b.Blob([]byte(*in.Content))
	case string(in.SHA) != "null":
		e.SHA = strings.Trim(string(in.SHA), `"`)
		if !bare.IsSHA(e.SHA) || e.Mode != bare.ModeSubmodule && !c.repo.git.Has(e.Type(), e.SHA) {
			return e, unprocessable("tree.sha %s is not a valid %s", e.SHA, e.Type())
		}
	}
	return e, nil
}

type treeJSON struct {
	SHA       string          `json:"sha"`
	URL       string          `json:"url"`
	Tree      []treeEntryJSON `json:"tree"`
	Truncated bool            `json:"truncated"`
}

type treeEntryJSON struct {
	Path string `json:"path"`
	Mode string `json:"mode"`
	Type string `json:"type"`
	SHA  string `json:"sha"`
	Size *int   `json:"size,omitempty"` // of a blob
	URL  string `json:"url,omitempty"`  // of all but a submodule
}

func (r *Repo) treeJSON(sha string, entries iter.Seq[bare.Entry], limit int) treeJSON {
	out := treeJSON{SHA: sha, URL: r.objectURL("tree", sha), Tree: []treeEntryJSON{}}
	size := 0
	for e := range entries {
		size += len(e.Path) + len(e.Mode) + len(e.Type()) + len(e.SHA)
		if len(out.Tree) == limit || size > maxTreeBytes {
			out.Truncated = true
			break
		}
		entry := treeEntryJSON{Path: e.Path, Mode: e.Mode, Type: e.Type(), SHA: e.SHA}
		if entry.Type == "blob" {
			entry.Size = new(r.git.Size(e.SHA))
		}
		if e.Mode != bare.ModeSubmodule {
			entry.URL = r.objectURL(entry.Type, e.SHA)
		}
		out.Tree = append(out.Tree, entry)
	}
	return out
}
