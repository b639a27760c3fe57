// Package whole writes files that appear complete or not at all.
package whole

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hetvec/hetvec/internal/fault"
)

// TemporaryPrefix begins the name of a file that is still being written.
const TemporaryPrefix = ".hetvec-"

// Stdout is the path that stands for standard output.
const Stdout = "-"

// WriteFile puts what fill writes at path, making its folder if need be. A file that is there
// stays until the new one is complete. Stdout, a pipe or a device is written directly.
// fill may ignore the writer's errors, since the first is kept and returned.
func WriteFile(path string, fill func(w *bufio.Writer) error) error {
	if path == Stdout {
		return buffered(os.Stdout, fill)
	}
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return fault.BadInput("%s names a folder; give the path of a file", path)
	}
	existing, _ := os.Stat(path)
	if existing != nil && !existing.Mode().IsRegular() {
		return write(path, path, os.O_WRONLY, func(file *os.File) error { return buffered(file, fill) })
	}
	path, temporary, err := Beside(path)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	if err := write(path, temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(file *os.File) error {
		if existing != nil {
			// Some file systems have no permissions to carry over.
			_ = file.Chmod(existing.Mode())
		}
		if err := buffered(file, fill); err != nil {
			return err
		}
		return file.Sync()
	}); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Beside returns path with its links followed, and an unused name in the same folder, which it makes.
func Beside(path string) (target, temporary string, err error) {
	if path == "" {
		return "", "", fault.BadInput("the path to write is empty")
	}
	target, err = filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		target = filepath.Clean(path)
		err = os.MkdirAll(filepath.Dir(target), 0o777)
	}
	if err != nil {
		return "", "", fault.BadInput("cannot write %s: %w", path, err)
	}
	return target, filepath.Join(filepath.Dir(target), TemporaryPrefix+rand.Text()), nil
}

// write opens path, which stands for target in a message.
func write(target, path string, flags int, fill func(*os.File) error) error {
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return fault.BadInput("cannot write %s: %w", target, errors.Unwrap(err))
	}
	return errors.Join(fill(file), file.Close())
}

func buffered(file *os.File, fill func(w *bufio.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<18)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// SyncDir makes the renames in dir survive a loss of power.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" { // which cannot flush a directory
		return nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
