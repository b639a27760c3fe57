//go:build !linux

package scaling

import (
	"context"

	"github.com/hetvec/hetvec/internal/fault"
)

func (e *Emulation) build(context.Context, string, int) (*Cluster, func() error, error) {
	return nil, nil, fault.BadInput("the emulation needs Linux")
}
