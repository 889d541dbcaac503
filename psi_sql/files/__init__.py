"""Turn a data file, folder or glob into a DuckDB relation, or say why it cannot be read without guessing."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from psi_sql.errors import DataError, SpecError
from psi_sql.files.locate import Format, find, is_data_path
from psi_sql.files.request import Request

if TYPE_CHECKING:
    import duckdb

__all__ = ["is_data_path", "open_data"]

MOST_WARNINGS = 10


def open_data(
    connection: duckdb.DuckDBPyConnection,
    path: str,
    *,
    name: str,
    encoding: str = "utf-8",
    decimal: Literal[".", ","] | None = None,
    as_text: Collection[str] = (),
    wanted: Callable[[str], bool] | None = None,
    scratch: Path,
    warn: Callable[[str], None],
) -> str:
    """Return SQL that can follow FROM: a `read_parquet` call, or else a TEMP table `name` for the caller to drop.

    Columns in `as_text` are never read as numbers. A doubt about a column stops the call only if it is `wanted`.
    `decimal` settles values such as 1,234 and 1.234. Working copies go to `scratch`, and are not needed afterwards.
    """
    # Imported on use, so that `is_data_path` costs a command nothing at start-up.
    import duckdb

    from psi_sql.files.parquet import parquet_call
    from psi_sql.files.text import load_text

    if decimal not in (".", ",", None):
        raise SpecError(f"--decimal is {decimal!r}. Use '.' or ','.")
    request = Request(connection, path, name, encoding, decimal, as_text, wanted or (lambda _: True), scratch)
    try:
        files = find(path)
        relation = parquet_call(files, request) if files[0].format is Format.PARQUET else load_text(files, request)
    except (OSError, duckdb.IOException, duckdb.InvalidInputException) as error:
        cause = str(error).splitlines()[0].rstrip(". ")
        raise DataError(f"Cannot read {path}: {cause}. Check that it is whole and readable.") from error
    warnings = list(dict.fromkeys(request.warnings))
    for warning in warnings[:MOST_WARNINGS]:
        warn(warning)
    if len(warnings) > MOST_WARNINGS:
        warn(f"Reading {path} gave {len(warnings) - MOST_WARNINGS:,} more warnings like these.")
    return relation
