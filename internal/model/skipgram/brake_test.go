package skipgram

import (
	"math"
	"testing"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/model"
)

func TestBrakeAnswersBadBatchesDownToTheChosenRate(t *testing.T) {
	const guess = 6 * math.Ln2
	var loss float64
	var used float32
	train := newBrake(&config.Settings{Rate: 0.025, Negatives: 5}).fit(func(_ *model.Batch, rate float32) model.Stats {
		used = rate
		return model.Stats{Loss: 100 * loss, Terms: 100}
	})
	for i, step := range []struct {
		asked, want float32
		loss        float64
	}{
		{0.07, 0.07, guess}, {0.07, 0.07, 2 * guess}, {0.07, 0.049, 1}, {0.07, 0.049, 9}, {0.07, 0.0343, 9},
		{0.07, 0.025, 9}, {0.07, 0.025, 1}, {0.01, 0.01, 1},
	} {
		loss = step.loss
		if train(nil, step.asked); math.Abs(float64(used-step.want)) > 1e-6 {
			t.Errorf("batch %d had the rate %v, want %v", i, used, step.want)
		}
	}
}
