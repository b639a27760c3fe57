package coordinator

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/model"
)

// checkMemory refuses a job that the kernel would otherwise kill without a word.
func checkMemory(job *Job, layout model.Layout) error {
	limit := uint64(job.MemoryLimit)
	if limit == 0 {
		limit, _ = memlimit.FromSystem()
		if container, err := memlimit.FromCgroup(); err == nil {
			limit = min(limit, container)
		}
	}
	if need := uint64(layout.TrainingBytes() + job.Graph.Bytes()); limit > 0 && need > limit {
		return fault.BadInput("training needs about %s of memory (%s of it for %s nodes at --dim %d), but only %s is allowed; "+
			"lower --dim, or spread the parameters over a cluster", humanize.IBytes(need), humanize.IBytes(uint64(layout.Bytes())),
			humanize.Comma(int64(layout.Nodes)), layout.Dim, humanize.IBytes(limit))
	}
	return nil
}
