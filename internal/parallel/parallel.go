// Package parallel spreads independent jobs over all cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls job(0) to job(n-1) and waits for them. It starts no more once ctx has ended,
// and then returns its error.
func For(ctx context.Context, n int, job func(i int)) error {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			job(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return ctx.Err()
}

// Share returns the bounds of the i-th of parts nearly equal runs that cover [0, n).
func Share(n, parts, i int) (low, high int) { return n * i / parts, n * (i + 1) / parts }
