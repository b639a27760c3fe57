package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/hetvec/hetvec/internal/kernel"
)

// version is set by the Makefile. Otherwise the module's own version stands in.
var version string

func init() {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	rootCommand.Version = fmt.Sprintf("%s (%s/%s, %s kernel)", version, runtime.GOOS, runtime.GOARCH, kernel.Name())
}
