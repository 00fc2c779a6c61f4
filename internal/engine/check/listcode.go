package check

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// ListCode returns the one code that stands for a list of decisions, given
// their codes. Their order does not matter. For one decision it is that one's code.
func ListCode(codes []string) string {
	codes = slices.Compact(slices.Sorted(slices.Values(codes)))
	if len(codes) == 1 {
		return codes[0]
	}
	sum := sha256.Sum256([]byte("list " + strings.Join(codes, " ")))
	return hex.EncodeToString(sum[:12])
}
