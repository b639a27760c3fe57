package report

import (
	"errors"
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/hetvec/hetvec/internal/result"
)

type chart struct {
	Title string
	SVG   template.HTML
}

type series struct {
	name   string
	points plotter.XYs
}

var (
	lineColours = []color.RGBA{{0x3b, 0x6f, 0xe0, 0xff}, {0xf0, 0x88, 0x2b, 0xff}, {0x25, 0xa4, 0x6f, 0xff}, {0xdc, 0x47, 0x5b, 0xff}}
	ruleColour  = color.RGBA{0xe4, 0xe7, 0xed, 0xff}
)

// trainingCurves plots loss and throughput, with a line for each stage.
func trainingCurves(curve []result.LossPoint) ([]chart, error) {
	var loss, throughput []series
	var previous result.LossPoint
	for i, point := range curve {
		if i == 0 || point.Stage != curve[i-1].Stage {
			loss, throughput = append(loss, series{name: point.Stage}), append(throughput, series{name: point.Stage})
		}
		stage := len(loss) - 1
		loss[stage].points = append(loss[stage].points, plotter.XY{X: float64(point.Tokens) / 1e6, Y: point.Loss})
		if elapsed := point.Seconds - previous.Seconds; elapsed > 0 {
			rate := float64(point.Tokens-previous.Tokens) / elapsed / 1e6
			throughput[stage].points = append(throughput[stage].points, plotter.XY{X: point.Seconds, Y: rate})
			previous = point
		}
	}
	if len(loss) == 0 {
		return nil, nil
	}
	lossChart, lossErr := newChart("Training loss", "million tokens", true, loss...)
	rateChart, rateErr := newChart("Throughput, in million tokens a second", "seconds", true, throughput...)
	return []chart{lossChart, rateChart}, errors.Join(lossErr, rateErr)
}

func newChart(title, xLabel string, fromZero bool, lines ...series) (chart, error) {
	p := newPlot(xLabel)
	for i, s := range lines {
		line, marks, err := plotter.NewLinePoints(s.points)
		if err != nil {
			return chart{}, err
		}
		colour := lineColours[i%len(lineColours)]
		line.Color, line.Width = colour, 1.6
		marks.GlyphStyle = draw.GlyphStyle{Color: colour, Radius: 2.2, Shape: draw.CircleGlyph{}}
		p.Add(line)
		if len(s.points) < 20 {
			p.Add(marks)
		}
		if len(lines) > 1 {
			p.Legend.Add(s.name, line)
		}
	}
	if fromZero {
		p.X.Min, p.Y.Min, p.Y.Max = 0, min(0, p.Y.Min), 1.1*p.Y.Max
		p.Legend.Top, p.Legend.YOffs = true, 0
	}
	canvas := vgsvg.New(420, 170)
	p.Draw(draw.Crop(draw.New(canvas), 2, -6, 2, -4))
	var document strings.Builder
	_, err := canvas.WriteTo(&document)
	_, element, _ := strings.Cut(document.String(), "<svg")
	// The canvas escapes the text that it draws, so its output is safe as markup.
	return chart{title, template.HTML("<svg" + element)}, err
}

func newPlot(xLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text = xLabel
	p.Legend.Padding, p.Legend.YOffs = 3, 4
	p.Legend.TextStyle.Font.Size, p.Legend.TextStyle.Font.Variant = 9, "Sans"
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Width = ruleColour, 0
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = p.Legend.TextStyle.Font, p.Legend.TextStyle.Font
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = ruleColour, nil
	p.Add(grid)
	return p
}
