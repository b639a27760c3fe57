package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hetvec/hetvec/internal/fault"
)

const testSecret = "sixteen letters!"

type sample struct {
	Name  string
	Rows  []uint32
	Blob  []byte
	Inner *sample
}

func transport(t *testing.T, secret string) *Transport {
	t.Helper()
	made, err := NewTransport(secret, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// serveEcho answers Pull with its own message, refuses Push, and never answers Save.
func serveEcho(t *testing.T) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(transport(t, testSecret).Serve(listener, slog.New(slog.DiscardHandler), func() Handlers {
		return Handlers{
			Pull: func(_ context.Context, conn *Conn) error {
				var header sample
				payload, err := io.ReadAll(conn)
				if err = errors.Join(err, conn.Decode(&header)); err != nil {
					return err
				}
				return conn.Send(Reply, header, payload)
			},
			Push: func(context.Context, *Conn) error { return fmt.Errorf("too late: %w", ErrStale) },
			Save: func(ctx context.Context, _ *Conn) error { <-ctx.Done(); return ErrHangUp },
		}
	}))
	return listener.Addr().String()
}

func dial(t *testing.T, address string, timeout time.Duration) *Conn {
	t.Helper()
	conn, err := transport(t, testSecret).Dial(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	conn.timeout = timeout
	return conn
}

func mustEcho(t *testing.T, conn *Conn) {
	t.Helper()
	payload := bytes.Repeat([]byte("rows"), 100_000)
	var reply sample
	if err := conn.Call(Pull, sample{Name: "a"}, &reply, payload[:7], payload[7:]); err != nil {
		t.Fatal(err)
	}
	if echoed, err := io.ReadAll(conn); err != nil || reply.Name != "a" || !bytes.Equal(echoed, payload) {
		t.Fatalf("echoed %q and %d bytes, with error %v", reply.Name, len(echoed), err)
	}
}

func TestRefusalKeepsItsKindAndTheConnection(t *testing.T) {
	conn := dial(t, serveEcho(t), time.Minute)
	if err := conn.Call(Push, nil, nil, make([]byte, 8<<20)); !errors.Is(err, ErrStale) || errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	mustEcho(t, conn)
}

func TestSilenceEndsACall(t *testing.T) {
	if err := dial(t, serveEcho(t), 20*time.Millisecond).Call(Save, nil, nil); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWrongSecretIsRefusedByBothEnds(t *testing.T) {
	address := serveEcho(t)
	for _, secret := range []string{"", "another secret entirely"} {
		stranger := transport(t, secret)
		if _, err := stranger.Dial(t.Context(), address); !errors.Is(err, fault.ErrBadInput) {
			t.Errorf("secret %q: got %v", secret, err)
		}
		stranger.tls.InsecureSkipVerify = true
		if conn, err := stranger.Dial(t.Context(), address); err == nil && conn.Call(Pull, sample{}, nil) == nil {
			t.Errorf("secret %q: the server answered", secret)
		}
	}
}

func TestOnlyLoopbackWorksWithoutASecret(t *testing.T) {
	open := transport(t, "")
	for host, allowed := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "192.0.2.1": false} {
		if _, err := open.Resolve(t.Context(), host); errors.Is(err, fault.ErrBadInput) == allowed {
			t.Errorf("%s: got %v", host, err)
		}
	}
	if _, err := NewTransport("short", time.Minute); !errors.Is(err, fault.ErrBadInput) {
		t.Errorf("a short secret gave %v", err)
	}
}

func frame(protocol byte, verb Verb, headerBytes uint32, payloadBytes uint64, rest ...byte) []byte {
	prefix := binary.LittleEndian.AppendUint32([]byte{protocol, byte(verb)}, headerBytes)
	return append(binary.LittleEndian.AppendUint64(prefix, payloadBytes), rest...)
}

func TestMalformedFramesCostLittleAndHarmNobody(t *testing.T) {
	address := serveEcho(t)
	hugeArray := []byte{0x81, 0xa4, 'R', 'o', 'w', 's', 0xdd, 0x7f, 0xff, 0xff, 0xff}
	deep := bytes.Repeat([]byte{0x91}, 500_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for name, data := range map[string][]byte{
		"another version":  frame(version+1, Pull, 1, 0, 0xc0),
		"unknown verb":     frame(version, 200, 1, 0, 0xc0),
		"4 GiB header":     frame(version, Pull, 1<<32-1, 0),
		"4 GiB payload":    frame(version, Push, 1, 1<<32, 0xc0),
		"negative payload": frame(version, Pull, 1, 1<<63, 0xc0),
		"truncated prefix": frame(version, Pull, 1, 0)[:5],
		"truncated header": frame(version, Pull, 100, 0, 0x81),
		"huge array":       frame(version, Pull, uint32(len(hugeArray)), 0, hugeArray...),
		"deep nesting":     frame(version, Pull, uint32(len(deep)), 0, deep...),
	} {
		conn := dial(t, address, time.Minute)
		_, err := conn.secure.Write(data)
		if err = errors.Join(err, conn.socket.out.Flush(), conn.socket.Conn.(*net.TCPConn).CloseWrite()); err != nil {
			t.Fatal(err)
		}
		if verb, err := conn.Receive(time.Minute); err == nil && verb != refused || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: got verb %d and error %v", name, verb, err)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 32<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	mustEcho(t, dial(t, address, time.Minute))
}

func FuzzUnmarshal(f *testing.F) {
	valid, _ := msgpack.Marshal(sample{"a", []uint32{1, 1 << 20}, []byte{2}, &sample{Name: "b"}})
	f.Add(valid)
	f.Add(append(valid, 0))
	f.Add([]byte{0x81, 0xa4, 'B', 'l', 'o', 'b', 0xc6, 0x7f, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		var value sample
		if err := Unmarshal(data, &value); err != nil && !errors.Is(err, ErrMalformed) {
			t.Errorf("got %v", err)
		}
		if size := cap(value.Rows) + cap(value.Blob) + len(value.Name); size > 4*len(data)+64 {
			t.Errorf("%d bytes made room for %d values", len(data), size)
		}
	})
}
