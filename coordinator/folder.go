package coordinator

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/whole"
	"github.com/hetvec/hetvec/paramserver"
)

const (
	lockFile        = ".lock"
	keptGenerations = 2
)

var jobID = regexp.MustCompile(`^[A-Z2-7]{10}$`)

// folder is a job's hold on its result folder, and the checkpoints there.
type folder struct {
	dir  string
	lock *flock.Flock
	// job begins the name of every shard's file, so that jobs can share a server's folder.
	job   string
	graph string
	// records are the checkpoints that count, newest first.
	records  []*record
	prepared bool
}

// openFolder locks job.Out. It returns the run that is there, if that is this job, finished.
func openFolder(job *Job) (f *folder, finished *result.Run, err error) {
	f = &folder{dir: filepath.Join(job.Out, checkpointDir), graph: job.Graph.Fingerprint()}
	f.lock = flock.New(filepath.Join(job.Out, lockFile), flock.SetPermissions(0o666))
	locked := false
	if err = os.MkdirAll(job.Out, 0o777); err == nil {
		locked, err = f.lock.TryLock()
	}
	if err != nil {
		return nil, nil, fault.BadInput("cannot write to --out: %w", err)
	}
	if !locked {
		return nil, nil, fmt.Errorf("another job is running in %s", job.Out)
	}
	id, _ := os.ReadFile(filepath.Join(f.dir, jobFile)) // without it, only old files go unpruned
	if f.job = string(id); !jobID.Match(id) {
		f.job = rand.Text()[:10]
	}
	if job.Overwrite {
		err = f.prune() // with no records, that is everything
	} else {
		finished, err = f.examine(job)
	}
	if err != nil {
		f.close()
		return nil, nil, err
	}
	return f, finished, nil
}

func (f *folder) close() { _ = f.lock.Close() }

// examine puts a checkpoint before a result, which may be one that --overwrite was replacing.
func (f *folder) examine(job *Job) (finished *result.Run, err error) {
	var damage error
	if f.records, damage = readRecords(f.dir); len(f.records) > 0 {
		if damage != nil {
			job.Logger.Warn("passing over a checkpoint", "error", damage)
		}
		return nil, f.refuseDifference(job, &f.records[0].Run, "an unfinished run")
	}
	if damage != nil {
		return nil, noIntactCheckpoint(damage)
	}
	finished, err = result.ReadRun(job.Out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, result.RefuseStrangers(job.Out)
	}
	if err != nil {
		return nil, fault.BadInput("%w (--overwrite starts afresh)", err)
	}
	return finished, f.refuseDifference(job, finished, "a result")
}

func (f *folder) refuseDifference(job *Job, earlier *result.Run, what string) error {
	difference := settingsDifference(earlier.Settings, job.Settings)
	if earlier.Graph != f.graph {
		difference = "a different graph"
	}
	if difference == "" {
		return nil
	}
	return fault.BadInput("%s holds %s with %s; choose another --out, or add --overwrite to start afresh", job.Out, what, difference)
}

func (f *folder) newest() *record {
	if len(f.records) == 0 {
		return nil
	}
	return f.records[0]
}

func (f *folder) generations() (names []string) {
	for _, r := range f.records {
		names = append(names, r.Generation)
	}
	return names
}

// prepare writes what all generations share. A job that ends before its first checkpoint is spared that.
func (f *folder) prepare(g *graph.Graph) error {
	if f.prepared {
		return nil
	}
	err := whole.WriteFile(filepath.Join(f.dir, jobFile), func(w *bufio.Writer) error {
		_, err := w.WriteString(f.job)
		return err
	})
	if err == nil {
		_, err = g.Save(filepath.Join(f.dir, graphFile))
	}
	f.prepared = err == nil
	return err
}

func (f *folder) commit(r *record) error {
	if r.Number, r.Time = 1, time.Now(); len(f.records) > 0 {
		r.Number = f.records[0].Number + 1
	}
	if err := r.write(f.dir); err != nil {
		return err
	}
	f.records = append([]*record{r}, f.records[:min(len(f.records), keptGenerations-1)]...)
	return nil
}

// prune removes the records and the local shard files of generations that no longer count,
// and whatever a crash left half written.
func (f *folder) prune() (err error) {
	for _, path := range append(matching(f.dir, recordPattern), matching(f.dir, whole.TemporaryPrefix+"*")...) {
		if !slices.ContainsFunc(f.records, func(r *record) bool { return r.path(f.dir) == path }) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		return err
	}
	return paramserver.Prune(f.dir, f.job, f.generations())
}

// remove takes away the checkpoint folder, unless someone else's files are in it.
func (f *folder) remove() (err error) {
	for _, name := range []string{graphFile, jobFile} {
		for _, path := range matching(f.dir, name) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if entries, unreadable := os.ReadDir(f.dir); unreadable == nil && len(entries) == 0 {
		_ = os.Remove(f.dir) // it may be a mount point
	}
	return err
}
