package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"
)

// Handler answers the message that conn last received. If it returns an error before it has
// begun its reply, the error is the reply.
type Handler func(ctx context.Context, conn *Conn) error

// Handlers routes messages by verb.
type Handlers map[Verb]Handler

// Unary makes a handler of a function from one header to another.
func Unary[Request, Answer any](answer func(context.Context, Request) (Answer, error)) Handler {
	return func(ctx context.Context, conn *Conn) error {
		var request Request
		if err := conn.Decode(&request); err != nil {
			return err
		}
		reply, err := answer(ctx, request)
		if err != nil {
			return err
		}
		return conn.Send(Reply, reply)
	}
}

// Command is Unary for a request whose only answer is success.
func Command[Request any](obey func(context.Context, Request) error) Handler {
	return Unary(func(ctx context.Context, request Request) (any, error) { return nil, obey(ctx, request) })
}

// Serve answers calls until stop is called, which waits for the handlers to return.
// newHandlers is called for each connection, so handlers can keep buffers.
func (t *Transport) Serve(listener net.Listener, log *slog.Logger, newHandlers func() Handlers) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for retry := new(Backoff); ctx.Err() == nil; {
			raw, err := listener.Accept()
			if err != nil {
				retry.Wait(ctx) // out of descriptors, or closed
				continue
			}
			running.Go(func() {
				conn, err := t.handshake(ctx, raw, tls.Server)
				if err != nil {
					log.Debug("refused a connection", "error", err)
					return
				}
				defer conn.Close()
				if err := answer(ctx, conn, newHandlers()); errors.Is(err, ErrMalformed) {
					log.Warn("dropped a connection", "peer", raw.RemoteAddr().String(), "error", err)
				}
			})
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		running.Wait()
	}
}

// ErrHangUp, from a handler, closes the connection without a reply.
var ErrHangUp = errors.New("connection finished")

func answer(ctx context.Context, conn *Conn, handlers Handlers) error {
	for {
		verb, err := conn.Receive(Forever)
		if err != nil && !errors.Is(err, ErrMalformed) {
			return err
		}
		if handler := handlers[verb]; err == nil && handler != nil {
			err = handler(ctx, conn)
		} else if err == nil {
			err = fmt.Errorf("%w: this role does not answer verb %d", ErrMalformed, verb)
		}
		if err == nil {
			continue
		}
		// The caller is not listening until it has sent its whole payload.
		if errors.Is(err, ErrHangUp) || conn.unsent != 0 || conn.skipPayload() != nil ||
			conn.Send(refused, AsFailure(err)) != nil || errors.Is(err, ErrMalformed) {
			return err
		}
	}
}

// MaxBackoff is the longest pause between two attempts.
const MaxBackoff = time.Second

// Backoff spaces out attempts that keep failing. The zero value is ready.
type Backoff struct{ pause time.Duration }

// Wait pauses for longer each time, or until ctx ends.
func (b *Backoff) Wait(ctx context.Context) {
	b.pause = min(b.pause*3/2+5*time.Millisecond, MaxBackoff)
	select {
	case <-time.After(b.pause):
	case <-ctx.Done():
	}
}
