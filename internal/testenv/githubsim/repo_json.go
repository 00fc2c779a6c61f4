package githubsim

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

// url returns the API's URL of something in the repository.
func (r *Repo) url(format string, args ...any) string {
	return r.server.URL + "/repos/" + r.FullName + fmt.Sprintf(format, args...)
}

// webURL returns the URL of one of the repository's pages.
func (r *Repo) webURL(format string, args ...any) string {
	return WebURL + "/" + r.FullName + fmt.Sprintf(format, args...)
}

type repoJSON struct {
	ID              int64     `json:"id"`
	NodeID          string    `json:"node_id"`
	Name            string    `json:"name"`
	FullName        string    `json:"full_name"`
	Owner           *userJSON `json:"owner"`
	DefaultBranch   string    `json:"default_branch"`
	Visibility      string    `json:"visibility"`
	Private         bool      `json:"private"`
	Fork            bool      `json:"fork"`
	Archived        bool      `json:"archived"`
	Disabled        bool      `json:"disabled"`
	HasIssues       bool      `json:"has_issues"`
	HasDiscussions  bool      `json:"has_discussions"`
	HasDownloads    bool      `json:"has_downloads"`
	HasPages        bool      `json:"has_pages"`
	HasProjects     bool      `json:"has_projects"`
	HasWiki         bool      `json:"has_wiki"`
	CreatedAt       time.Time `json:"created_at"`
	UpdatedAt       time.Time `json:"updated_at"`
	PushedAt        time.Time `json:"pushed_at"`
	OpenIssues      int       `json:"open_issues"`
	OpenIssuesCount int       `json:"open_issues_count"`
	Forks           int       `json:"forks"`
	ForksCount      int       `json:"forks_count"`
	Watchers        int       `json:"watchers"`
	WatchersCount   int       `json:"watchers_count"`
	StargazersCount int       `json:"stargazers_count"`
	Size            int       `json:"size"`
	Description     null      `json:"description"`
	Homepage        null      `json:"homepage"`
	Language        null      `json:"language"`
	License         null      `json:"license"`
	MirrorURL       null      `json:"mirror_url"`
	URL             string    `json:"url"`
	HTMLURL         string    `json:"html_url"`
	CloneURL        string    `json:"clone_url"`
	GitURL          string    `json:"git_url"`
	SSHURL          string    `json:"ssh_url"`
	SVNURL          string    `json:"svn_url"`
	repoLinksJSON

	CustomProperties map[string][]string `json:"custom_properties,omitempty"`
}

func (r *Repo) json() repoJSON {
	visibility := "public"
	if r.Private {
		visibility = "private"
	}
	host := strings.TrimPrefix(WebURL, "https://")
	open := len(filter(r.threads, (*Thread).open))
	return repoJSON{
		ID:              r.ID,
		NodeID:          nodeID("R", r.ID),
		Name:            r.Name,
		FullName:        r.FullName,
		Owner:           r.server.userJSON(r.owner),
		DefaultBranch:   r.DefaultBranch,
		Visibility:      visibility,
		Private:         r.Private,
		Fork:            r.parent != nil,
		HasIssues:       !r.issuesDisabled,
		CreatedAt:       r.created,
		UpdatedAt:       r.created,
		PushedAt:        r.created,
		OpenIssues:      open,
		OpenIssuesCount: open,
		URL:             r.url(""),
		HTMLURL:         r.webURL(""),
		CloneURL:        r.webURL(".git"),
		GitURL:          "git://" + host + "/" + r.FullName + ".git",
		SSHURL:          "git@" + host + ":" + r.FullName + ".git",
		SVNURL:          r.webURL(""),
		repoLinksJSON:   repoLinks(r.url("")),

		CustomProperties: maps.Clone(r.properties),
	}
}

// SetProperty gives the repository a custom property of the multi-select kind.
func (r *Repo) SetProperty(name string, values ...string) {
	defer r.server.lock()()
	if r.properties == nil {
		r.properties = map[string][]string{}
	}
	r.properties[name] = values
}

