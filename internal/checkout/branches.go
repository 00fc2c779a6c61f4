package checkout

import (
	"context"
	"slices"
	"strings"
)

// BranchNames returns the names of the local branches and of origin's, sorted and each once. Outside git there are none.
func (c *Checkout) BranchNames(ctx context.Context) []string {
	out, _ := c.git(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin") // A failure leaves the output empty.
	var names []string
	for ref := range strings.FieldsSeq(string(out)) {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
