package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/metrics"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestCommittedDashboardsAreCurrent(t *testing.T) {
	for _, b := range boards {
		text, err := b.render()
		if err != nil {
			t.Fatal(err)
		}
		if string(text) != read(t, b.path()) {
			t.Errorf("%s is out of date: run go generate ./deploy/...", b.path())
		}
	}
}

func TestDashboardsAndAlertsUseSeriesThatExist(t *testing.T) {
	exported := exportedSeries(t)
	for _, path := range []string{training.path(), scaling.path(), "../prometheus/alerts.yaml"} {
		used := regexp.MustCompile(`hetvec_\w+`).FindAllString(read(t, path), -1)
		if len(used) == 0 {
			t.Errorf("%s uses no series", path)
		}
		for _, name := range used {
			if !slices.Contains(exported, name) {
				t.Errorf("%s uses %s, which no role exports", path, name)
			}
		}
	}
}

func exportedSeries(t *testing.T) (names []string) {
	r, count, level := metrics.NewRegistry(), func() int64 { return 0 }, func() float64 { return 0 }
	metrics.NewReading(r)
	metrics.NewJob(r)
	metrics.NewCluster(r, level, level)
	metrics.NewWorker(r)
	metrics.NewShard(r)
	metrics.AddNetwork(r, count, count, level)
	families, err := r.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		name := family.GetName()
		if family.GetMetric()[0].GetHistogram() != nil {
			name += "_bucket"
		}
		names = append(names, name)
	}
	return names
}
