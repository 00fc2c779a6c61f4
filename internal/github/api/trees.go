package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Trees are read in two ways. REST lists everything below one tree in a request, up to
// 100,000 entries. GraphQL gives one level of many trees in a request.
//
// The first commit is listed through REST. Other commits share most of their trees with it,
// so in a large repository only the trees that differ are read, level by level.

const (
	// largeListing is the number of entries from which a repository is not listed whole for each commit.
	largeListing = 10_000

	// These bound one request for trees. How many entries a tree has is guessed from those read last.
	firstBatchTrees = 50
	maxBatchTrees   = 250
	maxBatchEntries = 25_000

	// maxListedFolders is the most folders that are listed one by one to complete a listing that was cut short.
	maxListedFolders = 12

	// maxLikelyFolders is how many folders of each compared commit are read before they are needed.
	maxLikelyFolders = 20
)

// readTrees makes sure that some trees are known. They lie in the commits given.
func (c *Client) readTrees(ctx context.Context, ids []string, in ...*commit) error {
	steps := []func() error{
		func() error { return c.listFirst(ctx, in[len(in)-1]) },
		func() error { return c.readLikely(ctx, in) },
	}
	for _, commit := range slices.Backward(in) {
		steps = append(steps, func() error { return c.listIfCheaper(ctx, commit, len(c.unknownTrees(ids))) })
	}
	for _, step := range steps {
		if len(c.unknownTrees(ids)) == 0 {
			return nil
		}
		if err := step(); err != nil {
			return err
		}
	}
	return c.readLevel(ctx, c.unknownTrees(ids))
}

// unknownTrees returns those of some trees that have not been read, each once.
func (c *Client) unknownTrees(ids []string) []string {
	var unknown []string
	for _, id := range ids {
		if _, known := c.knownTree(id); !known {
			unknown = append(unknown, id)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

// listFirst lists a commit if none of the repository has been listed. Jobs that share a cache wait for one another here.
func (c *Client) listFirst(ctx context.Context, in *commit) error {
	if c.listingSize > 0 {
		return nil
	}
	unlock, err := c.shared.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if c.listingSize = c.shared.listingSize(); c.listingSize > 0 {
		return nil
	}
	return c.listCommit(ctx, in)
}

// listIfCheaper lists a commit if the repository is small, or if more trees are wanted than one request gives.
func (c *Client) listIfCheaper(ctx context.Context, in *commit, wanted int) error {
	_, listed := c.listed[in.tree]
	levelsAreCheaper := c.listingSize >= largeListing && wanted <= maxBatchTrees
	if listed || levelsAreCheaper || len(c.missingBelow(in.tree)) == 0 {
		return nil
	}
	unlock, err := c.shared.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if len(c.missingBelow(in.tree)) == 0 { // Another job has listed it meanwhile.
		return nil
	}
	return c.listCommit(ctx, in)
}

func (c *Client) listCommit(ctx context.Context, in *commit) error {
	size, err := c.list(ctx, in.tree, true)
	if err == nil {
		c.listingSize = max(size, 1)
		c.shared.setListingSize(c.listingSize)
	}
	return err
}

// readLikely reads, in one request, the folders in which the compared commits are likely to differ from what is known.
// It does so once for each commit, and only if one of those that are wanted is among them.
func (c *Client) readLikely(ctx context.Context, wanted []*commit) error {
	var fresh []*commit
	for _, commit := range c.compared {
		if !commit.guessed && len(c.missingBelow(commit.tree)) > 0 {
			fresh = append(fresh, commit)
		}
	}
	isWanted := slices.ContainsFunc(wanted, func(w *commit) bool { return slices.Contains(fresh, w) })
	if !isWanted || len(fresh) == 1 && c.listingSize < largeListing {
		return nil
	}
	folders := slices.Sorted(maps.Keys(c.likelyFolders))
	var expressions []string
	for _, commit := range fresh {
		commit.guessed = true
		expressions = append(expressions, commit.tree)
		for _, folder := range folders {
			expressions = append(expressions, commit.sha+":"+folder)
		}
	}
	_, err := c.readObjects(ctx, "Folders", expressions)
	if _, throttled := errors.AsType[*Throttled](err); throttled {
		return failure(err, "read the folders of %s", fresh[0].sha)
	}
	return nil // Whatever is still missing is read in another way.
}

// noteLikelyFolder says that a folder and those above it may differ between the compared commits.
func (c *Client) noteLikelyFolder(dir string) {
	if dir == "" || dir == "." || dir == "/" {
		return
	}
	c.noteLikelyFolder(path.Dir(dir))
	if len(c.likelyFolders) < maxLikelyFolders {
		c.likelyFolders[dir] = true
	}
}

// missingBelow returns the topmost trees that have not been read, at or below a tree.
func (c *Client) missingBelow(root string) []string {
	var missing []string
	seen := map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		if seen[id] {
			return
		}
		seen[id] = true
		entries, known := c.knownTree(id)
		if !known {
			missing = append(missing, id)
		}
		for _, e := range entries {
			if e.isDir() {
				visit(e.OID)
			}
		}
	}
	visit(root)
	return missing
}

// readAll reads every tree of a commit.
func (c *Client) readAll(ctx context.Context, in *commit) error {
	root, err := in.root(ctx)
	if err != nil {
		return err
	}
	for {
		missing := c.missingBelow(root)
		if len(missing) == 0 {
			return nil
		}
		if c.listed[root] == cutShort && len(missing) <= maxListedFolders {
			if err := c.listEach(ctx, missing); err != nil {
				return err
			}
		}
		if err := c.readTrees(ctx, missing, in); err != nil {
			return err
		}
	}
}

// listEach lists everything below each of some trees, except for those that have been listed before.
func (c *Client) listEach(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if _, listed := c.listed[id]; listed {
			continue
		}
		if _, err := c.list(ctx, id, true); err != nil {
			return err
		}
	}
	return nil
}

// readLevel reads some trees, but not those below them.
func (c *Client) readLevel(ctx context.Context, ids []string) error {
	for count := firstBatchTrees; len(ids) > 0; {
		batch := ids[:min(count, len(ids))]
		answer, err := c.readObjects(ctx, "Trees", batch)
		_, throttled := errors.AsType[*Throttled](err)
		if throttled || Permanent(err) || ctx.Err() != nil {
			return failure(cmp.Or(err, ctx.Err()), "read tree %s", batch[0])
		}
		if err != nil && len(batch) > 1 { // The answer may have been too large.
			count = max(len(batch)/4, 1)
			continue
		}
		entries := 1
		for _, n := range answer {
			if n != nil {
				entries += len(n.Entries)
			}
		}
		for _, id := range c.unknownTrees(batch) {
			if _, err := c.list(ctx, id, false); err != nil {
				return err
			}
		}
		ids = ids[len(batch):]
		count = max(min(maxBatchEntries*len(batch)/entries, maxBatchTrees), 1)
	}
	return nil
}

// A listingEnd says how the listing of everything below a tree has ended.
type listingEnd int

const (
	whole listingEnd = iota + 1
	cutShort
)

// A listing is the entries in REST's answer about a tree.
type listing struct {
	byFolder map[string][]treeEntry // by the folder's path with a final slash, or "" for the top
	ids      map[string]string      // of those folders
	size     int
}

// UnmarshalJSONFrom reads the entries one by one, because there can be 100,000 of them.
func (l *listing) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	for in.PeekKind() != ']' {
		var e struct {
			Path string `json:"path"`
			Mode string `json:"mode"`
			SHA  string `json:"sha"`
			Size int64  `json:"size"`
		}
		if err := json.UnmarshalDecode(in, &e); err != nil {
			return err
		}
		mode, err := strconv.ParseUint(e.Mode, 8, 32)
		if err != nil {
			return err
		}
		folder, name := path.Split(e.Path)
		entry := treeEntry{Name: strings.Clone(name), OID: e.SHA, Mode: fileMode(mode), Size: e.Size}
		l.byFolder[folder] = append(l.byFolder[folder], entry)
		if entry.isDir() {
			l.ids[e.Path+"/"] = e.SHA
		}
		l.size++
	}
	_, err := in.ReadToken()
	return err
}

