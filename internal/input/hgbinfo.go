package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hetvec/hetvec/internal/fault"
)

// hgbInfo is what info.dat calls the numbered node types, link types and classes.
type hgbInfo struct {
	types, links map[string]string
	// classes is keyed by node type, then class.
	classes map[string]map[string]string
}

func (i *hgbInfo) typeName(number string) string {
	return cmp.Or(typeName(i.types[number]), cleanName("type"+number))
}

func readHGBInfo(dir string) (*hgbInfo, error) {
	path := filepath.Join(dir, "info.dat")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.BadInput("%w", err)
	}
	info, err := parseHGBInfo(text)
	if err != nil {
		return nil, fault.BadInput("%s: %w", path, err)
	}
	return info, nil
}

func parseHGBInfo(text []byte) (*hgbInfo, error) {
	info := &hgbInfo{map[string]string{}, map[string]string{}, map[string]map[string]string{}}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if bytes.HasPrefix(text, []byte("{")) {
		return info, info.readJSON(text)
	}
	info.readSections(string(text))
	return info, nil
}

func (i *hgbInfo) readJSON(text []byte) error {
	var files map[string]any
	if err := json.Unmarshal(text, &files); err != nil {
		return err
	}
	// A file's entries lie under one more key in some data sets, and not in others.
	entries := func(file, key string) map[string]any {
		outer, _ := files[file].(map[string]any)
		if inner, ok := outer[key].(map[string]any); ok {
			return inner
		}
		return outer
	}
	i.types = textValues(entries(hgbNodes, "node type"))
	for number, link := range entries(hgbLinks, "link type") {
		i.links[number] = textValues(link)["meaning"]
	}
	for number, classes := range entries(hgbLabels, "node type") {
		i.classes[number] = textValues(classes)
	}
	return nil
}

// textValues returns the members of a JSON object that are strings.
func textValues(value any) map[string]string {
	object, _ := value.(map[string]any)
	texts := map[string]string{}
	for key, member := range object {
		if text, ok := member.(string); ok {
			texts[key] = text
		}
	}
	return texts
}

// readSections reads small tables, each with its heading and ended by an empty line.
func (i *hgbInfo) readSections(text string) {
	heading := ""
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) < 2:
			heading = ""
		case !isWhole(words[0]):
			heading = strings.ToUpper(strings.Join(words, " "))
		case heading == "TYPE MEANING":
			i.types[words[0]] = strings.Join(words[1:], " ")
		case heading == "LINK START END MEANING" && len(words) > 3:
			i.links[words[0]] = strings.Join(words[3:], " ")
		case heading == "TYPE CLASS MEANING":
			if i.classes[words[0]] == nil {
				i.classes[words[0]] = map[string]string{}
			}
			i.classes[words[0]][words[1]] = strings.Join(words[2:], " ")
		}
	}
}
