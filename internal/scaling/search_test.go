package scaling

import (
	"math"
	"slices"
	"testing"
)

func TestTimeToLoss(t *testing.T) {
	// The loss is linear in the logarithm of time, so interpolation is exact.
	lossAt := func(walks float64) float64 { return 3 - math.Log(walks)/4 }
	job := func(walks int) (Run, error) {
		return Run{Walks: walks, Seconds: Times{2 * float64(walks), 3 * float64(walks)}, HeldOutLoss: lossAt(float64(walks))}, nil
	}
	for name, c := range map[string]struct {
		needed, seconds float64
		tried           []int
	}{
		"more work":        {25, 50, []int{10, 20, 28, 40}},
		"less work":        {6.5, 13, []int{5, 7, 10}},
		"the same work":    {10, 20, []int{10}},
		"under one walk":   {0.5, 2, []int{1, 2, 5, 10}},
		"at the bound":     {44, 88, []int{10, 20, 40, 45}},
		"beyond the bound": {46, 0, []int{10, 20, 40, 45}},
	} {
		first, _ := job(10)
		found, err := timeToLoss(first, lossAt(c.needed), 45, job)
		if err != nil {
			t.Fatal(err)
		}
		var tried []int
		for _, run := range found.Runs {
			tried = append(tried, run.Walks)
		}
		if found.Reached != (c.seconds > 0) || !slices.Equal(tried, c.tried) ||
			math.Abs(found.Seconds.Train-c.seconds)+math.Abs(found.Seconds.Wall-1.5*c.seconds) > 1e-9 {
			t.Errorf("%s: reached is %v in %v after walks %v; want %v s after %v", name, found.Reached, found.Seconds, tried, c.seconds, c.tried)
		}
	}
}
