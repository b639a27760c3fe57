package paramserver

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
)

func seeded(nodes int) model.Layout {
	return model.Layout{Nodes: nodes, Dim: 100, Dense: 3, Seed: 1, Init: [model.Parts]model.Init{{High: 1}, {Low: -1}}}
}

func wholeShard(t *testing.T, layout model.Layout) *Shard {
	shard, err := NewShard(layout, partition.Shard{Count: 1})
	must(t, err)
	t.Cleanup(shard.Free)
	return shard
}

func TestCheckpointMovesExactlyBetweenNumbersOfShards(t *testing.T) {
	layout := seeded(5000)
	original := wholeShard(t, layout)
	for node := range uint32(layout.Nodes) {
		if node%7 != 0 {
			original.MarkTrained([]uint32{node})
		}
	}
	copy(original.Block.Dense, []float32{1, 2, 3})
	want, dir := readAll(t, original.Read, layout), t.TempDir()
	file, err := original.Save(dir, "JOB", "A")
	must(t, err)

	layout.Seed++
	three, two := startCluster(t, layout, 3), startCluster(t, layout, 2)
	must(t, file.Restore(dir, three))
	files, err := three.Save("JOB", "B")
	must(t, err)
	must(t, three.Restore([][]File{files[:1], files[1:2], files[2:]}, two.Map))
	if !slices.Equal(readAll(t, two.Read, layout), want) || two.servers[0].current.Load().Block.Dense[2] != 3 {
		t.Error("the rows changed between 1, 3 and 2 shards")
	}
	snapshot, err := OpenSnapshot(layout, files, []string{three.servers[2].dir, three.servers[0].dir, three.servers[1].dir})
	must(t, err)
	if !slices.Equal(readAll(t, snapshot.Read, layout), want) {
		t.Error("the files give other rows")
	}
}

func TestDamagedFileIsRefused(t *testing.T) {
	shard, dir := wholeShard(t, seeded(20)), t.TempDir()
	file, err := shard.Save(dir, "JOB", "A")
	must(t, err)
	path := filepath.Join(dir, file.Name)
	good, err := os.ReadFile(path)
	must(t, err)
	damaged := [][]byte{nil, good[:len(good)/2], good[:len(good)-1]}
	for at := 0; at < len(good); at += 1021 {
		flipped := slices.Clone(good)
		flipped[at] ^= 4
		damaged = append(damaged, flipped)
	}
	for i, content := range damaged {
		must(t, os.WriteFile(path, content, 0o666))
		if err := file.Restore(dir, shard); !errors.Is(err, wire.ErrDamaged) {
			t.Errorf("damage %d: got %v", i, err)
		}
	}
	must(t, os.Remove(path))
	if err := file.Restore(dir, shard); !errors.Is(err, wire.ErrDamaged) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestFailedSaveAndPruneSpareWhatCounts(t *testing.T) {
	shard, dir := wholeShard(t, seeded(20)), t.TempDir()
	for _, name := range [][2]string{{"JOB", "A"}, {"JOB", "B"}, {"OTHER", "A"}} {
		_, err := shard.Save(dir, name[0], name[1])
		must(t, err)
	}
	if _, err := shard.Save(dir, "../JOB", "C"); !errors.Is(err, wire.ErrMalformed) {
		t.Errorf("a name outside the folder gave %v", err)
	}
	shard.vector(model.Context, 19)[99] = float32(math.NaN())
	if _, err := shard.Save(dir, "JOB", "C"); !errors.Is(err, wire.ErrNotFinite) {
		t.Errorf("a NaN gave %v", err)
	}
	must(t, Prune(dir, "JOB", []string{"B", "C"}))
	if names, _ := list(dir); !slices.Equal(names, []string{"JOB-B-0-of-1.shard", "OTHER-A-0-of-1.shard"}) {
		t.Errorf("the folder holds %v", names)
	}
}

func FuzzDecodeChunk(f *testing.F) {
	for _, header := range []chunkHeader{{fileVersion, 1, 2, 1}, {fileVersion, math.MaxUint32, math.MaxUint32, 0}} {
		value, _ := binary.Append(nil, binary.LittleEndian, header)
		f.Add(append(value, "twenty-five bytes of rows"...))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		var rows Rows
		if decodeChunk(value, &rows) && !bytes.Equal(slices.Concat(rows.pieces()...), value[binary.Size(chunkHeader{}):]) {
			t.Fatal("the rows are not the chunk's bytes")
		}
	})
}
