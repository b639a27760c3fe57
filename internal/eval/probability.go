package eval

import (
	"math"

	"github.com/hetvec/hetvec/internal/kernel"
)

// A logit more than maxGap below the largest has a probability that is lost in float32's rounding.
const maxGap, stepsPerUnit = 20, 128

var decays = func() (table [maxGap*stepsPerUnit + 1]float32) {
	for i := range table {
		table[i] = float32(math.Exp(-float64(i) / stepsPerUnit))
	}
	return table
}()

// decay is exp(-gap) to float32's precision. With hundreds of classes, math.Exp would take
// longer than the matrix products.
func decay(gap float32) float32 {
	if !(gap < maxGap) {
		gap = maxGap
	}
	step := int(gap * stepsPerUnit)
	rest := gap - float32(step)/stepsPerUnit
	return decays[step] * (1 - rest*(1-rest/2))
}

// toSoftmax replaces logits by probabilities and returns the log of their partition function.
func toSoftmax(logits []float32) float64 {
	peak, sum := logits[0], 0.0
	for _, logit := range logits {
		if logit > peak {
			peak = logit
		}
	}
	for i, logit := range logits {
		power := decay(peak - logit)
		logits[i], sum = power, sum+float64(power)
	}
	kernel.Scale(logits, float32(1/sum))
	return float64(peak) + math.Log(sum)
}

// toSigmoids does the same for independent outputs.
func toSigmoids(logits []float32) (logPartition float64) {
	for i, logit := range logits {
		odds := decay(max(logit, -logit))
		logPartition += float64(max(logit, 0)) + math.Log(1+float64(odds))
		if logits[i] = odds / (1 + odds); logit > 0 {
			logits[i] = 1 - logits[i]
		}
	}
	return logPartition
}
