package metrics

import (
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

func everySeries() *Registry {
	r, count, level := NewRegistry(), func() int64 { return 0 }, func() float64 { return 0 }
	NewReading(r)
	NewJob(r)
	NewCluster(r, level, level)
	NewWorker(r)
	NewShard(r)
	AddNetwork(r, count, count, level)
	return r
}

func TestSeriesAreWellNamedAndDocumented(t *testing.T) {
	r := everySeries()
	if problems, err := testutil.GatherAndLint(r); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
	manual, err := os.ReadFile("../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	families, _ := r.Gather()
	for _, family := range families {
		if !strings.Contains(string(manual), "`"+family.GetName()+"`") {
			t.Errorf("%s is not in the manual", family.GetName())
		}
	}
}

func TestEndpoints(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := everySeries()
	defer r.Serve(listener)()
	expect := func(path string, status int, text string) {
		t.Helper()
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s: got %d, %q", path, response.StatusCode, body)
		}
	}
	expect("/healthz", http.StatusOK, "")
	expect("/readyz", http.StatusServiceUnavailable, "")
	r.Ready.Store(true)
	expect("/readyz", http.StatusOK, "")
	expect("/metrics", http.StatusOK, "hetvec_tokens_total 0")
}
