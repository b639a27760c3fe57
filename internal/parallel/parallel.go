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
	return Threads(ctx, runtime.GOMAXPROCS(0), n, func(_, i int) { job(i) })
}

// Threads is For on a given number of threads, each of which tells its jobs which it is.
func Threads(ctx context.Context, threads, n int, job func(thread, i int)) error {
	var next atomic.Int64
	work := func(thread int) {
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			job(thread, i)
		}
	}
	var helpers sync.WaitGroup
	for helper := range min(n, threads) - 1 {
		helpers.Go(func() { work(helper + 1) })
	}
	work(0)
	helpers.Wait()
	return ctx.Err()
}

// Share returns the bounds of the i-th of parts nearly equal runs that cover [0, n).
func Share(n, parts, i int) (low, high int) { return n * i / parts, n * (i + 1) / parts }
