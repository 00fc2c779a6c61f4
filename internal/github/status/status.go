// Package status keeps the one comment on a pull request that says what waits for the owner.
//
// The comment starts with a hidden marker (marker.go), from which the dashboard
// learns what waits without checking the pull request.
package status
