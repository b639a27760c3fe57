package inspect

import (
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/graph/graphtest"
)

const academic = `
	author:a paper:1
	author:a paper:2
	author:a paper:3
	author:b paper:1
	author:loner
	paper:1 venue:v
	paper:4 paper:1 @cites>`

func TestDescribe(t *testing.T) {
	s, err := Describe(graphtest.Parse(t, academic), 16, nil)
	if err != nil {
		t.Fatal(err)
	}
	if s.Nodes != 8 || s.Edges != 6 || s.Memory.Parameters != 8*2*16*4 {
		t.Errorf("totals: %+v", s)
	}
	if want := []Type{{"author", 3, 1, 0, 0}, {"paper", 4, 0, 0, 0}, {"venue", 1, 0, 0, 0}}; !slices.Equal(s.Types, want) {
		t.Errorf("types: %+v", s.Types)
	}
	for _, want := range []Degrees{
		{"author", "author_paper", "paper", 0, 1, 4.0 / 3, 3, 1},
		{"paper", "~cites", "paper", 0, 0, 0.25, 1, 3},
		{"venue", "paper_venue", "paper", 1, 1, 1, 1, 0},
	} {
		if !slices.Contains(s.Degrees, want) {
			t.Errorf("no %+v in %+v", want, s.Degrees)
		}
	}
	if !s.Metapaths[0].Default || !slices.Contains(s.Metapaths, Metapath{"author-paper-venue-paper-author", false, 2}) {
		t.Errorf("metapaths: %+v", s.Metapaths)
	}
}

func TestImpossibleMetapathIsNamed(t *testing.T) {
	_, err := Describe(graphtest.Parse(t, academic), 16, []string{"author-venue-author"})
	if err == nil || !strings.Contains(err.Error(), "from author to venue") {
		t.Errorf("got %v", err)
	}
}
