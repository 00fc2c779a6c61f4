// Package e2e tests stateward as people use it: the real programs, real git,
// and the GitHub simulator.
//
// If STATEWARD_CORPUS is set, every request to the simulator and every answer
// from it is also held to GitHub's OpenAPI description.
package e2e
