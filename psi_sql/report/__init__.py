"""Reports and figures. They arrange what the SQL computed. Each loads its library on first use."""

from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psi_sql.errors import SpecError
from psi_sql.report.digest import Digest
from psi_sql.saving import save
from psi_sql.texts import Language

if TYPE_CHECKING:
    from psi_sql.result import Result


def write_report(result: "Result", path: str | PathLike[str], *, lang: Language = "en") -> None:
    """Write a page or a workbook, according to the path's ending."""
    ending = Path(path).suffix.lower()
    if ending in (".html", ".htm"):
        from psi_sql.report.page import page

        save(path, page(Digest(result, lang, with_other_comparison=True)))
    elif ending == ".xlsx":
        from psi_sql.report.workbook import workbook

        save(path, workbook(Digest(result, lang)))
    else:
        raise SpecError(f"The report is {fspath(path)!r}. Name a file that ends in .html or .xlsx.")


def figure(
    result: "Result",
    feature: str | None = None,
    *,
    lang: Language = "en",
    against: str | None = None,
    period: str | None = None,
    segment: Any = None,
) -> Any:
    """Return a Plotly figure: one feature in depth, or all features by period.

    By default it shows the first comparison, the newest period and the worst segment. `segment` is a value, or a
    tuple with one for each segment column; `(None,)` is the segment NULL.
    """
    from psi_sql.report.figures import chosen_figure

    return chosen_figure(Digest(result, lang), feature, against, period, segment)


def notebook_html(result: "Result") -> str:
    """Return the verdict and a small heat map, with no script."""
    from psi_sql.report.page import notebook

    return notebook(Digest(result, "en"))
