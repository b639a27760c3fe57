package graph

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// IsPrepared reports whether path begins as a prepared file does. It looks only into regular
// files, since reading a pipe would use it up.
func IsPrepared(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

// Save writes the prepared file whole or not at all. It replaces an earlier one by renaming,
// so that a process that has mapped the earlier one is not disturbed.
func (g *Graph) Save(path string) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	file, err := os.Create(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:8]))
	if err != nil {
		return 0, err
	}
	size, err = g.WriteTo(file)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return size, err
}
