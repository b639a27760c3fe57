// Package generate makes a labelled academic graph of any size, with planted research areas.
package generate

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/hetvec/hetvec/internal/graph"
)

// Areas names the labels. Author or venue i belongs to area i % len(Areas).
var Areas = [...]string{"databases", "learning", "vision", "language", "theory", "systems", "networks", "graphics"}

const (
	// MinAuthors gives every area an author.
	MinAuthors = len(Areas)
	// MaxAuthors keeps the graph within graph.MaxNodes.
	MaxAuthors = 500_000_000

	papersPerAuthor = 2
	maxCoauthors    = 4
	// groupSize is how many authors of an area mostly write with each other.
	groupSize = 12
	// strayShare is how often a venue or a coauthor comes from any area at all.
	strayShare = 0.15
)

type paper struct {
	id, venue int
	authors   []int
}

func venueCount(authors int) int { return len(Areas) * max(2, int(math.Sqrt(float64(authors))/8)) }

// papers yields every paper, reusing its list of authors. The first papers make sure that
// every author and venue appears.
func papers(authors int, seed uint64) iter.Seq[paper] {
	return func(yield func(paper) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		venues := venueCount(authors)
		var team []int
		for id := range papersPerAuthor * authors {
			lead := id
			if id >= authors {
				lead = popular(random, random.IntN(len(Areas)), authors)
			}
			team = append(team[:0], lead)
			for range random.IntN(maxCoauthors + 1) {
				if author := coauthor(random, lead, authors); !slices.Contains(team, author) {
					team = append(team, author)
				}
			}
			venue := id
			if id >= venues {
				venue = popular(random, mostly(random, lead%len(Areas)), venues)
			}
			if !yield(paper{id, venue, team}) {
				return
			}
		}
	}
}

func mostly(random *rand.Rand, area int) int {
	if random.Float64() < strayShare {
		return random.IntN(len(Areas))
	}
	return area
}

// members counts how many of count authors or venues belong to area.
func members(area, count int) int { return (count - area + len(Areas) - 1) / len(Areas) }

// popular draws one of an area's authors or venues, with a heavy tail that favours the first.
func popular(random *rand.Rand, area, count int) int {
	u := random.Float64()
	return int(u*u*float64(members(area, count)))*len(Areas) + area
}

func coauthor(random *rand.Rand, lead, authors int) int {
	home := lead % len(Areas)
	if area := mostly(random, home); area != home || random.IntN(3) == 0 {
		return popular(random, area, authors)
	}
	first := lead / len(Areas) / groupSize * groupSize
	return (first+random.IntN(min(groupSize, members(home, authors)-first)))*len(Areas) + home
}

// memberName is a readable name for an author or venue, such as databases-1.
func memberName(id int, kind string) string {
	return Areas[id%len(Areas)] + kind + "-" + strconv.Itoa(id/len(Areas)+1)
}

func authorName(id int) string { return memberName(id, "-author") }
func venueName(id int) string  { return memberName(id, "") }

// Graph builds the graph in memory, with types author, paper and venue and at least
// MinAuthors authors. labels gives each node's index in Areas, or -1 for a paper.
func Graph(authors int, seed uint64) (g *graph.Graph, labels []int) {
	authors = max(authors, MinAuthors)
	var b graph.Builder
	declare := func(typeName string, count int, name func(int) string) int {
		t := b.Type(typeName)
		var names graph.Strings
		for id := range count {
			b.Node(t, []byte(strconv.Itoa(id)))
			if name == nil {
				labels = append(labels, -1)
				continue
			}
			labels = append(labels, id%len(Areas))
			names.Append([]byte(name(id)))
		}
		b.SetNames(t, names)
		return t
	}
	authorType := declare("author", authors, authorName)
	paperType := declare("paper", papersPerAuthor*authors, nil)
	venueType := declare("venue", venueCount(authors), venueName)
	wrote := b.Relation("author_paper", authorType, paperType, false)
	appeared := b.Relation("paper_venue", paperType, venueType, false)
	for p := range papers(authors, seed) {
		for _, author := range p.authors {
			b.Edge(wrote, uint32(author), uint32(p.id))
		}
		b.Edge(appeared, uint32(p.id), uint32(p.venue))
	}
	g, err := b.Build()
	if err != nil {
		panic(err) // only past MaxAuthors
	}
	return g, labels
}
