"""The HTML report, and the summary that a notebook shows."""

import base64
import json
import zlib
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import psi_sql.report.looks as looks
from psi_sql.report.charts import LAYOUT, definitions
from psi_sql.report.digest import Digest, Line
from psi_sql.report.method import Method
from psi_sql.report.series import Workings
from psi_sql.report.verdict import Verdict
from psi_sql.statuses import MOVED, RANKS
from psi_sql.texts import TEXTS

SCRIPTS = ("common.js", "heatmap.js", "feature.js", "page.js")
SPARK_WIDTH, SPARK_HEIGHT, SPARK_PERIODS = 110, 22, 400


def page(digest: Digest) -> str:
    """Each feature's figures are packed apart, so that opening the page unpacks only those that it shows."""
    workings, method = Workings(digest), Method(digest)
    verdicts = [Verdict(digest, against) for against in digest.comparisons]
    features = [
        _packed({against: [workings.series(against, name, s) for s in digest.sizes] for against in digest.comparisons})
        for name in digest.layout.names
    ]
    own = files("psi_sql.report")
    return _render(
        "page.html.j2",
        digest,
        method=method,
        verdicts=verdicts,
        overview=_packed(_overview(digest, verdicts)),
        features=features,
        numbers={name: n for n, name in enumerate(digest.layout.names)},
        style=Markup(own.joinpath("page.css").read_text("utf-8")),
        script=Markup("\n".join(own.joinpath(name).read_text("utf-8") for name in SCRIPTS)),
        plotly=Markup(files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")),
    )


def notebook(digest: Digest) -> str:
    return _render("notebook.html.j2", digest, verdicts=[Verdict(digest, against) for against in digest.comparisons])


def _overview(digest: Digest, verdicts: list[Verdict]) -> dict[str, Any]:
    """What the page needs at once. A cell of the heat map is [period, segment, rank of the status, PSI]."""
    segments = {segment: n for n, segment in enumerate(digest.sizes)}
    numbers = {name: n for n, name in enumerate(digest.layout.names)}

    def cell(row: dict[str, Any]) -> list[Any]:
        return [digest.places[row["period"]], segments[digest.segment_of(row)], RANKS[row["status"]], row["psi"]]

    def sizes(rows: Any) -> dict[str, Any]:
        return {
            "rows": {digest.places[period]: count for period, count in rows.items()},
            "thin": [digest.places[period] for period in digest.thin(rows)],
        }

    return {
        "texts": {key: pair[digest.lang == "zh"] for key, pair in TEXTS.items()},
        "statuses": list(looks.LOOKS),
        "moved": MOVED,
        "shifted": digest.spec.shifted,
        "features": digest.layout.names,
        "periods": list(map(digest.period_name, digest.periods)),
        "isOrdered": digest.is_ordered,
        "segments": [{"name": digest.segment_name(segment), **sizes(rows)} for segment, rows in digest.sizes.items()],
        "total": sizes(digest.totals),
        "comparisons": digest.comparisons,
        "cells": {
            against: [[cell(row) for line in lines.values() for row in line.values()] for lines in features.values()]
            for against, features in digest.lines.items()
        },
        "standings": {
            verdict.against: [[numbers[each.row["feature"]], cell(each.row)] for each in verdict.standings]
            for verdict in verdicts
        },
        "layout": LAYOUT,
        "charts": definitions(digest),
    }


def _packed(data: Any) -> Markup:
    """Base64 also keeps the data's text from ever being read as markup."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False)
    return Markup(base64.b64encode(zlib.compress(text.encode(), 4)).decode())


def _spark(line: Line, watch: float) -> dict[str, Any]:
    """Return the points of a small line of recent PSI, and the height of the threshold."""
    values = [row["psi"] for row in line.values() if row["psi"] is not None][-SPARK_PERIODS:]
    scale = SPARK_HEIGHT / max([watch, *values])
    step = SPARK_WIDTH / max(len(values) - 1, 1)
    points = [
        (round(SPARK_WIDTH - n * step, 1), round(SPARK_HEIGHT - v * scale, 1)) for n, v in enumerate(values[::-1])
    ]
    return {
        "points": points,
        "watch": round(SPARK_HEIGHT - watch * scale, 1),
        "width": SPARK_WIDTH,
        "height": SPARK_HEIGHT,
    }


def _render(template: str, digest: Digest, **inputs: Any) -> str:
    return _environment().get_template(template).render(digest=digest, say=digest.say, **inputs)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("psi_sql.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(looks=looks, spark=_spark)
    return environment