// repoLinksJSON holds the URL templates that every repository must carry.
type repoLinksJSON struct {
	ArchiveURL       string `json:"archive_url"`
	AssigneesURL     string `json:"assignees_url"`
	BlobsURL         string `json:"blobs_url"`
	BranchesURL      string `json:"branches_url"`
	CollaboratorsURL string `json:"collaborators_url"`
	CommentsURL      string `json:"comments_url"`
	CommitsURL       string `json:"commits_url"`
	CompareURL       string `json:"compare_url"`
	ContentsURL      string `json:"contents_url"`
	ContributorsURL  string `json:"contributors_url"`
	DeploymentsURL   string `json:"deployments_url"`
	DownloadsURL     string `json:"downloads_url"`
	EventsURL        string `json:"events_url"`
	ForksURL         string `json:"forks_url"`
	GitCommitsURL    string `json:"git_commits_url"`
	GitRefsURL       string `json:"git_refs_url"`
	GitTagsURL       string `json:"git_tags_url"`
	HooksURL         string `json:"hooks_url"`
	IssueCommentURL  string `json:"issue_comment_url"`
	IssueEventsURL   string `json:"issue_events_url"`
	IssuesURL        string `json:"issues_url"`
	KeysURL          string `json:"keys_url"`
	LabelsURL        string `json:"labels_url"`
	LanguagesURL     string `json:"languages_url"`
	MergesURL        string `json:"merges_url"`
	MilestonesURL    string `json:"milestones_url"`
	NotificationsURL string `json:"notifications_url"`
	PullsURL         string `json:"pulls_url"`
	ReleasesURL      string `json:"releases_url"`
	StargazersURL    string `json:"stargazers_url"`
	StatusesURL      string `json:"statuses_url"`
	SubscribersURL   string `json:"subscribers_url"`
	SubscriptionURL  string `json:"subscription_url"`
	TagsURL          string `json:"tags_url"`
	TeamsURL         string `json:"teams_url"`
	TreesURL         string `json:"trees_url"`
}

func repoLinks(api string) repoLinksJSON {
	return repoLinksJSON{
		ArchiveURL:       api + "/{archive_format}{/ref}",
		AssigneesURL:     api + "/assignees{/user}",
		BlobsURL:         api + "/git/blobs{/sha}",
		BranchesURL:      api + "/branches{/branch}",
		CollaboratorsURL: api + "/collaborators{/collaborator}",
		CommentsURL:      api + "/comments{/number}",
		CommitsURL:       api + "/commits{/sha}",
		CompareURL:       api + "/compare/{base}...{head}",
		ContentsURL:      api + "/contents/{+path}",
		ContributorsURL:  api + "/contributors",
		DeploymentsURL:   api + "/deployments",
		DownloadsURL:     api + "/downloads",
		EventsURL:        api + "/events",
		ForksURL:         api + "/forks",
		GitCommitsURL:    api + "/git/commits{/sha}",
		GitRefsURL:       api + "/git/refs{/sha}",
		GitTagsURL:       api + "/git/tags{/sha}",
		HooksURL:         api + "/hooks",
		IssueCommentURL:  api + "/issues/comments{/number}",
		IssueEventsURL:   api + "/issues/events{/number}",
		IssuesURL:        api + "/issues{/number}",
		KeysURL:          api + "/keys{/key_id}",
		LabelsURL:        api + "/labels{/name}",
		LanguagesURL:     api + "/languages",
		MergesURL:        api + "/merges",
		MilestonesURL:    api + "/milestones{/number}",
		NotificationsURL: api + "/notifications{?since,all,participating}",
		PullsURL:         api + "/pulls{/number}",
		ReleasesURL:      api + "/releases{/id}",
		StargazersURL:    api + "/stargazers",
		StatusesURL:      api + "/statuses/{sha}",
		SubscribersURL:   api + "/subscribers",
		SubscriptionURL:  api + "/subscription",
		TagsURL:          api + "/tags",
		TeamsURL:         api + "/teams",
		TreesURL:         api + "/git/trees{/sha}",
	}
}
