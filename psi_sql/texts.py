"""Everything that the reports say, in English and in Chinese."""

from collections.abc import Mapping
from typing import Any, Literal

Language = Literal["en", "zh"]

TEXTS: dict[str, tuple[str, str]] = {
    "missing_rose": ("missing rose from {before} to {after}", "缺失率从 {before} 升至 {after}"),
    "missing_fell": ("missing fell from {before} to {after}", "缺失率从 {before} 降至 {after}"),
    "other_rose": ("new or rare values rose from {before} to {after}", "新值或罕见值占比从 {before} 升至 {after}"),
    "other_fell": ("new or rare values fell from {before} to {after}", "新值或罕见值占比从 {before} 降至 {after}"),
    "bin_rose": ("{bin} rose from {before} to {after}", "{bin} 占比从 {before} 升至 {after}"),
    "bin_fell": ("{bin} fell from {before} to {after}", "{bin} 占比从 {before} 降至 {after}"),
}


def text(key: str, lang: Language = "en", **values: object) -> str:
    return TEXTS[key][lang == "zh"].format(**values)


def percent(rate: float) -> str:
    """Show a share, and never a small one as 0%.

    >>> percent(0.314), percent(0.021), percent(0.0002), percent(0)
    ('31%', '2.1%', '<0.1%', '0%')
    """
    if 0 < rate < 0.0005:
        return "<0.1%"
    return f"{rate:.0%}" if 0.0995 <= rate < 0.995 else f"{rate:.1%}".replace(".0%", "%")


def cause(row: Mapping[str, Any], lang: Language = "en") -> str:
    """Say in one line why a result row moved."""
    if row["top_bin"] is None:
        return ""
    before, after = row["top_reference_rate"], row["top_rate"]
    subject = {"(missing)": "missing", "(other)": "other"}.get(row["top_bin"], "bin")
    key = f"{subject}_{'rose' if after >= before else 'fell'}"
    return text(key, lang, bin=row["top_bin"], before=percent(before), after=percent(after))
