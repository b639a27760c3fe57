package graph

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/edsrzf/mmap-go"
	"github.com/zeebo/xxh3"

	"github.com/hetvec/hetvec/internal/alloc"
	"github.com/hetvec/hetvec/internal/fault"
)

// A prepared file is magic, the version and the schema's length as little-endian uint32s, the
// schema as JSON, each type's arrays as they lie in memory, and the XXH3-128 of all that.
// The schema and every array are padded to a multiple of 8 bytes.
const (
	magic       = "\x89hetvecG"
	fileVersion = 1

	prefixBytes    = len(magic) + 8
	checksumBytes  = 16
	maxSchemaBytes = 16 << 20
)

type fileSchema struct {
	Types     []fileType
	Relations []Relation
}

type fileType struct {
	Name         string
	FeatureWidth int
	// Sizes gives the bytes of each of the type's arrays.
	Sizes [8]int
}

// array is a slice seen as bytes.
type array struct {
	bytes []byte
	// point makes the slice a view of data.
	point func(data []byte)
}

func arrayOf[T alloc.Plain](slice *[]T) array {
	return array{alloc.Cast[byte](*slice), func(data []byte) { *slice = alloc.Cast[T](data) }}
}

func (t *Type) arrays() [8]array {
	return [...]array{
		arrayOf(&t.IDs.Ends), arrayOf(&t.IDs.Bytes), arrayOf(&t.Names.Ends), arrayOf(&t.Names.Bytes),
		arrayOf(&t.Offsets), arrayOf(&t.Neighbours), arrayOf(&t.Weights), arrayOf(&t.Features),
	}
}

func padding(size int) int { return -size & 7 }

// sections lists the bytes of the prepared file, up to its checksum.
func (g *Graph) sections() [][]byte {
	schema := fileSchema{Relations: g.Relations}
	sections := make([][]byte, 3)
	for i := range g.Types {
		t := &g.Types[i]
		described := fileType{Name: t.Name, FeatureWidth: t.FeatureWidth}
		for a, array := range t.arrays() {
			described.Sizes[a] = len(array.bytes)
			sections = append(sections, array.bytes, make([]byte, padding(len(array.bytes))))
		}
		schema.Types = append(schema.Types, described)
	}
	text, _ := json.Marshal(schema) // it holds only strings, whole numbers and booleans
	prefix := binary.LittleEndian.AppendUint32([]byte(magic), fileVersion)
	sections[0] = binary.LittleEndian.AppendUint32(prefix, uint32(len(text)))
	sections[1], sections[2] = text, make([]byte, padding(len(text)))
	return sections
}

func checksum(sections ...[]byte) []byte {
	hasher := xxh3.New()
	for _, section := range sections {
		_, _ = hasher.Write(section)
	}
	sum := hasher.Sum128().Bytes()
	return sum[:]
}

// Fingerprint is a hash of the graph's whole content. It is the checksum of its prepared file.
func (g *Graph) Fingerprint() string { return hex.EncodeToString(checksum(g.sections()...)) }

// WriteTo writes the prepared file.
func (g *Graph) WriteTo(w io.Writer) (int64, error) {
	sections := g.sections()
	var total int64
	for _, section := range append(sections, checksum(sections...)) {
		if len(section) == 0 {
			continue
		}
		n, err := w.Write(section)
		if total += int64(n); err != nil {
			return total, err
		}
	}
	return total, nil
}

// Open maps a prepared file and checks all of it. The file must not be written to until Close.
func Open(path string) (*Graph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.BadInput("%w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && (info.Size() == 0 || !info.Mode().IsRegular()) {
		return nil, fault.BadInput("%s: not a prepared graph", path)
	}
	mapping, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	g, err := decode(mapping)
	if err != nil {
		return nil, errors.Join(fault.BadInput("%s: %w", path, err), mapping.Unmap())
	}
	g.mapping = mapping
	return g, nil
}

// Close releases the file of a graph that came from Open, after which its arrays must not be
// used. On any other graph it does nothing.
func (g *Graph) Close() error {
	mapping := g.mapping
	if mapping == nil {
		return nil
	}
	*g = Graph{}
	return mapping.Unmap()
}

// decode returns a graph whose arrays lie in data, which must be aligned to 8 bytes.
func decode(data []byte) (*Graph, error) {
	if len(data) < prefixBytes+checksumBytes || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errors.New("not a prepared graph")
	}
	if version := binary.LittleEndian.Uint32(data[len(magic):]); version != fileVersion {
		return nil, fmt.Errorf("the prepared graph has format version %d, and this program reads version %d; prepare it again", version, fileVersion)
	}
	body, sum := data[:len(data)-checksumBytes], data[len(data)-checksumBytes:]
	if !bytes.Equal(checksum(body), sum) {
		return nil, errors.New("the prepared graph is damaged or cut short: its checksum does not match")
	}
	g, err := decodeBody(body)
	if err == nil {
		err = g.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the prepared graph is not valid: %w", err)
	}
	return g, nil
}

func decodeBody(body []byte) (*Graph, error) {
	rest, short := body[prefixBytes:], false
	take := func(size int) []byte {
		if size < 0 || size > len(rest)-padding(size) {
			short = true
			return nil
		}
		section := rest[:size]
		rest = rest[size+padding(size):]
		return section
	}
	var schema fileSchema
	size := min(binary.LittleEndian.Uint32(body[prefixBytes-4:]), maxSchemaBytes)
	if err := json.Unmarshal(take(int(size)), &schema); err != nil {
		return nil, err
	}
	if len(schema.Types) > MaxTypes || len(schema.Relations) > MaxRelations {
		return nil, errors.New("too many types or relations")
	}
	g := &Graph{Types: make([]Type, len(schema.Types)), Relations: schema.Relations}
	nodes := 0
	for i, described := range schema.Types {
		t := &g.Types[i]
		for a, array := range t.arrays() {
			array.point(take(described.Sizes[a]))
		}
		t.Name, t.FeatureWidth, t.First, t.Count = described.Name, described.FeatureWidth, uint32(nodes), uint32(t.IDs.Len())
		if nodes += t.IDs.Len(); nodes > MaxNodes {
			return nil, errors.New("too many nodes")
		}
	}
	if short || len(rest) != 0 {
		return nil, errors.New("the arrays do not fill the file")
	}
	for _, r := range g.Relations {
		if min(r.From, r.To) < 0 || max(r.From, r.To) >= len(g.Types) {
			return nil, fmt.Errorf("relation %q joins a type that does not exist", r.Name)
		}
	}
	g.deriveLinks()
	return g, nil
}
