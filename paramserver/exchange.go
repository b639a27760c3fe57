package paramserver

import (
	"context"
	"fmt"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/wire"
)

// pieceBytes of a message are handled at a time, so they stay in the cache, a connection's
// memory is bounded, and a busy server slows its senders down through TCP.
const pieceBytes = 64 << 10

// exchangeRequest heads a pull or a push. The payload begins with IDBytes of row numbers.
type exchangeRequest struct {
	Epoch         uint64
	Format        Format
	Rows, IDBytes int
	Ticket        Ticket
}

type putRequest struct {
	Epoch uint64
	Rows  int
	Dense bool
}

type getRequest struct {
	Epoch       uint64
	Part        model.Part
	First, Rows int
}

// link answers the calls that carry rows on one connection, and owns their buffers.
type link struct {
	server *Server
	ids    []byte
	rows   []uint32
	piece  []byte
	exact  Rows
}

// transfer is a pull or push in progress.
type transfer struct {
	exchangeRequest
	*tenure
	parts []model.Part
	codec Codec
	ids   idReader
}

func (l *link) begin(conn *wire.Conn) (*transfer, error) {
	t := new(transfer)
	err := conn.Decode(&t.exchangeRequest)
	if err == nil {
		t.tenure, err = l.server.during(t.Epoch)
	}
	if err != nil {
		return nil, err
	}
	if t.Rows < 0 || t.Rows > t.IDBytes || t.IDBytes > t.rows {
		return nil, fmt.Errorf("%w: it claims %d rows of a shard of %d", wire.ErrMalformed, t.Rows, t.rows)
	}
	l.ids = alloc.Resize(l.ids, t.IDBytes)
	t.parts, t.codec = t.Format.PartList(), Codec{t.layout.Dim, t.Format.Exact}
	t.ids = idReader{ids: l.ids, limit: uint64(t.rows)}
	return t, conn.Fill(l.ids)
}

// payloadBytes is the size of the rows and dense parameters, given that of one vector or change.
func (t *transfer) payloadBytes(size func(Codec) int) int64 {
	total := int64(t.Rows) * int64(len(t.parts)*size(t.codec))
	if t.Format.Dense {
		total += int64(size(DenseCodec(t.layout)))
	}
	return total
}

// pieces calls handle with each run of the transfer's rows, in l.rows, and room for it in l.piece.
func (l *link) pieces(t *transfer, rowBytes int, handle func(first int) error) error {
	step := max(pieceBytes/max(rowBytes, 4), 1)
	for first := 0; first < t.Rows; first += step {
		l.rows = alloc.Resize(l.rows, min(step, t.Rows-first))
		l.piece = alloc.Resize(l.piece, len(l.rows)*rowBytes)
		if err := t.ids.read(l.rows); err != nil {
			return err
		}
		if err := handle(first); err != nil {
			return err
		}
	}
	return nil
}

// pull replies with the count of pushes so far, and the rows.
func (l *link) pull(_ context.Context, conn *wire.Conn) error {
	t, err := l.begin(conn)
	if err != nil {
		return err
	}
	if err := conn.Begin(wire.Reply, t.pushes.Load(), t.payloadBytes(Codec.VectorBytes)); err != nil {
		return err
	}
	l.server.series.RowsPulled.Add(float64(t.Rows))
	size := t.codec.VectorBytes()
	err = l.pieces(t, len(t.parts)*size, func(int) error {
		err := t.visit(l.rows, t.parts, l.piece, size, t.codec.Encode)
		if err == nil {
			_, err = conn.Write(l.piece)
		}
		return err
	})
	if err != nil || !t.Format.Dense {
		return err
	}
	dense := DenseCodec(t.layout)
	l.piece = alloc.Resize(l.piece, dense.VectorBytes())
	t.denseMutex.Lock()
	dense.Encode(l.piece, t.Block.Dense)
	t.denseMutex.Unlock()
	_, err = conn.Write(l.piece)
	return err
}

