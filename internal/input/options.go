// Package input reads graphs, edges and labels from the files that users have.
package input

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hetvec/hetvec/internal/fault"
	"github.com/hetvec/hetvec/internal/input/table"
)

// Options says what the files cannot say for themselves. The zero value suits tables with headers.
type Options struct {
	// Types holds entries of the form FROM,TO or STEM=FROM,TO.
	Types []string
	// Directed names relations, or holds SameType.
	Directed []string
	// Weight names the column of weights, or is "none".
	Weight   string
	Encoding string
	// Names and Features hold entries of the form FILE or TYPE=FILE.
	Names, Features []string
	// SkipFeatures leaves out the features that a folder holds, for a command that has no use for them.
	// The fingerprint then differs from that of the whole graph.
	SkipFeatures bool
	// Logger, if not nil, hears of progress and of what was left out.
	Logger *slog.Logger
}

// SameType stands in Options.Directed for every relation between nodes of one type.
const SameType = "true"

// AddFlags declares a flag for each option.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.AddTableFlags(flags)
	flags.StringArrayVar(&o.Names, "names", nil, "table of node names, as `[TYPE=]FILE`; may be repeated")
	flags.StringArrayVar(&o.Features, "features", nil, "table or .npy matrix of node features, as `TYPE=FILE`; may be repeated")
}

// AddTableFlags declares the flags that matter to ReadEdges.
func (o *Options) AddTableFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.Types, "types", nil, "node types of a table whose header does not give them, as `[STEM=]FROM,TO`; may be repeated")
	flags.StringSliceVar(&o.Directed, "directed", nil, "follow edges between nodes of one type forwards only, or with =`RELATIONS` the edges of those")
	flags.Lookup("directed").NoOptDefVal = SameType
	flags.StringVar(&o.Weight, "weight", "", "`column` that holds edge weights, or none (default weight)")
	o.AddEncodingFlag(flags)
}

// AddEncodingFlag declares the one flag that matters to ReadLabels.
func (o *Options) AddEncodingFlag(flags *pflag.FlagSet) {
	flags.StringVar(&o.Encoding, "encoding", "", "text encoding of the tables, such as latin1 (default utf-8)")
}

func (o *Options) format() table.Format { return table.Format{Encoding: o.Encoding} }

func (o *Options) log(message string, args ...any) {
	if o.Logger != nil {
		o.Logger.Info(message, args...)
	}
}

// givenTypes is the entry of Options.Types that applies to a table.
type givenTypes struct {
	from, to string
	entry    string
	// certain is set if the entry can be meant for no other table.
	certain bool
}

func (o *Options) typesFor(stem string, onlyTable bool) (givenTypes, error) {
	var found givenTypes
	for _, entry := range o.Types {
		target, list, targeted := strings.Cut(entry, "=")
		if !targeted {
			list = entry
		}
		names := strings.Split(list, ",")
		given := givenTypes{typeName(names[0]), typeName(names[len(names)-1]), entry, targeted || onlyTable}
		switch {
		case len(names) > 2 || given.from == "" || given.to == "":
			return found, fault.BadInput("--types %s: give two node types, as in author,paper", entry)
		case targeted && stemOf(target) == stem:
			return given, nil
		case !targeted && found.entry != "":
			return found, fault.BadInput("--types is given twice; tie each to its file, as in --types STEM=%s", entry)
		case !targeted:
			found = given
		}
	}
	return found, nil
}

// directs reports whether an entry of Options.Directed applies to a relation.
func directs(entry, relation string, sameType bool) bool {
	return entry == SameType && sameType || cleanName(entry) == relation
}

func (o *Options) directed(relation string, sameType bool) bool {
	return slices.ContainsFunc(o.Directed, func(entry string) bool { return directs(entry, relation, sameType) })
}
