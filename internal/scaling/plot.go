package scaling

import (
	"bufio"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/hetvec/hetvec/internal/whole"
)

const (
	panelWidth, panelHeight vg.Length = 270, 250
	legendRow, margin       vg.Length = 15, 12
	// axisSlack keeps the first and last marks off the edges of a logarithmic axis.
	axisSlack = 1.15
)

var (
	curveColours = []color.RGBA{
		{0x3b, 0x6f, 0xe0, 0xff}, {0xf0, 0x88, 0x2b, 0xff}, {0x25, 0xa4, 0x6f, 0xff},
		{0xdc, 0x47, 0x5b, 0xff}, {0x8a, 0x5c, 0xd0, 0xff}, {0x1a, 0xa6, 0xb7, 0xff},
	}
	curveShapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}}
	ruleColour  = color.RGBA{0xe4, 0xe7, 0xed, 0xff}
	idealStyle  = draw.LineStyle{Color: color.Gray{0x90}, Width: 1, Dashes: []vg.Length{4, 3}}
	paperStyle  = draw.LineStyle{Color: color.Gray{0x40}, Width: 5}
)

// paperRanges are the speed-ups that Dong, Chawla and Swami (KDD 2017) report for threads.
var paperRanges = []struct{ count, low, high float64 }{{16, 11, 12}, {40, 24, 32}}

// panel is one chart of every curve.
type panel struct {
	title string
	// speedup is zero for a point that has none.
	speedup func(Point) float64
	// perCount shows efficiency.
	perCount, withPaper bool
}

var panels = []panel{
	{title: "Speed-up in training time", speedup: func(p Point) float64 { return p.Speedup.Train }, withPaper: true},
	{title: "Efficiency, %", speedup: func(p Point) float64 { return p.Speedup.Train }, perCount: true, withPaper: true},
	{title: "Speed-up over train, to its held-out loss", speedup: func(p Point) float64 {
		if !p.ToLoss.reached() {
			return 0
		}
		return p.ToLoss.OverBaseline.Train
	}},
}

// Plot draws the curves together in stem.svg and stem.png.
func Plot(stem string, curves ...*Curve) error {
	var charts []*plot.Plot
	for i, p := range panels {
		if i == 0 || slices.ContainsFunc(curves, func(c *Curve) bool { return len(p.points(c)) > 0 }) {
			charts = append(charts, p.chart(curves))
		}
	}
	legend := newLegend(curves)
	legendHeight := legendRow*vg.Length(len(curves)+2) + margin
	width, height := panelWidth*vg.Length(max(len(charts), 2)), panelHeight+legendHeight
	for extension, canvas := range map[string]interface {
		vg.CanvasSizer
		io.WriterTo
	}{
		".svg": vgsvg.New(width, height),
		".png": vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))},
	} {
		page := draw.New(canvas)
		page.SetColor(color.White)
		page.Fill(page.Path())
		tiles := draw.Tiles{Rows: 1, Cols: len(charts), PadTop: margin, PadLeft: margin, PadRight: margin, PadX: 2 * margin, PadBottom: legendHeight}
		for i, chart := range charts {
			chart.Draw(tiles.At(page, i, 0))
		}
		legend.Draw(draw.Crop(page, 3*margin, 0, 0, -panelHeight-margin/2))
		if err := whole.WriteFile(stem+extension, func(w *bufio.Writer) error {
			_, err := canvas.WriteTo(w)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (p panel) at(count, speedup float64) plotter.XY {
	if p.perCount {
		return plotter.XY{X: count, Y: 100 * speedup / count}
	}
	return plotter.XY{X: count, Y: speedup}
}

func (p panel) points(c *Curve) (points plotter.XYs) {
	for _, point := range c.Points {
		if speedup := p.speedup(point); speedup > 0 {
			points = append(points, p.at(float64(point.Count), speedup))
		}
	}
	return points
}

func (p panel) chart(curves []*Curve) *plot.Plot {
	chart := newChart(p.title, countName(curves))
	most := 2.0
	for _, c := range curves {
		for _, point := range c.Points {
			most = max(most, float64(point.Count))
		}
	}
	if p.withPaper {
		for _, r := range paperRanges {
			chart.Add(&plotter.Line{XYs: plotter.XYs{p.at(r.count, r.low), p.at(r.count, r.high)}, LineStyle: paperStyle})
			most = max(most, r.count)
		}
	}
	chart.Add(&plotter.Line{XYs: plotter.XYs{p.at(1, 1), p.at(most, most)}, LineStyle: idealStyle})
	for i, c := range curves {
		if points := p.points(c); len(points) > 0 {
			chart.Add(curvePlotters(i, points))
		}
	}
	doubling(&chart.X)
	if p.perCount {
		chart.Y.Min, chart.Y.Max = 0, 1.05*chart.Y.Max
		chart.Y.Tick.Marker = plot.ConstantTicks(ticks(0, 25, 50, 75, 100))
	} else {
		doubling(&chart.Y)
	}
	return chart
}

func curvePlotters(index int, points plotter.XYs) (*plotter.Line, *plotter.Scatter) {
	colour := curveColours[index%len(curveColours)]
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: 1.8}},
		&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 3, Shape: curveShapes[index%len(curveShapes)]}}
}

func countName(curves []*Curve) string {
	var names []string
	for _, c := range curves {
		if c.Emulation != nil {
			names = append(names, "emulated hosts")
		} else {
			names = append(names, c.Unit)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " or ")
}

// doubling makes an axis logarithmic, with a tick at each power of two.
func doubling(axis *plot.Axis) {
	axis.Scale, axis.Min, axis.Max = plot.LogScale{}, axis.Min/axisSlack, axis.Max*axisSlack
	var values []float64
	for power := math.Ceil(math.Log2(axis.Min)); math.Exp2(power) < axis.Max; power++ {
		values = append(values, math.Exp2(power))
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks(values...))
}

func ticks(values ...float64) (marks []plot.Tick) {
	for _, value := range values {
		marks = append(marks, plot.Tick{Value: value, Label: fmt.Sprintf("%.4g", value)})
	}
	return marks
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newChart(title, xLabel string) *plot.Plot {
	chart := plot.New()
	chart.Title.Text, chart.Title.TextStyle.Font, chart.Title.Padding = title, sans(12), 8
	chart.X.Label.Text, chart.X.Label.Padding = xLabel, 3
	for _, axis := range []*plot.Axis{&chart.X, &chart.Y} {
		axis.Width, axis.Tick.Width, axis.Tick.Length, axis.Padding = 0, 0, 2, 0
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(10), sans(10)
	}
	grid := plotter.NewGrid()
	grid.Horizontal, grid.Vertical = draw.LineStyle{Color: ruleColour, Width: 0.7}, draw.LineStyle{Color: ruleColour, Width: 0.7}
	chart.Add(grid)
	return chart
}

func newLegend(curves []*Curve) plot.Legend {
	legend := plot.NewLegend()
	legend.Top, legend.Left, legend.TextStyle.Font = true, true, sans(10)
	legend.Padding = legendRow - legend.TextStyle.Rectangle("M").Size().Y
	for i, c := range curves {
		line, marks := curvePlotters(i, nil)
		legend.Add(c.title(), line, marks)
	}
	legend.Add("ideal", &plotter.Line{LineStyle: idealStyle})
	legend.Add("the metapath2vec paper, on 16 and 40 threads", &plotter.Line{LineStyle: paperStyle})
	return legend
}
