"""Plotly figures for notebooks: the page's charts of one feature, or a heat map of all."""

from typing import Any

import plotly.graph_objects as go

from psi_sql.errors import SpecError, listing, suggest
from psi_sql.report.charts import LAYOUT, Chart, chart_text, definitions, filled, period_axis
from psi_sql.report.digest import Digest, Line, Record
from psi_sql.report.looks import LOOKS, MUTED, REFERENCE, THIN, THIN_MARK, psi_text
from psi_sql.report.series import Workings
from psi_sql.report.verdict import Verdict
from psi_sql.statuses import RANKS, badness
from psi_sql.timeline import Segment
from psi_sql.values import as_text

PANEL, ABOVE_PANEL, BELOW_PANEL = 190, 44, 62  # Heights in pixels.
ROW, SIZES = 22, 50
MOST_FIGURES_ACROSS = 24


def chosen_figure(digest: Digest, feature: str | None, against: str | None, period: str | None, segment: Any) -> Any:
    against = _one_of("comparison", against, digest.comparisons) or digest.comparisons[0]
    period = _one_of("period", period, digest.periods)
    feature = _one_of("feature", feature, digest.layout.names)
    segments = list(digest.sizes) if segment is None else [_segment(digest, segment)]
    if feature is None:
        if period is not None:
            raise SpecError("The heat map shows every period. Name a feature, or leave out period.")
        return _heat_map(digest, against, None if segment is None else segments[0])
    lines = [digest.lines[against][feature][each] for each in segments]
    rows = [line[each] for line in lines for each in ([period] if period else digest.judged) if each in line]
    if not rows and period:
        raise SpecError(f"{digest.segment_name(segments[0])} has no rows in {period}. {suggest(period, lines[0])}")
    return _in_depth(digest, min(rows, key=badness) if rows else [*lines[0].values()][-1])


def _one_of(what: str, given: Any, known: list[str]) -> str | None:
    if given is not None and str(given) not in known:
        raise SpecError(f"This result has no {what} {given!r}. {suggest(str(given), known)}")
    return None if given is None else str(given)


def _segment(digest: Digest, given: Any) -> Segment:
    if not digest.spec.segment:
        raise SpecError(f"segment is {given!r}, but this result has no segments. Run it with segment=COLUMN.")
    values = given if isinstance(given, tuple | list) else [given]
    segment = tuple(None if value is None else as_text(getattr(value, "item", lambda v=value: v)()) for value in values)
    if segment not in digest.sizes:
        known = listing(repr(each if len(each) > 1 or None in each else each[0]) for each in digest.sizes)
        raise SpecError(f"This result has no segment {given!r}. Choose from {known}.")
    return segment


