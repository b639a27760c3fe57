package paramserver

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hetvec/hetvec/internal/kernel"
	"github.com/hetvec/hetvec/internal/membership"
	"github.com/hetvec/hetvec/internal/model"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/internal/wire"
	"github.com/hetvec/hetvec/partition"
)

// zeros starts at zero, and is large enough for a push to be several pieces.
var zeros = model.Layout{Nodes: 1501, Dim: 20, Dense: 7}

var everything = Format{Parts: model.BothParts, Dense: true, Exact: true}

type testCluster struct {
	*Client
	node    *membership.Node
	servers []*Server
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startCluster(t testing.TB, layout model.Layout, count int) *testCluster {
	c, where := new(testCluster), Map{Epoch: 1, Layout: layout}
	for range count {
		node, err := membership.NewNode(t.Context(), membership.Server, membership.Options{})
		must(t, err)
		listener, err := node.OpenPort()
		must(t, err)
		server := newServer(node, t.TempDir())
		t.Cleanup(func() { server.replace(nil) })
		t.Cleanup(node.Transport.Serve(listener, node.Log, server.handlers))
		c.node, c.servers, where.Servers = node, append(c.servers, server), append(where.Servers, listener.Addr().String())
	}
	c.Client = c.connect(t, where)
	must(t, c.Reset())
	return c
}

func (c *testCluster) connect(t testing.TB, where Map) *Client {
	client, err := Dial(t.Context(), c.node, where)
	must(t, err)
	return client
}

// increment is a change that adds value to every parameter.
func increment(where Map, value float32) []Parcel {
	change := func(codec Codec) []byte {
		data := make([]byte, codec.ChangeBytes())
		codec.EncodeChange(data, 1, slices.Repeat([]float32{value}, codec.Dim))
		return data
	}
	parcels := make([]Parcel, len(where.Servers))
	for node := range uint32(where.Layout.Nodes) {
		shard, row := partition.Locate(node, len(parcels))
		parcels[shard].Rows = append(parcels[shard].Rows, row)
	}
	for i := range parcels {
		parcels[i].Data = slices.Repeat(change(Codec{where.Layout.Dim, true}), int(model.Parts)*len(parcels[i].Rows))
	}
	parcels[0].Dense = change(DenseCodec(where.Layout))
	return parcels
}

func readAll(t *testing.T, read func(model.Part, uint32, kernel.Matrix) error, layout model.Layout) (values []float32) {
	t.Helper()
	for part := range model.Parts {
		rows := kernel.NewMatrix(layout.Nodes, layout.Dim)
		must(t, read(part, 0, rows.RowRange(0, 5)))
		must(t, read(part, 5, rows.RowRange(5, layout.Nodes)))
		values = append(values, rows.Data...)
	}
	return values
}

func (c *testCluster) expectAll(t *testing.T, want float32) {
	t.Helper()
	values := append(readAll(t, c.Read, c.Layout), c.servers[0].current.Load().Block.Dense...)
	if slices.Min(values) != want || slices.Max(values) != want {
		t.Errorf("values run from %v to %v, but should all be %v", slices.Min(values), slices.Max(values), want)
	}
}

func TestEveryLeaseLandsOnceThoughPushesBreakOffAndRepeat(t *testing.T) {
	const workers, leases = 4, 5
	c := startCluster(t, zeros, 2)
	var group sync.WaitGroup
	for worker := range uint64(workers) {
		group.Go(func() {
			random, parcels := rng.New(worker), increment(c.Map, 1)
			for lease := range uint64(leases) {
				ticket := Ticket{ID: worker*leases + lease, Attempt: 1}
				broken := c.connect(t, c.Map)
				index := random.Below(2)
				shard, parcel := &broken.shards[index], &parcels[index]
				request := broken.request(shard, everything, parcel)
				request.Ticket = ticket
				_ = shard.Begin(wire.Push, request, int64(len(shard.ids)+len(parcel.Data)+len(parcel.Dense)))
				_, _ = shard.Write(append(slices.Clone(shard.ids), parcel.Data[:len(parcel.Data)-1]...))
				broken.Close()

				whole := c.connect(t, c.Map)
				for range 2 {
					ticket.Attempt += int(random.Below(2))
					if _, err := whole.Push(ticket, everything, parcels); err != nil {
						t.Error(err)
					}
				}
				whole.Close()
			}
		})
	}
	group.Wait()
	c.expectAll(t, workers*leases)
}

func TestReceiptResumesWithinAPiece(t *testing.T) {
	var r receipt
	var applied []int
	for _, span := range [][2]int{{0, 4}, {0, 3}, {3, 6}, {0, 6}, {6, 7}} {
		must(t, r.advance(1, span[0], span[1], func(skip int) error {
			for row := span[0] + skip; row < span[1]; row++ {
				applied = append(applied, row)
			}
			return nil
		}))
	}
	if !slices.Equal(applied, []int{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("applied rows %v", applied)
	}
}

func TestSupersededAndNonFinitePushesAreRefused(t *testing.T) {
	c := startCluster(t, zeros, 2)
	_, err := c.Push(Ticket{ID: 9, Attempt: 2, Floor: 5}, everything, increment(c.Map, 1))
	must(t, err)
	oldEpoch := c.connect(t, Map{Epoch: 2, Layout: zeros, Servers: c.Servers})
	for name, push := range map[string]struct {
		client *Client
		ticket Ticket
		value  float64
		want   error
	}{
		"old attempt":  {c.Client, Ticket{ID: 9, Attempt: 1}, 1, wire.ErrStale},
		"landed lease": {c.Client, Ticket{ID: 4, Attempt: 1}, 1, wire.ErrStale},
		"other epoch":  {oldEpoch, Ticket{ID: 10, Attempt: 1}, 1, wire.ErrStale},
		"NaN":          {c.Client, Ticket{ID: 11, Attempt: 1}, math.NaN(), wire.ErrNotFinite},
		"infinity":     {c.Client, Ticket{ID: 12, Attempt: 1}, math.Inf(-1), wire.ErrNotFinite},
	} {
		if _, err := push.client.Push(push.ticket, everything, increment(c.Map, float32(push.value))); !errors.Is(err, push.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	c.expectAll(t, 1)

	_, err = c.Push(Ticket{ID: 100, Attempt: 1, Floor: 100}, everything, increment(c.Map, 1))
	must(t, err)
	if kept := len(c.servers[0].current.Load().receipts.open); kept != 1 {
		t.Errorf("%d receipts are kept for one open lease", kept)
	}
}

func TestQuantizedChangeMustBeFinite(t *testing.T) {
	codec := Codec{Dim: 37}
	for at := range codec.Dim {
		for _, bad := range []float64{math.NaN(), math.Inf(1)} {
			payload, change := slices.Repeat([]float32{1}, codec.Dim), make([]byte, codec.ChangeBytes())
			payload[at] = float32(bad)
			if codec.EncodeChange(change, 1, payload); codec.Sound(change) {
				t.Errorf("%v at %d passes", bad, at)
			}
		}
	}
}

func TestPullGivesFirstValuesWhateverTheShards(t *testing.T) {
	layout := seeded(50)
	for _, count := range []int{1, 3} {
		c := startCluster(t, layout, count)
		parcels := increment(c.Map, 0)
		_, err := c.Pull(Format{Parts: model.PartSet{model.Context: true}}, parcels)
		must(t, err)
		codec, got, want := Codec{Dim: layout.Dim}, make([]float32, layout.Dim), make([]float32, layout.Dim)
		for node := range uint32(layout.Nodes) {
			shard, row := partition.Locate(node, count)
			codec.Decode(got, parcels[shard].Data[int(row)*codec.VectorBytes():])
			layout.InitRow(model.Context, node, want)
			if kernel.Axpy(got, -1, want); max(slices.Max(got), -slices.Min(got)) > 0.51/127 {
				t.Fatalf("%d shards: node %d is off by %v", count, node, got)
			}
		}
		c.expectAll(t, 0) // since no node is trained
	}
}

func TestSlowCheckpointOutlastsTheTimeout(t *testing.T) {
	c := startCluster(t, zeros, 1)
	c.node, _ = membership.NewNode(t.Context(), membership.Worker, membership.Options{Timeout: 300 * time.Millisecond})
	client, shard := c.connect(t, c.Map), c.servers[0].current.Load()
	shard.life.Lock()
	time.AfterFunc(2*c.node.Timeout, shard.life.Unlock)
	_, err := client.Save("JOB", "A")
	must(t, err)
}

func TestSizesOfAHugeModelDoNotWrap(t *testing.T) {
	layout := model.Layout{Nodes: 24_000_000, Dim: 256}
	huge := transfer{
		exchangeRequest: exchangeRequest{Rows: layout.Nodes},
		parts:           everything.PartList(), codec: Codec{layout.Dim, true},
	}
	if got := huge.payloadBytes(Codec.ChangeBytes); got != 24_000_000*2*1032 || layout.Bytes() != 24_000_000*2*1024 {
		t.Errorf("a push is %d bytes, and the model %d", got, layout.Bytes())
	}
	rows, got := []uint32{0, 23_999_999, math.MaxInt32}, make([]uint32, 3)
	reader := idReader{ids: appendIDs(nil, rows), limit: 1 << 31}
	if must(t, reader.read(got)); !slices.Equal(got, rows) {
		t.Errorf("rows came back as %v", got)
	}
}

func FuzzRowCalls(f *testing.F) {
	layout := model.Layout{Nodes: 9, Dim: 2, Dense: 1}
	c := startCluster(f, layout, 1)
	f.Add(byte(1), 1, 1, byte(1), []byte{3, 0, 0, 0, 0, 0, 0, 128, 63, 1, 2})
	f.Add(byte(0), 2, 2, byte(15), []byte{8, 0})
	f.Add(byte(2), 1, 0, byte(0), make([]byte, 21))
	f.Add(byte(3), 3, 8, byte(1), []byte{})
	f.Fuzz(func(t *testing.T, call byte, rows, other int, flags byte, payload []byte) {
		format := Format{model.PartSet{flags&1 != 0, flags&2 != 0}, flags&4 != 0, flags&8 != 0}
		exchange := exchangeRequest{1, format, rows, other, Ticket{ID: uint64(len(payload))}}
		requests := []any{exchange, exchange, putRequest{1, rows, format.Dense}, getRequest{1, model.Part(flags), other, rows}}
		client := c.connect(t, c.Map)
		defer client.Close()
		_ = client.shards[0].Call(wire.Pull+wire.Verb(call%4), requests[call%4], nil, payload)
		if values := readAll(t, c.Read, layout); slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }) {
			t.Errorf("the shard holds %v", values)
		}
	})
}
