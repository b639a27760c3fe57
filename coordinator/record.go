package coordinator

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/whole"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

// What a result folder holds while its job is unfinished.
const (
	checkpointDir = "checkpoint"
	graphFile     = "graph.hetvec"
	jobFile       = "job-id"
	recordPattern = "generation-????????.json"
	recordName    = "generation-%08d.json"
	recordVersion = 1
)

// record is the coordinator's part of a checkpoint. Its appearance commits the shards' files.
type record struct {
	Number     int                `json:"number"`
	Generation string             `json:"generation"`
	Time       time.Time          `json:"time"`
	Files      []paramserver.File `json:"files"`

	Layout model.Layout `json:"layout"`
	Output model.Part   `json:"output"`
	// Parts is the partitioner's, which decides what each unit is.
	Parts int `json:"parts"`
	Stage int `json:"stage"`
	// Taken is backlog.taken as little-endian bytes.
	Taken []byte     `json:"taken"`
	Run   result.Run `json:"run"`
}

type sealedRecord struct {
	FormatVersion int             `json:"format_version"`
	Checksum      uint32          `json:"crc32"`
	Record        json.RawMessage `json:"record"`
}

func (r *record) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(recordName, r.Number))
}

// fits reports whether the record's units mean the same to this program as to its writer.
func (r *record) fits(m *model.Model, plans []*partition.Plan) bool {
	return r.Layout == m.Layout && (r.Stage == len(plans) || r.Stage < len(plans) && len(r.Taken) == 4*plans[r.Stage].Chunks())
}

// explain adds a remedy if a file is missing that may only be in a server's folder.
func (r *record) explain(damage error, remedy string) error {
	if r.Run.Servers == 0 || !errors.Is(damage, fs.ErrNotExist) {
		return damage
	}
	return fmt.Errorf("%w; parameter servers wrote it, so %s", damage, remedy)
}

func (r *record) write(dir string) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	err = whole.WriteFile(r.path(dir), func(w *bufio.Writer) error {
		return json.NewEncoder(w).Encode(sealedRecord{recordVersion, crc32.ChecksumIEEE(body), body})
	})
	if err != nil {
		return err
	}
	return whole.SyncDir(dir)
}

func readRecord(path string) (*record, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var sealed sealedRecord
	r := new(record)
	switch {
	case json.Unmarshal(text, &sealed) != nil || sealed.Checksum != crc32.ChecksumIEEE(sealed.Record):
		return nil, fmt.Errorf("%w: %s fails its checksum", wire.ErrDamaged, path)
	case sealed.FormatVersion != recordVersion || json.Unmarshal(sealed.Record, r) != nil:
		return nil, fmt.Errorf("%w: %s is not in format %d", wire.ErrDamaged, path, recordVersion)
	}
	return r, nil
}

// matching lists the files in dir whose names fit a pattern, in order.
func matching(dir, pattern string) (paths []string) {
	entries, _ := os.ReadDir(dir) // no folder, no files
	for _, entry := range entries {
		if fits, _ := filepath.Match(pattern, entry.Name()); fits {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// readRecords returns the intact records, newest first, and what is wrong with the others.
func readRecords(dir string) (records []*record, damage error) {
	for _, path := range slices.Backward(matching(dir, recordPattern)) {
		if r, err := readRecord(path); err != nil {
			damage = errors.Join(damage, err)
		} else {
			records = append(records, r)
		}
	}
	return records, damage
}

// HasCheckpoint reports whether the result folder out has an unfinished job's checkpoint.
func HasCheckpoint(out string) bool {
	return len(matching(filepath.Join(out, checkpointDir), recordPattern)) > 0
}

// WriteCheckpointResult makes a result in dst of the newest intact checkpoint in the result
// folder out, with no role running. shardDirs are the servers' folders, if they had their own.
func WriteCheckpointResult(out string, shardDirs []string, dst string, log *slog.Logger) error {
	dir := filepath.Join(out, checkpointDir)
	records, damage := readRecords(dir)
	for _, r := range records {
		snapshot, err := paramserver.OpenSnapshot(r.Layout, r.Files, append([]string{dir}, shardDirs...))
		if err != nil {
			damage = errors.Join(damage, r.explain(err, "name each one's folder with --checkpoint-dir"))
			continue
		}
		g, err := graph.Open(filepath.Join(dir, graphFile))
		if err != nil {
			return err
		}
		defer g.Close()
		if g.Fingerprint() != r.Run.Graph {
			damage = errors.Join(damage, fmt.Errorf("%w: %s is of another graph", wire.ErrDamaged, graphFile))
			break
		}
		if damage != nil {
			log.Warn("using an older checkpoint", "error", damage)
		}
		return result.Write(dst, g, &r.Run, outputRows(snapshot.Read, r.Output))
	}
	return fault.BadInput("no checkpoint in %s can be read: %w", out, damage)
}
