package membership

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/wire"
)

// reminders is how often a lasting failure is logged before patience runs out.
const reminders = 10

// final marks an error that another attempt would not cure.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Persist repeats attempt until it succeeds, meets bad input, or has kept failing for
// Patience. An attempt calls progressed to show that the failures before it are over.
func (n *Node) Persist(ctx context.Context, problem string, attempt func(progressed func()) error) error {
	var failingSince, logged time.Time
	var retry wire.Backoff
	for {
		err := attempt(func() { failingSince, retry = time.Time{}, wire.Backoff{} })
		if _, isFinal := errors.AsType[final](err); err == nil || isFinal || errors.Is(err, fault.ErrBadInput) {
			return err
		}
		if ctx.Err() != nil {
			return fault.ErrInterrupted
		}
		if failingSince.IsZero() {
			failingSince, logged = time.Now(), time.Time{}
		}
		// The cause may change, as when the coordinator comes up but its gossip port is blocked.
		if time.Since(logged) >= n.Patience/reminders {
			logged = time.Now()
			n.Log.Info(problem+"; trying again", "error", err, "patience", n.Patience)
		}
		if time.Since(failingSince) >= n.Patience {
			// Not wrapped: a cancelled call inside must not pass for the user's interruption.
			return final{fmt.Errorf("%s after %v: %s", problem, n.Patience, err.Error())}
		}
		retry.Wait(ctx)
	}
}
