package ranking

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/graph"
	"github.com/hetvec/hetvec/internal/graph/graphtest"
	"github.com/hetvec/hetvec/internal/input"
	"github.com/hetvec/hetvec/internal/result"
	"github.com/hetvec/hetvec/internal/result/resulttest"
	"github.com/hetvec/hetvec/internal/rng"
	"github.com/hetvec/hetvec/internal/similar"
)

// User 1 ranks the items 1 2 3 4, and user 2 ranks them 4 3 2 1. User 3 and item 5 are
// untrained. By degree the order is 2 1 3 4.
const shopEdges = "user:1 item:1\nuser:2 item:2\nuser:3 item:2\nuser:3 item:1\nuser:4 item:2\nuser:4 item:3\nuser:4 item:4"

func shop(t *testing.T) *result.Result {
	t.Helper()
	var nodes []resulttest.Node
	add := func(typeName string, vectors ...[]float32) {
		for i, vector := range vectors {
			nodes = append(nodes, resulttest.Node{Type: typeName, ID: fmt.Sprint(i + 1), Vector: vector})
		}
	}
	add("item", []float32{4, 1}, []float32{3, 2}, []float32{2, 3}, []float32{-1, 4}, []float32{0, 0})
	add("user", []float32{1, 0}, []float32{0, 1}, []float32{0, 0}, []float32{1, 1})
	return resulttest.New(t, nodes)
}

func readTest(t *testing.T, table, relation string, train *graph.Graph) (*Test, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.tsv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(table, " ", "\t")), 0o666); err != nil {
		t.Fatal(err)
	}
	return ReadTest(t.Context(), path, relation, input.Options{}, train)
}

func evaluateLists(t *testing.T, edges, table, protocol string, top int) (*ListReport, error) {
	t.Helper()
	train := graphtest.Parse(t, edges)
	test, err := readTest(t, table, "", train)
	if err != nil {
		return nil, err
	}
	return EvaluateLists(t.Context(), shop(t), train, test, protocol, top)
}

func TestFullProtocolWorkedOut(t *testing.T) {
	// Beside 1-3, 2-4 and 2-9 come a repeat, a leak, an untrained user and an unknown one.
	const table = "user item\n1 3\n2 4\n2 9\n1 3\n1 1\n3 4\n7 1\n"
	reversed := "item:1 user:1 @seen>\n" + strings.TrimPrefix(shopEdges, "user:1 item:1")
	const swapped = "item user\n3 1\n4 2\n9 2\n1 1\n4 3\n1 7\n"
	for _, c := range [][2]string{{shopEdges, table}, {reversed, table}, {shopEdges, swapped}} {
		report, err := evaluateLists(t, c[0], c[1], Full, 2)
		if err != nil {
			t.Fatal(err)
		}
		want := Coverage{UserType: "user", ItemType: "item", Pairs: 6, AlsoInTraining: 1, UnseenUsers: 2, UnseenItems: 1}
		if report.Coverage != want || report.Users != 2 || report.Candidates != 4 || report.Protocol != Full {
			t.Errorf("got %+v, want %+v with 2 users and 4 candidates", report, want)
		}
		// The model lists 2 3 and 4 3. Popularity lists 2 3 and 1 3.
		second := 1 / math.Log2(3)
		wantClose(t, "NDCG", report.Model.NDCG, (second+1/(1+second))/2)
		wantClose(t, "recall", report.Model.Recall, 0.75)
		wantClose(t, "popularity's NDCG", report.Popularity.NDCG, second/2)
	}
}

