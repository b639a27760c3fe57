package wire

import (
	"bytes"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

const maxDepth = 8

// Unmarshal decodes msgpack that may be malformed. The library allocates whatever length is
// claimed and recurses without limit, so lengths and nesting are checked first.
func Unmarshal(data []byte, value any) error {
	source := bytes.NewReader(data)
	decoder := msgpack.NewDecoder(source)
	err := check(decoder, source, maxDepth)
	if err == nil && source.Len() > 0 {
		err = fmt.Errorf("%d bytes follow the value", source.Len())
	}
	if err == nil {
		source.Reset(data)
		decoder.DisallowUnknownFields(true)
		err = decoder.Decode(value)
	}
	if err != nil {
		return fmt.Errorf("%w: %s", ErrMalformed, err.Error())
	}
	return nil
}

// check passes over one value without allocating for it.
func check(decoder *msgpack.Decoder, source *bytes.Reader, depth int) error {
	code, err := decoder.PeekCode()
	if err != nil {
		return err
	}
	var children int
	switch {
	case depth == 0 || msgpcode.IsExt(code):
		return fmt.Errorf("an extension, or nesting deeper than %d", maxDepth)
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		return skipBytes(decoder, source)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		children, err = decoder.DecodeArrayLen()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		children, err = decoder.DecodeMapLen()
		children *= 2
	default:
		return decoder.Skip()
	}
	for ; err == nil && children > 0; children-- {
		err = check(decoder, source, depth-1)
	}
	return err
}

func skipBytes(decoder *msgpack.Decoder, source *bytes.Reader) error {
	length, err := decoder.DecodeBytesLen()
	if err != nil {
		return err
	}
	if length > source.Len() {
		return fmt.Errorf("a string claims %d bytes of the %d left", length, source.Len())
	}
	_, err = source.Seek(int64(length), io.SeekCurrent)
	return err
}
