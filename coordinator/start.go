package coordinator

import (
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/warmstart"
	"github.com/hetvec/hetvec/paramserver"
)

func (t *training) initialise(e engine) error {
	if err := e.Reset(); err != nil {
		return err
	}
	if t.model.InitDense != nil {
		rows := paramserver.Rows{Dense: make([]float32, t.model.Layout.Dense)}
		t.model.InitDense(rows.Dense)
		if err := e.Put(&rows); err != nil {
			return err
		}
	}
	if t.job.Settings.Init == "" {
		return nil
	}
	start, err := warmstart.Open(t.job.Graph, t.job.Settings.Init)
	if err != nil {
		return err
	}
	defer start.Close()
	t.job.Logger.Info("warm start", "from", t.job.Settings.Init, "old_nodes", start.Matched, "new_nodes", t.model.Layout.Nodes-start.Matched)
	return putStart(e, t.model.Layout, start.Rows)
}

// putStart replaces the first value of every vector that start gives as non-zero.
func putStart(table paramserver.Table, layout model.Layout, start result.RowSource) error {
	var rows paramserver.Rows
	step := paramserver.ChunkRows(layout)
	for first := 0; first < layout.Nodes; first += step {
		count := min(step, layout.Nodes-first)
		rows.Resize(count, layout.Dim)
		clear(rows.Trained)
		for part := range model.Parts {
			given := kernel.NewMatrix(count, layout.Dim)
			if err := start(part, uint32(first), given); err != nil {
				return err
			}
			for i := range count {
				rows.Nodes[i] = uint32(first + i)
				if vector := rows.Vector(i, part, layout.Dim); result.IsZero(given.Row(i)) {
					layout.InitRow(part, rows.Nodes[i], vector)
				} else {
					copy(vector, given.Row(i))
					rows.Trained[i] = 1
				}
			}
		}
		if err := table.Put(&rows); err != nil {
			return err
		}
	}
	return nil
}
