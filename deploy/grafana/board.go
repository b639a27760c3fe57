package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/xychart"
)

type board struct {
	name, description string
	rows              []row
}

// row's panels share its width equally.
type row struct {
	title  string
	panels []panel
}

type panel struct {
	style                    func(panel) cog.Builder[dashboard.Panel]
	title, unit, description string
	queries                  []query
}

type query struct{ legend, expression string }

const gridWidth = 24

var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

//nolint:staticcheck // The SDK prefers its second dashboard model, but Grafana's file provisioning has long read this one.
func (b board) build() (dashboard.Dashboard, error) {
	builder := dashboard.NewDashboardBuilder("hetvec "+b.name).Uid("hetvec-"+b.name).Description(b.description).
		Tags([]string{"hetvec"}).Time("now-30m", "now").Refresh("10s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("hetvec").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{"hetvec"}).IncludeVars(true).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(dashboard.NewQueryVariableBuilder("training").Label("Job").Datasource(source).
			Query(dashboard.StringOrMap{String: new("label_values(hetvec_tokens_total, training)")}).
			Refresh(dashboard.VariableRefreshOnTimeRangeChanged))
	id := uint32(0)
	for _, r := range b.rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(r.title).Id(id))
		for _, p := range r.panels {
			id++
			builder.WithPanel(placed{p, id, gridWidth / uint32(len(r.panels))})
		}
	}
	return builder.Build()
}

// placed sets what the SDK's builders of each style have no common interface for.
type placed struct {
	panel
	id, width uint32
}

func (p placed) Build() (dashboard.Panel, error) {
	built, err := p.style(p.panel).Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.description, &source
	built.GridPos.W, built.FieldConfig.Defaults.Unit = p.width, &p.unit
	// Grafana takes a panel without a version for an old one, and rewrites its options.
	built.PluginVersion = new("12.1.0")
	return built, nil
}

func (p panel) targets() (targets []cog.Builder[variants.Dataquery]) {
	for i, q := range p.queries {
		targets = append(targets, prometheus.NewDataqueryBuilder().RefId(string(rune('A'+i))).Expr(q.expression).LegendFormat(q.legend).Range())
	}
	return targets
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true)
}

// number shows the last value, and so still has one when the job has ended.
func number(p panel) cog.Builder[dashboard.Panel] {
	return stat.NewPanelBuilder().Height(4).Targets(p.targets()).Min(0).ColorMode(common.BigValueColorModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
}

func overTime(p panel) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Height(8).Targets(p.targets()).Min(0).Legend(legend()).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

func lines(p panel) cog.Builder[dashboard.Panel] { return overTime(p) }

func stack(p panel) cog.Builder[dashboard.Panel] {
	return overTime(p).FillOpacity(40).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// curve plots the means of the other queries against each value of the first.
func curve(p panel) cog.Builder[dashboard.Panel] {
	type object = map[string]any
	x := p.queries[0].legend
	fields := object{x: object{"operation": "groupby", "aggregations": []string{}}}
	for _, y := range p.queries[1:] {
		fields[y.legend] = object{"operation": "aggregate", "aggregations": []string{"mean"}}
	}
	byName := xychart.NewMatcherConfigBuilder().Id("byName").Options(x)
	return xychart.NewPanelBuilder().Height(8).Targets(p.targets()).Min(0).Legend(legend()).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone)).
		Show(xychart.XYShowModePointsAndLines).Mapping(xychart.SeriesMappingAuto).
		Series([]cog.Builder[xychart.XYSeriesConfig]{
			xychart.NewXYSeriesConfigBuilder().X(xychart.NewXychartXYSeriesConfigXBuilder().Matcher(byName)),
		}).
		Transformations([]dashboard.DataTransformerConfig{
			{Id: "joinByField", Options: object{"byField": "Time", "mode": "inner"}},
			{Id: "groupBy", Options: object{"fields": fields}},
			{Id: "sortBy", Options: object{"sort": []object{{"field": x}}}},
		})
}
