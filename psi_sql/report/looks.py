"""How statuses and bins look, in every kind of report. A status has a mark and a shape as well as a colour."""

from collections.abc import Iterable
from colorsys import hls_to_rgb
from typing import NamedTuple

from psi_sql.bins import Bins
from psi_sql.statuses import MARKS

FONT = 'system-ui, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif'
INK, MUTED, RULE, ACCENT, REFERENCE = "#1b2430", "#5b6675", "#e2e6eb", "#24599e", "#b4bcc7"
THIN, THIN_MARK = "#c25400", "▼"


class Look(NamedTuple):
    mark: str
    ink: str
    fill: str
    symbol: str


LOOKS = {  # Worst first.
    "shifted": Look(MARKS["shifted"], "#a11414", "#f8c4bf", "triangle-up"),
    "watch": Look(MARKS["watch"], "#855000", "#fde7ac", "diamond"),
    "inconclusive": Look(MARKS["inconclusive"], "#4c3f99", "#e5e1f7", "x"),
    "stable": Look(MARKS["stable"], "#1f6140", "#e9f5ed", "circle"),
    "baseline": Look(MARKS["baseline"], MUTED, "#f0f2f5", "circle-open"),
    "no_reference": Look(MARKS["no_reference"], MUTED, "#ffffff", "circle-open"),
}

_LIGHT, _DARK = (0.8, 0.88, 0.95), (0.06, 0.2, 0.41)
_CATEGORIES = ("#4477aa", "#66ccee", "#228833", "#ccbb44", "#999999", "#44aa99", "#332288", "#ee99aa", "#997700")
_OTHER, _MISSING = "#ee7733", "#aa3377"


def bin_colours(bins: Bins) -> list[str]:
    """Numbers run from light to dark. Categories and special values have hues of their own."""
    steps = [n / max(bins.ordinary - 1, 1) for n in range(bins.ordinary)]
    if not bins.feature.groups:
        ramp = [_hex(a + (b - a) * step for a, b in zip(_LIGHT, _DARK, strict=True)) for step in steps]
    elif bins.ordinary > len(_CATEGORIES):  # From violet to yellow, so that no colour repeats.
        ramp = [_hex(hls_to_rgb(0.75 - 0.6 * step, 0.42 + 0.22 * (n % 2), 0.45)) for n, step in enumerate(steps)]
    else:
        ramp = []
    hues = [_CATEGORIES[(n + 2 * bool(ramp)) % len(_CATEGORIES)] for n in range(bins.other - len(ramp))]
    return [*ramp, *hues, _OTHER, _MISSING]


def _hex(channels: Iterable[float]) -> str:
    return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)


def psi_text(psi: float | None, *, digits: int = 3) -> str:
    return "–" if psi is None else f"{psi:.{digits}f}"
