package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func TestFormsOfOneTable(t *testing.T) {
	const want = "author:1 paper:7 @e; author:2 paper:7 @e"
	for name, text := range map[string]string{
		"tabs":                "author\tpaper\n1\t7\n2\t7\n",
		"commas":              "author,paper\n1,7\n2,7",
		"semicolons":          "author;paper\n1;7\n2;7\n",
		"bars":                "author|paper\n1|7\n2|7\n",
		"spaces":              "author  paper\n 1  7\n2 7 \n",
		"padded":              "author , paper\n1 , 7\n2,\u00a07\n",
		"quoted":              "\"author\",\"paper\"\n\"1\",\"7\"\n\"2\", \"7\"\n",
		"CRLF and BOM":        "\ufeffauthor,paper\r\n1,7\r\n2,7\r\n",
		"CR":                  "author,paper\r1,7\r2,7\r",
		"UTF-16":              "\xff\xfe" + strings.Join(strings.Split("author,paper\n1,7\n2,7\n", ""), "\x00") + "\x00",
		"letter case":         "AUTHOR,Paper\n1,7\n2,7\n",
		"id suffix":           "authorId,Paper ID\n1,7\n2,7\n",
		"empty rows":          "\n,\nauthor,paper\n\n1,7\n,\n2,7\n\n",
		"empty columns":       ",author,paper,,\n,1,7,,\n,2,7,,\n",
		"row numbers":         ",author,paper\n0,1,7\n1,2,7\n",
		"titles":              "sep=;\nWho wrote what;\nExported:;today\nauthor;paper\n1;7\n2;7\n",
		"spaced title":        "Who wrote what\nauthor paper\n1 7\n2 7\n",
		"comment header":      "# made by hand\n# author paper\n1 7\n2 7\n",
		"joined files":        "author,paper\n1,7\nauthor,paper\n2,7\n",
		"joined, capitals":    "author,paper\n1,7\n\ufeffAuthor,Paper\n2,7\n",
		"later remarks":       "author paper\n1 7\n# more\n2 7\n# 3 7\n% the end of it\n",
		"a note is no remark": "note,author,paper\n# 1 hit,1,7\n,2,7\n",
		"marked ends":         "source_author,target_paper\n1,7\n2,7\n",
		"repeats":             "author,paper\n1,7\n2,7\n1,7\n",
		"timestamps":          "author,paper,timestamp\n1,7,99\n2,7,\n",
	} {
		check(t, loadCase{name, files{"e.txt": text}, Options{}, want})
	}
	for _, path := range []string{"e.csv.gz", "e.csv.zst", "E.CSV", "edges/e", "edges/e/part-0.csv"} {
		check(t, loadCase{path, files{path: "author,paper\n1,7\n2,7\n", "README.txt": "Hello", ".e.csv": "x"}, Options{}, want})
	}
}

func TestTheFirstEdgeIsNeverLost(t *testing.T) {
	for _, text := range []string{
		"1,2\n3,4\n", "u1,i5\nu2,i6\n", "user1,user2\nuser3,user4\n", "ann,bob\ncy,dee\n", "ann,bob\n", "ann,ann\ncy,dee\n",
		"ann,bob\ncy,d4\n", "ann,bob,2\ncy,dee,1\n", "author,book\nbook,shelf\n", "ann,bob\nauthor,paper\ncy,dee\n",
		"root,home\nroot,1\n", "#go,#rust\n#c,#d\n", "ann,bob\ncy,dee\n\nauthor,book\nx,y\n", "to,be\nor,not\n",
	} {
		t.Run(text, func(t *testing.T) {
			files{"e.csv": text}.enter(t)
			_, err := Load(t.Context(), []string{"e.csv"}, Options{})
			expect(t, "error: --types", err, func() string { return "no error" })
			rows := 0
			err = ReadEdges("e.csv", types("a,b"), func(Edge) error { rows++; return nil })
			if want := len(strings.Fields(text)); err != nil || rows != want {
				t.Errorf("read %d of %d edges: %v", rows, want, err)
			}
		})
	}
}

