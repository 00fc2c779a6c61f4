package githubsim

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// The limits of the contents API.
const (
	maxInlineBytes      = 1 << 20 // a larger file comes only in the raw media type
	maxDirectoryEntries = 1000
)

func getContents(c *call) *reply {
	r, ref := c.repo, cmp.Or(c.query("ref"), c.repo.DefaultBranch)
	if r.git.Empty() {
		return failure(http.StatusNotFound, "This repository is empty.")
	}
	commit, ok := r.git.Resolve(ref, "commit")
	if !ok {
		return failure(http.StatusNotFound, "No commit found for the ref "+ref)
	}
	root := r.git.Commit(commit).Tree
	e, ok := r.git.Find(root, strings.TrimSuffix(c.params["path"], "/"))
	if !ok {
		return notFound()
	}
	e = r.followLink(root, e)

	out := r.contentJSON(ref, e)
	switch {
	case e.Mode == bare.ModeTree:
		return success(each(firstN(r.git.Tree(e.SHA), maxDirectoryEntries), func(child bare.Entry) contentJSON {
			child.Path = path.Join(e.Path, child.Path)
			return r.contentJSON(ref, child)
		}))
	case e.Mode == bare.ModeSubmodule:
		out.Type, out.SubmoduleGitURL = "submodule", WebURL+"/submodules/"+escapePath(out.Name)+".git"
	case out.Size > maxBlobBytes:
		return blobTooLarge()
	case c.accepts("raw"):
		return custom("raw", r.git.Read(e.SHA))
	case e.Mode == bare.ModeSymlink:
		out.Target = string(r.git.Read(e.SHA))
	case out.Size > maxInlineBytes:
		out.Encoding, out.Content = "none", new("")
	default:
		out.Encoding, out.Content = "base64", new(base64Lines(r.git.Read(e.SHA)))
	}
	return success(out)
}

// followLink returns the ordinary file that e links to, or else e itself.
func (r *Repo) followLink(root string, e bare.Entry) bare.Entry {
	if e.Mode != bare.ModeSymlink {
		return e
	}
	link := string(r.git.Read(e.SHA))
	target, ok := r.git.Find(root, path.Join(path.Dir(e.Path), link))
	if !ok || path.IsAbs(link) || target.Mode != bare.ModeFile && target.Mode != bare.ModeExecutable {
		return e
	}
	return target
}

type contentJSON struct {
	Type            string  `json:"type"`
	Name            string  `json:"name"`
	Path            string  `json:"path"`
	SHA             string  `json:"sha"`
	Size            int     `json:"size"`
	Encoding        string  `json:"encoding,omitempty"`
	Content         *string `json:"content,omitempty"`
	Target          string  `json:"target,omitempty"`
	SubmoduleGitURL string  `json:"submodule_git_url,omitempty"`
	URL             string  `json:"url"`
	GitURL          *string `json:"git_url"`
	HTMLURL         *string `json:"html_url"`
	DownloadURL     *string `json:"download_url"`
	Links           struct {
		Self string  `json:"self"`
		Git  *string `json:"git"`
		HTML *string `json:"html"`
	} `json:"_links"`
}

// contentJSON describes e as a directory listing does, where a submodule passes
// for a file.
func (r *Repo) contentJSON(ref string, e bare.Entry) contentJSON {
	out := contentJSON{Type: "file", Name: path.Base(e.Path), Path: e.Path, SHA: e.SHA, URL: r.contentsURL(ref, e.Path)}
	switch e.Mode {
	case bare.ModeTree:
		out.Type = "dir"
	case bare.ModeSymlink:
		out.Type = "symlink"
	}
	if e.Type() == "blob" {
		out.Size = r.git.Size(e.SHA)
		out.DownloadURL = new(r.fileURL("raw", ref, e.Path))
	}
	if e.Mode != bare.ModeSubmodule {
		out.GitURL = new(r.objectURL(e.Type(), e.SHA))
		out.HTMLURL = new(r.fileURL(e.Type(), ref, e.Path))
	}
	out.Links.Self, out.Links.Git, out.Links.HTML = out.URL, out.GitURL, out.HTMLURL
	return out
}

func (r *Repo) contentsURL(ref, file string) string {
	return r.url("/contents/%s?ref=%s", escapePath(file), url.QueryEscape(ref))
}

// fileURL returns the URL of a view (blob, tree or raw) of a file.
func (r *Repo) fileURL(view, ref, file string) string {
	return r.webURL("/%s/%s", view, escapePath(ref+"/"+file))
}

func escapePath(p string) string {
	return (&url.URL{Path: p}).EscapedPath()
}
