package checkout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
)

// A catFile is a `git cat-file` that stays running, since starting git costs
// more than most answers. It exits when its input is closed, at the latest when this process ends.
type catFile struct {
	mu     sync.Mutex
	cmd    *exec.Cmd // nil before the first query, and again after a failure
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

// An object is git's answer about a name. It is zero if there is no such object.
type object struct {
	id   string
	size int64
	data []byte // nil unless the content was asked for
}

// describe returns the object for each name, without its content.
func (c *Checkout) describe(ctx context.Context, names ...string) ([]object, error) {
	return c.sizes.query(ctx, c, "--batch-check", names)
}

// read returns an object that must exist, with its content.
func (c *Checkout) read(ctx context.Context, name string) (object, error) {
	found, err := c.contents.query(ctx, c, "--batch", []string{name})
	if err != nil {
		return object{}, err
	}
	if found[0].id == "" {
		return object{}, fmt.Errorf("git cat-file: %s: %w", name, errNoObject)
	}
	return found[0], nil
}

var errNoObject = errors.New("no such object")

// query returns git's answer for each name, and starts git first if it is not running.
// Mode is the option of cat-file, and must be the same in every call.
func (f *catFile) query(ctx context.Context, c *Checkout, mode string, names []string) ([]object, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cmd == nil {
		if err := f.start(c.command(context.WithoutCancel(ctx), "cat-file", mode)); err != nil {
			return nil, err
		}
	}
	// Git answers while it is still reading names, so writing them all first could fill both pipes.
	// The write fails only if git has died, which the reads below report.
	go io.WriteString(f.in, strings.Join(append(names, ""), "\n")) //nolint:errcheck // see above
	objects := make([]object, len(names))
	for i := range objects {
		var err error
		if objects[i], err = f.readAnswer(mode == "--batch"); err != nil {
			f.in.Close()
			exitErr := f.cmd.Wait()
			f.cmd = nil
			return nil, gitError("cat-file", f.stderr.Bytes(), cmp.Or(exitErr, io.ErrUnexpectedEOF))
		}
	}
	return objects, nil
}

// stop ends git, if it is running.
func (f *catFile) stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cmd != nil {
		f.in.Close()
		_ = f.cmd.Wait() // Every answer has been read, so how git ends does not matter.
		f.cmd = nil
	}
}

func (f *catFile) start(cmd *exec.Cmd) error {
	f.stderr.Reset()
	cmd.Stderr = &f.stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	f.cmd, f.in, f.out = cmd, in, bufio.NewReader(out)
	return nil
}

// readAnswer reads git's answer about one name: a line with the id, kind and size, and then perhaps the content.
func (f *catFile) readAnswer(withContent bool) (o object, _ error) {
	line, err := f.out.ReadString('\n')
	if err != nil || strings.HasSuffix(line, " missing\n") || strings.HasSuffix(line, " ambiguous\n") {
		return object{}, err
	}
	var kind string
	if _, err := fmt.Sscan(line, &o.id, &kind, &o.size); err != nil || !withContent {
		return o, err
	}
	o.data = make([]byte, o.size+1) // Git writes a newline after the content.
	_, err = io.ReadFull(f.out, o.data)
	o.data = o.data[:o.size]
	return o, err
}
