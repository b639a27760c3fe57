package coordinator

import (
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/model"
)

func TestMemoryAdviceNamesWhatWouldHelp(t *testing.T) {
	for samplerBytes, want := range map[int64]string{0: "lower --dim", 1 << 30: "fewer edges"} {
		m := &model.Model{Layout: model.Layout{Nodes: 1 << 20, Dim: 128}, SamplerBytes: samplerBytes}
		if err := checkMemory(&Job{Graph: new(graph.Graph), MemoryLimit: 1 << 28}, m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
