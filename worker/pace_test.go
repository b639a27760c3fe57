package worker

import "testing"

func roundOf(stage, units, writers int) *round {
	return &round{Lease: Lease{Stage: stage, Units: make([]uint32, units), Writers: writers}}
}

// pullsAt is the percentage of r that is begun when the next pull is due, or -1 if it never is.
func pullsAt(p *pace, r *round) int {
	due, reached := p.cue(r)
	for percent := range 101 {
		select {
		case <-due:
			reached(1) // as the loop does, whatever came before
			return percent
		default:
			reached(float64(percent+1) / 100)
		}
	}
	return -1
}

func TestPullIsLateOnlyWhenThatIsSafeAndUseful(t *testing.T) {
	if at := pullsAt(new(pace), roundOf(0, 10, 4)); at != 0 {
		t.Errorf("with nothing measured, the pull is at %d%%", at)
	}
	var p pace
	p.observe(roundOf(0, 10, 4), 1, 0.125)
	for name, c := range map[string]struct {
		round *round
		want  int
	}{
		"a like round":           {roundOf(0, 10, 4), 84},
		"a longer round":         {roundOf(0, 20, 4), 92},
		"one as short as a pull": {roundOf(0, 1, 4), 0},
		"no round":               {roundOf(0, 0, 4), 0},
		"a lone worker":          {roundOf(0, 10, 1), 0},
		"another stage":          {roundOf(1, 10, 4), 0},
	} {
		if at := pullsAt(&p, c.round); at != c.want {
			t.Errorf("%s: the pull is at %d%%, not %d%%", name, at, c.want)
		}
	}
}

func TestSlowPullCountsAtOnceAndFades(t *testing.T) {
	var p pace
	r := roundOf(0, 10, 4)
	if p.observe(r, 1, 5); pullsAt(&p, r) != 0 {
		t.Error("the pull after a slow one is held back")
	}
	for range 20 {
		p.observe(r, 1, 0)
	}
	if at := pullsAt(&p, r); at != 100 {
		t.Errorf("after instant pulls, the pull is at %d%%", at)
	}
}
