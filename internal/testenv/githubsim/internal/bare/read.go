package bare

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
)

// An Object is the header of a git object.
type Object struct {
	SHA  string
	Type string // blob, tree, commit or tag
	Size int
}

// Lookup finds the object that rev names, in git's full revision syntax.
func (r *Repo) Lookup(rev string) (Object, bool) {
	return r.ask("info", rev)
}

// Has reports whether sha is the full id of an object of the given type.
func (r *Repo) Has(objectType, sha string) bool {
	if !IsSHA(sha) {
		return false
	}
	obj, ok := r.Lookup(sha)
	return ok && obj.Type == objectType
}

// IsSHA reports whether s has the form of a full object id.
func IsSHA(s string) bool {
	return len(s) == 40 && strings.Trim(s, "0123456789abcdef") == ""
}

// Size returns the size of an object, which must exist.
func (r *Repo) Size(sha string) int {
	size, ok := r.sizes[sha]
	if !ok {
		obj, _ := r.Lookup(sha)
		size = obj.Size
		r.sizes[sha] = size
	}
	return size
}

// Read returns the content of an object, which must exist.
func (r *Repo) Read(sha string) []byte {
	obj, ok := r.ask("contents", sha)
	if !ok {
		check(fmt.Errorf("%s has no object %s", r.dir, sha))
	}
	data := make([]byte, obj.Size+len("\n"))
	_, err := io.ReadFull(r.reader.out, data)
	check(err)
	return data[:obj.Size]
}

// ask sends one command to cat-file and reads the first line of its answer.
func (r *Repo) ask(command, rev string) (Object, bool) {
	if strings.ContainsAny(rev, "\x00\r\n") {
		return Object{}, false
	}
	if r.reader == nil {
		r.reader = startReader(r.command("cat-file", "--batch-command"))
	}
	_, err := fmt.Fprintf(r.reader.in, "%s %s\n", command, rev)
	check(err)
	line, err := r.reader.out.ReadString('\n')
	check(err)

	// Anything but "SHA TYPE SIZE" says that rev is missing or ambiguous.
	fields := strings.Fields(line)
	if len(fields) != 3 {
		return Object{}, false
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return Object{}, false
	}
	return Object{SHA: fields[0], Type: fields[1], Size: size}, true
}

// A reader is a running "git cat-file --batch-command".
type reader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startReader(cmd *exec.Cmd) *reader {
	in, err := cmd.StdinPipe()
	check(err)
	out, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	return &reader{cmd: cmd, in: in, out: bufio.NewReader(out)}
}

// close ends the process. It wrote nothing, so how it ends does not matter.
func (r *reader) close() {
	_ = r.in.Close()
	_ = r.cmd.Wait()
}
