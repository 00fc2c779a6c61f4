package gate

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Key returns a short digest of a fact about one part of a source, such as one document.
// The key holds no text of either, so it is safe to store anywhere.
func Key(part, fact string) string {
	return prefix(part) + fmt.Sprintf("%.4x", sha256.Sum256([]byte(fact)))
}

// Concerns reports whether a [Key] is about a part.
func Concerns(key, part string) bool { return strings.HasPrefix(key, prefix(part)) }

func prefix(part string) string { return fmt.Sprintf("%.2x", sha256.Sum256([]byte(part))) }
