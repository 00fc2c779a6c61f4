package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Citation returns the word by which a log entry cites a comment.
func Citation(comment int64) string { return "comment-" + strconv.FormatInt(comment, 10) }

// Cited returns the comment that a [Citation] cites, or 0 for any other text.
func Cited(text string) int64 {
	id, err := strconv.ParseInt(strings.TrimPrefix(text, "comment-"), 10, 64)
	if err != nil || id < 0 || text != Citation(id) {
		return 0
	}
	return id
}

// half is the length of each of a fingerprint's two parts.
const half = 24

// Fingerprint identifies the effect of a comment. The order of its arguments'
// elements does not matter, so a merge that reorders a log leaves it alone.
//
// Its first half is a digest of the log entries that cite the comment. Its
// second half is a digest of the values that those entries left behind. Give no
// values once a later change has replaced one of them: the fingerprint then has
// only its first half, and is a prefix of the one that our reply recorded.
func Fingerprint(entries, values []string) string {
	digest := func(texts []string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Sorted(slices.Values(texts))))
		return hex.EncodeToString(sum[:])[:half]
	}
	if len(values) == 0 {
		return digest(entries)
	}
	return digest(entries) + digest(values)
}

// Fingerprints returns the fingerprint of each comment, given the entries that cite it.
func Fingerprints(entries map[int64][]string) map[int64]string {
	prints := make(map[int64]string, len(entries))
	for comment, texts := range entries {
		prints[comment] = Fingerprint(texts, nil)
	}
	return prints
}

// JoinFingerprints returns the fingerprint of a comment, given that of its effect in each format.
func JoinFingerprints(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	var entries, values []string
	for _, part := range parts {
		entries, values = append(entries, part[:half]), append(values, part[half:])
	}
	if slices.Contains(values, "") {
		values = nil
	}
	return Fingerprint(entries, values)
}
