package input

import (
	"encoding/binary"
	"fmt"
	"testing"
)

const twoEdges, twoEdgesSketch = "user,item\n1,0\n0,0\n", "user:1 item:0 @e; user:0 item:0 @e; "

func npyFile(kind, fortran, shape string, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", kind, fortran, shape)
	file, _ := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(header), header), binary.LittleEndian, values)
	return string(file)
}

func withEdges(path, text string) files { return files{"edges/e.csv": twoEdges, path: text} }

func TestNames(t *testing.T) {
	const want = twoEdgesSketch + "user:0=Zoë, Z"
	check(t,
		loadCase{"typed header", withEdges("names/n.csv", "User,Name\n0,\"Zoë, Z\"\n9,gone\n"), Options{}, want},
		loadCase{"typed by stem", withEdges("names/user.tsv", "A title\nid\tage\tname\n0\t5\tZoë, Z\n"), Options{}, want},
		loadCase{"type column", withEdges("n.tsv", "type\tid\tname\nuser\t0\tZoë, Z\nitem\t0\t\n"), Options{Names: []string{"n.tsv"}}, want},
		loadCase{"no header", withEdges("n.tsv", "0\tZoë, Z\n"), Options{Names: []string{"user=n.tsv"}}, want},
		loadCase{"bare quotes", withEdges("names/n.tsv", "user\tname\n1\t\"Al\" Y\n0\t\"Z\n"), Options{}, twoEdgesSketch + `user:1="Al" Y; user:0="Z`},
		loadCase{"no header or type", withEdges("names/n.tsv", "0\tZ\n"), Options{}, "error: found no header"},
		loadCase{"two names", withEdges("names/n.csv", "user,name\n0,Y\n0,Z\n"), Options{}, "error: n.csv:3: user:0 already"},
		loadCase{"no match", withEdges("n.csv", "id,name\n0,Z\n"), Options{Names: []string{"n.csv"}}, "error: names no node"},
	)
}

func TestFeatures(t *testing.T) {
	const want = twoEdgesSketch + "user:1[3 4.5]; user:0[1 2]"
	check(t,
		loadCase{"header", withEdges("features/user.csv", "user,0,1\n0,1,2\n1,3,4.5\n9,0,0\n"), Options{}, want},
		loadCase{"no header", withEdges("f.txt", "0 1 2\n1 3 4.5\n"), Options{Features: []string{"User=f.txt"}}, want},
		loadCase{"unnamed ids", withEdges("features/user.csv", ",0,1\n0,1,2\n1,3,4.5\n"), Options{}, want},
		loadCase{"decimal commas", withEdges("features/user.csv", ";id;x;y\n5;0;1;2\n6;1;3;4,5\n"), Options{}, want},
		loadCase{"ids last", withEdges("features/user.csv", "x,y,user\n1,2,0\n3,4.5,1\n"), Options{}, want},
		loadCase{"npy", withEdges("features/user.npy", npyFile("<f4", "False", "(2, 2)", []float32{1, 2, 3, 4.5})), Options{}, want},
		loadCase{"npy by columns", withEdges("features/user.npy", npyFile("<f8", "True", "(2, 2)", []float64{1, 3, 2, 4.5})), Options{}, want},
		loadCase{"npy too short", withEdges("features/user.npy", npyFile("<f4", "False", "(1, 2)", []float32{1, 2})), Options{}, "error: no row for user:1"},
		loadCase{"npy cut", withEdges("features/user.npy", npyFile("<f4", "False", "(2, 2)", []float32{1, 2})), Options{}, "error: promises"},
		loadCase{"missing row", withEdges("features/user.csv", "0,1,2\n"), Options{}, "error: no row for user:1"},
		loadCase{"not a number", withEdges("features/user.csv", "0,1,2\n1,x,2\n"), Options{}, "error: user.csv:2: the feature \"x\""},
		loadCase{"ragged", withEdges("features/user.csv", "0,1,2\n1,2\n"), Options{}, "error: user.csv:2: the row has 2"},
		loadCase{"unknown type", withEdges("f.csv", "0,1\n"), Options{Features: []string{"f.csv"}}, "error: no node type f"},
	)
}

func TestLabelTables(t *testing.T) {
	for text, want := range map[string]string{
		"Author\tLabel\n1\tx, y\n2\t\n3\tz\n":        "author:1 x, y; author:3 z",
		"Title\n\nlabel;author_id\nx;1\ny;1\nx;1\n":  "author:1 x y",
		"id,labels\n1,x;y\n2,\"y, z\"\n":             "venue:1 x y; venue:2 y z",
		"type,id,label\na,1,x\nb,1,y\n":              "a:1 x; b:1 y",
		"author,label,split\n1,x,Train\n2,x,test\n":  "author:1 x (train); author:2 x (test)",
		"author,label,split\n1,x,train\n1,y,test\n":  "error: venue.csv:3: author:1 is in two parts",
		"author,label,split\n1,x,train\n2,y,other\n": "error: venue.csv:3: the split",
		"author,label\n1,Café\n2,CAFE\u0301\n":       "author:1 Café; author:2 Café",
		"author,label\n1,0\n2,NA\n3,0.0\n4,nan\n":    "author:1 0; author:3 0",
		"author,label\n1,EU\n2,NA\n":                 "author:1 EU; author:2 NA",
		"author\tlabel\n1\t\"x\ny\"\n":               "error: venue.csv:3: a quoted field",
		"1,x\n2,y\n":                                 "error: found no header",
		"author,label\n":                             "error: no labels",
	} {
		files{"labels/venue.csv": text, "edges/e.csv": twoEdges}.enter(t)
		checkLabels(t, "labels/venue.csv", want)
		checkLabels(t, ".", want)
	}
}