func TestHeaders(t *testing.T) {
	check(t,
		loadCase{"common words", files{"e.csv": "user,tag\nann,go\n"}, Options{}, "user:ann tag:go @e"},
		loadCase{"words in the file's name", files{"cats-toys.csv": "cat,toy\ntom,ball\n"}, Options{}, "cat:tom toy:ball @cats_toys"},
		loadCase{"confirmed", files{"e.csv": "Cat,Toy\ntom,ball\n"}, types("cat,toy"), "cat:tom toy:ball @e"},
		loadCase{"by its weight", files{"e.csv": "cat,toy,Weight\ntom,ball,2\n"}, Options{}, "cat:tom toy:ball 2 @e"},
		loadCase{"source and target", files{"e.csv": "Target,Source,note\nann,bob,hi\n"}, Options{}, "node:bob node:ann @e"},
		loadCase{"typed source and target", files{"e.csv": "source,target\n1,1\n"}, types("a,b"), "a:1 b:1 @e"},
		loadCase{"remarks", files{"e.txt": "# Nodes: 2\n# FromNodeId\tToNodeId\n1\t2\n"}, Options{}, "node:1 node:2 @e"},
		loadCase{"remarks and no header", files{"e.txt": "% sym unweighted\n% 1 2\n1 2\n"}, types("a"), "a:1 a:2 @e"},
		loadCase{"same type", files{"e.csv": "user,user\n1,2\n2,1\n3,3\n"}, Options{}, "user:1 user:2 @e; user:3 user:3 @e"},
		loadCase{"numbered", files{"e.csv": "user1,user2\n1,2\n"}, Options{}, "user:1 user:2 @e"},
		loadCase{"renamed", files{"e.csv": "follower,followee\n1,2\n2,3\n"}, types("user,user"), "user:1 user:2 @e; user:2 user:3 @e"},
		loadCase{"a time span is no pair of ends", files{"e.csv": "user,item,start,end\n1,2,3,4\n"}, Options{}, "error: more than two"},
		loadCase{"picked", files{"e.csv": "a,b,c\n1,2,3\n"}, types("c,a"), "c:3 a:1 @e"},
		loadCase{"named weight", files{"e.csv": "user,item,rating\n1,2,3\n"}, Options{Weight: "Rating"}, "user:1 item:2 3 @e"},
		loadCase{"no weight", files{"e.csv": "user,item,weight\n1,2,-3\n"}, Options{Weight: "none"}, "user:1 item:2 @e"},
		loadCase{"unknown column", files{"e.csv": "user,item,rating\n1,2,3\n"}, Options{}, `error: --weight "rating"`},
		loadCase{"unknown column beside weight", files{"e.csv": "a,b,c,w\n1,2,3,4\n"}, Options{Weight: "w"}, "error: more than two"},
		loadCase{"labels", files{"e.csv": "user,label\n1,2\n"}, Options{}, "error: table of labels"},
		loadCase{"record labels", files{"e.csv": "artist,label\n1,2\n"}, types("artist,label"), "artist:1 label:2 @e"},
		loadCase{"types by file", files{"e.csv": "1,2\n", "f.csv": "2,3\n", "g.csv": "c,d\n3,4\n"}, types("a,b", "f=b,c"), "a:1 b:2 @e; b:2 c:3 @f; c:3 d:4 @g"},
		loadCase{"unused types", files{"e.csv": "a,b\n1,2\n"}, types("x=a,b"), "error: applies to no table"},
	)
}

