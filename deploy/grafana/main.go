// Command grafana writes the dashboards' JSON.
package main

//go:generate go run .

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

func main() {
	for _, b := range boards {
		text, err := b.render()
		if err == nil {
			err = os.WriteFile(b.path(), text, 0o666)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

var boards = []board{training, scaling}

func (b board) path() string { return filepath.Join("dashboards", b.name+".json") }

func (b board) render() ([]byte, error) {
	built, err := b.build()
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(built, "", "  ")
	return append(text, '\n'), err
}
