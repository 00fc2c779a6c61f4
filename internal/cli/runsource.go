package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/stateward/stateward/internal/checkout"
	"github.com/stateward/stateward/internal/format/runstate"
)

// A sourceFlags names the source of a run on this machine.
type sourceFlags struct {
	Git, Capture       string // a checkout or a file; at most one
	Revision, Identity string // if empty, they are derived
}

// freeze records the source as it is now. It returns nil if the flags name none.
func (f sourceFlags) freeze(ctx context.Context) (*runstate.Source, error) {
	switch {
	case f.Git != "" && f.Capture != "":
		return nil, errors.New("it is either a checkout or a file; give one")
	case f.Git != "":
		return f.freezeCommit(ctx)
	case f.Capture != "":
		return f.freezeCapture()
	case f.Revision != "" || f.Identity != "":
		return nil, errors.New("--revision and --identity need --git or --capture")
	}
	return nil, nil
}

func (f sourceFlags) freezeCapture() (*runstate.Source, error) {
	file, err := filepath.Abs(f.Capture)
	if err != nil {
		return nil, err
	}
	digest, err := fileDigest(file)
	if err != nil {
		return nil, err
	}
	return &runstate.Source{
		Kind:     "capture",
		Identity: cmp.Or(f.Identity, filepath.Base(file)),
		Revision: cmp.Or(f.Revision, fmt.Sprintf("sha256-%.12s", digest)),
		Path:     file,
		SHA256:   &digest,
	}, nil
}

func (f sourceFlags) freezeCommit(ctx context.Context) (*runstate.Source, error) {
	at, err := filepath.Abs(f.Git)
	if err != nil {
		return nil, err
	}
	co, commit, err := commitIn(ctx, at, cmp.Or(f.Revision, "HEAD"))
	if err != nil {
		return nil, err
	}
	origin := co.Origin(ctx)
	if u, err := url.Parse(origin); err == nil && u.User != nil { // it may hold a token
		u.User = nil
		origin = u.String()
	}
	return &runstate.Source{Kind: "git", Identity: cmp.Or(f.Identity, origin, filepath.Base(at)), Revision: commit, Path: at}, nil
}

// checkSource returns an error if a source is no longer on this machine as it was frozen. A nil source passes.
func checkSource(ctx context.Context, s *runstate.Source) error {
	switch {
	case s == nil:
		return nil
	case s.Kind == "git":
		_, _, err := commitIn(ctx, s.Path, s.Revision)
		return err
	}
	digest, err := fileDigest(s.Path)
	if err == nil && digest != *s.SHA256 {
		err = fmt.Errorf("%s has changed", s.Path)
	}
	return err
}

// commitIn opens the checkout in dir, and returns it with the id of the commit that revision names.
func commitIn(ctx context.Context, dir, revision string) (*checkout.Checkout, string, error) {
	co, err := checkout.Open(dir)
	if err != nil {
		return nil, "", err
	}
	commit, err := co.Commit(ctx, revision)
	if err != nil {
		return nil, "", fmt.Errorf("%s has no commit %.40s (%w)", dir, revision, err)
	}
	return co, commit.Commit(), nil
}

func fileDigest(file string) (string, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", cmp.Or(err, fmt.Errorf("%s is not a regular file", file))
	}
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
