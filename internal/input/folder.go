package input

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
)

// nodeFolders hold the tables that describe nodes.
var nodeFolders = []string{"names", "features", "labels"}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// subfolder finds a folder within dir, in any letter case.
func subfolder(dir, name string) (string, bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.EqualFold(entry.Name(), name) && isDir(path) {
			return path, true
		}
	}
	return "", false
}

// list returns what a folder holds, in order, without the files that editors and other tools leave about.
func list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fault.BadInput("%w", err)
	}
	var paths []string
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		stem, extension := splitName(name)
		if strings.ContainsAny(name[:1], "._~") || strings.HasSuffix(name, "~") ||
			slices.Contains([]string{"readme", "license", "licence"}, stem) ||
			slices.Contains([]string{".md", ".bak", ".db", ".ini"}, extension) {
			continue
		}
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths, nil
}

// listWithin lists dir's subfolder of that name, if it has one.
func listWithin(dir, name string) ([]string, error) {
	if path, found := subfolder(dir, name); found {
		return list(path)
	}
	return nil, nil
}

// edgeFiles lists the tables that a path stands for.
func edgeFiles(path string, opts *Options) ([]edgeFile, error) {
	if _, extension := splitName(path); !isDir(path) || extension == ".parquet" {
		return parts(path)
	}
	dir, dedicated := subfolder(path, "edges")
	if !dedicated {
		dir = path
	}
	paths, err := list(dir)
	if err != nil {
		return nil, err
	}
	var files []edgeFile
	seen := map[string]string{}
	for _, path := range paths {
		_, extension := splitName(path)
		if !dedicated && !slices.Contains(tableExtensions, extension) {
			if !isDir(path) || !slices.Contains(nodeFolders, stemOf(path)) {
				opts.log("ignoring a file or folder that is not named as a table", "path", path)
			}
			continue
		}
		stem := stemOf(path)
		if other, twice := seen[stem]; twice {
			return nil, fault.BadInput("%s and %s may be copies of one table; remove one, or name the files to read", other, path)
		}
		if isHeldOut(stem) && len(paths) > 1 {
			return nil, fault.BadInput("%s may hold held-out edges, which training must not see; name the files to read instead of their folder", path)
		}
		seen[stem] = path
		more, err := parts(path)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	if len(files) == 0 {
		return nil, fault.BadInput("%s holds no edge tables (%s) and is not an AMiner, HGB, HNE or OGB folder", dir, strings.Join(tableExtensions, " "))
	}
	return files, nil
}

func isHeldOut(stem string) bool {
	return slices.ContainsFunc(strings.Split(stem, "_"), isOneOf([]string{"test", "valid", "validation", "val", "heldout"}))
}

// parts lists one table, or the pieces of one that was written as a folder.
func parts(path string) ([]edgeFile, error) {
	if !isDir(path) {
		return []edgeFile{{path, stemOf(path)}}, nil
	}
	paths, err := list(path)
	files := make([]edgeFile, len(paths))
	for i, part := range paths {
		files[i] = edgeFile{part, stemOf(path)}
	}
	return files, err
}
