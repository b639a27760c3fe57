package kernel

import (
	"os"
	"regexp"
	"testing"
)

// One SSE instruction amid AVX can cost more than the rest of a short routine.
func TestAssemblyHasNoSSE(t *testing.T) {
	source, err := os.ReadFile("kernel_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`(?m)^\t[A-UW-Z].*\bX\d+\b.*`).FindAll(source, 3); found != nil {
		t.Errorf("%q", found)
	}
}
