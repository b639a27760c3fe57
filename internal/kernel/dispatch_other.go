//go:build !amd64 || purego

package kernel

func accelerated() []routines { return nil }
