// Package fault sorts errors by what the caller should do about them.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// Exit codes. 2 is left to Go's panics, so that a scheduler can tell a crash from bad settings.
const (
	ExitFailure     = 1
	ExitBadInput    = 3
	ExitInterrupted = 130
)

// ErrBadInput matches errors that a rerun with the same input and settings would repeat.
var ErrBadInput = errors.New("bad input or settings")

// ErrInterrupted is context.Canceled in a user's words.
var ErrInterrupted error = interrupted{}

type interrupted struct{}

func (interrupted) Error() string { return "interrupted" }
func (interrupted) Unwrap() error { return context.Canceled }

type badInput struct{ error }

func (badInput) Is(target error) bool { return target == ErrBadInput }
func (e badInput) Unwrap() error      { return e.error }

// BadInput formats an error, as fmt.Errorf does, that matches ErrBadInput.
func BadInput(format string, args ...any) error {
	return badInput{fmt.Errorf(format, args...)}
}

// ExitCode is the process status for err.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrBadInput):
		return ExitBadInput
	case errors.Is(err, context.Canceled):
		return ExitInterrupted
	default:
		return ExitFailure
	}
}
