package wire

import (
	"errors"
	"net"
	"os"
	"slices"
	"testing"
	"time"
)

// FuzzFrames sends any bytes to a server, which must hang up at their end and go on serving.
func FuzzFrames(f *testing.F) {
	f.Add(append(frame(version, Pull, 1, 2, 0xc0, 1, 2), frame(version, Push, 1, 1, 0xc0, 1)...))
	f.Add(frame(version, Pull, 100, 1<<40, 0x81))
	f.Fuzz(func(t *testing.T, data []byte) {
		if slices.Contains(data, byte(Save)) {
			t.Skip("this server never answers Save")
		}
		address := serveEcho(t)
		conn := dial(t, address, time.Minute)
		defer conn.Close()
		// The server may hang up before it has read everything.
		_, _ = conn.secure.Write(data)
		_ = conn.socket.out.Flush()
		_ = conn.socket.Conn.(*net.TCPConn).CloseWrite()
		var err error
		for err == nil {
			_, err = conn.Receive(5 * time.Second)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("the server neither answered nor hung up")
		}
		mustEcho(t, dial(t, address, time.Minute))
	})
}
