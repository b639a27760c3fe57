package scaling

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hetvec/hetvec/internal/fault"
)

func exampleCurve() *Curve {
	c := &Curve{
		FormatVersion: FormatVersion, Label: "<a & $b$>", Unit: Workers, Emulation: &Emulation{Cores: 0.1, Link: "312mbit"},
		Baseline: Run{Seconds: Times{60, 90}},
		Points: []Point{
			{Count: 1, Run: Run{Seconds: Times{120, 150}}, ToLoss: &ToLoss{Reached: true, Seconds: Times{150, 180}}},
			{Count: 8, Run: Run{Seconds: Times{20, 30}}, ToLoss: &ToLoss{Reached: true, Seconds: Times{30, 45}}},
			{Count: 16, Run: Run{Seconds: Times{10, 20}}, ToLoss: &ToLoss{}},
		},
	}
	c.compare()
	return c
}

func TestRatios(t *testing.T) {
	p := exampleCurve().Points[1]
	got := []any{p.Speedup, p.Efficiency, p.OverBaseline, p.ToLoss.Speedup, p.ToLoss.OverBaseline}
	if want := []any{Times{6, 5}, 0.75, Times{3, 3}, Times{5, 4}, Times{2, 2}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	alone := Curve{Baseline: Run{Seconds: Times{60, 90}}, Points: []Point{{Count: 8, Run: p.Run}}}
	if alone.compare(); alone.Points[0].Speedup != (Times{}) {
		t.Errorf("a speed-up of %v, with no count of 1 to compare with", alone.Points[0].Speedup)
	}
}

func TestOutputsNameTheEmulationAndKeepLabelsAsText(t *testing.T) {
	stem, c := filepath.Join(t.TempDir(), "curve"), exampleCurve()
	if err := errors.Join(c.Save(stem+".json"), Plot(stem, c, c)); err != nil {
		t.Fatal(err)
	}
	if loaded, err := Load(stem + ".json"); err != nil || !reflect.DeepEqual(loaded, c) {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
	var table strings.Builder
	c.WriteTable(&table)
	for _, want := range []string{"(emulation)", "16\tnot reached", "Incomplete"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
	}
	var picture struct {
		Texts []string `xml:"g>text"`
	}
	svg, _ := os.ReadFile(stem + ".svg")
	if err := xml.Unmarshal(svg, &picture); err != nil || !strings.Contains(strings.Join(picture.Texts, "\n"), c.Label+" (emulation)") {
		t.Errorf("the SVG has the texts %q, %v", picture.Texts, err)
	}
	raster, _ := os.ReadFile(stem + ".png")
	if _, err := png.Decode(strings.NewReader(string(raster))); err != nil {
		t.Error(err)
	}
}

func FuzzLoad(f *testing.F) {
	whole, _ := json.Marshal(exampleCurve())
	for _, seed := range []string{string(whole), `{"format_version":1}`, `{"format_version":2}`, `[]`, `{"format_version":1,"points":[{"count":8}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "curve.json")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		c, err := Load(path)
		if err == nil {
			c.WriteTable(io.Discard)
			for _, p := range panels {
				p.chart([]*Curve{c})
			}
		} else if !errors.Is(err, fault.ErrBadInput) {
			t.Fatal(err)
		}
	})
}
