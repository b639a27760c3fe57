package coordinator

import (
	"log/slog"
	"testing"

	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/metrics"
	"github.com/hetvec/hetvec/worker"
)

// Otherwise a lone worker would wait for ever behind a lease that it never heard of.
func TestLeaseThatNeverArrivedIsGrantedAgain(t *testing.T) {
	job := academicJob(t)
	training, _, err := prepare(&job)
	check(t, err)
	defer training.folder.close()
	none := func() float64 { return 0 }
	node := &membership.Node{Options: membership.Options{Log: slog.New(slog.DiscardHandler)}}
	d := &dispatcher{cluster: &cluster{training: training, node: node, series: metrics.NewCluster(job.Metrics, none, none)}, ledger: new(ledger)}
	d.ledger.open(0, newBacklog(training.plans[0].Chunks(), 1, nil))
	d.ledger.join("lone")
	request := worker.Request{Name: "lone", Threads: 1, MaxUnits: []int{1}, Wait: true}
	lost, _ := d.grant(request)
	d.ledger.drain()
	if again, ok := d.grant(request); !ok || again.ID != lost.ID || again.Attempt != 2 {
		t.Errorf("after %+v came %+v", lost, again)
	}
}
