// Package porttest finds loopback ports for tests that must name one before it is in use.
package porttest

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"testing"
)

// tried spreads the tests, and runs of them that overlap, over different ports.
var tried atomic.Int32

// Find returns the first of three free ports, for calls, gossip and metrics. They lie below those
// that the system hands out, so that no connection can take them meanwhile.
func Find(t testing.TB) int {
	for range 100 {
		port := 20000 + (100*os.Getpid()+3*int(tried.Add(1)))%10000
		if Free(port) && Free(port+1) && Free(port+2) {
			return port
		}
	}
	t.Fatal("no ports are free")
	return 0
}

// Address is Find as host:port.
func Address(t testing.TB) string { return fmt.Sprint("127.0.0.1:", Find(t)) }

// Free reports whether port can be listened on.
func Free(port int) bool {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return err == nil && listener.Close() == nil
}
