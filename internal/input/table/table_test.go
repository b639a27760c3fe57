package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/hetvec/hetvec/internal/fault"
)

func readAll(t *testing.T, content []byte) (rows []Row, err error) {
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	err = Each(path, Format{}, func(r *Reader) error {
		rows = append(rows, r.copyRow())
		return nil
	})
	return rows, err
}

func TestLinesAreCountedAcrossBlocks(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		for shift := range 5 { // so that a block ends at each byte of a row
			const count = blockBytes/4 + 10
			text := strings.Repeat("x", shift) + strings.Repeat("a,b"+ending, count)
			rows, err := readAll(t, []byte(text))
			if err != nil || len(rows) != count || rows[count-1].Line != count || !slices.Equal(rows[count-1].Cells, []string{"a", "b"}) {
				t.Fatalf("%q: %d rows, %v", ending, len(rows), err)
			}
		}
	}
}

func TestLongRowIsRefused(t *testing.T) {
	_, err := readAll(t, append([]byte("a,b\n"), bytes.Repeat([]byte("x"), MaxRowBytes+1)...))
	if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), "table:2: the row is longer") {
		t.Errorf("got %v", err)
	}
}

func TestWideRowIsRefused(t *testing.T) {
	for _, cell := range []string{"x,", "x ", `"x",`} {
		row := strings.Repeat(cell, maxColumns-1) + "x\n"
		if rows, err := readAll(t, []byte(row)); err != nil || len(rows[0].Cells) != maxColumns {
			t.Errorf("%q at the limit: %v", cell, err)
		}
		if _, err := readAll(t, []byte(cell+row)); !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), "table:1: the row has more") {
			t.Errorf("%q past the limit: %v", cell, err)
		}
	}
}

// FuzzText checks that the splitter reads back whatever encoding/csv writes.
func FuzzText(f *testing.F) {
	f.Add("a", "b,\"c\"\nd", "e;f")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		want := []string{a, b, c}
		for _, cell := range want {
			if cell == "" || cell != strings.TrimSpace(cell) || strings.ContainsAny(cell, "\r\x00\ufeff") || !utf8.ValidString(cell) {
				return
			}
		}
		var file bytes.Buffer
		_ = csv.NewWriter(&file).WriteAll([][]string{want})
		source, err := openText(&file, Format{Separator: ','})
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := source.read(nil)
		if err != nil || !slices.EqualFunc(got, want, func(field []byte, cell string) bool { return string(field) == cell }) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		if _, _, err := source.read(nil); !errors.Is(err, io.EOF) {
			t.Fatalf("after the row: %v", err)
		}
	})
}

func FuzzOpen(f *testing.F) {
	var file bytes.Buffer
	_ = parquet.Write(&file, []struct {
		A int64
		B string
	}{{1, "x"}})
	f.Add(file.Bytes())
	f.Add([]byte("a \"b\"\r\n1\t2\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := readAll(t, content); err != nil && !errors.Is(err, fault.ErrBadInput) {
			t.Fatal(err)
		}
	})
}
