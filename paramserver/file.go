package paramserver

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/whole"
	"github.com/hetvec/hetvec/internal/wire"
)

const fileVersion = 1

// File is one shard's bbolt file in a checkpoint, as the coordinator records it.
//
// The checksum covers the whole file and is verified before bbolt sees it. bbolt checks only
// its own two header pages, and damage to others can crash the process that reads them.
type File struct {
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"crc32c"`
}

// Each chunk is the only value of its own bucket, so no transaction reads or rewrites an
// earlier one. It is a chunkHeader followed by Rows.pieces.
var chunkKey = []byte("rows")

type chunkHeader struct{ Version, Rows, Dim, Dense uint32 }

func bucketName(chunk int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(chunk)) }

// Save writes the shard into dir a chunk at a time. Training must be at rest. A shard with
// values that are not finite is refused.
func (s *Shard) Save(dir, job, generation string) (File, error) {
	file := File{Name: fmt.Sprintf("%s-%s-%d-of-%d.shard", job, generation, s.place.Index, s.place.Count)}
	path, err := file.path(dir)
	if err != nil {
		return file, err
	}
	temporary := path + ".partial"
	defer os.Remove(temporary)
	if err = os.MkdirAll(dir, 0o777); err == nil {
		err = s.writeFile(temporary)
	}
	if err == nil {
		file.Bytes, file.Checksum, err = checksum(temporary)
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err == nil {
		err = whole.SyncDir(dir)
	}
	return file, err
}

// writeFile syncs once, at the end, since a file that is not complete is never used.
func (s *Shard) writeFile(path string) error {
	db, err := bbolt.Open(path, 0o666, &bbolt.Options{
		Timeout: time.Second, NoSync: true, NoGrowSync: true, NoFreelistSync: true,
		InitialMmapSize: 4 * int(model.Parts) * (s.layout.Dim + 4) * s.rows,
	})
	if err != nil {
		return err
	}
	if err = s.writeChunks(db); err == nil {
		err = db.Sync()
	}
	return errors.Join(err, db.Close())
}

func (s *Shard) writeChunks(db *bbolt.DB) error {
	var rows Rows
	var value []byte
	step := ChunkRows(s.layout)
	for chunk := 0; chunk == 0 || chunk*step < s.rows; chunk++ {
		if err := s.copyOut(&rows, chunk*step, min(step, s.rows-chunk*step)); err != nil {
			return err
		}
		if !kernel.Finite(rows.Values) || !kernel.Finite(rows.Dense) {
			return wire.ErrNotFinite
		}
		header := chunkHeader{fileVersion, uint32(len(rows.Nodes)), uint32(s.layout.Dim), uint32(len(rows.Dense))}
		value, _ = binary.Append(value[:0], binary.LittleEndian, header) // fails only for types without a size
		for _, piece := range rows.pieces() {
			value = append(value, piece...)
		}
		err := db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucket(bucketName(chunk))
			if err != nil {
				return err
			}
			return bucket.Put(chunkKey, value)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyOut fills rows from the shard. The dense parameters go with the first row.
func (s *Shard) copyOut(rows *Rows, first, count int) error {
	rows.Resize(count, s.layout.Dim)
	return s.whileAlive(func() {
		for i := range count {
			row := uint32(first + i)
			rows.Nodes[i], rows.Trained[i] = s.place.Node(row), 0
			if s.isTrained(row) {
				rows.Trained[i] = 1
			}
			for part := range model.Parts {
				copy(rows.Vector(i, part, s.layout.Dim), s.vector(part, row))
			}
		}
		if first == 0 {
			rows.Dense = append(rows.Dense, s.Block.Dense...)
		}
	})
}

func (f File) path(dir string) (string, error) {
	if !filepath.IsLocal(f.Name) || filepath.Base(f.Name) != f.Name {
		return "", fmt.Errorf("%w: %q is no file name", wire.ErrMalformed, f.Name)
	}
	return filepath.Join(dir, f.Name), nil
}

func checksum(path string) (size int64, sum uint32, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err = io.Copy(hash, file)
	return size, hash.Sum32(), err
}

// verify returns the path of the file if it is intact.
func (f File) verify(dir string) (string, error) {
	path, err := f.path(dir)
	if err != nil {
		return "", err
	}
	switch size, sum, err := checksum(path); {
	case err != nil:
		return "", fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	case size != f.Bytes:
		return "", fmt.Errorf("%w: %s has %d bytes of %d", wire.ErrDamaged, path, size, f.Bytes)
	case sum != f.Checksum:
		return "", fmt.Errorf("%w: %s fails its checksum", wire.ErrDamaged, path)
	}
	return path, nil
}

// readChunk returns io.EOF past the last chunk. It opens the file anew each time, so that
// mapped pages do not pile up in the process.
func readChunk(path string, chunk int, rows *Rows) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{Timeout: time.Minute, ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName(chunk))
		if bucket == nil {
			return io.EOF
		}
		if !decodeChunk(bucket.Get(chunkKey), rows) {
			return fmt.Errorf("%w: %s is not in format %d", wire.ErrDamaged, path, fileVersion)
		}
		return nil
	})
}

// decodeChunk reports false, before it allocates, unless value is as long as its header says.
func decodeChunk(value []byte, rows *Rows) bool {
	var header chunkHeader
	used, err := binary.Decode(value, binary.LittleEndian, &header)
	const nodeAndMark = 5
	rowBytes := nodeAndMark + 4*float64(model.Parts)*float64(header.Dim)
	if err != nil || header.Version != fileVersion || float64(header.Rows)*rowBytes+4*float64(header.Dense) != float64(len(value)-used) {
		return false
	}
	rows.Resize(int(header.Rows), int(header.Dim))
	rows.Dense = alloc.Resize(rows.Dense, int(header.Dense))
	for _, piece := range rows.pieces() {
		used += copy(piece, value[used:])
	}
	return true
}

// Restore puts the file's rows into table, whatever its number of shards.
func (f File) Restore(dir string, table Table) error {
	path, err := f.verify(dir)
	var rows Rows
	for chunk := 0; err == nil; chunk++ {
		if err = readChunk(path, chunk, &rows); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = table.Put(&rows)
		}
	}
	return err
}

// list names the shards' files in dir, finished or not.
func list(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".shard") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Prune removes a job's files from dir, but for the generations in keep. Servers that share
// the folder may do so at once.
func Prune(dir, job string, keep []string) error {
	names, err := list(dir)
	for _, name := range names {
		rest, ours := strings.CutPrefix(name, job+"-")
		if generation, _, _ := strings.Cut(rest, "-"); ours && !slices.Contains(keep, generation) {
			if failed := os.Remove(filepath.Join(dir, name)); !errors.Is(failed, fs.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}
