package paramserver

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
)

// Snapshot reads a checkpoint's rows straight from its files, holding one chunk of each.
type Snapshot struct {
	layout model.Layout
	files  []openChunk
}

type openChunk struct {
	path  string
	index int
	rows  Rows
}

// Folder returns which of dirs has the file.
func (f File) Folder(dirs []string) (string, error) {
	i := slices.IndexFunc(dirs, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, f.Name))
		return err == nil
	})
	if i < 0 {
		return "", fmt.Errorf("%w: %s: %w in %s", wire.ErrDamaged, f.Name, fs.ErrNotExist, strings.Join(dirs, " or "))
	}
	return dirs[i], nil
}

// OpenSnapshot finds and verifies the files of one generation, given in the order of their shards.
func OpenSnapshot(layout model.Layout, files []File, dirs []string) (*Snapshot, error) {
	s := &Snapshot{layout: layout}
	for _, file := range files {
		dir, err := file.Folder(dirs)
		if err != nil {
			return nil, err
		}
		path, err := file.verify(dir)
		if err != nil {
			return nil, err
		}
		s.files = append(s.files, openChunk{path: path, index: -1})
	}
	return s, nil
}

// Read is Table's Read.
func (s *Snapshot) Read(part model.Part, first uint32, dst kernel.Matrix) error {
	step := ChunkRows(s.layout)
	for i := range dst.Rows {
		shard, row := partition.Locate(first+uint32(i), len(s.files))
		file, chunk, at := &s.files[shard], int(row)/step, int(row)%step
		if file.index != chunk {
			if err := readChunk(file.path, chunk, &file.rows); err != nil {
				return err
			}
			file.index = chunk
		}
		if clear(dst.Row(i)); file.rows.Trained[at] != 0 {
			copy(dst.Row(i), file.rows.Vector(at, part, s.layout.Dim))
		}
	}
	return nil
}
