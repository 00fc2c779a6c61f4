// Package githubsim is a GitHub for tests and demonstrations: an HTTP server on
// loopback that speaks GitHub's API over real bare git repositories. It needs
// nothing but git, version 2.38 or later.
//
// Canned responses only repeat what the author of a client already believes. The
// simulator holds state and enforces GitHub's rules instead, including the
// unwelcome ones: credentials expire and are scoped, a private thing that a token
// cannot see is 404, lists come in pages, large answers are cut short, a race and
// a protected branch share one status, and a pull request's base.sha goes stale.
// Package conformance checks the traffic against GitHub's OpenAPI description and
// GraphQL schema, and package runner runs an Action against the simulator.
//
// # Two sides
//
// The program under test uses HTTP, at [Server.URL], with an [App]'s private key
// or a [Repo.WorkflowToken]. The test plays everybody else through Go methods,
// which check no permission:
//
//	s := githubsim.New(dir, githubsim.Options{})
//	defer s.Close()
//	repo := s.AddRepo("acme/shop", githubsim.RepoOptions{})
//	repo.Grant("olga", "admin")
//	repo.Commit("main", "Start", githubsim.Files{"README.md": "Hello\n"})
//	comment := repo.OpenIssue("olga", "Plans").Comment("olga", "/help")
//	event := comment.Event("created") // what a workflow would be given
//
// A method that takes a login creates the account if need be. Like the helpers of
// net/http/httptest, the methods panic when they are misused or when the machine
// fails them, so that set-up needs no error handling. All are safe for concurrent
// use, and may be called from a [Server.Intercept] function.
//
// A test may also push to [Repo.Dir] with its own git. Pull requests notice at
// the next request or method call.
//
// # GraphQL
//
// Queries are parsed, validated and executed against schema.graphql, which holds
// the part of GitHub's schema that is served. Its resolvers are in the graphql files
// of this package. As on GitHub, a failure has status 200, a page has at most 100
// nodes, and a token needs the same permissions as in REST. A blob's text is cut at
// 512,000 bytes, is null if it is binary, and loses what is not UTF-8. A very large answer is a 502.
//
// Only GraphQL tells who edited a comment ([Comment.Edit]) and who deleted one
// ([Comment.DeleteAs]).
//
// # Merges
//
// Git makes every merge, so conflicts and several merge bases behave as they do
// there. A pull request's test merge is computed when the pull request is read, and
// shown from the next read on. [Thread.SetTestMerge] keeps it stale or withholds it.
// A commit that is made through the API and names no author or committer has the App's
// bot as its author, and is verified.
//
// # Time
//
// Nothing happens in the background. Webhooks wait for [App.Deliver], and
// workflow runs for [WorkflowRun.Complete]. [Server.Advance] moves the clock that
// stamps comments, commits, installations and deliveries, and that ages a
// manifest's code. Credentials and rate limits follow the real clock, as their
// clients do; [Server.ExpireTokens] ends credentials early.
//
// # Faults
//
// Every attempt to deliver a webhook enters a log that the App can read, and a
// redelivery that the App asks for joins the queue. [App.Drop] stages a receiver
// that is down. Nothing is rate limited until [Installation.LimitPrimary] or
// [Installation.LimitSecondary] says so. Apart from test merges, no read lags
// behind the writes until [Repo.Lag] says so.
//
// # Registration
//
// Besides [Server.AddApp] there is GitHub's manifest flow, whose pages are below
// [Server.WebRoot]. [Server.Apps] finds the App that it made.
//
// # Left out
//
// There are no conditional requests, user tokens or git over HTTP.
// An operation that is not simulated answers 404.
// [Options.Enterprise] moves the API and changes nothing else.
package githubsim
