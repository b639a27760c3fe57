package bine_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/coordinator"
	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/ranking"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/rng"
)

// score trains on dir's train.tsv and scores the lists on its test.tsv.
func score(t *testing.T, dir string, job coordinator.Job, protocol string) *ranking.ListReport {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	train, err := input.Load(t.Context(), []string{filepath.Join(dir, "train.tsv")}, input.Options{})
	must(err)
	test, err := ranking.ReadTest(t.Context(), filepath.Join(dir, "test.tsv"), "", input.Options{}, train)
	must(err)
	job.Graph, job.Out, job.Threads, job.Settings.Model = train, t.TempDir(), 1, config.BiNE
	_, err = coordinator.Train(t.Context(), job)
	must(err)
	r, err := result.Open(job.Out)
	must(err)
	defer r.Close()
	must(ranking.CheckTraining(r, train))
	report, err := ranking.EvaluateLists(t.Context(), r, train, test, cmp.Or(protocol, ranking.Full), 10)
	must(err)
	return report
}

func writeTables(t *testing.T, train, test string) string {
	dir := t.TempDir()
	for name, rows := range map[string]string{"train.tsv": train, "test.tsv": test} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("user,item,weight\n"+rows), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// tastes has users in 20 groups, each with its own items, and weights that span nine orders of magnitude.
func tastes(t *testing.T) string {
	random := rng.New(1)
	var tables [2]strings.Builder
	for user := range 1000 {
		for edge := range 16 {
			item, weight := user%20+20*int(40*math.Pow(float64(random.Float32()), 2)), math.Pow(float64(random.Float32())+1e-3, -3)
			fmt.Fprintf(&tables[edge/12], "%d,%d,%.0f\n", user, item, math.Ceil(weight))
		}
	}
	return writeTables(t, tables[0].String(), tables[1].String())
}

func fourWorkers() *coordinator.Cluster {
	return &coordinator.Cluster{Workers: 4, Servers: 2, Launch: coordinator.InProcess}
}

func TestLearnsTastesAloneAndOnFourWorkers(t *testing.T) {
	dir, settings := tastes(t), config.Settings{Dim: 32}
	alone := score(t, dir, coordinator.Job{Settings: settings}, "")
	if alone.Model.NDCG < 0.3 || alone.Model.NDCG < 5*alone.Popularity.NDCG {
		t.Errorf("NDCG is %v, and %v by popularity", alone.Model.NDCG, alone.Popularity.NDCG)
	}
	if shared := score(t, dir, coordinator.Job{Settings: settings, Cluster: fourWorkers()}, ""); shared.Model.NDCG < 0.95*alone.Model.NDCG {
		t.Errorf("NDCG is %v on four workers, and %v in one process", shared.Model.NDCG, alone.Model.NDCG)
	}
}

func TestCompletesTheSmallestCommunities(t *testing.T) {
	var tables [2]strings.Builder
	for group := range 4 {
		for pair := range 9 {
			fmt.Fprintf(&tables[pair/8], "%d,%d,1\n", 3*group+pair/3, 3*group+pair%3)
		}
	}
	if report := score(t, writeTables(t, tables[0].String(), tables[1].String()), coordinator.Job{}, ""); report.Model.MRR != 1 {
		t.Errorf("got %+v, want each group's missing edge first", report.Model)
	}
}

func TestHeavyEdgesOfOneNodeDoNotDiverge(t *testing.T) {
	for _, format := range []string{"user:%d item:%d %d\n", "user:%[2]d item:%[1]d %[3]d\n"} {
		var edges strings.Builder
		for node := range 600 {
			fmt.Fprintf(&edges, format, node, 0, 1_000_000)
			fmt.Fprintf(&edges, format, node, 1+node%2, 1)
		}
		for _, cluster := range []*coordinator.Cluster{nil, fourWorkers()} {
			job := coordinator.Job{Graph: graphtest.Parse(t, edges.String()), Out: t.TempDir(), Threads: 1, Cluster: cluster}
			job.Settings = config.Settings{Model: config.BiNE, Dim: 32, Epochs: 30}
			run, err := coordinator.Train(t.Context(), job)
			if err != nil || run.Loss[len(run.Loss)-1].Loss > 3 {
				t.Errorf("%q, on a cluster %v: got %+v, %v", format, cluster != nil, run, err)
			}
		}
	}
}

func TestAResultThatSawTheTestEdgesIsRefused(t *testing.T) {
	const kept = "user:1 item:1\nuser:2 item:2\n"
	job := coordinator.Job{Graph: graphtest.Parse(t, kept+"user:1 item:2"), Out: t.TempDir(), Settings: config.Settings{Model: config.BiNE}}
	if _, err := coordinator.Train(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	r, err := result.Open(job.Out)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	// It was trained before the split, or on another split of the same size.
	for _, edges := range []string{kept, kept + "user:2 item:1"} {
		if err := ranking.CheckTraining(r, graphtest.Parse(t, edges)); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("%q: got %v", edges, err)
		}
	}
}

func realGraph(t *testing.T, name string) string {
	root := os.Getenv("HETVEC_DATA")
	if root == "" {
		t.Skip("HETVEC_DATA does not name a folder of real graphs")
	}
	return filepath.Join(root, name)
}

func TestBeatsPopularityOnRealGraphs(t *testing.T) {
	for name, factor := range map[string]float64{"lastfm": 2, "bine_dblp": 1} {
		if report := score(t, realGraph(t, name), coordinator.Job{}, ""); report.Model.NDCG < factor*report.Popularity.NDCG {
			t.Errorf("%s: NDCG is %v, and %v by popularity", name, report.Model.NDCG, report.Popularity.NDCG)
		}
	}
}

func TestPaperObjectiveReachesTheAuthorsCode(t *testing.T) {
	settings := config.Settings{BiNE: config.BiNESettings{Objective: config.PaperObjective}}
	report := score(t, realGraph(t, "bine_dblp"), coordinator.Job{Settings: settings}, ranking.Paper)
	if report.Model.F1 < 0.107 || report.Model.NDCG < 0.257 {
		t.Errorf("got %+v", report.Model)
	}
}
