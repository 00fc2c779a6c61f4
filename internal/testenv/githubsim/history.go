package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// The limits on commits and comparisons. No answer says that one was reached.
const (
	maxUnpagedCommits = 250
	maxFilesAtOnce    = 300
	maxFilesOfCommit  = 3000
)

func listCommits(c *call) *reply {
	head, ok := c.repo.git.Resolve(cmp.Or(c.query("sha"), c.repo.DefaultBranch), "commit")
	if !ok {
		return notFound()
	}
	log := c.repo.git.Log(head, strings.Trim(c.query("path"), "/"))
	return success(each(page(c, log), c.repo.commitJSON))
}

func getCommit(c *call) *reply {
	r := c.repo
	sha, ok := r.git.Resolve(c.params["ref"], "commit")
	if !ok {
		return noCommit(c.params["ref"])
	}
	if c.accepts("sha") {
		return custom("sha", []byte(sha))
	}
	changes := r.changesOf(sha)
	shown := pageOfSize(c, firstN(changes, maxFilesOfCommit), min(cmp.Or(c.positive("per_page"), maxFilesAtOnce), maxFilesAtOnce))
	return success(struct {
		commitJSON
		Stats statsJSON  `json:"stats"`
		Files []fileJSON `json:"files"`
	}{r.commitJSON(sha), stats(changes), r.filesJSON(sha, shown)})
}

func noCommit(ref string) *reply {
	return unprocessable("No commit found for SHA: %s", ref)
}

// changesOf returns what a commit changed since its first parent.
func (r *Repo) changesOf(sha string) []bare.Change {
	if parents := r.git.Commit(sha).Parents; len(parents) > 0 {
		return r.git.Diff(parents[0], sha)
	}
	return r.git.Diff("", sha)
}

type comparisonJSON struct {
	URL             string       `json:"url"`
	HTMLURL         string       `json:"html_url"`
	PermalinkURL    string       `json:"permalink_url"`
	DiffURL         string       `json:"diff_url"`
	PatchURL        string       `json:"patch_url"`
	BaseCommit      commitJSON   `json:"base_commit"`
	MergeBaseCommit commitJSON   `json:"merge_base_commit"`
	Status          string       `json:"status"`
	AheadBy         int          `json:"ahead_by"`
	BehindBy        int          `json:"behind_by"`
	TotalCommits    int          `json:"total_commits"`
	Commits         []commitJSON `json:"commits"`
	Files           []fileJSON   `json:"files,omitzero"`
}

func compareCommits(c *call) *reply {
	r := c.repo
	baseName, headName, _ := strings.Cut(c.params["range"], "...")
	base, hasBase := r.git.Resolve(baseName, "commit")
	head, hasHead := r.git.Resolve(headName, "commit")
	if !hasBase || !hasHead {
		return notFound()
	}
	mergeBase, related := r.git.MergeBase(base, head)
	if !related {
		return failure(http.StatusNotFound, fmt.Sprintf("No common ancestor between %s and %s.", baseName, headName))
	}

	ahead, behind := r.git.Between(base, head), r.git.Between(head, base)
	shown := ahead[max(len(ahead)-maxUnpagedCommits, 0):]
	if c.query("page") != "" || c.query("per_page") != "" {
		shown = page(c, ahead)
	}
	names := escapePath(c.params["range"])
	out := comparisonJSON{
		URL:             r.url("/compare/%s", names),
		HTMLURL:         r.webURL("/compare/%s", names),
		PermalinkURL:    r.webURL("/compare/%s...%s", base, head),
		DiffURL:         r.webURL("/compare/%s.diff", names),
		PatchURL:        r.webURL("/compare/%s.patch", names),
		BaseCommit:      r.commitJSON(base),
		MergeBaseCommit: r.commitJSON(mergeBase),
		Status:          comparisonStatus(len(ahead), len(behind)),
		AheadBy:         len(ahead),
		BehindBy:        len(behind),
		TotalCommits:    len(ahead),
		Commits:         each(shown, r.commitJSON),
	}
	if c.positive("page") <= 1 {
		out.Files = r.filesJSON(head, firstN(r.git.Diff(mergeBase, head), maxFilesAtOnce))
	}
	return success(out)
}

func comparisonStatus(ahead, behind int) string {
	switch {
	case ahead > 0 && behind > 0:
		return "diverged"
	case ahead > 0:
		return "ahead"
	case behind > 0:
		return "behind"
	}
	return "identical"
}

type statsJSON struct {
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
	Total     int `json:"total"`
}

func stats(changes []bare.Change) statsJSON {
	var s statsJSON
	for _, change := range changes {
		s.Additions += change.Additions
		s.Deletions += change.Deletions
	}
	s.Total = s.Additions + s.Deletions
	return s
}

type fileJSON struct {
	SHA              string `json:"sha"`
	Filename         string `json:"filename"`
	PreviousFilename string `json:"previous_filename,omitempty"`
	Status           string `json:"status"`
	Additions        int    `json:"additions"`
	Deletions        int    `json:"deletions"`
	Changes          int    `json:"changes"`
	Patch            string `json:"patch,omitempty"`
	BlobURL          string `json:"blob_url"`
	RawURL           string `json:"raw_url"`
	ContentsURL      string `json:"contents_url"`
}

var fileStatuses = map[byte]string{'A': "added", 'D': "removed", 'M': "modified", 'R': "renamed", 'T': "changed"}

func (r *Repo) filesJSON(commit string, changes []bare.Change) []fileJSON {
	return each(changes, func(c bare.Change) fileJSON {
		return fileJSON{
			SHA:              c.SHA,
			Filename:         c.Path,
			PreviousFilename: c.OldPath,
			Status:           fileStatuses[c.Status],
			Additions:        c.Additions,
			Deletions:        c.Deletions,
			Changes:          c.Additions + c.Deletions,
			Patch:            c.Patch,
			BlobURL:          r.fileURL("blob", commit, c.Path),
			RawURL:           r.fileURL("raw", commit, c.Path),
			ContentsURL:      r.contentsURL(commit, c.Path),
		}
	})
}
