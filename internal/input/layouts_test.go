package input

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (f files) with(path, text string) files {
	changed := maps.Clone(f)
	changed[path] = text
	return changed
}

var aminerFiles = files{
	"paper_author.txt": "1\t1\r\n1\t2\r\n",
	"paper_conf.txt":   "1\t1\r\n",
	"id_author.txt":    "1\taZo\xeb\n2\ta\"Zoë\"Z\n",
	"id_conf.txt":      "1\tvvision,2\n",
	"paper.txt":        "     1\t a title\n",

	"label/googlescholar.8area.author.label.txt": "aZo\xeb 3\n",
	"label/googlescholar.8area.venue.label.txt":  "vvision,2 1\n",
}

func TestAMiner(t *testing.T) {
	check(t, loadCase{"graph", aminerFiles, Options{}, "paper:1 author:1 @paper_author; paper:1 author:2 @paper_author; " +
		`paper:1 venue:1 @paper_venue; author:1=Zoë; author:2="Zoë"Z; paper:1=a title; venue:1=vision,2`})
	check(t,
		loadCase{"ids saved as floats", aminerFiles.with("paper_conf.txt", "1.0\t1\n"), Options{}, "error: the paper id 1.0"},
		loadCase{"names saved as CSV", aminerFiles.with("id_conf.txt", "1,vKDD\n"), Options{}, "error: id_conf.txt names no venue"},
	)
	aminerFiles.enter(t)
	checkLabels(t, ".", "author=Zoë 3; venue=vision,2 1")
	checkLabels(t, "label/googlescholar.8area.venue.label.txt", "venue=vision,2 1")
}

var hgbFiles = files{
	"node.dat":       "0\t\"Up\t0\t1,2\n1\tZ\t1\n2\t\t0\t3,4\n",
	"link.dat":       "0\t1\t0\t1.0\n2\t1\t0\t1.0\n1\t2\t1\t1.0\n1\t0\t1\t1.0\n0\t2\t2\t3\n",
	"link.dat.test":  "0\t2\t0\n2\t1\t1\n",
	"label.dat":      "0\t\"Up\t0\t0,1\n",
	"label.dat.test": "2\t\t0\t1\n",
	"info.dat": `{"node.dat": {"node type": {"0": "movie", "1": "actor"}, "Attributes": {"0": "x"}},
		"link.dat": {"link type": {"0": {"start": 0, "end": 1, "meaning": "movie->actor"}, "1": {"meaning": "actor->movie"}, "2": {"meaning": "like"}}},
		"label.dat": {"node type": {"0": {"0": "Drama", "1": "Comedy"}}}}`,
}

const sectionedInfo = "Targeting: x\n\nTYPE\tMEANING\n0\t\tMOVIE\n1\t\tACTOR\n\nLINK\tSTART\tEND\tMEANING\n0\t\t0\t\t1\tMOVIE-ACTOR\n2\t\t0\t\t0\tlike\n\n" +
	"TYPE\tCLASS\tMEANING\n0\t\t0\t\tDrama\n0\t\t1\t\tComedy\n"

func TestHGB(t *testing.T) {
	const want = "movie:0 actor:1 @movie_actor; movie:2 actor:1 @movie_actor; movie:0 movie:2 3 @like; " +
		`movie:0="Up; movie:0[1 2]; movie:2[3 4]; actor:1=Z`
	for _, f := range []files{hgbFiles, hgbFiles.with("info.dat", sectionedInfo)} {
		check(t, loadCase{"graph", f, Options{}, want})
		f.enter(t)
		for _, path := range []string{".", "label.dat"} {
			checkLabels(t, path, "movie:0 Drama Comedy (train); movie:2 Comedy (test)")
		}
	}
	var seen []string
	err := ReadEdges("link.dat.test", Options{}, func(e Edge) error {
		seen = append(seen, fmt.Sprintf("%s:%s %s:%s", e.FromType, e.From, e.ToType, e.To))
		return nil
	})
	expect(t, "movie:2 actor:1", err, func() string { return strings.Join(seen, "; ") })
	bare := files{"node.dat": "0\t\t0\n1\t\t1\n2\t\t1\n", "link.dat": "0\t1\t0\t1\n2\t0\t1\t1\n"}
	check(t,
		loadCase{"no info and no mirror", bare, Options{}, "type0:0 type1:1 @type0_type1; type1:2 type0:0 @type1_type0"},
		loadCase{"unknown node", bare.with("link.dat", "0\t9\t0\t1\n"), Options{}, `error: link.dat:1: node "9"`},
		loadCase{"ragged features", bare.with("node.dat", "0\t\t0\t1,2\n1\t\t0\n"), Options{}, "error: node.dat:2: the node has 0 features"},
	)
}

var ogbFiles = files{
	"raw/num-node-dict.csv.gz":                          "author,paper\n2,3\n",
	"raw/triplet-type-list.csv.gz":                      "author,writes,paper\npaper,cites,paper\n",
	"raw/relations/author___writes___paper/edge.csv.gz": "1,2\n",
	"raw/relations/paper___cites___paper/edge.csv.gz":   "2,0\n",
	"raw/node-feat/paper/node-feat.csv.gz":              "0.5\n1\n2\n",
	"raw/node-label/paper/node-label.csv.gz":            "7\nnan\n8.0\n",
	"mapping/author_entidx2name.csv.gz":                 "ent idx,ent name\n0,x\n",
	"split/time/paper/train.csv.gz":                     "2\n",
	"split/time/paper/valid.csv.gz":                     "1\n",
	"split/time/paper/test.csv.gz":                      "0\n",
}

func TestOGB(t *testing.T) {
	check(t,
		loadCase{"graph", ogbFiles, Options{Directed: []string{"cites"}}, "author:1 paper:2 @writes; paper:2 paper:0 @cites>; author:0=x; paper:0[0.5]; paper:1[1]; paper:2[2]"},
		loadCase{"id out of range", ogbFiles.with("raw/relations/paper___cites___paper/edge.csv.gz", "0,1\n3,0\n"), Options{}, "error: edge.csv.gz:2:"},
		loadCase{"too few features", ogbFiles.with("raw/node-feat/paper/node-feat.csv.gz", "1\n"), Options{}, "error: 1 rows for 3 nodes"},
	)
	ogbFiles.enter(t)
	for _, path := range []string{".", "raw", "raw/node-label/paper/node-label.csv.gz"} {
		checkLabels(t, path, "paper:0 7 (test); paper:2 8 (train)")
	}
	ogbFiles.with("raw/node-label/paper/node-label.csv.gz", "1,0,1\n0,1,0\n0,0,0\n").enter(t)
	checkLabels(t, ".", "paper:0 0 2 (test); paper:1 1 (valid)")
	ogbFiles.with("raw/node-label/paper/node-label.csv.gz", "7\n\n8\n9\n").enter(t)
	checkLabels(t, ".", "error: node-label.csv.gz:4: there are only 3 paper nodes")
}

func TestDBISAsDownloaded(t *testing.T) {
	dir := filepath.Join(os.Getenv("HETVEC_DATA"), "net_dbis")
	if !isDir(dir) {
		t.Skip("set HETVEC_DATA to a folder that holds net_dbis")
	}
	g, err := Load(t.Context(), []string{dir}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	authors, papers, venues := g.Types[0], g.Types[1], g.Types[2]
	if authors.Count != 60694 || papers.Count != 72902 || venues.Count != 464 || !strings.Contains(string(authors.Names.Bytes), "Stéphane") {
		t.Errorf("%d authors, %d papers, %d venues", authors.Count, papers.Count, venues.Count)
	}
}
