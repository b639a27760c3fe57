package wire

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"net"
	"time"

	"github.com/hetvec/hetvec/internal/fault"
)

const (
	minSecret  = 16
	serverName = "hetvec"
)

// Transport makes the connections of one process.
type Transport struct {
	// Timeout is how long a peer may stay silent in the middle of a call.
	Timeout time.Duration
	Traffic Traffic

	secret string
	tls    *tls.Config
}

// NewTransport derives the job's certificate from its secret. Both ends of a connection present
// it and trust nothing else. With an empty secret, only loopback addresses are allowed.
func NewTransport(secret string, timeout time.Duration) (*Transport, error) {
	if secret != "" && len(secret) < minSecret {
		return nil, fault.BadInput("the job's secret must have at least %d characters", minSecret)
	}
	t := &Transport{Timeout: timeout, secret: secret}
	key := ed25519.NewKeyFromSeed(t.Key("tls"))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		DNSNames:     []string{serverName},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(encoded)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	t.tls = &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: key, Leaf: certificate}},
		ServerName:   serverName,
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,

		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}
	return t, nil
}

// Key derives 32 bytes for one purpose from the secret.
func (t *Transport) Key(purpose string) []byte {
	key, err := hkdf.Key(sha256.New, []byte(t.secret), []byte(serverName), purpose, 32)
	if err != nil {
		panic(err) // only for lengths far above 32
	}
	return key
}

// Resolve looks up a host, and refuses one beyond loopback unless there is a secret.
func (t *Transport) Resolve(ctx context.Context, host string) (net.IP, error) {
	found, err := net.DefaultResolver.LookupIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	ip := found[0]
	for _, other := range found {
		if ip.To4() == nil && other.To4() != nil {
			ip = other
		}
	}
	if t.secret == "" && !ip.IsLoopback() {
		return nil, fault.BadInput("%s is not a loopback address, so the job needs a secret: set HETVEC_SECRET or --secret-file", host)
	}
	return ip, nil
}

// Dial connects to address. The connection closes when ctx ends.
func (t *Transport) Dial(ctx context.Context, address string) (*Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fault.BadInput("%w", err)
	}
	dialing, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	ip, err := t.Resolve(dialing, host)
	if err != nil {
		return nil, err
	}
	raw, err := new(net.Dialer).DialContext(dialing, "tcp", net.JoinHostPort(ip.String(), port))
	if err != nil {
		return nil, err
	}
	conn, err := t.handshake(ctx, raw, tls.Client)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fault.BadInput("%s has a different secret from this process", address)
	}
	return conn, err
}

func (t *Transport) handshake(ctx context.Context, raw net.Conn, side func(net.Conn, *tls.Config) *tls.Conn) (*Conn, error) {
	c := &Conn{timeout: t.Timeout, socket: &socket{Conn: raw, readTimeout: t.Timeout, writeTimeout: t.Timeout, traffic: &t.Traffic}}
	c.unbind = context.AfterFunc(ctx, func() { _ = raw.Close() })
	c.secure = side(c.socket, t.tls)
	bounded, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	if err := c.secure.HandshakeContext(bounded); err != nil {
		c.Close()
		return nil, fmt.Errorf("TLS handshake with %s: %w", raw.RemoteAddr(), err)
	}
	c.socket.startBuffering()
	return c, nil
}
