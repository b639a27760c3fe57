package graph

import (
	"bufio"
	"io"
	"os"

	"github.com/hetvec/hetvec/internal/whole"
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
	err = whole.WriteFile(path, func(w *bufio.Writer) (err error) {
		size, err = g.WriteTo(w)
		return err
	})
	return size, err
}
