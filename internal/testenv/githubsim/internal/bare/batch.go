package bare

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git names objects by SHA-1.
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
)

// packTypes holds the numbers by which a pack tells the types of object apart.
var packTypes = map[string]byte{"commit": 1, "tree": 2, "blob": 3}

// looseLimit is the most objects that a batch stores as files of their own.
const looseLimit = 100

// A Batch collects new objects. None can be read before [Batch.Flush].
type Batch struct {
	repo    *Repo
	added   map[string]bool
	entries bytes.Buffer
	zlib    *zlib.Writer
}

// NewBatch returns an empty batch.
func (r *Repo) NewBatch() *Batch {
	w, err := zlib.NewWriterLevel(nil, zlib.NoCompression)
	check(err)
	return &Batch{repo: r, added: make(map[string]bool), zlib: w}
}

// Blob adds a blob and returns its id.
func (b *Batch) Blob(content []byte) string {
	return b.add("blob", content)
}

func (b *Batch) add(objectType string, content []byte) string {
	sha := hex.EncodeToString(digest(fmt.Appendf(nil, "%s %d\x00%s", objectType, len(content), content)))
	if b.added[sha] {
		return sha
	}
	b.added[sha] = true
	b.repo.sizes[sha] = len(content)

	// An entry starts with a varint whose first byte also holds the type.
	size := uint64(len(content))
	first := packTypes[objectType]<<4 | byte(size&0x0f)
	if rest := size >> 4; rest == 0 {
		b.entries.WriteByte(first)
	} else {
		b.entries.Write(binary.AppendUvarint([]byte{first | 0x80}, rest))
	}
	b.zlib.Reset(&b.entries)
	_, err := b.zlib.Write(content)
	check(err)
	check(b.zlib.Close())
	return sha
}

// Flush stores the objects in the repository.
func (b *Batch) Flush() {
	const signatureAndVersion = "PACK\x00\x00\x00\x02"
	header := binary.BigEndian.AppendUint32([]byte(signatureAndVersion), uint32(len(b.added))) //nolint:gosec // Memory runs out first.
	pack := slices.Concat(header, b.entries.Bytes())
	pack = append(pack, digest(pack)...)

	args := []string{"unpack-objects", "-q"}
	if len(b.added) > looseLimit {
		args = []string{"index-pack", "--stdin"}
	}
	_, err := b.repo.run(pack, args...)
	check(err)
}

func digest(data []byte) []byte {
	sum := sha1.Sum(data) //nolint:gosec // Git names objects by SHA-1.
	return sum[:]
}
