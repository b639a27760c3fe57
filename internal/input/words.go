package input

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// cleanName lowers the case and joins the words with underscores, so that the name of a
// type or relation can stand in a metapath.
func cleanName(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsNumber(c) && !unicode.IsMark(c)
	}), "_")
}

var idSuffix = regexp.MustCompile(`(\p{Ll})I[dD]$`)

// typeName is cleanName without an ending that means "id", so that user, user_id and userId agree.
func typeName(text string) string {
	name := strings.TrimSuffix(cleanName(idSuffix.ReplaceAllString(text, "$1")), "_id")
	if short, cut := strings.CutSuffix(name, "id"); cut && slices.Contains(commonTypes, short) {
		return short
	}
	return name
}

var (
	compressedExtensions = []string{".gz", ".zst", ".zstd"}
	tableExtensions      = []string{".tsv", ".csv", ".txt", ".tab", ".dat", ".edges", ".edgelist", ".parquet", ".pq"}
)

// splitName parts a file's name from its extension, after dropping that of any compression.
func splitName(path string) (stem, extension string) {
	name := filepath.Base(path)
	if last := filepath.Ext(name); slices.Contains(compressedExtensions, strings.ToLower(last)) {
		name = strings.TrimSuffix(name, last)
	}
	extension = filepath.Ext(name)
	return strings.TrimSuffix(name, extension), strings.ToLower(extension)
}

func stemOf(path string) string {
	stem, _ := splitName(path)
	return cleanName(stem)
}

// The words of a header, as typeName leaves them.
var (
	endWords = [2][]string{
		{"source", "src", "from", "head", "fromnode", "fromnodeid", "sourceid"},
		{"target", "dst", "to", "tail", "tonode", "tonodeid", "targetid", "destination", "dest"},
	}
	relationWords  = []string{"relation", "relation_type", "relationship", "rel", "edge_type", "edgetype", "etype", "link_type", "type"}
	weightWords    = []string{"weight", "weights", "edge_weight"}
	rowNumberWords = []string{"", "index", "index_level_0", "unnamed_0"}
	// Columns with these names say nothing of the graph.
	idleWords = append([]string{"timestamp", "time", "date", "datetime", "note", "notes", "remark", "remarks"}, rowNumberWords...)
	idWords   = []string{"id", "node"}

	// These name a node's part in an edge, and seldom its type.
	roleWords = strings.Fields("citing cited coauthor co_author follower followee followed following friend neighbor neighbour")
	rolePairs = [][2]string{
		{"u", "v"}, {"i", "j"}, {"start", "end"}, {"parent", "child"}, {"id", "parent"}, {"subject", "object"},
		{"sender", "receiver"}, {"sender", "recipient"}, {"caller", "callee"}, {"origin", "destination"}, {"origin", "dest"},
	}

	// commonTypes lets a header be known for one even where ids are words too.
	commonTypes = strings.Fields(`account actor album article artist author book brand business category city
		company compound conference country customer device director disease doc document drug employee
		entity field gene genre group institution item keyword movie node organization page paper person
		playlist post product project protein repo session shop skill song student subject tag team
		term topic track user venue video word`)
)

func isOneOf(words []string) func(string) bool {
	return func(name string) bool { return slices.Contains(words, name) }
}
