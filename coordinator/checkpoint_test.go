package coordinator

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/generate"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

func checkpoints(t *testing.T, job Job) (dir string, records []*record) {
	t.Helper()
	dir = filepath.Join(job.Out, checkpointDir)
	records, err := readRecords(dir)
	check(t, err)
	return dir, records
}

func TestResumeOnOneThreadGivesTheSameVectors(t *testing.T) {
	for _, name := range []string{config.Metapath2vec, config.NSHE} {
		job := academicJob(t)
		if job.Settings.Epochs, job.Settings.Walks = 4, 2; name == config.NSHE {
			job.Settings.Model, job.Settings.Metapaths = name, nil
		}
		straight := trainToEnd(t, job)

		job.Out = t.TempDir()
		for range 3 {
			interrupt(t, job, 2)
		}
		dir, records := checkpoints(t, job)
		if files := matching(dir, "*.shard"); len(records) != 2 || len(files) != 2 || records[0].Number != 6 {
			t.Errorf("%s: kept %d records and the files %v", name, len(records), files)
		}
		resumed := trainToEnd(t, job)
		if resumed.Run.Tokens != straight.Run.Tokens || !slices.Equal(resumed.Vectors.Data, straight.Vectors.Data) {
			t.Errorf("%s: the vectors differ, after %d and %d tokens", name, resumed.Run.Tokens, straight.Run.Tokens)
		}
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: the checkpoints outlived the result", name)
		}
	}
}

func TestResumeWithOtherNumbersOfWorkersAndServers(t *testing.T) {
	job := academicJob(t)
	first := inCluster(job, 3, 2)
	first.Cluster.Partition = partition.Locality
	interrupt(t, first, 2)
	interrupt(t, job, 2)
	interrupt(t, inCluster(job, 1, 4), 2)
	expectAsGood(t, trainToEnd(t, inCluster(job, 2, 3)), trainToEnd(t, academicJob(t)), areas)
}

func TestDamagedCheckpointGivesWayToTheOneBefore(t *testing.T) {
	alone := trainToEnd(t, academicJob(t))
	for name, damage := range map[string]func([]byte) []byte{
		"empty":     func([]byte) []byte { return nil },
		"truncated": func(data []byte) []byte { return data[:len(data)/2] },
		"flipped":   func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
	} {
		spoil := func(path string) {
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, damage(data), 0o666))
		}
		for _, inRecord := range []bool{false, true} {
			job := inCluster(academicJob(t), 1, 2)
			interrupt(t, job, 2)
			dir, records := checkpoints(t, job)
			path := func(r *record) string {
				if inRecord {
					return r.path(dir)
				}
				return filepath.Join(dir, r.Files[1].Name)
			}
			spoil(path(records[0]))

			both := job
			both.Out = t.TempDir()
			check(t, os.CopyFS(both.Out, os.DirFS(job.Out)))
			spoil(strings.Replace(path(records[1]), job.Out, both.Out, 1))
			expectRefusal(t, both, filepath.Base(path(records[1])))

			resumed := ""
			job.Logger = onLog(func(line string) {
				if _, rest, found := strings.Cut(line, "msg=resuming "); found {
					resumed = rest
				}
			})
			if expectAsGood(t, trainToEnd(t, job), alone, areas); !strings.HasPrefix(resumed, "checkpoint=1 ") {
				t.Errorf("%s: resumed from %q", name, resumed)
			}
		}
	}
}

func TestFolderOfAnotherJobIsRefusedByName(t *testing.T) {
	job := academicJob(t)
	job.Settings.Walks, job.Settings.Rate = 4, 0.025
	otherRate, otherGraph := job, job
	otherRate.Settings.Rate = 0.05
	otherGraph.Graph, _ = generate.Graph(400, 2)

	interrupt(t, job, 1)
	expectRefusal(t, otherRate, "an unfinished run with --lr 0.025 (now 0.05);")
	expectRefusal(t, otherGraph, "a different graph")
	finished := trainToEnd(t, job).Run
	expectRefusal(t, otherRate, "a result with --lr 0.025 (now 0.05);")
	if again := trainToEnd(t, inCluster(job, 2, 1)).Run; again.TrainSeconds != finished.TrainSeconds {
		t.Error("a finished job was trained again")
	}

	otherRate.Overwrite = true
	interrupt(t, otherRate, 1)
	if openResult(t, job.Out).Run.Settings.Rate != 0.025 {
		t.Error("the old result did not last until the new one")
	}
	if otherRate.Overwrite = false; trainToEnd(t, otherRate).Run.Settings.Rate != 0.05 {
		t.Error("the overwriting job did not resume")
	}
}

