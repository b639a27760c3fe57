package wire

import (
	"errors"
	"slices"
	"syscall"

	"github.com/hetvec/hetvec/internal/fault"
)

// Verb says what a message asks for.
type Verb byte

// The verbs. Changing them or their headers needs a new protocol version.
const (
	Reply Verb = iota
	refused

	// Between a member and the coordinator.
	Hello
	Attend
	Ping
	End
	Leave
	Status

	// From a worker to the coordinator.
	Enlist
	Graph
	Lease

	// To a parameter server.
	Reset
	Pull
	Push
	Put
	Get
	Save
	List
	Restore
	Prune
)

// Errors that keep their identity across a call.
var (
	ErrMalformed   = errors.New("malformed message")
	ErrUnreachable = errors.New("no answer")
	ErrStale       = errors.New("superseded")
	ErrNotFinite   = errors.New("values are not finite")
	ErrDamaged     = errors.New("damaged checkpoint")
)

// An error of several kinds travels as the first.
var kinds = []error{fault.ErrBadInput, ErrMalformed, ErrUnreachable, ErrStale, ErrNotFinite, ErrDamaged, syscall.ENOSPC}

// Failure is an error that a peer reported, as opposed to a broken connection.
type Failure struct {
	Kind    int
	Message string
}

// AsFailure prepares err for sending. It returns nil for nil.
func AsFailure(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }), err.Error()}
}

func (f *Failure) Error() string { return f.Message }

// Is matches the kind of error that the peer had.
func (f *Failure) Is(target error) bool {
	return f.Kind >= 0 && f.Kind < len(kinds) && kinds[f.Kind] == target
}
