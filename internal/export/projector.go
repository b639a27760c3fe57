package export

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/whole"
)

const (
	projectorConfig   = "projector_config.pbtxt"
	projectorVectors  = "vectors.tsv"
	projectorMetadata = "metadata.tsv"

	projectorConfigText = `embeddings {
  tensor_name: "hetvec"
  tensor_path: "` + projectorVectors + `"
  metadata_path: "` + projectorMetadata + `"
}
`
)

// writeProjector makes a folder for tensorboard --logdir.
func (s selection) writeProjector(ctx context.Context, path string) error {
	if path == whole.Stdout {
		return fault.BadInput("the projector format is a folder, which cannot go to standard output")
	}
	if err := refuseOtherFiles(path); err != nil {
		return err
	}
	path, staging, err := whole.Beside(path)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, fill := range map[string]func(w *bufio.Writer) error{
		projectorConfig: func(w *bufio.Writer) error {
			_, err := w.WriteString(projectorConfigText)
			return err
		},
		projectorMetadata: func(w *bufio.Writer) error { return s.writeLines(ctx, w, "name\ttype\tkey\n", s.appendMetadata) },
		projectorVectors: func(w *bufio.Writer) error {
			return s.writeLines(ctx, w, "", func(line []byte, row int) []byte { return s.appendValues(line, row, '\t') })
		},
	} {
		if err := whole.WriteFile(filepath.Join(staging, name), fill); err != nil {
			return err
		}
	}
	// A folder cannot be renamed over another, so the earlier export steps aside first.
	earlier := staging + "-earlier"
	if err := os.Rename(path, earlier); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(staging, path); err != nil {
		return errors.Join(err, os.Rename(earlier, path))
	}
	return os.RemoveAll(earlier)
}

// refuseOtherFiles lets only an empty folder or an earlier export be replaced.
func refuseOtherFiles(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.BadInput("the projector format is a folder: %w", err)
	}
	config, _ := os.ReadFile(filepath.Join(path, projectorConfig))
	for _, entry := range entries {
		if string(config) != projectorConfigText || !slices.Contains([]string{projectorConfig, projectorVectors, projectorMetadata}, entry.Name()) {
			return fault.BadInput("%s holds %s, which is not from an export; give a new folder", path, entry.Name())
		}
	}
	return nil
}

// appendMetadata gives the id inside a key, because the projector would read 007 as the number 7.
func (s selection) appendMetadata(line []byte, row int) []byte {
	nothing := func(rune) bool { return false }
	if name := s.Name(row); len(name) > 0 {
		line = appendEscaped(line, name, nothing)
	} else {
		line = s.appendKey(line, row)
	}
	line = appendEscaped(append(line, '\t'), []byte(s.TypeOf(row).Name), nothing)
	return s.appendKey(append(line, '\t'), row)
}