// push merges changes, and replies with the count of pushes before this one.
func (l *link) push(_ context.Context, conn *wire.Conn) error {
	t, err := l.begin(conn)
	if err == nil {
		err = l.merge(conn, t)
	}
	if err != nil {
		l.server.series.Refused.Inc()
		return err
	}
	l.server.series.RowsPushed.Add(float64(t.Rows))
	return conn.Send(wire.Reply, t.pushes.Add(1)-1)
}

func (l *link) merge(conn *wire.Conn, t *transfer) error {
	if conn.Unread() != t.payloadBytes(Codec.ChangeBytes) {
		return fmt.Errorf("%w: its payload does not fit its rows", wire.ErrMalformed)
	}
	receipt, err := t.receipts.find(t.Ticket)
	if err != nil {
		return err
	}
	size := t.codec.ChangeBytes()
	err = l.pieces(t, len(t.parts)*size, func(first int) error {
		if err := l.readChanges(conn, t.codec); err != nil {
			return err
		}
		return receipt.advance(t.Ticket.Attempt, first, first+len(l.rows), func(skip int) error {
			t.MarkTrained(l.rows)
			return t.visit(l.rows[skip:], t.parts, l.piece[skip*len(t.parts)*size:], size,
				func(change []byte, vector []float32) { t.codec.Apply(vector, change) })
		})
	})
	if err != nil || !t.Format.Dense {
		return err
	}
	dense := DenseCodec(t.layout)
	l.piece = alloc.Resize(l.piece, dense.ChangeBytes())
	if err := l.readChanges(conn, dense); err != nil {
		return err
	}
	return receipt.advance(t.Ticket.Attempt, t.Rows, t.Rows+1, func(int) error {
		t.denseMutex.Lock()
		defer t.denseMutex.Unlock()
		dense.Apply(t.Block.Dense, l.piece)
		return nil
	})
}

func (l *link) readChanges(conn *wire.Conn, codec Codec) error {
	if err := conn.Fill(l.piece); err != nil {
		return err
	}
	for at, size := 0, codec.ChangeBytes(); at < len(l.piece); at += size {
		if !codec.Sound(l.piece[at:]) {
			return wire.ErrNotFinite
		}
	}
	return nil
}

func (l *link) put(_ context.Context, conn *wire.Conn) error {
	var request putRequest
	if err := conn.Decode(&request); err != nil {
		return err
	}
	t, err := l.server.during(request.Epoch)
	if err != nil {
		return err
	}
	if request.Rows < 0 || request.Rows > ChunkRows(t.layout) {
		return fmt.Errorf("%w: it puts %d rows at once", wire.ErrMalformed, request.Rows)
	}
	if l.exact.Resize(request.Rows, t.layout.Dim); request.Dense {
		l.exact.Dense = alloc.Resize(l.exact.Dense, t.layout.Dense)
	}
	if err := conn.Fill(l.exact.pieces()...); err != nil {
		return err
	}
	if err := t.Put(&l.exact); err != nil {
		return err
	}
	return conn.Send(wire.Reply, nil)
}

// pieces views the rows as the bytes that are sent or stored.
func (r *Rows) pieces() [][]byte {
	return [][]byte{alloc.Cast[byte](r.Nodes), r.Trained, alloc.Cast[byte](r.Values), alloc.Cast[byte](r.Dense)}
}

func (l *link) get(_ context.Context, conn *wire.Conn) error {
	var request getRequest
	if err := conn.Decode(&request); err != nil {
		return err
	}
	t, err := l.server.during(request.Epoch)
	if err != nil {
		return err
	}
	if request.Part < 0 || request.Part >= model.Parts || request.First < 0 || request.Rows < 0 ||
		request.Rows > min(ChunkRows(t.layout), t.rows-request.First) {
		return fmt.Errorf("%w: it asks for rows that the shard does not hold", wire.ErrMalformed)
	}
	l.exact.Values = alloc.Resize(l.exact.Values, request.Rows*t.layout.Dim)
	if err := t.Read(request.Part, uint32(request.First), kernel.View(l.exact.Values, request.Rows, t.layout.Dim)); err != nil {
		return err
	}
	return conn.Send(wire.Reply, nil, alloc.Cast[byte](l.exact.Values))
}
