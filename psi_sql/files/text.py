"""Load files that carry no column types into one table, matching their columns by name."""

import codecs
import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from psi_sql.errors import DataError, SpecError, listing
from psi_sql.files.columns import Cells, Points, load
from psi_sql.files.delimited import read_delimited
from psi_sql.files.locate import DataFile, Format, is_whole
from psi_sql.files.part import HEAD_ROWS, Part, column_names
from psi_sql.files.records import read_records
from psi_sql.files.request import Request
from psi_sql.files.spelling import text_sql
from psi_sql.sql.dialects import DUCKDB


def load_text(files: list[DataFile], request: Request) -> str:
    """Create the TEMP table `request.name`, or leave none if that fails."""
    paths = [_as_utf8(file, request) for file in files]
    try:
        if files[0].format is Format.DELIMITED and not _in_transaction(request):
            try:
                load(_cells(files, paths, request, in_place=True), request)
                return request.table
            except duckdb.InvalidInputException:  # Tidying mends what DuckDB refused, or names the line.
                request.warnings.clear()
        load(_cells(files, paths, request, in_place=False), request)
        return request.table
    except BaseException:
        with suppress(duckdb.Error):
            request.run(f"DROP TABLE IF EXISTS {request.table}")
        raise


def _in_transaction(request: Request) -> bool:
    """A failed attempt would abort the caller's transaction."""
    return request.run("SELECT txid_current()") == request.run("SELECT txid_current()")


def _source(file: DataFile, request: Request) -> str:
    return request.path if Path(request.path).absolute() == file.path else str(file.path)


@contextmanager
def _decoding(source: str, request: Request) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise DataError(
            f"{source} is not {request.encoding} text. Pass its --encoding, such as gbk, utf-16 or cp1252."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError(f"{source} is a damaged gzip file: {error}. Copy or export it again.") from error


def _as_utf8(file: DataFile, request: Request) -> Path:
    """Return the file itself, or a copy that is unpacked and decoded."""
    if file.format is Format.WORKBOOK:
        return file.path
    try:
        "".encode(request.encoding)
    except LookupError:
        raise SpecError(f"--encoding {request.encoding!r} is unknown. Use one such as utf-8, gbk or utf-16.") from None
    # DuckDB skips a byte order mark in CSV but not in JSON.
    if codecs.lookup(request.encoding).name == "utf-8" and not file.gzipped and file.format is Format.DELIMITED:
        return file.path
    copy = request.scratch_file()
    newline = None if file.format is Format.JSON else ""  # A line break in CSV may be part of a value.
    with (
        _decoding(_source(file, request), request),
        (gzip.open if file.gzipped else open)(file.path, "rt", encoding=request.encoding, newline=newline) as stream,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        target.write(stream.read(1).removeprefix("\ufeff"))
        shutil.copyfileobj(stream, target)
    return copy


def _read(file: DataFile, path: Path, request: Request, *, in_place: bool) -> Part | None:
    source = _source(file, request)
    if file.format is Format.WORKBOOK:
        from psi_sql.files.workbook import read_workbook

        return read_workbook(path, source, request)
    with _decoding(source, request):
        if file.format is Format.JSON:
            return read_records(path, source, request)
        return read_delimited(path, source, request, in_place=in_place)


def _cells(files: list[DataFile], paths: list[Path], request: Request, *, in_place: bool) -> Cells:
    found = ((file, _read(file, path, request, in_place=in_place)) for file, path in zip(files, paths, strict=True))
    parts = [(file, part) for file, part in found if part and part.sample]
    if not parts:
        raise DataError(f"{request.path} has no rows of data. Export it again.")
    _check_headers(parts)

    spellings: dict[str, str] = {}
    samples: dict[str, list[str]] = {}
    selections = []
    for file, part in parts:
        selection = {}
        for place, found_name in enumerate(column_names(part.header, _source(file, request), request)):
            name = spellings.setdefault(found_name.lower(), found_name)
            selection[name] = text_sql(f"c{place}") if f"c{place}" in part.padded else f"c{place}"
            if len(samples.setdefault(name, [])) < HEAD_ROWS:
                samples[name] += [row[place] for row in part.sample]
        for key, value in file.partition.items():
            name = spellings.setdefault(key.lower(), key)
            if name not in selection:
                selection[name] = "NULL::VARCHAR" if value is None else DUCKDB.literal(value)
                samples.setdefault(name, []).append(value or "")
        selections.append(selection)

    queries = []
    for (file, part), selection in zip(parts, selections, strict=True):
        if absent := [name for name in samples if name not in selection and request.wanted(name)]:
            request.warnings.append(f"{file.path} lacks {listing(absent)}, which count as missing there.")
        cells = ", ".join(f"{selection.get(name, 'NULL::VARCHAR')} AS {DUCKDB.identifier(name)}" for name in samples)
        queries.append(f"SELECT {cells} FROM ({part.sql})")
    texts = {spellings[key.lower()] for key in files[0].partition if not is_whole(f.partition[key] for f in files)}
    points = {part.points for _, part in parts}
    return Cells(
        _union(queries),
        samples,
        points.pop() if len(points) == 1 else Points.UNKNOWN,
        frozenset(texts.union(filter(request.keeps_text, samples))),
    )


def _check_headers(parts: list[tuple[DataFile, Part]]) -> None:
    """Columns without names can be matched only by position, and only with others of their kind."""
    shapes = {0 if any(part.header) else len(part.header): file for file, part in parts}
    if len(shapes) > 1:
        raise DataError(
            f"{shapes.pop(max(shapes)).path} has no header row, so its columns cannot be matched with those of "
            f"{shapes[min(shapes)].path}. Give every file a header."
        )


def _union(queries: list[str]) -> str:
    """Nest by halves, since DuckDB limits how deep a query may be."""
    if len(queries) == 1:
        return queries[0]
    half = len(queries) // 2
    return f"({_union(queries[:half])}) UNION ALL ({_union(queries[half:])})"
