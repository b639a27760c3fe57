package input

import (
	"os"
	"testing"
)

func TestOutputMayNotJoinTheGraph(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, dir := range []string{"g/edges", "g/Names", "flat"} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for out, refused := range map[string]bool{
		"g/edges": true, "g/edges/a/b": true, "./g/Names/r": true, "g/features": true, "g/labels/r": true,
		"flat": true, "flat/edges": true, "flat/names/r": true,
		"g": false, "g/r": false, "g/edges2": false, "g/r/edges": false, "flat/r": false, "edges": false,
	} {
		if err := RefuseOutput([]string{"g", "flat"}, out); (err != nil) != refused {
			t.Errorf("%s: got %v", out, err)
		}
	}
}
