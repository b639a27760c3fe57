package report

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/eval"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/result/resulttest"
	"github.com/hetvec/hetvec/internal/rng"
)

func render(t *testing.T, r *result.Result, options Options) (html string, m nodeMap) {
	t.Helper()
	var page strings.Builder
	if err := Write(t.Context(), &page, r, options); err != nil {
		t.Fatal(err)
	}
	_, data, _ := strings.Cut(page.String(), `type="application/json">`)
	data, _, _ = strings.Cut(data, "</script>")
	if err := json.Unmarshal([]byte(data), &m); err != nil {
		t.Fatal(err)
	}
	return page.String(), m
}

// clusters puts node i near axis i%count. No two axes of a projection can tell 30 of them apart.
func clusters(typeName string, nodes, count int) []resulttest.Node {
	random := rng.New(1)
	list := make([]resulttest.Node, nodes)
	for i := range list {
		vector := make([]float32, 32)
		for j := range vector {
			vector[j] = 0.4 * (random.Float32() - 0.5)
		}
		vector[i%count]++
		list[i] = resulttest.Node{Type: typeName, ID: fmt.Sprint(i), Name: fmt.Sprint("cluster", i%count), Vector: vector}
	}
	return list
}

func TestTheMapKeepsNeighbourhoods(t *testing.T) {
	_, m := render(t, resulttest.New(t, clusters("a", 900, 30)), Options{Sample: DefaultSample})
	together := 0
	for i, p := range m.Points {
		nearest, least := "", math.Inf(1)
		for j, other := range m.Points {
			if distance := math.Hypot(float64(p.X-other.X), float64(p.Y-other.Y)); j != i && distance < least {
				nearest, least = other.Name, distance
			}
		}
		if nearest == p.Name {
			together++
		}
		if first := p.Near[0][0]; len(p.Near) != listedNeighbours || first == i || m.Points[first].Name != p.Name {
			t.Fatalf("point %d lists %v", i, p.Near)
		}
	}
	if together < 880 {
		t.Errorf("only %d of 900 points lie next to their own cluster", together)
	}
}

func TestTheSampleKeepsSmallTypesAndLabelsAndNoUntrainedNode(t *testing.T) {
	nodes := append(clusters("author", 500, 3), clusters("venue", 6, 3)...)
	clear(nodes[505].Vector)
	labels := &eval.Labelled{Nodes: []eval.LabelledRow{{Row: 7, Classes: []int{0}}}, ClassNames: []string{"only"}}
	html, m := render(t, resulttest.New(t, nodes), Options{Sample: 50, Labels: []*eval.Labelled{labels}})
	if len(m.Points) != 50 || m.Trained != 505 || m.Points[44].Type != "author" || m.Points[45].Type != "venue" || m.Points[49].ID != "4" {
		t.Errorf("the sample is %v", m)
	}
	if !slices.ContainsFunc(m.Points, func(p point) bool { return p.ID == "7" && len(p.Labels) == 1 }) || !strings.Contains(html, "nothing to tell apart") {
		t.Error("the one labelled node is missing, or its lack of a score is not explained")
	}
}

func TestTextStaysTextAndNothingIsFetched(t *testing.T) {
	const markup = `</script><img src=x><!--`
	nodes := clusters(markup, len(resulttest.AwkwardText), 2)
	set := &input.Labels{Type: markup, Classes: []string{markup, "b"}}
	for i, text := range resulttest.AwkwardText {
		nodes[i].ID, nodes[i].Name = text, text
		set.Nodes = append(set.Nodes, input.LabelledNode{Key: text, Classes: []int{i % 2}})
	}
	r := resulttest.New(t, nodes)
	r.Run.Settings.Metapaths = []string{markup}
	r.Run.Loss = []result.LossPoint{{Stage: markup, Tokens: 5, Seconds: 1, Loss: 2}, {Stage: "next", Tokens: 9, Seconds: 1, Loss: 1}}
	labels, err := eval.MatchLabels(r, []*input.Labels{set}, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	html, m := render(t, r, Options{Title: markup, Sample: 100, Labels: labels})
	if found := regexp.MustCompile(`<img|<link|url\(|@import|href=|<script src`).FindString(html); found != "" || strings.Count(html, "</script>") != 2 {
		t.Errorf("the page holds %q, or a third script", found)
	}
	if strings.Count(html, "<svg") != 3 || !strings.Contains(html, "--metapath") {
		t.Error("a chart or a setting is missing")
	}
	for i, p := range m.Points {
		if p.ID != nodes[i].ID || p.Name != nodes[i].Name || p.Labels[0] != set.Classes[i%2] {
			t.Errorf("%q became %v", nodes[i].ID, p)
		}
	}
}

func TestOneNodeOfOneDimension(t *testing.T) {
	if _, m := render(t, resulttest.New(t, []resulttest.Node{{Type: "a", ID: "1", Vector: []float32{2}}}), Options{Sample: 1}); len(m.Points) != 1 {
		t.Errorf("got %v", m)
	}
}