func TestFolderIsLockedAndOthersFilesAreSpared(t *testing.T) {
	job := academicJob(t)
	notes := filepath.Join(job.Out, checkpointDir, "notes.txt")
	check(t, os.Mkdir(filepath.Dir(notes), 0o777))
	check(t, os.WriteFile(notes, nil, 0o666))
	second := job
	job.OnProgress = func(Progress) {
		if _, err := Train(context.Background(), second); err == nil || !strings.Contains(err.Error(), "another job is running") {
			t.Errorf("a second job got %v", err)
		}
	}
	trainToEnd(t, job)
	_, err := os.Stat(notes)
	check(t, err)
}

func TestDivergenceIsNamedAndNeverCheckpointed(t *testing.T) {
	for _, job := range []Job{academicJob(t), inCluster(academicJob(t), 2, 2)} {
		job.Settings.Rate, job.CheckpointEvery = 1e6, 1
		expectRefusal(t, job, "lower --lr")
		if HasCheckpoint(job.Out) {
			check(t, WriteCheckpointResult(job.Out, nil, t.TempDir(), slog.Default())) // which refuses what is not finite
		}
	}
}

// smallDisk has room for two shard files.
type smallDisk struct{ *local }

func (d smallDisk) Save(job, generation string) ([]paramserver.File, error) {
	if len(matching(d.training.folder.dir, "*.shard")) >= 2 {
		return nil, wire.AsFailure(syscall.ENOSPC)
	}
	return d.local.Save(job, generation)
}

func TestFullDiskGivesUpOnlyTheOlderGeneration(t *testing.T) {
	job := academicJob(t)
	job.Settings.Walks, job.CheckpointEvery = 4, 1
	training, _, err := prepare(&job)
	check(t, err)
	defer training.folder.close()
	disk := smallDisk{&local{training: training}}
	defer disk.free()
	check(t, training.drive(t.Context(), disk, t.Context().Err))
	if counts := series(t, job.Metrics); counts["checkpoints_total"] < 3 || counts["checkpoint_failures_total"] > 0 {
		t.Errorf("%v checkpoints were written, and %v failed", counts["checkpoints_total"], counts["checkpoint_failures_total"])
	}
}

func TestCheckpointAloneGivesAResult(t *testing.T) {
	job, exported := inCluster(academicJob(t), 2, 3), t.TempDir()
	interrupt(t, job, 3)
	dir, records := checkpoints(t, job)
	elsewhere := t.TempDir()
	for _, r := range records {
		check(t, os.Rename(filepath.Join(dir, r.Files[2].Name), filepath.Join(elsewhere, r.Files[2].Name)))
	}
	warned := false
	log := onLog(func(line string) { warned = strings.Contains(line, "older checkpoint") })
	if err := WriteCheckpointResult(job.Out, nil, exported, log); err == nil || !strings.Contains(err.Error(), "--checkpoint-dir") {
		t.Errorf("a missing shard gave %v", err)
	}
	expectRefusal(t, inCluster(job, 1, 1), "copy their .shard files into "+dir)
	job.Cluster = nil
	expectRefusal(t, job, "copy their .shard files into "+dir)
	check(t, WriteCheckpointResult(job.Out, []string{elsewhere}, exported, log))
	if run := openResult(t, exported).Run; run.Tokens != records[0].Run.Tokens || run.Untrained > run.Nodes/2 {
		t.Errorf("exported %d tokens, with %d of %d nodes untrained", run.Tokens, run.Untrained, run.Nodes)
	}
	check(t, os.Remove(filepath.Join(elsewhere, records[0].Files[2].Name)))
	if check(t, WriteCheckpointResult(job.Out, []string{elsewhere}, t.TempDir(), log)); !warned {
		t.Error("an older checkpoint was exported without a word")
	}
}

func FuzzRecord(f *testing.F) {
	dir, seed := f.TempDir(), &record{Number: 1, Taken: []byte{1, 2, 3, 4}}
	if err := seed.write(dir); err != nil {
		f.Fatal(err)
	}
	text, _ := os.ReadFile(seed.path(dir))
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		check(t, os.WriteFile(seed.path(dir), text, 0o666))
		if r, err := readRecord(seed.path(dir)); err == nil && !slices.Equal(r.Taken, seed.Taken) {
			t.Errorf("a changed record passed: %s", text)
		}
	})
}
