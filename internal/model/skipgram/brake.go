package skipgram

import (
	"math"
	"sync/atomic"

	"github.com/hetvec/hetvec/internal/config"
	"github.com/hetvec/hetvec/internal/model"
)

// brake takes back what a cluster adds to the rate once that proves too much for the graph. A
// rate that a short job bears can, in a long one, make the hubs swing ever wider. The first sign
// is a batch that scores worse than a guess. One brake serves all of a worker's rounds.
type brake struct {
	// chosen is the user's rate, which it never goes below.
	chosen    float32
	alarmLoss float64
	limitBits atomic.Uint32
}

func newBrake(s *config.Settings) *brake {
	b := &brake{chosen: float32(s.Rate), alarmLoss: 1.1 * math.Ln2 * float64(1+s.Negatives)}
	b.limitBits.Store(math.Float32bits(math.MaxFloat32))
	return b
}

func (b *brake) limit() float32 { return math.Float32frombits(b.limitBits.Load()) }

// fit makes train obey the brake, and work it.
func (b *brake) fit(train model.Trainer) model.Trainer {
	return func(batch *model.Batch, rate float32) model.Stats {
		rate = min(rate, b.limit())
		stats := train(batch, rate)
		if stats.Loss > b.alarmLoss*stats.Terms {
			b.limitBits.Store(math.Float32bits(max(0.7*rate, b.chosen)))
		}
		return stats
	}
}