func TestRelations(t *testing.T) {
	const typed = "source_type,source,target_type,target\nAuthor,1,paper,1\npaper,2,author,1\npaper,1,venue,1\n"
	check(t,
		loadCase{"type columns", files{"e.csv": typed}, Options{}, "author:1 paper:1 @author_paper; author:1 paper:2 @author_paper; paper:1 venue:1 @paper_venue"},
		loadCase{"relation column", files{"e.csv": "user,relation,user\n1,Friend,2\n3,follows,1\n"}, Options{Directed: []string{"follows"}}, "user:1 user:2 @friend; user:3 user:1 @follows>"},
		loadCase{"same-type directed", files{"c.csv": "p,p\n2,1\n1,2\n", "w.csv": "a,p\n1,2\n"}, Options{Directed: []string{SameType}}, "p:2 p:1 @c>; p:1 p:2 @c>; a:1 p:2 @w"},
		loadCase{"misspelt", files{"cites.csv": "p,p\n2,1\n"}, Options{Directed: []string{"cite"}}, "error: the relations are cites"},
		loadCase{"one is empty", files{"e.csv": "a,b\n1,2\n", "f.csv": "user,item\n"}, Options{}, "a:1 b:2 @e"},
		loadCase{"all are empty", files{"f.csv": "user,item\n"}, Options{}, "error: no edges"},
		loadCase{"held-out edges", files{"train.csv": "a,b\n1,2\n", "test.csv": "a,b\n1,3\n"}, Options{}, "error: held-out"},
		loadCase{"held-out beside others", files{"edges.csv": "a,b\n1,2\n", "edges_test.csv": "a,b\n1,3\n"}, Options{}, "error: held-out"},
		loadCase{"ids turned to floats", files{"e.csv": "a,b\n1,2\n", "f.csv": "b,c\n2.0,3\n"}, Options{}, "error: f.csv writes the b id 2 as 2.0"},
		loadCase{"copies", files{"e.csv": "a,b\n1,2\n", "e.csv.gz": "a,b\n1,2\n"}, Options{}, "error: copies"},
	)
}

func TestRolesAreNotTakenForTypes(t *testing.T) {
	for _, header := range []string{"follower,followee", "user_id,friend_id", "cited,citing", ":START_ID,:END_ID", "id,parent_id", "u,v"} {
		check(t, loadCase{header, files{"e.csv": header + "\n1,2\n2,3\n"}, Options{}, "error: share no node"})
	}
	check(t,
		loadCase{"confirmed", files{"e.csv": "parent,child\n1,2\n"}, types("e=parent,child"), "parent:1 child:2 @e"},
		loadCase{"with their type", files{"e.csv": "citing_paper,cited_paper\n1,2\n"}, Options{}, "paper:1 paper:2 @e"},
		loadCase{"a type too", files{"e.csv": "child,toy\n1,2\n"}, Options{}, "child:1 toy:2 @e"},
	)
}

func TestStandInsForIDsAreRefused(t *testing.T) {
	check(t,
		loadCase{"from R", files{"e.csv": "user,item\n1,i2\n2,NA\n"}, Options{}, `error: e.csv:3: "NA" stands for a missing id`},
		loadCase{"from a database", files{"e.csv": "user,item\n\\N,2\n2,3\n"}, Options{}, "error: e.csv:2:"},
		loadCase{"from a spreadsheet", files{"e.csv": "user,item\n1,9.78031E+12\n"}, Options{}, "error: has been rounded"},
		loadCase{"among words", files{"e.csv": "word,country\nsand,NA\n#,DE\n"}, Options{}, "word:sand country:NA @e; word:# country:DE @e"},
		loadCase{"a plural", files{"e.csv": "author,paper\n1,2\n", "f.csv": "papers,venue\n2,3\n"}, Options{}, "error: f.csv has papers"},
		loadCase{"a plural renamed", files{"e.csv": "a,city\n1,2\n", "f.csv": "cities,b\n2,3\n"}, types("f=city,b"), "a:1 city:2 @e; city:2 b:3 @f"},
	)
}

