package githubsim

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/stateward/stateward/internal/testenv/githubsim/internal/bare"
)

// maxBlobBytes is the size of the largest file that the API handles in any form.
const maxBlobBytes = 100 << 20

func getBlob(c *call) *reply {
	sha, git := c.params["sha"], c.repo.git
	switch {
	case !bare.IsSHA(sha):
		return malformedSHA("sha")
	case !git.Has("blob", sha):
		return notFound()
	case git.Size(sha) > maxBlobBytes:
		return blobTooLarge()
	case c.accepts("raw"):
		return custom("raw", git.Read(sha))
	}
	return success(struct {
		SHA      string `json:"sha"`
		NodeID   string `json:"node_id"`
		URL      string `json:"url"`
		Size     int    `json:"size"`
		Encoding string `json:"encoding"`
		Content  string `json:"content"`
	}{sha, nodeID("B", sha), c.repo.objectURL("blob", sha), git.Size(sha), "base64", base64Lines(git.Read(sha))})
}

func createBlob(c *call) *reply {
	var in struct {
		Content  *string `json:"content"`
		Encoding string  `json:"encoding"`
	}
	if refusal := c.decode(&in); refusal != nil {
		return refusal
	}
	if in.Content == nil {
		return notSupplied("content")
	}
	content := []byte(*in.Content)
	switch in.Encoding {
	case "", "utf-8":
	case "base64":
		var err error
		if content, err = base64.StdEncoding.DecodeString(*in.Content); err != nil {
			return invalidField("Blob", "content", "content is not valid Base64")
		}
	default:
		return invalidField("Blob", "encoding", "encoding must be 'utf-8' or 'base64'")
	}
	if len(content) > maxBlobBytes {
		return unprocessable("Sorry, your input was too large to process.")
	}

	b := c.repo.git.NewBatch()
	sha := b.Blob(content)
	b.Flush()
	url := c.repo.objectURL("blob", sha)
	return c.created(url, objectJSON{SHA: sha, URL: url})
}

func blobTooLarge() *reply {
	return failure(http.StatusForbidden, "This API returns blobs up to 100 MB in size. The requested blob is too large to fetch via the API.",
		fieldErrorJSON{Resource: "Blob", Field: "data", Code: "too_large"})
}

// base64Lines encodes data as GitHub does, in lines of 60 characters.
func base64Lines(data []byte) string {
	var lines strings.Builder
	for chunk := range slices.Chunk(data, 45) {
		lines.WriteString(base64.StdEncoding.EncodeToString(chunk))
		lines.WriteByte('\n')
	}
	return lines.String()
}
