package coordinator

import (
	"cmp"

	"github.com/dustin/go-humanize"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/model"
)

// checkMemory refuses a job that the kernel would otherwise kill without a word.
func checkMemory(job *Job, m *model.Model) error {
	layout, limit := m.Layout, cmp.Or(uint64(job.MemoryLimit), alloc.Limit())
	if need := uint64(layout.TrainingBytes() + m.SamplerBytes + job.Graph.Bytes()); limit > 0 && need > limit {
		advice := "lower --dim, or spread the parameters over a cluster"
		if rest := need - uint64(layout.Bytes()); rest >= limit {
			advice = "the graph and its sampling alone take " + humanize.IBytes(rest) + ", so allow more, or train on fewer edges"
		}
		return fault.BadInput("training needs about %s of memory (%s of it for %s nodes at --dim %d), but only %s is allowed; %s",
			humanize.IBytes(need), humanize.IBytes(uint64(layout.Bytes())), humanize.Comma(int64(layout.Nodes)), layout.Dim, humanize.IBytes(limit), advice)
	}
	return nil
}
