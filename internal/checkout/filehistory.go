package checkout

import (
	"context"
	"fmt"
	"strings"

	"github.com/stateward/stateward/internal/contract"
)

var _ contract.FileHistory = (*Checkout)(nil)

// maxVersionSize is the size in bytes of the largest version that [Checkout.FileVersions] reads.
const maxVersionSize = 4 << 20

// FileVersions implements [contract.FileHistory].
func (c *Checkout) FileVersions(ctx context.Context, head contract.Snapshot, file string, most int) ([][]byte, error) {
	if head.Commit() == "" || strings.ContainsAny(file, "\r\n") {
		return nil, contract.ErrNoCommit
	}
	out, err := c.git(ctx, "--literal-pathspecs", "rev-list", "--topo-order", fmt.Sprint("--max-count=", most), head.Commit(), "--", file)
	if err != nil {
		return nil, err
	}
	var names []string
	for commit := range strings.FieldsSeq(string(out)) {
		names = append(names, commit+":"+file)
	}
	found, err := c.describe(ctx, names...)
	if err != nil {
		return nil, err
	}
	var versions [][]byte
	for _, version := range found {
		if version.id == "" {
			versions = append(versions, nil)
		} else if version.size <= maxVersionSize {
			whole, err := c.read(ctx, version.id)
			if err != nil {
				return nil, err
			}
			versions = append(versions, append([]byte{}, whole.data...))
		}
	}
	return versions, nil
}
