package scaling

import (
	"math"
	"slices"
)

// widestBracket is the largest ratio of work across which a time is interpolated.
const widestBracket = 1.5

// timeToLoss finds how long a job takes to end at the target loss. The learning rate's schedule
// depends on the total work, so no point within a run will do: it runs whole jobs with more or
// fewer walks than first had, up to mostWalks, until two bracket the target.
func timeToLoss(first Run, target float64, mostWalks int, run func(walks int) (Run, error)) (*ToLoss, error) {
	// short misses the target and enough meets it.
	var short, enough *Run
	found := &ToLoss{}
	for last := first; ; {
		found.Runs = append(found.Runs, last)
		if last.HeldOutLoss <= target {
			enough = new(last)
		} else {
			short = new(last)
		}
		walks := nextWalks(short, enough, mostWalks)
		if walks == 0 || last.HeldOutLoss == target {
			break
		}
		var err error
		if last, err = run(walks); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found.Runs, func(a, b Run) int { return a.Walks - b.Walks })
	if found.Reached = enough != nil; found.Reached {
		found.Seconds = interpolate(short, enough, target)
	}
	return found, nil
}

// nextWalks is 0 if the search is over.
func nextWalks(short, enough *Run, most int) int {
	switch {
	case short == nil:
		return enough.Walks / 2
	case enough == nil && short.Walks < most:
		return min(2*short.Walks, most)
	case enough != nil && enough.Walks > short.Walks+1 && float64(enough.Walks) > widestBracket*float64(short.Walks):
		return int(math.Round(math.Sqrt(float64(short.Walks) * float64(enough.Walks))))
	}
	return 0
}

// interpolate takes the loss to be linear in the logarithm of time. It really flattens out,
// so the estimate errs on the slow side.
func interpolate(short, enough *Run, target float64) Times {
	if short == nil {
		return enough.Seconds
	}
	share := (short.HeldOutLoss - target) / (short.HeldOutLoss - enough.HeldOutLoss)
	growth := enough.Seconds.over(short.Seconds)
	return Times{short.Seconds.Train * math.Pow(growth.Train, share), short.Seconds.Wall * math.Pow(growth.Wall, share)}
}
