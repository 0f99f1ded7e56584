"""The panels as a Grafana dashboard."""

import json
from typing import Any

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model

from dashboards.panels import DESCRIPTION, SECTIONS, TITLE, Panel
from dashboards.promql import INTERVAL, RANGE, promql
from turnmeter.telemetry import metrics

_SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
_UNITS = {"count": "short", "ratio": "percentunit", "seconds": "s", "state": "none"}
_STATES = model.ValueMap(
    options={
        "0": model.ValueMappingResult(text="Down", color="red"),
        "1": model.ValueMappingResult(text="Up", color="green"),
    }
)
_CHOICES = {
    "server": metrics.SERVER_FIRST_SEEN.prometheus_name,
    "agent": f'{metrics.TURNS.prometheus_name}{{server=~"$server"}}',
    "model": f'{metrics.TOKENS.prometheus_name}{{server=~"$server", agent=~"$agent"}}',
}


def grafana_dashboard(currency: str) -> Any:
    board = (
        dashboard.Dashboard(TITLE)
        .uid("turnmeter")
        .description(DESCRIPTION)
        .tags(["turnmeter", "llm"])
        .time("now-3h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
    )
    for name, series in _CHOICES.items():
        board.with_variable(_variable(name, series))
    units = _UNITS | {"money": "currencyUSD" if currency == "USD" else f"suffix: {currency}"}
    for title, panels in SECTIONS.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(_panel(panel, units[panel.unit]))
    document = json.loads(JSONEncoder().encode(board.build()))
    for number, panel in enumerate(document["panels"], 1):
        panel["id"] = number
    return document


def _variable(name: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.title())
        .datasource(_SOURCE)
        .query(f"label_values({series}, {name})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_CASE_INSENSITIVE_ASC)
        .multi(True)
        .include_all(True)
        .all_value(".*")
        .current(model.VariableOption(selected=True, text="All", value="$__all"))
    )


def _panel(panel: Panel, unit: str) -> stat.Panel | bargauge.Panel | timeseries.Panel:
    builder = _over_time(panel) if panel.form in ("bars", "lines") else _whole_range(panel)
    builder.title(panel.title).description(panel.description).datasource(_SOURCE).unit(unit).min(0)
    builder.span(2 * panel.width).height(4 if panel.form == "number" else 8)
    return builder


def _target(panel: Panel, expression: str) -> prometheus.Dataquery:
    legend = " ".join(f"{{{{{label}}}}}" for label in panel.query.by) or panel.title
    return prometheus.Dataquery().ref_id("A").datasource(_SOURCE).expr(expression).legend_format(legend)


def _whole_range(panel: Panel) -> stat.Panel | bargauge.Panel:
    builder: stat.Panel | bargauge.Panel
    expression = promql(panel.query, RANGE)
    if panel.form == "ranking":
        expression = f"sort_desc(topk(10, {expression}))"
        builder = bargauge.Panel().orientation(options.VizOrientation.HORIZONTAL)
        builder.display_mode(options.BarGaugeDisplayMode.BASIC)
        if panel.unit == "ratio":
            builder.max(1)
    else:
        builder = stat.Panel().graph_mode(options.BigValueGraphMode.NONE)
    if panel.query.by:  # Or Grafana would hide the name of a single series.
        builder.display_name(f"${{__field.labels.{panel.query.by[0]}}}")
    if panel.unit == "state":
        builder.mappings([_STATES])
    steps = [model.Threshold(color="green" if panel.red_from else "blue")]
    steps += [model.Threshold(value=panel.red_from, color="red")] if panel.red_from else []
    builder.thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
    builder.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    return builder.with_target(_target(panel, expression).instant())


def _over_time(panel: Panel) -> timeseries.Panel:
    legend = common.VizLegendOptions().display_mode(options.LegendDisplayMode.LIST)
    builder = (
        timeseries.Panel()
        .with_target(_target(panel, promql(panel.query, INTERVAL)).range())
        .interval("2m")  # Twice the usual interval of a push or a scrape.
        .max_data_points(100)
        .legend(legend.placement(options.LegendPlacement.BOTTOM).show_legend(bool(panel.query.by)))
        .tooltip(
            common.VizTooltipOptions()
            .mode(options.TooltipDisplayMode.MULTI)
            .sort(options.SortOrder.DESCENDING)
        )
    )
    if panel.form == "lines":  # With points, or a turn between quiet spells would not show.
        return builder.line_width(2).show_points(options.VisibilityMode.ALWAYS).point_size(3)
    stacking = common.StackingConfig().mode(options.StackingMode.NORMAL)
    return builder.draw_style(options.GraphDrawStyle.BARS).fill_opacity(80).stacking(stacking)
