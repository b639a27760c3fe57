// Package wire carries the cluster's calls over mutual TLS. A message is a fixed prefix, a
// small msgpack header and a raw payload. The payload is streamed, so no length that a peer
// claims for it is ever allocated.
package wire

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hetvec/hetvec/internal/alloc"
)

// The prefix is the protocol version, the verb, and the lengths of header and payload.
const (
	version     = 1
	prefixBytes = 1 + 1 + 4 + 8
	maxHeader   = 1 << 20
	maxPayload  = 1 << 44
)

// Forever is a wait that only the end of the connection cuts short.
const Forever time.Duration = 0

// Conn is one connection. One goroutine may send while another receives.
type Conn struct {
	secure  *tls.Conn
	socket  *socket
	timeout time.Duration
	unbind  func() bool

	outgoing bytes.Buffer
	unsent   int64
	header   []byte
	unread   int64
}

// Close ends the connection and any call that is waiting on it.
func (c *Conn) Close() {
	c.unbind()
	_ = c.socket.Close()
}

// LocalIP is the address by which the peer reaches this end.
func (c *Conn) LocalIP() net.IP { return c.socket.LocalAddr().(*net.TCPAddr).IP }

// RemoteIP is the peer's address.
func (c *Conn) RemoteIP() net.IP { return c.socket.RemoteAddr().(*net.TCPAddr).IP }

// Begin starts a message. The caller must then Write exactly payloadBytes.
func (c *Conn) Begin(verb Verb, header any, payloadBytes int64) error {
	c.outgoing.Reset()
	c.outgoing.Write(make([]byte, prefixBytes))
	if err := msgpack.NewEncoder(&c.outgoing).Encode(header); err != nil {
		return err
	}
	frame := c.outgoing.Bytes()
	frame[0], frame[1] = version, byte(verb)
	binary.LittleEndian.PutUint32(frame[2:], uint32(len(frame)-prefixBytes))
	binary.LittleEndian.PutUint64(frame[6:], uint64(payloadBytes))
	c.unsent = int64(len(frame)) + payloadBytes
	_, err := c.Write(frame)
	return err
}

// Write sends part of the payload.
func (c *Conn) Write(data []byte) (int, error) {
	n, err := c.secure.Write(data)
	if c.unsent -= int64(n); err == nil && c.unsent == 0 {
		err = c.socket.out.Flush()
	}
	return n, err
}

// Send sends a whole message.
func (c *Conn) Send(verb Verb, header any, payload ...[]byte) error {
	var size int64
	for _, piece := range payload {
		size += int64(len(piece))
	}
	err := c.Begin(verb, header, size)
	for _, piece := range payload {
		if err == nil {
			_, err = c.Write(piece)
		}
	}
	return err
}

// Receive waits for the next message, skipping what is left of the one before.
func (c *Conn) Receive(wait time.Duration) (Verb, error) {
	if err := c.skipPayload(); err != nil {
		return 0, err
	}
	var prefix [prefixBytes]byte
	c.socket.readTimeout = wait
	_, err := io.ReadFull(c.secure, prefix[:1])
	c.socket.readTimeout = c.timeout
	if err == nil {
		_, err = io.ReadFull(c.secure, prefix[1:])
	}
	if err != nil {
		return 0, err
	}
	headerBytes, payloadBytes := binary.LittleEndian.Uint32(prefix[2:]), binary.LittleEndian.Uint64(prefix[6:])
	if prefix[0] != version {
		return 0, fmt.Errorf("%w: the peer speaks protocol %d, and this program speaks %d", ErrMalformed, prefix[0], version)
	}
	if headerBytes > maxHeader || payloadBytes > maxPayload {
		return 0, fmt.Errorf("%w: it claims a header of %d bytes and a payload of %d", ErrMalformed, headerBytes, payloadBytes)
	}
	c.header, c.unread = alloc.Resize(c.header, int(headerBytes)), int64(payloadBytes)
	_, err = io.ReadFull(c.secure, c.header)
	return Verb(prefix[1]), err
}

// Decode reads the header of the message last received.
func (c *Conn) Decode(header any) error { return Unmarshal(c.header, header) }

// Unread is how much of the payload is still to come.
func (c *Conn) Unread() int64 { return c.unread }

// Read reads from the payload of the message last received.
func (c *Conn) Read(data []byte) (int, error) {
	if c.unread == 0 {
		return 0, io.EOF
	}
	n, err := c.secure.Read(data[:min(int64(len(data)), c.unread)])
	if c.unread -= int64(n); errors.Is(err, io.EOF) && c.unread > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Fill reads the next bytes of the payload into each piece in turn.
func (c *Conn) Fill(pieces ...[]byte) error {
	for _, piece := range pieces {
		if int64(len(piece)) > c.unread {
			return fmt.Errorf("%w: its payload is too short", ErrMalformed)
		}
		if _, err := io.ReadFull(c, piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) skipPayload() error {
	if c.unread == 0 {
		return nil
	}
	_, err := io.Copy(io.Discard, c)
	return err
}

// Call sends a request and decodes the reply's header into reply, unless that is nil.
func (c *Conn) Call(verb Verb, request, reply any, payload ...[]byte) error {
	return c.CallWithin(c.timeout, verb, request, reply, payload...)
}

// CallWithin is Call for a request that may take up to wait to answer.
func (c *Conn) CallWithin(wait time.Duration, verb Verb, request, reply any, payload ...[]byte) error {
	if err := c.Send(verb, request, payload...); err != nil {
		return err
	}
	answer, err := c.Receive(wait)
	switch {
	case err != nil:
		return err
	case answer == refused:
		var failure Failure
		if err := c.Decode(&failure); err != nil {
			return err
		}
		return &failure
	case answer != Reply:
		return fmt.Errorf("%w: verb %d is no reply", ErrMalformed, answer)
	case reply == nil:
		return nil
	}
	return c.Decode(reply)
}
