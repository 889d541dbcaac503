"""The charts of one feature, defined once as Plotly JSON with blanks. Python and the page fill them alike.

A blank is `{"take": [name, *path]}`: a list of the feature's series, indexed in turn by "period" (the chosen one),
"bin" (that of a trace marked `per_bin`, which is repeated) or "*" (every entry).
"""

import re
from typing import Any

from psi_sql.report.digest import Digest
from psi_sql.report.looks import ACCENT, FONT, INK, LOOKS, MUTED, REFERENCE, RULE

Chart = dict[str, Any]
LAYOUT: Chart = {
    "font": {"family": FONT, "size": 12, "color": INK},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "hoverlabel": {"bgcolor": "white", "bordercolor": MUTED, "font": {"color": INK}},
}
_MARKUP = re.compile(r"[&<>%$]")


def chart_text(text: str, *, most: int | None = 24) -> str:
    """Keep Plotly from reading text as tags, a template or TeX, and shorten it in the middle.

    >>> chart_text("<b>%{x}"), chart_text("abcdefgh", most=5)
    ('&#60;b&#62;&#37;{x}', 'ab…gh')
    """
    if most and len(text) > most:
        text = text[: most // 2] + "…" + text[-((most - 1) // 2) :]
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def filled(chart: Chart, series: dict[str, Any], period: int) -> Chart:
    """Return a chart with its blanks filled. `period` is a position in the series."""
    data = [
        _fill({key: value for key, value in trace.items() if key != "per_bin"}, series, {"period": period, "bin": n})
        for trace in chart["data"]
        for n in (series["position"] if trace.get("per_bin") else [0])
    ]
    return {"data": data, "layout": _fill(chart["layout"], series, {"period": period})}


def _fill(node: Any, series: dict[str, Any], at: dict[str, int]) -> Any:
    if isinstance(node, list):
        return [_fill(each, series, at) for each in node]
    if not isinstance(node, dict):
        return node
    if "take" in node:
        return _pick(series[node["take"][0]], node["take"][1:], at)
    return {key: _fill(value, series, at) for key, value in node.items()}


def _pick(value: Any, path: list[str], at: dict[str, int]) -> Any:
    if not path:
        return value
    return [_pick(each, path[1:], at) for each in value] if path[0] == "*" else _pick(value[at[path[0]]], path[1:], at)


def _take(*path: str) -> Chart:
    return {"take": list(path)}


def spaced(count: int, *, most: int) -> list[int]:
    """Choose evenly spaced positions for ticks. The last always has one.

    >>> spaced(10, most=4), spaced(3, most=4)
    ([0, 3, 6, 9], [0, 1, 2])
    """
    return list(range(count))[:: -((count - 1) // most + 1)][::-1]


def period_axis(digest: Digest, *, ticks: int) -> Chart:
    """Periods stand at their positions, so that Plotly never reads one as a date."""
    count = len(digest.periods)
    places = spaced(count, most=ticks)
    names = [chart_text(digest.period_name(digest.periods[n])) for n in places]
    return _axis(tickvals=places, ticktext=names, range=[-0.6, count - 0.4], showgrid=False)


def _axis(**own: Any) -> Chart:
    labels = {"automargin": True, "ticklabeloverflow": "allow", "ticklabelstandoff": 5}
    return {**labels, "gridcolor": RULE, "zeroline": False, "linecolor": RULE, **own}


def definitions(digest: Digest) -> dict[str, Chart]:
    """With one period, nothing changes over time."""
    charts = {"trend": _trend(digest), "distribution": _distribution(digest), "shares": _shares(digest)}
    return charts if len(digest.periods) > 1 else {"distribution": charts["distribution"]}


def _trend(digest: Digest) -> Chart:
    say, count = digest.say, len(digest.periods)
    limits = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": f"{say(status)} {level:g}",
            "x": [-0.6, count - 0.4],
            "y": [level, level],
            "line": {"color": LOOKS[status].ink, "width": 1, "dash": dash},
            "hoverinfo": "skip",
        }
        for status, level, dash in (("watch", digest.spec.watch, "dot"), ("shifted", digest.spec.shifted, "dash"))
    ]
    noise = {
        "type": "scatter",
        "mode": "lines",
        "name": say("noise"),
        "x": _take("place"),
        "y": _take("noise"),
        "fill": "tozeroy",
        "fillcolor": "rgba(91, 102, 117, 0.16)",
        "line": {"color": REFERENCE, "width": 1, "shape": "hvh"},
        "hoverinfo": "skip",
    }
    psi = {
        "type": "scatter",
        "mode": "lines+markers" if digest.is_ordered else "markers",
        "name": say("psi"),
        "showlegend": False,
        "x": _take("place"),
        "y": _take("psi"),
        "text": _take("period_text"),
        "customdata": _take("status_text"),
        "cliponaxis": False,
        "line": {"color": ACCENT, "width": 1.5},
        "marker": {"color": _take("ink"), "symbol": _take("symbol"), "size": 9 if count <= 60 else 5},
        "hovertemplate": "%{text}<br>PSI %{y:.4f} · %{customdata}<extra></extra>",
    }
    chosen = {"x0": _take("place", "period"), "x1": _take("place", "period"), "y0": 0, "y1": 1, "yref": "y domain"}
    layout = {
        "xaxis": period_axis(digest, ticks=6),
        "yaxis": _axis(rangemode="tozero"),
        "shapes": [{"type": "line", "layer": "below", "line": {"color": "#dce7f5", "width": 12}, **chosen}],
        "legend": _LEGEND_ABOVE,
    }
    return {"data": [noise, *limits, psi], "layout": layout}


def _distribution(digest: Digest) -> Chart:
    sides = (("reference_text", "reference_rate", "reference_rows", REFERENCE), ("period_text", "rate", "rows", ACCENT))
    data = [
        {
            "type": "bar",
            "name": _take(name, "period"),
            "x": _take("position"),
            "y": _take(rate, "period"),
            "base": 0,  # These bars stay on the axis in a figure whose other bars are stacked.
            "offset": offset,
            "width": 0.38,
            "hovertext": _take("label_text"),
            "customdata": _take(rows, "period"),
            "marker": {"color": colour},
            "hovertemplate": "%{hovertext}<br>%{y:.2%} (%{customdata:,})<extra></extra>",
        }
        for (name, rate, rows, colour), offset in zip(sides, (-0.38, 0), strict=True)
    ]
    layout = {
        "xaxis": _axis(tickvals=_take("tick_position"), ticktext=_take("tick"), tickfont={"size": 10}, showgrid=False),
        "yaxis": _axis(tickformat=".1~%", rangemode="tozero"),
        "legend": _LEGEND_ABOVE,
    }
    return {"data": data, "layout": layout}


def _shares(digest: Digest) -> Chart:
    trace = {
        "per_bin": True,
        "type": "bar",
        "name": _take("legend_text", "bin"),
        "x": _take("place"),
        "y": _take("rate", "*", "bin"),
        "width": 0.86 if len(digest.periods) <= 60 else 1,
        "hovertext": _take("period_text"),
        "marker": {
            "color": _take("colour", "bin"),
            "line": {"color": "white", "width": 0.5 * (len(digest.periods) <= 60)},
        },
        "hovertemplate": "%{hovertext}<br>%{fullData.name}: %{y:.2%}<extra></extra>",
    }
    layout = {
        "xaxis": period_axis(digest, ticks=9),
        "yaxis": _axis(tickformat=".0%", range=[0, 1]),
        "barmode": "stack",
        "legend": {"traceorder": "reversed"},
    }
    return {"data": [trace], "layout": layout}


_LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
