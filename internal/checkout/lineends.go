package checkout

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

// RestoreLF rewrites with LF the files that git stores with LF but has checked out with CRLF, as it
// does on Windows. It looks at the files that match the pathspecs, and returns those that it rewrote.
// Outside a git repository it does nothing.
//
// Git itself would not restore these files, because it considers them unchanged.
func (c *Checkout) RestoreLF(ctx context.Context, pathspecs ...string) (files []string, _ error) {
	out, _ := c.git(ctx, append([]string{"ls-files", "--eol", "-z", "--"}, pathspecs...)...)
	for _, record := range records(out) {
		ends, file, _ := strings.Cut(record, "\t") // Ends has "i/" for the index and "w/" for the work tree.
		if strings.HasPrefix(ends, "i/lf ") && strings.Contains(ends, " w/crlf ") {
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