func TestALongReadReportsProgress(t *testing.T) {
	files{"e.tsv": longTable(2 * batchEdges)}.enter(t)
	var logged strings.Builder
	l := newLoader(t.Context(), &Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	l.lastReport = time.Time{}
	if err := l.read([]string{"e.tsv"}); err != nil || !strings.Contains(logged.String(), "file=e.tsv line=8193") {
		t.Errorf("logged %q, %v", &logged, err)
	}
}

func TestValues(t *testing.T) {
	for rows, want := range map[string]string{
		"1;2;1.5\n1;2;2e0\n1;3;0":  "a:1 b:2 3.5 @e",
		"1;2;1,5\n1;3;1,250":       "a:1 b:2 1.5 @e; a:1 b:3 1.25 @e",
		"007;\"x;\"\"y\"\"\nz\";1": "a:007 b:x;\"y\"\nz 1 @e",
		"NA;null;1":                "a:NA b:null 1 @e",
		"1;2;1,250":                "error: e.csv:2: the weight \"1,250\" has a comma",
		"1;2;1,5\n1;3;1.250":       "error: e.csv:3: the weight \"1.250\" has a point",
		"1;2;1\n\n1;2;-1":          "error: e.csv:4: the weight \"-1\" is negative",
		"1;2;NaN":                  "error: e.csv:2: the weight \"NaN\" is not a number",
		"1;2;1e39":                 "error: too large",
		"1;2;1e-50":                "error: too small",
		"1;2;1e-500":               "error: too small",
		"1;2;3e38\n1;2;3e38":       "error: add up past",
		"1;2":                      "error: e.csv:2: the weight is missing",
		"1;;1":                     "error: e.csv:2: an edge needs two ids",
		"1;2;3;4":                  "error: e.csv:2: the row has 4 columns",
		"1;2;1\n\"1;2;1\n1;2;1":    "error: e.csv:3: a quote opens",
		"1;2;1\n1;caf\xe9;1":       "error: e.csv:3: the text is not valid utf-8",
	} {
		check(t, loadCase{rows, files{"e.csv": "a;b;weight\n" + rows}, Options{}, want})
	}
	check(t, loadCase{"latin1", files{"e.csv": "a,b\n1,caf\xe9\n"}, Options{Encoding: "latin1", Types: []string{"a,b"}}, "a:1 b:café @e"})
}

func TestParquet(t *testing.T) {
	type row struct {
		User   uint64
		Tags   []string `parquet:",list"`
		Item   string   `parquet:",dict"`
		Weight *float64
	}
	write := func(rows ...row) string {
		var file bytes.Buffer
		if err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(2)); err != nil {
			t.Fatal(err)
		}
		return file.String()
	}
	whole := write(row{1 << 63, []string{"x", "y"}, "a,b", new(0.5)}, row{2, nil, "c", new(1.0)}, row{3, nil, "c", new(2.0)})
	check(t,
		loadCase{"whole", files{"e.parquet": whole}, Options{}, "user:9223372036854775808 item:a,b 0.5 @e; user:2 item:c 1 @e; user:3 item:c 2 @e"},
		loadCase{"parts", files{"e.parquet/part-0": write(row{1, nil, "c", new(1.0)}), "e.parquet/part-1": write(row{1, nil, "c", new(2.0)}), "e.parquet/_SUCCESS": ""}, Options{}, "user:1 item:c 3 @e"},
		loadCase{"null", files{"e.parquet": write(row{1, nil, "c", nil})}, Options{}, "error: e.parquet: row 1: the weight is missing"},
		loadCase{"cut short", files{"e.parquet": whole[:len(whole)-9]}, Options{}, "error: damaged"},
	)
}

func longTable(rows int) string {
	text := []byte("user\titem\r\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d\t%d\r\n", i/3, i*7919%(rows/2))
	}
	return string(text)
}

func TestLongTable(t *testing.T) {
	const rows = 100_000
	files{"e.tsv": longTable(rows), "bad.tsv": longTable(rows) + "1\n", "e.tsv.gz": longTable(rows)}.enter(t)
	g, err := Load(t.Context(), []string{"e.tsv", "./e.tsv"}, Options{})
	if err != nil || g.Relations[0].Edges != rows || g.Nodes() != rows/3+1+rows/2 {
		t.Fatal(err)
	}
	if _, err := g.Save("prepared"); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"prepared", "e.tsv.gz"} {
		again, err := Load(t.Context(), []string{path}, Options{})
		if err != nil || again.Fingerprint() != g.Fingerprint() || again.Close() != nil {
			t.Errorf("%s gave another graph: %v", path, err)
		}
	}
	if err := os.Truncate("e.tsv.gz", 100_000); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"bad.tsv": "error: bad.tsv:100002:", "e.tsv.gz": "error: unexpected EOF", "nothing": "error: nothing"} {
		_, err = Load(t.Context(), []string{path}, Options{})
		expect(t, want, err, func() string { return "no error" })
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, []string{"e.tsv"}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	text := longTable(1_000_000)
	files{"e.tsv": text}.enter(b)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Load(b.Context(), []string{"e.tsv"}, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
