package githubsim

import (
	"net/http"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/urlpath"
)

// A step is a part of serving a request. It returns nil to go on to the next.
type step func(*call) *reply

// A route is one operation of the API: some guards, then the step that answers.
type route struct {
	method, path string
	steps        []step
}

func on(method, path string, steps ...step) route {
	return route{method, path, steps}
}

func onRepo(method, path string, steps ...step) route {
	return on(method, "/repos/{owner}/{repo}"+path, append([]step{authenticate, findRepo}, steps...)...)
}

// routes lists the operations. The first that matches serves a request.
var routes = []route{
	on("GET", "/app", authenticateApp, getApp),
	on("GET", "/app/hook/deliveries", authenticateApp, listDeliveries),
	on("POST", "/app/hook/deliveries/{id}/attempts", authenticateApp, requestRedelivery),
	on("POST", "/app-manifests/{code}/conversions", convertManifest),
	on("GET", "/app/installations", authenticateApp, listInstallations),
	on("GET", "/installation/repositories", authenticate, listInstalledRepos),
	on("GET", "/app/installations/{id}", authenticateApp, findInstallation, getInstallation),
	on("POST", "/app/installations/{id}/access_tokens", authenticateApp, findInstallation, createToken),
	on("GET", "/orgs/{org}/teams/{slug}/memberships/{user}", authenticate, getMembership),
	on("GET", "/users/{user}", authenticate, getUser),
	on("POST", graphQLPath, authenticate, queryGraphQL),

	onRepo("GET", "", reads("metadata"), getRepo),
	onRepo("GET", "/collaborators/{user}/permission", getPermission),

	onRepo("GET", "/git/ref/{ref...}", reads("contents"), hasCommits, getRef),
	onRepo("POST", "/git/refs", writes("contents"), hasCommits, createRef),
	onRepo("PATCH", "/git/refs/{ref...}", writes("contents"), hasCommits, updateRef),
	onRepo("DELETE", "/git/refs/{ref...}", writes("contents"), hasCommits, deleteRef),
	onRepo("GET", "/branches/{branch...}", reads("contents"), getBranch),
	onRepo("GET", "/rules/branches/{branch...}", reads("metadata"), listBranchRules),
	onRepo("POST", "/merges", writes("contents"), hasCommits, createMerge),
	onRepo("GET", "/git/commits/{sha}", reads("contents"), hasCommits, getGitCommit),
	onRepo("POST", "/git/commits", writes("contents"), hasCommits, createGitCommit),
	onRepo("GET", "/git/trees/{ref...}", reads("contents"), hasCommits, getTree),
	onRepo("POST", "/git/trees", writes("contents"), hasCommits, createTree),
	onRepo("GET", "/git/blobs/{sha}", reads("contents"), hasCommits, getBlob),
	onRepo("POST", "/git/blobs", writes("contents"), hasCommits, createBlob),
	onRepo("GET", "/contents/{path...}", reads("contents"), getContents),

	onRepo("GET", "/commits", reads("contents"), hasCommits, listCommits),
	onRepo("GET", "/commits/{ref}/pulls", reads("pull_requests"), hasCommits, listCommitPulls),
	onRepo("GET", "/commits/{ref...}/check-runs", reads("checks"), listCheckRuns),
	onRepo("GET", "/commits/{ref...}", reads("contents"), hasCommits, getCommit),
	onRepo("GET", "/compare/{range...}", reads("contents"), compareCommits),

	onRepo("GET", "/issues", reads("issues"), listIssues),
	onRepo("POST", "/issues", writes("issues"), hasIssues, createIssue),
	onRepo("PATCH", "/issues/{number}", findThread, onThread(write), updateIssue),
	onRepo("GET", "/issues/comments/{id}", findComment, onThread(read), getComment),
	onRepo("PATCH", "/issues/comments/{id}", findComment, onThread(write), updateComment),
	onRepo("DELETE", "/issues/comments/{id}", findComment, onThread(write), deleteComment),
	onRepo("GET", "/issues/{number}/comments", findThread, onThread(read), listComments),
	onRepo("POST", "/issues/{number}/comments", findThread, onThread(write), notLocked, createComment),
	onRepo("GET", "/pulls", reads("pull_requests"), listPulls),
	onRepo("POST", "/pulls", writes("pull_requests"), createPull),
	onRepo("GET", "/pulls/{number}", reads("pull_requests"), findPull, getPull),
	onRepo("POST", "/pulls/{number}/comments/{id}/replies", writes("pull_requests"), findPull, createReply),

	onRepo("POST", "/check-runs", writes("checks"), createCheckRun),
	onRepo("PATCH", "/check-runs/{id}", writes("checks"), updateCheckRun),
	onRepo("GET", "/actions/runs", reads("actions"), listRuns),
	onRepo("GET", "/actions/runs/{id}", reads("actions"), findRun, getRun),
	onRepo("POST", "/actions/runs/{id}/rerun", writes("actions"), findRun, rerun),
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.answer(&call{Server: s, request: r, header: w.Header()}).send(w)
}

func (s *Server) answer(c *call) *reply {
	defer s.lock()()
	if s.closed {
		return failure(http.StatusServiceUnavailable, "Service Unavailable")
	}
	for _, route := range routes {
		if route.method != c.request.Method {
			continue
		}
		var matched bool
		if c.params, matched = urlpath.Match(route.path, c.request.URL); !matched {
			continue
		}
		for _, step := range route.steps {
			if answer := step(c); answer != nil {
				return answer
			}
		}
	}
	return notFound()
}
