package graph_test

import (
	"testing"

	"github.com/hetvec/hetvec/internal/graph/graphtest"
)

func TestEdgeDigestFollowsTheEdgesAlone(t *testing.T) {
	want := graphtest.Parse(t, "u:1 i:1\nu:2 i:2\nu:1 u:2").EdgeDigest()
	for edges, same := range map[string]bool{
		"i:9\nu:2 u:1 @knows\nu:2 i:2 5 @plays\nu:1 i:1 2 @plays": true,
		"u:1 i:2\nu:2 i:1\nu:1 u:2":                               false,
		"i:1 u:1\ni:2 u:2\nu:1 u:2":                               false,
		"u:1 i:1\nu:2 i:2\nu:1 u:2 @knows>":                       false,
		"u:1 i:1\nu:2 i:2":                                        false,
	} {
		if got := graphtest.Parse(t, edges).EdgeDigest(); (got == want) != same {
			t.Errorf("%q: got %s beside %s, want equality to be %v", edges, got, want, same)
		}
	}
}
