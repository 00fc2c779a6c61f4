// Package kit holds the mechanisms that every format needs, so that each exists once.
//
//   - [Review] collects what a check finds. It has the rule for faults that a
//     change only inherits, and records decisions.
//   - [CompareLogs] and [JoinLogs] know logs that may only grow.
//   - [Commands] is a format's commands with their handlers, and the driver that
//     applies a comment's calls to a [Draft] of its documents.
//   - [Bind] gives a format a repository's settings, and makes it something that
//     the engine can use. It loads each snapshot once, makes a decision of every
//     change to what the owner holds, and merges branches file by file.
//   - [NoCommands], [NoMerging] and [NoTracking] are for a format to embed when
//     it has no use for a part of [contract.Format].
package kit
