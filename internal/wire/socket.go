package wire

import (
	"bufio"
	"net"
	"sync/atomic"
	"time"
)

// socketBuffer gathers several TLS records into each system call.
const socketBuffer = 128 << 10

// socket lies beneath TLS. Its timeouts bound silence and not whole messages, so a slow link
// is not mistaken for a dead one.
type socket struct {
	net.Conn
	readTimeout, writeTimeout time.Duration
	traffic                   *Traffic
	// in and out are nil until the peer has proved that it knows the secret.
	in  *bufio.Reader
	out *bufio.Writer
}

// Traffic counts bytes, with their encryption.
type Traffic struct{ Sent, Received atomic.Int64 }

type unbuffered struct{ *socket }

func (s *socket) startBuffering() {
	s.in, s.out = bufio.NewReaderSize(unbuffered{s}, socketBuffer), bufio.NewWriterSize(unbuffered{s}, socketBuffer)
}

func (s *socket) Read(data []byte) (int, error) {
	if s.in == nil {
		return unbuffered{s}.Read(data)
	}
	return s.in.Read(data)
}

func (s *socket) Write(data []byte) (int, error) {
	if s.out == nil {
		return unbuffered{s}.Write(data)
	}
	return s.out.Write(data)
}

func (s unbuffered) Read(data []byte) (int, error) {
	_ = s.SetReadDeadline(deadline(s.readTimeout)) // a closed socket fails the read too
	n, err := s.Conn.Read(data)
	s.traffic.Received.Add(int64(n))
	return n, err
}

func (s unbuffered) Write(data []byte) (int, error) {
	_ = s.SetWriteDeadline(deadline(s.writeTimeout))
	n, err := s.Conn.Write(data)
	s.traffic.Sent.Add(int64(n))
	return n, err
}

func deadline(wait time.Duration) time.Time {
	if wait == Forever {
		return time.Time{}
	}
	return time.Now().Add(wait)
}