func TestPaperProtocolWorkedOut(t *testing.T) {
	// The candidates are 1, 3, 4 and 9, which scores 0. User 1 wants 4 and, of the equal
	// weights, the earlier 9.
	const table = "user item weight\n1 9 1\n1 3 1\n1 4 5\n2 1 1\n4 2 0\n"
	report, err := evaluateLists(t, shopEdges, table, "Paper", 2)
	if err != nil {
		t.Fatal(err)
	}
	// The model lists 1 3 and 4 3. Popularity lists 1 3 for both.
	if report.Candidates != 4 || report.Model.Precision != 0 || report.Popularity.MRR != 0.5 {
		t.Errorf("got %+v", report)
	}
	// With three, user 1 gets 1 3 9, since 4 scores below 0. User 2 gets 4 3 1.
	if report, err = evaluateLists(t, shopEdges, table, Paper, 3); err != nil {
		t.Fatal(err)
	}
	wantClose(t, "MAP", report.Model.MAP, ((1.0/2+2.0/3)/3+1.0/3)/2)
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ table, protocol, want string }{
		{"user item\n1 1\n", Full, "every test edge is also a training edge"},
		{"user item\n8 1\n", Full, "no test edge can be scored"},
		{"user item\n8 1\n", Paper, "no test edge can be scored"},
		{"user film\n1 2\n", Full, "film"},
		{"user user\n1 2\n", Full, "no edges between user and user"},
		{"user item weight\n1 2 0\n", Full, "has no edges"},
		{"user item relation\n1 2 buys\n1 3 views\n", Full, "test.tsv:3: views (user to item) follows buys"},
		{"user item\n1 2\n", "sampled", "--protocol"},
	} {
		_, err := evaluateLists(t, shopEdges, c.table, c.protocol, 10)
		if !errors.Is(err, fault.ErrBadInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.table, err, c.want)
		}
	}
}

func TestOneRelationOfATestTable(t *testing.T) {
	const table = "user item relation\n1 2 buys\n1 3 views\n2 3 views\n"
	train := graphtest.Parse(t, shopEdges)
	if test, err := readTest(t, table, "Views", train); err != nil || len(test.rows) != 2 {
		t.Errorf("got %+v, %v", test, err)
	}
	if _, err := readTest(t, table, "likes", train); err == nil || !strings.Contains(err.Error(), "it has buys (user to item), views") {
		t.Errorf("got %v", err)
	}
}

func TestEdgesWithinATypeCountBothWaysUnlessDirected(t *testing.T) {
	for edges, want := range map[string][2]int{"item:2 item:1 @next": {4, 2}, "item:2 item:1 @next>": {2, 0}} {
		report, err := evaluateLists(t, edges, "item item\n1 2\n1 3\n", Full, 1)
		if err != nil {
			t.Fatal(err)
		}
		// Item 1 is its own best match, which would leave no hit.
		if got := [2]int{report.Pairs, report.AlsoInTraining}; got != want || report.Model.Precision == 0 {
			t.Errorf("%s: got %+v, want pairs and leaks of %v", edges, report, want)
		}
	}
}

func TestLinksWorkedOut(t *testing.T) {
	train := graphtest.Parse(t, shopEdges)
	test, err := readTest(t, "user item\n1 3\n2 4\n2 5\n3 4\n", "", train)
	if err != nil {
		t.Fatal(err)
	}
	report, err := EvaluateLinks(t.Context(), shop(t), train, test, LinkOptions{Rivals: 100})
	if err != nil {
		t.Fatal(err)
	}
	if report.Uniform.Scored != 2 || report.UnseenUsers != 1 || report.UnseenItems != 1 || !strings.Contains(report.Protocol, "filtered") {
		t.Errorf("got %+v", report)
	}
	// 1-3 loses to 1-2 and beats 1-4. 2-4 beats 2-1 and 2-3. By degree each loses one and ties one.
	wantClose(t, "MRR", report.Uniform.Model.MRR, (1.0/2+1)/2)
	wantClose(t, "degree's MRR", report.Uniform.Degree.MRR, 1/2.5)
	// Item 2 has three edges, and so is three rivals.
	wantClose(t, "MRR among negatives by degree", report.ByDegree.Model.MRR, (1.0/4+1)/2)
}

func TestCosineIgnoresLength(t *testing.T) {
	r := resulttest.New(t, []resulttest.Node{
		{Type: "user", ID: "1", Vector: []float32{1, 0}},
		{Type: "item", ID: "1", Vector: []float32{1, 1}},
		{Type: "item", ID: "2", Vector: []float32{1, 0}},
		{Type: "item", ID: "3", Vector: []float32{5, 5}},
	})
	train := graphtest.Parse(t, "user:1 item:1\nuser:2 item:3")
	test, err := readTest(t, "user item\n1 2\n", "", train)
	if err != nil {
		t.Fatal(err)
	}
	for cosine, want := range map[bool]LinkScores{false: {0, 0.5, 0.5}, true: {1, 1, 1}} {
		report, err := EvaluateLinks(t.Context(), r, train, test, LinkOptions{Rivals: 5, Cosine: cosine})
		if err != nil || report.Uniform.Model != want {
			t.Errorf("cosine %v: got %+v, %v, want %v", cosine, report, err, want)
		}
	}
}

