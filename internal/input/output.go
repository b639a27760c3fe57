package input

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
)

// RefuseOutput returns an error if the next Load of paths would take files written to the folder
// out for part of the graph, so that the job could be neither resumed nor repeated.
func RefuseOutput(paths []string, out string) error {
	absolute, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if isDir(path) && readsFrom(path, absolute) {
			return fault.BadInput("--out %s is among the tables of %s; give it a folder of its own", out, path)
		}
	}
	return nil
}

// readsFrom reports whether dir, which need not exist, is where the folder root keeps tables.
func readsFrom(root, dir string) bool {
	if _, dedicated := subfolder(root, "edges"); sameFile(root, dir) {
		return !dedicated && layoutOf(root) == nil
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range append([]string{"edges"}, nodeFolders...) {
			existing, _ := subfolder(root, name)
			if sameFile(existing, dir) || strings.EqualFold(filepath.Base(dir), name) && sameFile(root, filepath.Dir(dir)) {
				return true
			}
		}
	}
	return false
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
