package worker

import "sync"

// pace times a pull to arrive just before its round begins. Any earlier, and the rows miss
// pushes that they could have had.
type pace struct {
	// pullSeconds follows the slowest recent pull, and unitSeconds the last round's training.
	pullSeconds, unitSeconds float64
	stage                    int
}

// cue returns a channel that is closed when reached is told that enough of current is begun.
func (p *pace) cue(current *round) (due <-chan struct{}, reached func(share float64)) {
	const margin = 1.3
	var at float64
	if expected := p.unitSeconds * float64(len(current.Units)); expected > 0 && current.Writers > 1 && current.Stage == p.stage {
		at = 1 - margin*p.pullSeconds/expected
	}
	signal := make(chan struct{})
	release := sync.OnceFunc(func() { close(signal) })
	reached = func(share float64) {
		if share >= at {
			release()
		}
	}
	reached(0)
	return signal, reached
}

func (p *pace) observe(trained *round, trainSeconds, pullSeconds float64) {
	p.pullSeconds = max(pullSeconds, (p.pullSeconds+pullSeconds)/2)
	if len(trained.Units) > 0 {
		p.unitSeconds, p.stage = trainSeconds/float64(len(trained.Units)), trained.Stage
	}
}
