// Package promise tests the promise of docs/security.md on generated histories.
//
// A history is a seeded series of moves by an owner and an agent, played with
// the real Action and real git on the simulator. Whatever passes the check is
// merged. The test asserts that:
//
//   - every change to what is the owner's that reaches main is one that the
//     owner agreed to and had not withdrawn;
//   - a history of legal moves and owner's commands alone always passes;
//   - every failed check names a way out, and a confirmation that it offers works.
//
// The test judges by its own record of what the owner said (record_test.go) and
// its own reader for each format. Only programs_test.go imports the product, in
// order to run it.
//
// To add a format, write a file that calls addFormat, such as odd_test.go. To
// add a move, call addMove, as owner_test.go does. Give either a firstSeed above
// the fixed seeds, so that those generate what they did, and add a few that play it.
// .ci/mutate turns off each rule of the check in turn, and wants the fixed seeds to notice.
//
// A seed decides the format and all the moves. To try other seeds, and to cut a
// failing history down to the steps that matter:
//
//	go test ./internal/e2e/promise -v -timeout 0 -seed 20000 -histories 500
//	go test ./internal/e2e/promise -seed 20123 -histories 1 -shrink
package promise
