package checkout

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// RestoreLF gives LF back to the files that git holds with LF and has checked out
// with CRLF, as it does on Windows. It returns their paths. Outside git there are none.
//
// The files are named by pathspecs. Git itself would not restore them, as it takes them for unchanged.
func (c *Checkout) RestoreLF(ctx context.Context, pathspecs ...string) (files []string, _ error) {
	out, _ := c.git(ctx, append([]string{"ls-files", "--eol", "-z", "--"}, pathspecs...)...)
	for _, record := range records(out) {
		if ends, file, _ := strings.Cut(record, "\t"); strings.HasPrefix(ends, "i/lf ") && strings.Contains(ends, " w/crlf ") {
			files = append(files, file)
		}
	}
	if files == nil {
		return nil, nil
	}
	return files, c.Update(ctx, func(context.Context, contract.Snapshot) (edits []contract.Edit, _ error) {
		for _, file := range files {
			data, err := os.ReadFile(c.Abs(file))
			if err != nil {
				return nil, err
			}
			edits = append(edits, contract.Edit{Path: file, Data: bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))})
		}
		return edits, nil
	})
}
