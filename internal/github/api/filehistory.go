package api

import (
	"context"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

var _ contract.FileHistory = (*Client)(nil)

const fileHistoryQuery = `
query FileHistory($owner: String!, $name: String!, $oid: GitObjectID!, $path: String!, $most: Int!) {
  repository(owner: $owner, name: $name) {
    object(oid: $oid) { ... on Commit { history(first: $most, path: $path) { nodes {
      file(path: $path) { object { oid ... on Blob { text } } }
    } } } }
  }
}`

// FileVersions implements [contract.FileHistory] with one request. It leaves out a version that GraphQL does not give whole.
func (c *Client) FileVersions(ctx context.Context, head contract.Snapshot, file string, most int) ([][]byte, error) {
	variables := struct {
		Owner string `json:"owner"`
		Name  string `json:"name"`
		OID   string `json:"oid"`
		Path  string `json:"path"`
		Most  int    `json:"most"`
	}{c.Owner, c.Name, head.Commit(), file, most}
	type commit struct{ File *struct{ Object *objectNode } }
	var data struct {
		Repository *struct {
			Object *struct{ History *connection[commit] }
		}
	}
	failures, err := c.queryPartial(ctx, fileHistoryQuery, variables, &data)
	failures = slices.DeleteFunc(failures, isMissingFile)
	switch {
	case err != nil:
	case len(failures) > 0:
		err = failures[0].asError()
	case data.Repository != nil && data.Repository.Object == nil:
		return nil, contract.ErrNoCommit
	case data.Repository == nil || !data.Repository.Object.History.complete():
		err = errIncomplete
	}
	if err != nil {
		return nil, failure(err, "read the history of %s", file)
	}
	var versions [][]byte
	for _, node := range data.Repository.Object.History.Nodes {
		if node.File == nil || node.File.Object == nil {
			versions = append(versions, nil)
			continue
		}
		c.keepObject(node.File.Object)
		if content, isWhole := c.knownBlob(node.File.Object.OID); isWhole {
			versions = append(versions, append([]byte{}, content...))
		}
	}
	return versions, nil
}