func TestPopularityAloneFailsAgainstNegativesByDegree(t *testing.T) {
	const users, items = 3000, 1000
	random, degrees := rng.New(1), make([]float32, items)
	draw := func() int { return int(items * math.Pow(float64(random.Float32()), 3)) }
	var edges, table strings.Builder
	var nodes []resulttest.Node
	for user := range users {
		nodes = append(nodes, resulttest.Node{Type: "user", ID: fmt.Sprint(user), Vector: []float32{1}})
		fmt.Fprintf(&table, "%d %d\n", user, draw())
		for range 4 {
			item := draw()
			degrees[item]++
			fmt.Fprintf(&edges, "user:%d item:%d\n", user, item)
		}
	}
	for item, degree := range degrees {
		nodes = append(nodes, resulttest.Node{Type: "item", ID: fmt.Sprint(item), Vector: []float32{degree}})
	}
	train := graphtest.Parse(t, edges.String())
	test, err := readTest(t, "user item\n"+table.String(), "", train)
	if err != nil {
		t.Fatal(err)
	}
	report, err := EvaluateLinks(t.Context(), resulttest.New(t, nodes), train, test, LinkOptions{Rivals: 20})
	if err != nil {
		t.Fatal(err)
	}
	if report.Uniform.Model.AUCROC < 0.68 || math.Abs(report.ByDegree.Model.AUCROC-0.5) > 0.05 {
		t.Errorf("got %+v, want a good score against uniform negatives and chance against the others", report)
	}
}

func TestDrawsFollowTicketsAndSkipTheExcluded(t *testing.T) {
	tickets := []uint32{3000, 1000, 0, 5000, 2000, 1000, 4000}
	d, random := drawer{pool: newPool(len(tickets), func(node uint32) uint32 { return tickets[node] })}, rng.New(1)
	for _, count := range []int{3999, 4000} {
		got := make([]float64, len(tickets))
		for _, node := range d.draw(count, []uint32{0, 2, 3, 6}, &random) {
			got[node]++
		}
		exact := count == 4000
		if !slices.EqualFunc(got, []float64{0, 1000, 0, 0, 2000, 1000, 0}, func(got, want float64) bool {
			return got == want || !exact && math.Abs(got-want) < want/10
		}) {
			t.Errorf("%d draws gave %v", count, got)
		}
	}
}

func TestRecommenderLeavesOutKnownAndUntrainedItems(t *testing.T) {
	r := shop(t)
	train := graphtest.Parse(t, "item:1 tag:1\n"+shopEdges)
	if _, err := NewRecommender(r, train, "", 3); err == nil || !strings.Contains(err.Error(), "item_tag, user_item") {
		t.Errorf("got %v, want a choice of relations", err)
	}
	recommender, err := NewRecommender(r, train, "user_item", 9)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	if err := recommender.Run(t.Context(), recommender.AllUsers(), func(row int, hits []similar.Hit) error {
		list := NewList(r, row, hits)
		for _, item := range list.Items {
			got = append(got, fmt.Sprint(list.ID, "-", item.ID, "=", item.Score))
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	if want := "1-2=3 1-3=2 1-4=-1 2-4=4 2-3=3 2-1=1 4-1=5"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if users, err := recommender.UsersAmong([][]int{{1, 6}}); err != nil || !slices.Equal(users, []uint32{1}) {
		t.Errorf("got %v, %v, want the second user", users, err)
	}
	if _, err := recommender.UsersAmong([][]int{{1}}); !errors.Is(err, fault.ErrBadInput) {
		t.Errorf("asking for an item gave %v", err)
	}
}

func TestRecommenderFollowsTheTrainedRelation(t *testing.T) {
	r := shop(t)
	r.Run.Settings.BiNE.Relation = "user_item"
	recommender, err := NewRecommender(r, graphtest.Parse(t, "item:1 user:1 @bought_by\n"+shopEdges), "", 3)
	if err != nil || recommender.users.Name != "user" {
		t.Errorf("got %+v, %v, want lists for users", recommender, err)
	}
}
