"""The functions that Python users call. The command line is a thin layer over them."""

from os import PathLike, fspath
from typing import Any, Unpack

from psi_sql.errors import DataError, SpecError
from psi_sql.monitor import Monitor
from psi_sql.monitor_file import read_monitor
from psi_sql.options import Options
from psi_sql.result import Result
from psi_sql.session import Progress


def load(path: str | PathLike[str]) -> Monitor:
    """Read a monitor file."""
    return Monitor(read_monitor(path))


def monitor_and_source(first: Any, source: Any = None) -> tuple[Monitor, Any]:
    """A first argument is either data or a monitor, whose source `source` then replaces."""
    if isinstance(first, str | PathLike) and fspath(first).lower().endswith(".toml"):
        first = load(first)
    if isinstance(first, Monitor):
        return first, source
    if first is not None and source is not None:
        raise SpecError("--source replaces a monitor's source, but the first argument is data. Give one or the other.")
    return Monitor(), source if first is None else first


def run(
    data: Any,
    *,
    source: Any = None,
    train: Any = None,
    periods: str | None = None,
    counts: Any = None,
    engine: Any = None,
    timeout: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Result:
    """Measure PSI between the periods of `data`, or against `train`.

    `data` is a pandas, Polars or Spark DataFrame, an Arrow table, a path, a table of `engine`, or a monitor.
    """
    monitor, source = monitor_and_source(data, source)
    return monitor.run(
        source,
        train=train,
        periods=periods,
        counts=counts,
        engine=engine,
        timeout=timeout,
        progress=progress,
        **options,
    )


def fit(
    data: Any,
    *,
    source: Any = None,
    train: Any = None,
    profile: str | PathLike[str] | None = None,
    engine: Any = None,
    timeout: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Monitor:
    """Fit bins on the baseline of `data`, or on `train`, and return a monitor that keeps them."""
    monitor, source = monitor_and_source(data, source)
    return monitor.fit(
        source, train=train, profile=profile, engine=engine, timeout=timeout, progress=progress, **options
    )


def psi(reference: Any, current: Any, **options: Unpack[Options]) -> float:
    """Return the PSI of `current` on bins fitted to `reference`. Each is a list, an array or a Series.

    >>> round(psi([0] * 95 + [1] * 5, [0] * 60 + [1] * 40), 4)
    0.8886
    """
    from psi_sql.frames import to_column

    sides = {"reference": to_column(reference), "current": to_column(current)}
    for side, values in sides.items():
        if not len(values):
            raise DataError(f"The {side} values are empty, and PSI needs some on both sides.")
    options["features"] = ["value"]
    (row,) = run({"value": sides["current"]}, train={"value": sides["reference"]}, **options).summary_rows
    if row["psi"] is None:
        raise DataError('One side has only missing values. Leave out missing="ignore" to count them as a bin.')
    return float(row["psi"])
