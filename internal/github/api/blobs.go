package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/stateward/stateward/internal/contract"
)

const (
	// maxTextBytes is where GraphQL cuts the text of a file.
	maxTextBytes = 512_000

	// These bound one request for files, as GitHub gives up on a very large answer.
	maxBatchFiles = 250
	maxBatchBytes = 2 << 20

	// maxFailedBatches is how many of those requests may fail before the job does.
	maxFailedBatches = 3

	// A folder is asked for as a whole if it has at least minFolderFiles that are expected.
	// All the folders of one request have at most maxFolderFiles.
	minFolderFiles = 50
	maxFolderFiles = 2000
)

// Expect implements [contract.BatchReader]. It asks GitHub nothing: the files come with the next one that must be fetched.
func (c *commit) Expect(paths ...string) {
	c.expected = append(c.expected, paths...)
	if len(c.expected) > 0 && !slices.Contains(c.client.expecting, c) {
		c.client.expecting = append(c.client.expecting, c)
	}
}

func (c *commit) Read(ctx context.Context, file contract.Entry) ([]byte, error) {
	client := c.client
	if data, ok := client.knownBlob(file.ID); ok {
		return data, nil
	}
	if err := c.readBatch(ctx, file); err != nil {
		return nil, failure(err, "read %s", file.Path)
	}
	if data, ok := client.knownBlob(file.ID); ok {
		return data, nil
	}
	data, _, err := client.rest.Git.GetBlobRaw(ctx, client.Owner, client.Name, file.ID)
	if err != nil {
		return nil, failure(err, "read %s", file.Path)
	}
	if objectID("blob", data, file.ID) != file.ID {
		return nil, fmt.Errorf("read %s: what GitHub sent is not the content of %s; try again", file.Path, file.ID)
	}
	client.keepBlob(file.ID, data)
	return data, nil
}

// readBatch asks for a file together with others, if there are any. If that fails, the
// answer may have been too large. Later batches are then smaller, and the file is left to REST.
func (c *commit) readBatch(ctx context.Context, file contract.Entry) error {
	batch := c.batchWith(file)
	if len(batch.ids)+len(batch.folders) < 2 {
		return nil
	}
	_, err := c.client.readObjects(ctx, "Files", batch.ids, batch.folders...)
	if err == nil {
		return nil
	}
	c.client.failedBatches++
	if _, throttled := errors.AsType[*Throttled](err); throttled || c.client.failedBatches > maxFailedBatches {
		return err
	}
	for _, id := range batch.ids {
		delete(c.client.asked, id)
	}
	for _, taken := range batch.taken {
		taken.in.expected = slices.Concat(taken.paths, taken.in.expected)
	}
	return nil
}

// expectedFiles are some files of a commit.
type expectedFiles struct {
	in    *commit
	paths []string
}

// A fileBatch is the blobs to ask for in one request.
type fileBatch struct {
	client *Client
	ids    []string
	size   int64
	taken  []expectedFiles // what it has taken off the lists of expected files

	folders     []string        // the trees whose files are all asked for
	folderFiles map[string]bool // the ids of those files
}

func (b *fileBatch) isFull() bool {
	halvings := b.client.failedBatches
	return len(b.ids) >= maxBatchFiles>>halvings || b.size >= maxBatchBytes>>halvings
}

// add adds a blob, unless it is known, has been asked for before, or would be cut.
func (b *fileBatch) add(id string, size int64) {
	if _, known := b.client.knownBlob(id); known || b.client.asked[id] || b.folderFiles[id] || size > maxTextBytes {
		return
	}
	b.client.asked[id] = true
	b.ids = append(b.ids, id)
	b.size += size
}

// addPath adds a file of a commit, and its versions in the commits that the job compares.
// It leaves out any whose folder has not been read.
func (b *fileBatch) addPath(in *commit, file string) {
	for _, c := range append([]*commit{in}, b.client.compared...) {
		if entry, ok := c.knownEntry(file); ok && entry.Mode.kind() == contract.File && !b.isFull() {
			b.add(entry.OID, entry.Size)
		}
	}
}

// addFolders adds the folders of a commit in which most files are expected and not known, as far as they fit.
// Each is asked for only once. If that fails, its files are left to later batches.
func (b *fileBatch) addFolders(in *commit) {
	expected := map[string]int{}
	for _, file := range in.expected {
		expected[path.Dir(file)]++
	}
	for _, dir := range slices.Sorted(maps.Keys(expected)) {
		folder, _ := in.knownEntry(dir)
		if expected[dir] < minFolderFiles || b.client.asked[folder.OID] {
			continue
		}
		entries, _ := b.client.knownTree(folder.asTree())
		size, unknown := b.size, 0
		for _, e := range entries {
			size += e.Size
			if _, known := b.client.knownBlob(e.OID); !known && !b.folderFiles[e.OID] {
				unknown++
			}
		}
		wanted := min(unknown, expected[dir])
		if wanted < minFolderFiles || 2*wanted < len(entries) || size > maxBatchBytes || len(b.folderFiles)+len(entries) > maxFolderFiles {
			continue
		}
		b.client.asked[folder.OID] = true
		b.folders, b.size = append(b.folders, folder.OID), size
		for _, e := range entries {
			b.folderFiles[e.OID] = true
		}
	}
}

// batchWith returns a batch with a file, and with as many expected ones as fit. It is empty if GraphQL cannot give that file.
func (c *commit) batchWith(file contract.Entry) fileBatch {
	batch := fileBatch{client: c.client, folderFiles: map[string]bool{}}
	batch.add(file.ID, file.Size)
	if len(batch.ids) == 0 {
		return batch
	}
	batch.addPath(c, file.Path)
	batch.addFolders(c)
	for _, other := range append([]*commit{c}, c.client.expecting...) {
		n := 0
		for ; n < len(other.expected) && !batch.isFull(); n++ {
			batch.addPath(other, other.expected[n])
		}
		batch.taken = append(batch.taken, expectedFiles{other, other.expected[:n]})
		other.expected = other.expected[n:]
	}
	return batch
}
