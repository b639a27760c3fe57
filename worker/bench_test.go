package worker

import (
	"math"
	"slices"
	"testing"

	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/paramserver"
	"github.com/hetvec/hetvec/partition"
)

const testShards = 3

var testLayout = model.Layout{Nodes: 200, Dim: 5, Dense: 2}

// testStage mentions a random 100 nodes in each unit, and lets change work on their rows.
func testStage(change func(block *model.Block, row uint32)) *model.Stage {
	return &model.Stage{
		Passes: 6, UnitWork: 200, Reads: model.BothParts, Writes: model.BothParts, ReadsDense: true, WritesDense: true,
		Work: func(uint32) float32 { return 1 },
		Rate: model.LinearDecay(1),
		Sample: func(_ []uint32, _ int, batch *model.Batch) {
			for range 100 {
				batch.Nodes = append(batch.Nodes, batch.Random.Below(uint32(testLayout.Nodes)))
			}
		},
		Bind: func(block *model.Block, _ []*model.Batch, _ int) []model.Trainer {
			return []model.Trainer{func(batch *model.Batch, _ float32) model.Stats {
				for _, row := range batch.Nodes {
					change(block, row)
				}
				return model.Stats{}
			}}
		},
	}
}

func planOf(stage *model.Stage) *partition.Plan {
	return partition.NewPlan(&model.Model{Layout: testLayout, Stages: []*model.Stage{stage}}, 0)
}