// list reads a tree through REST, and returns the number of entries in the answer.
// If GitHub has cut that short, it keeps only the trees that their ids show to be whole.
func (c *Client) list(ctx context.Context, id string, recursive bool) (int, error) {
	url := fmt.Sprintf("repos/%s/%s/git/trees/%s", c.Owner, c.Name, id)
	if recursive {
		url += "?recursive=1"
	}
	req, err := c.rest.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	resp, err := c.rest.BareDo(ctx, req)
	if err != nil {
		return 0, failure(err, "read tree %s", id)
	}
	defer resp.Body.Close()
	found := &listing{byFolder: map[string][]treeEntry{}, ids: map[string]string{"": id}}
	answer := struct {
		Tree      *listing `json:"tree"`
		Truncated bool     `json:"truncated"`
	}{Tree: found}
	if err := json.UnmarshalRead(resp.Body, &answer, jsontext.AllowInvalidUTF8(true)); err != nil {
		return 0, failure(err, "read tree %s", id)
	}
	if answer.Truncated && !recursive {
		return 0, fmt.Errorf("read tree %s: the directory has more entries than GitHub will list", id)
	}
	for folder, folderID := range found.ids {
		entries := found.byFolder[folder]
		if (recursive || folder == "") && (!answer.Truncated || isWholeTree(folderID, entries)) {
			c.keepTree(folderID, slices.Clone(entries)) // The copy has no spare capacity.
		}
	}
	if answer.Truncated {
		c.listed[id] = cutShort
		return max(found.size, largeListing), nil
	}
	if recursive {
		c.listed[id] = whole
	}
	return found.size, nil
}
