package main

import (
	"math"

	"github.com/dustin/go-humanize"
)

// byteSize is a flag that takes sizes such as 512MiB.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	if *b == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*b))
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	*b = byteSize(min(size, math.MaxInt64))
	return err
}
