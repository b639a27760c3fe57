package result

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/whole"
)

// FormatVersion is the version of the folder that Write leaves.
const FormatVersion = 1

// The files of a result.
const (
	RunFile     = "run.json"
	VectorsFile = "vectors.npy"
	ContextFile = "context.npy"
	NodesFile   = "nodes.tsv"
)

// The folder may be a mount point and holds other things, so it cannot be renamed as a whole.
// A result is written to stagingDir, which becomes pendingDir once it is complete. Its files
// then move up one at a time, while the folder itself has no run.json.
const (
	stagingDir = ".result-staging"
	pendingDir = ".result-pending"
)

var files = []string{RunFile, VectorsFile, ContextFile, NodesFile}

// RefuseStrangers returns an error if dir, which holds no result, has a file that Write would replace.
func RefuseStrangers(dir string) error {
	for _, name := range files {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return fault.BadInput("%s is not part of a result, and would be replaced; choose another --out, or add --overwrite", path)
		}
	}
	return nil
}

// RefuseOwnFile returns an error if writing to path would replace a file of the result in dir.
func RefuseOwnFile(dir, path string) error {
	target, _ := os.Stat(path)
	for _, name := range files {
		if own, _ := os.Stat(filepath.Join(dir, name)); os.SameFile(own, target) {
			return fault.BadInput("%s is part of the result; choose another --out", path)
		}
	}
	return nil
}

// commit makes the staged result the current one.
func commit(dir string) error {
	staging := filepath.Join(dir, stagingDir)
	if err := whole.SyncDir(staging); err != nil {
		return err
	}
	if err := os.Rename(staging, filepath.Join(dir, pendingDir)); err != nil {
		return err
	}
	return installPending(dir)
}

// installPending moves a pending result, if any, into place. It can be repeated after a crash.
func installPending(dir string) error {
	pending := filepath.Join(dir, pendingDir)
	if _, err := os.Stat(filepath.Join(pending, RunFile)); errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(pending)
	}
	run, err := ReadRun(dir)
	if err != nil {
		return err
	}
	for _, step := range installSteps(dir, run) {
		if err := step(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func installSteps(dir string, run *Run) []func() error {
	pending := filepath.Join(dir, pendingDir)
	sync := func() error { return whole.SyncDir(dir) }
	remove := func(name string) func() error {
		return func() error { return os.Remove(filepath.Join(dir, name)) }
	}
	move := func(name string) func() error {
		return func() error { return os.Rename(filepath.Join(pending, name), filepath.Join(dir, name)) }
	}
	context := remove(ContextFile)
	if run.HasContext() {
		context = move(ContextFile)
	}
	return []func() error{
		sync, remove(RunFile), sync,
		move(VectorsFile), move(NodesFile), context, sync,
		move(RunFile), remove(pendingDir), sync,
	}
}

// openCurrent opens a file of the newest complete result, even if its move was cut short.
func openCurrent(dir, name string) (file *os.File, err error) {
	// A writer may commit between the look in one place and the other, hence the second round.
	for _, place := range []string{pendingDir, ".", pendingDir, "."} {
		if file, err = os.Open(filepath.Join(dir, place, name)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return file, err
}
