package checkout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// The commands in this file are git's plumbing, because a user's settings can change what `git log` prints.

var _ contract.CommitLog = (*Checkout)(nil)

// Commits implements [contract.CommitLog].
func (c *Checkout) Commits(ctx context.Context, head contract.Snapshot) ([]contract.Commit, error) {
	out, err := c.git(ctx, "rev-list", "--date-order", "--reverse", "--encoding=UTF-8",
		"--format=%x00%H%x00%P%x00%as%x00%aN%x00%s%x00", head.Commit(), "--")
	if err != nil {
		return nil, err
	}
	var commits []contract.Commit
	// Each commit has six fields, of which the first is a heading that git adds.
	for f := strings.Split(strings.ToValidUTF8(string(out), "\ufffd"), "\x00"); len(f) > 6; f = f[6:] {
		commits = append(commits, contract.Commit{ID: f[1], Parents: strings.Fields(f[2]), Date: f[3], Author: f[4], Subject: f[5]})
	}
	return commits, nil
}

// Blob implements [contract.CommitLog].
func (c *Checkout) Blob(ctx context.Context, id string, limit int64) ([]byte, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return nil, err
	}
	return contract.ReadEntry(ctx, &commit{checkout: c}, contract.Entry{Kind: contract.File, ID: id, Size: found[0].size}, limit)
}

// Diffs implements [contract.CommitLog]. One git process makes all the comparisons, while the caller works on the first.
func (c *Checkout) Diffs(ctx context.Context, commits []contract.Commit, suffixes []string) iter.Seq2[contract.CommitDiff, error] {
	return func(yield func(contract.CommitDiff, error) bool) {
		ctx, stopGit := context.WithCancel(ctx)
		defer stopGit()
		args := []string{"diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-renames", "--relative", "--"}
		for _, suffix := range suffixes {
			args = append(args, "*"+suffix)
		}
		questions, compared := comparisonsOf(commits)
		var stderr bytes.Buffer
		cmd := c.command(ctx, args...)
		cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=0", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0") // so that * matches any path
		cmd.Stdin, cmd.Stderr = strings.NewReader(questions), &stderr
		out, err := cmd.StdoutPipe()
		if err = errors.Join(err, cmd.Start()); err != nil {
			yield(contract.CommitDiff{}, err)
			return
		}

		answers := bufio.NewReader(out)
		for _, commit := range compared {
			var files []contract.FileChange
			if files, err = readDiff(answers, commit.ID); err != nil {
				break
			}
			if !yield(contract.CommitDiff{Commit: commit, Files: files}, nil) {
				stopGit()
				_ = cmd.Wait() // The caller wants no more, so how git ends does not matter.
				return
			}
		}
		if err != nil {
			stopGit()
		}
		if err = errors.Join(err, cmd.Wait()); err != nil {
			yield(contract.CommitDiff{}, gitError("diff-tree", stderr.Bytes(), err))
		}
	}
}

// comparisonsOf returns the input for `git diff-tree --stdin`, and the commit that each of its lines is about.
func comparisonsOf(commits []contract.Commit) (input string, compared []contract.Commit) {
	var lines strings.Builder
	for _, commit := range commits {
		if len(commit.Parents) == 0 {
			fmt.Fprintln(&lines, commit.ID)
			compared = append(compared, commit)
		}
		for _, parent := range commit.Parents {
			fmt.Fprintln(&lines, commit.ID, parent)
			compared = append(compared, commit)
		}
	}
	return lines.String(), compared
}

// readDiff reads git's answer about one comparison. That is the commit's id, and then two records for each file:
// ":OLDMODE NEWMODE OLDID NEWID STATUS" and the path.
func readDiff(r *bufio.Reader, commit string) ([]contract.FileChange, error) {
	heading, err := r.ReadString(0)
	if err != nil || heading != commit+"\x00" {
		return nil, fmt.Errorf("no answer about the commit %s", commit)
	}
	var files []contract.FileChange
	for {
		if next, _ := r.Peek(1); string(next) != ":" { // If git has failed, its exit code will say so.
			return files, nil
		}
		record, _ := r.ReadString(0) // After a failure the next read fails too.
		file, err := r.ReadString(0)
		fields := strings.Fields(record[1:])
		if err != nil || len(fields) != 5 {
			return nil, io.ErrUnexpectedEOF
		}
		files = append(files, contract.FileChange{
			Path: strings.TrimSuffix(file, "\x00"), Old: idIfRegular(fields[0], fields[2]), New: idIfRegular(fields[1], fields[3]),
		})
	}
}

func idIfRegular(mode, id string) string {
	if strings.HasPrefix(mode, "100") {
		return id
	}
	return ""
}