def _figure(data: list[Chart], layout: Chart, title: str, subtitle: str, *, height: int, bottom: int) -> Any:
    """`height` is that of the plotting area."""
    top = 84
    heading = {"text": f"<b>{chart_text(title, most=110)}</b>", "subtitle": {"text": chart_text(subtitle, most=150)}}
    frame = {
        "template": "none",
        "title": {**heading, "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 24}, "font": {"size": 15}},
        "height": top + height + bottom,
        "margin": {"l": 56, "r": 24, "t": top, "b": bottom},
        "modebar": {"remove": ["sendChartToCloud", "lasso", "select"]},
    }
    return go.Figure(data, LAYOUT | frame | layout)


def _in_depth(digest: Digest, row: Record) -> Any:
    """Stack the page's charts, each with its own axes and legend."""
    segment = digest.segment_of(row)
    series = Workings(digest).series(row["against"], row["feature"], segment)
    at = series["place"].index(digest.places[row["period"]])
    charts = {name: filled(chart, series, at) for name, chart in definitions(digest).items()}
    step = ABOVE_PANEL + PANEL + BELOW_PANEL
    height = step * len(charts) - BELOW_PANEL
    data: list[Chart] = []
    layout: Chart = {"annotations": [], "shapes": [], "barmode": "stack" if "shares" in charts else "overlay"}
    for index, (name, chart) in enumerate(charts.items()):
        n, own = str(index + 1) if index else "", chart["layout"]
        top = 1 - (index * step + ABOVE_PANEL) / height
        data += [{**trace, "xaxis": f"x{n}", "yaxis": f"y{n}", "legend": f"legend{n}"} for trace in chart["data"]]
        layout[f"xaxis{n}"] = {**own["xaxis"], "anchor": f"y{n}"}
        layout[f"yaxis{n}"] = {**own["yaxis"], "anchor": f"x{n}", "domain": [max(top - PANEL / height, 0), top]}
        layout[f"legend{n}"] = {**own["legend"], "orientation": "v", "x": 1.01, "y": top, "yanchor": "top"}
        layout["shapes"] += [{**shape, "xref": f"x{n}", "yref": f"y{n} domain"} for shape in own.get("shapes", [])]
        caption = {"text": f"<b>{digest.say(f'chart_{name}')}</b>", "showarrow": False, "yshift": 8}
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(caption | place)
    title = f"{row['feature']} · PSI {psi_text(row['psi'])} · {digest.say(row['status'])}"
    facts = [digest.period_name(row["period"]), digest.segment_name(segment), digest.comparison_name(row["against"])]
    subtitle = " · ".join(filter(None, [*facts, digest.why(row)]))
    return _figure(data, layout, title, subtitle, height=height, bottom=BELOW_PANEL)


def _heat_map(digest: Digest, against: str, segment: Segment | None) -> Any:
    """Features by periods, worst first, under each period's rows."""
    lines: dict[str, Line] = {
        name: digest.worst_line(against, name) if segment is None else by_segment[segment]
        for name, by_segment in digest.lines[against].items()
    }
    newest = {name: [line[p] for p in digest.judged if p in line] or line.values() for name, line in lines.items()}
    names = sorted(lines, key=lambda name: min(map(badness, newest[name])))
    rows = [[lines[name].get(period) for period in digest.periods] for name in names]
    has_room = len(digest.periods) <= MOST_FIGURES_ACROSS

    def label(row: Record) -> str:
        return f"{psi_text(row['psi'], digits=2) if has_room else ''}{LOOKS[row['status']].mark}"

    def hover(row: Record) -> str:
        where = [row["feature"], digest.period_name(row["period"]), digest.segment_name(digest.segment_of(row))]
        parts = [" · ".join(filter(None, where)), f"PSI {psi_text(row['psi'], digits=4)} · {digest.say(row['status'])}"]
        return "<br>".join(chart_text(part, most=100) for part in [*parts, digest.why(row)])

    fills = [look.fill for look in LOOKS.values()]
    cells = {
        "type": "heatmap",
        "z": [[row and RANKS[row["status"]] for row in line] for line in rows],
        "customdata": [[row and row["psi"] for row in line] for line in rows],
        "text": [[label(row) if row else "" for row in line] for line in rows],
        "hovertext": [[hover(row) if row else "" for row in line] for line in rows],
        "texttemplate": "%{text}",
        "textfont": {"size": 10 if len(digest.periods) <= 15 or not has_room else 8},
        "hovertemplate": "%{hovertext}<extra></extra>",
        "hoverongaps": False,
        "colorscale": [[(n + end) / len(fills), fill] for n, fill in enumerate(fills) for end in (0, 1)],
        "zmin": -0.5,
        "zmax": len(fills) - 0.5,
        "showscale": False,
        "xgap": int(len(digest.periods) <= 100),
        "ygap": 1,
    }
    height = ROW * len(names) + SIZES + 30
    ticks = {"tickvals": list(range(len(names))), "ticktext": [chart_text(name, most=32) for name in names]}
    plain = {"automargin": True, "showgrid": False, "zeroline": False, "ticks": ""}
    layout = {
        "xaxis": period_axis(digest, ticks=9) | {"side": "top", "anchor": "y", "ticks": "", "automargin": False},
        "yaxis": {**ticks, **plain, "range": [len(names) - 0.5, -0.5], "domain": [0, ROW * len(names) / height]},
        "yaxis2": {**plain, "domain": [1 - SIZES / height, 1], "nticks": 3, "title": {"text": digest.say("row_count")}},
        "legend": {"orientation": "h", "x": 0, "y": -4 / height, "yanchor": "top", "itemclick": False},
    }
    verdict = Verdict(digest, against)
    title, subtitle = (verdict.headline, verdict.scope)
    if segment is not None:
        title, subtitle = digest.segment_name(segment), digest.comparison_name(against)
    sizes = _sizes(digest, segment)
    return _figure([cells, sizes, *_key(digest)], layout, title, subtitle, height=height, bottom=60)


def _sizes(digest: Digest, segment: Segment | None) -> Chart:
    sizes = digest.totals if segment is None else digest.sizes[segment]
    thin = digest.thin(sizes)
    return {
        "type": "bar",
        "yaxis": "y2",
        "y": [sizes[period] for period in digest.periods],
        "marker": {"color": [THIN if period in thin else REFERENCE for period in digest.periods]},
        "text": [THIN_MARK * (period in thin) for period in digest.periods],
        "textposition": "outside",
        "hovertext": [chart_text(digest.period_name(period)) for period in digest.periods],
        "hovertemplate": f"%{{hovertext}}<br>{digest.say('row_count')} %{{y:,}}<extra></extra>",
        "showlegend": False,
    }


def _key(digest: Digest) -> list[Chart]:
    """A heat map has no legend of its own, so empty traces stand in."""
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "x": [None],
            "y": [None],
            "name": f"{digest.say(status)} {look.mark}",
            "marker": {"symbol": "square", "size": 12, "color": look.fill, "line": {"color": MUTED, "width": 0.5}},
        }
        for status, look in LOOKS.items()
        if status in digest.legend
    ]