// newTable has every value at 1.
func newTable(t *testing.T) *model.Block {
	table, err := model.NewBlock(testLayout, testLayout.Nodes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(table.Free)
	for part := range model.Parts {
		table.Mass[part] = make([]float32, testLayout.Nodes)
		for node := range testLayout.Nodes {
			copy(table.Vectors[part].Row(node), slices.Repeat([]float32{1}, testLayout.Dim))
		}
	}
	return table
}

// exchange pulls or pushes parcels against a table, as the shards would.
func exchange(table *model.Block, format paramserver.Format, parcels []paramserver.Parcel, push bool) {
	codec, dense := paramserver.Codec{Dim: testLayout.Dim, Exact: format.Exact}, paramserver.DenseCodec(testLayout)
	for i := range parcels {
		parcel, at := &parcels[i], 0
		if !push {
			parcel.Data = make([]byte, len(parcel.Rows)*int(model.Parts)*codec.VectorBytes())
		}
		for _, row := range parcel.Rows {
			for _, part := range format.PartList() {
				if vector := table.Vectors[part].Row(int(partition.Shard{Index: i, Count: testShards}.Node(row))); push {
					codec.Apply(vector, parcel.Data[at:])
					at += codec.ChangeBytes()
				} else {
					codec.Encode(parcel.Data[at:], vector)
					at += codec.VectorBytes()
				}
			}
		}
	}
	if format.Dense && push {
		dense.Apply(table.Dense, parcels[0].Dense)
	} else if format.Dense {
		parcels[0].Dense = make([]byte, dense.VectorBytes())
		dense.Encode(parcels[0].Dense, table.Dense)
	}
}

// trainInRounds keeps the loop's order: each pull comes before the push of the round before.
func trainInRounds(t *testing.T, plan *partition.Plan, exact bool) (table *model.Block, diverged bool) {
	table = newTable(t)
	s, b := newSampler(testLayout.Nodes, testShards, 4, exact), bench{layout: testLayout, threads: 4}
	defer b.free()
	r, unlanded, fresh := new(round), new(update), new(update)
	for unit := range uint32(plan.Units()) {
		r.Units = []uint32{unit}
		if err := s.sample([]*partition.Plan{plan}, r); err != nil {
			t.Fatal(err)
		}
		exchange(table, r.reads, r.pulled, false)
		if err := b.train(t.Context(), r, unlanded, fresh, func(float64) {}); err != nil {
			t.Fatal(err)
		}
		exchange(table, unlanded.format, unlanded.parcels, true)
		unlanded, fresh = fresh, unlanded
		unlanded.pending, diverged = true, diverged || unlanded.Diverged
	}
	exchange(table, unlanded.format, unlanded.parcels, true)
	return table, diverged
}

func trainInPlace(t *testing.T, plan *partition.Plan) *model.Block {
	table := newTable(t)
	var batch model.Batch
	for unit := range plan.Units() {
		plan.Sample(unit, &batch)
		plan.Stage.Bind(table, nil, 1)[0](&batch, 0)
	}
	return table
}

func expectClose(t *testing.T, got, want *model.Block, tolerance float64) {
	t.Helper()
	values := func(b *model.Block) []float32 { return slices.Concat(b.Vectors[0].Data, b.Vectors[1].Data, b.Dense) }
	wanted := values(want)
	for i, value := range values(got) {
		if !(math.Abs(float64(value-wanted[i])) <= tolerance) {
			t.Fatalf("value %d is %v, but %v in place", i, value, wanted[i])
		}
	}
}

func TestOneWorkerIsNotStaleAgainstItself(t *testing.T) {
	plan := planOf(testStage(func(block *model.Block, row uint32) {
		for part := range model.Parts {
			// This depends on the row's value, so a stale start would show.
			vector := block.Vectors[part].Row(int(row))
			vector[block.Node(row)%5] = 0.25*float32(part) - 0.8*vector[block.Node(row)%5]
			block.Mass[part][row] += 2
		}
		block.Dense[1] = 0.999*block.Dense[1] + 0.001
		block.DenseMass += 0.1
	}))
	for exact, tolerance := range map[bool]float64{true: 1e-5, false: 0.03} {
		got, _ := trainInRounds(t, plan, exact)
		expectClose(t, got, trainInPlace(t, plan), tolerance)
	}
}

func TestPartThatIsNotReadIsReplacedOnlyWhereTrained(t *testing.T) {
	stage := testStage(func(block *model.Block, row uint32) {
		if node := block.Node(row); node%2 == 0 {
			copy(block.Vectors[model.Context].Row(int(row)), block.Vectors[model.Embedding].Row(int(row)))
			block.Vectors[model.Context].Row(int(row))[0] = float32(node) / 7
			block.Mass[model.Context][row]++
		}
	})
	stage.Reads, stage.Writes = model.PartSet{model.Embedding: true}, model.PartSet{model.Context: true}
	stage.Exact, stage.WritesDense = true, false
	got, _ := trainInRounds(t, planOf(stage), false)
	expectClose(t, got, trainInPlace(t, planOf(stage)), 0)
}

func TestNonFiniteRoundIsReportedAsDiverged(t *testing.T) {
	plan := planOf(testStage(func(block *model.Block, row uint32) { block.Vectors[1].Row(int(row))[3] = float32(math.NaN()) }))
	if _, diverged := trainInRounds(t, plan, false); !diverged {
		t.Error("it was not")
	}
}

func TestRoundIsBoundedByTheBudgetAndNotByTheModel(t *testing.T) {
	const budget = 64 << 20
	plan := planOf(testStage(nil))
	huge, small := model.Layout{Nodes: 1 << 30, Dim: 128}, model.Layout{Nodes: 1000, Dim: 128}
	if units := unitsWithin(budget, plan, huge, false); units*100*2048 > budget || units*100*4096 < budget {
		t.Errorf("%d units of 100 new rows", units)
	}
	if unitsWithin(budget, plan, small, false) < 100*unitsWithin(budget, plan, huge, false) || unitsWithin(1, plan, huge, true) != 1 {
		t.Error("a small graph should allow far larger rounds, and any budget one unit")
	}
}

func TestARowCostsWhatTheSizingGuideSays(t *testing.T) {
	if cost := RowBytes(testStage(nil), model.Layout{Dim: 128}, false); cost != 2176 {
		t.Errorf("docs/sizing.md is calculated with 2,176 bytes, but it is %d", cost)
	}
}
