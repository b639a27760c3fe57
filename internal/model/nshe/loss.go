package nshe

import (
	"math"
	"slices"

	"github.com/hetvec/hetvec/internal/kernel"
)

// logistic returns a logit's cross-entropy and its derivative. weight is above zero for a
// true example and below zero for a false one.
func logistic(logit, weight float32) (loss float64, slope float32) {
	margin := float64(logit)
	if weight < 0 {
		margin = -margin
	}
	tail := math.Exp(-math.Abs(margin))
	miss := tail / (1 + tail)
	if margin < 0 {
		miss = 1 - miss
	}
	return math.Abs(float64(weight)) * (math.Log(1+tail) + max(-margin, 0)), -weight * float32(miss)
}

// pairwiseLoss returns the loss of the pairs among embeddings z, and adds its gradient to dz.
// The logit of a pair is its cosine.
func (s *step) pairwiseLoss(z, dz kernel.Matrix) float64 {
	total, scale := 0.0, 1/(s.length*s.length)
	for i, weight := range s.pairWeights {
		a, b := int(s.pairs[2*i]), int(s.pairs[2*i+1])
		loss, slope := logistic(scale*kernel.Dot(z.Row(a), z.Row(b)), weight)
		kernel.Axpy(dz.Row(a), scale*slope, z.Row(b))
		kernel.Axpy(dz.Row(b), scale*slope, z.Row(a))
		total += loss
	}
	return total
}

// schemaLoss does the same for the instances, and adds to the gradient of their layers.
func (s *step) schemaLoss(z, dz kernel.Matrix) float64 {
	recordSize := len(s.Types) + schemaNegatives
	total, rest := 0.0, s.instances
	for kind, count := range s.instanceCounts {
		if count == 0 {
			continue
		}
		task := schemaTask{step: s, target: kind, z: z, dz: dz}
		task.records = slices.Collect(slices.Chunk(rest[:int(count)*recordSize], recordSize))
		total += task.run(s.schemaWeight / float32(len(s.instances)/recordSize*candidates))
		rest = rest[int(count)*recordSize:]
	}
	return total
}

// candidates counts an instance's targets: the true one, then the false ones.
const candidates = 1 + schemaNegatives

// schemaTask is the prediction of one type's nodes from the other members of their instances.
type schemaTask struct {
	*step
	target  int
	records [][]uint32
	z, dz   kernel.Matrix
}

// run returns the loss with the given weight on each candidate, and adds its gradients.
func (t *schemaTask) run(weight float32) float64 {
	head := t.classifiers[t.target]
	members, contexts := t.encodeContexts()
	inputs := t.memory.matrix(len(t.records)*candidates, head.hidden.inWidth())
	for i := range inputs.Rows {
		place, _ := t.candidate(i)
		copy(inputs.Row(i), t.z.Row(place))
		copy(inputs.Row(i)[t.width:], contexts.Row(i/candidates))
	}
	hidden, logits := t.memory.matrix(inputs.Rows, head.hidden.outWidth()), t.memory.matrix(inputs.Rows, head.output.outWidth())
	head.hidden.forward(t.block.Dense, hidden, inputs)
	rectify(hidden, 0)
	head.output.forward(t.block.Dense, logits, hidden)

	total, dLogits := 0.0, t.memory.zeros(logits.Rows, logits.Cols)
	for i := range logits.Rows {
		_, sign := t.candidate(i)
		loss, slope := logistic(logits.Row(i)[0], sign*weight)
		dLogits.Row(i)[0] = slope
		total += loss
	}

	dHidden := t.backward(head.output, hidden, dLogits)
	rectifyBackward(dHidden, hidden, 0)
	dInputs, dContexts := t.backward(head.hidden, inputs, dHidden), t.memory.zeros(contexts.Rows, contexts.Cols)
	for i := range dInputs.Rows {
		place, _ := t.candidate(i)
		kernel.Axpy(t.dz.Row(place), 1, dInputs.Row(i)[:t.width])
		kernel.Axpy(dContexts.Row(i/candidates), 1, dInputs.Row(i)[t.width:])
	}
	rectifyBackward(dContexts, contexts, 0)
	t.contextsBackward(members, dContexts)
	return total
}

// candidate returns the place of the task's i-th candidate, and 1 if it is true or -1 if it is
// false. Where no false target was found, it returns any place and 0.
func (t *schemaTask) candidate(i int) (place int, sign float32) {
	record, k := t.records[i/candidates], i%candidates
	if k == 0 {
		return int(record[t.target]), 1
	}
	if place := record[len(t.Types)+k-1]; place != none {
		return int(place), -1
	}
	return 0, 0
}

// encodeContexts returns the members' embeddings for each type but the target's, and a row
// for each instance with those members' contexts side by side.
func (t *schemaTask) encodeContexts() (members []kernel.Matrix, contexts kernel.Matrix) {
	members = make([]kernel.Matrix, len(t.Types))
	contexts = t.memory.matrix(len(t.records), t.classifiers[t.target].hidden.extra)
	for kind, encoder := range t.contexts {
		if kind == t.target {
			continue
		}
		members[kind] = t.memory.matrix(len(t.records), t.width)
		for i, record := range t.records {
			copy(members[kind].Row(i), t.z.Row(int(record[kind])))
		}
		encoder.forward(t.block.Dense, t.columnsOf(kind, contexts), members[kind])
	}
	rectify(contexts, 0)
	return members, contexts
}

func (t *schemaTask) contextsBackward(members []kernel.Matrix, dContexts kernel.Matrix) {
	for kind, encoder := range t.contexts {
		if kind == t.target {
			continue
		}
		dMembers := t.backward(encoder, members[kind], t.columnsOf(kind, dContexts))
		for i, record := range t.records {
			kernel.Axpy(t.dz.Row(int(record[kind])), 1, dMembers.Row(i))
		}
	}
}

// columnsOf views one type's share of the contexts.
func (t *schemaTask) columnsOf(kind int, contexts kernel.Matrix) kernel.Matrix {
	width := t.contexts[kind].out
	if kind > t.target {
		kind--
	}
	return contexts.ColRange(kind*width, (kind+1)*width)
}
