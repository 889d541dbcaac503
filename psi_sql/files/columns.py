"""Load cells of text into a table, and give each column the type that all its values allow.

A column whose first rows are plain numbers is cast as it is read, and NaN marks any later value that is not. Only
the other columns are stored as text, surveyed and respelled. The first rows decide the speed, never the result.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from psi_sql.errors import DataError
from psi_sql.files.request import Request
from psi_sql.files.spelling import MISSING, MISSING_NUMBER, PLAIN, Shape, one_of, plain_sql, shape_sql, text_sql
from psi_sql.sql.dialects import DUCKDB

EXACT_BELOW = 2**53
NEARLY_ALL = 0.9
MOST_ALTERED = 64  # Beyond this many columns, one copy of the table is quicker than a statement for each.
MOST_COMPARED = 10_000
NUMBERS = (Shape.WHOLE, Shape.POINT, Shape.COMMA, Shape.EITHER_POINT, Shape.EITHER_COMMA, Shape.NEUTRAL)
MARKS = {Shape.POINT: ".", Shape.COMMA: ","}
SHORT_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
CLEAR_POINT = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]+\.")


class Points(Enum):
    """What a format implies about `1.234`."""

    DECIMAL = auto()  # A program wrote it: JSON, or Hive's text files.
    LIKELY_DECIMAL = auto()  # Commas separate the fields.
    UNKNOWN = auto()
    TYPED = auto()  # A person typed it into a workbook, whose number cells say nothing about their habits.


@dataclass(frozen=True)
class Cells:
    """A query whose columns are all VARCHAR, with the first few values of each."""

    sql: str
    samples: Mapping[str, Sequence[str]]
    points: Points
    texts: frozenset[str]


@dataclass
class Survey:
    """How many values of each shape a column has, with an example."""

    counts: dict[Shape, int] = field(default_factory=dict)
    examples: dict[Shape, str] = field(default_factory=dict)
    percents: int = 0
    plain: bool = True
    ascii_only: bool = True
    bare: bool = True

    @property
    def numbers(self) -> int:
        return sum(self.counts.get(shape, 0) for shape in NUMBERS)

    @property
    def words(self) -> int:
        return self.counts.get(Shape.WORD, 0) + self.counts.get(Shape.BOOLEAN, 0)

    @property
    def is_numeric(self) -> bool:
        return self.numbers > self.words and Shape.CODE not in self.counts

    @property
    def marks(self) -> set[str]:
        return {mark for shape, mark in MARKS.items() if shape in self.counts and self.is_numeric}


def load(cells: Cells, request: Request) -> None:
    """Create the TEMP table `request.name`."""
    quick = _plain_at_first(cells)
    while True:
        _store(cells, quick, request)
        sizes, whole = _measure(list(quick), request)
        if not (misfits := [name for name in quick if not sizes[name] < EXACT_BELOW]):
            break
        quick = {name: pointed for name, pointed in quick.items() if name not in misfits}
    casts = dict.fromkeys(whole, "BIGINT")

    surveys = _survey([name for name in cells.samples if name not in quick and name not in cells.texts], request)
    marks = {mark for survey in surveys.values() for mark in survey.marks} | ({"."} if any(quick.values()) else set())
    if cells.points is Points.TYPED:
        marks.discard(".")
    respelled, numbers = {}, []
    for name, survey in surveys.items():
        if survey.counts.keys() - {Shape.MISSING} == {Shape.BOOLEAN}:
            casts[name] = "BOOLEAN"
        elif survey.is_numeric and (commas := _comma_shapes(name, survey, marks, cells.points, request)) is not None:
            _remark(name, survey, request)
            if not survey.plain or Shape.EITHER_POINT in commas:
                cell = DUCKDB.identifier(name)
                respelled[name] = plain_sql(cell, survey.counts, commas=commas, wide=not survey.ascii_only)
            if not survey.words:
                numbers.append(name)
    padded = [name for name, survey in surveys.items() if not survey.bare and (survey.is_numeric or name in casts)]
    _rewrite({name: text_sql(DUCKDB.identifier(name)) for name in padded}, request)
    _rewrite(respelled, request)
    casts |= _number_types(numbers, request)
    _cast(casts, request)
    _remark_on_twins([name for name in surveys if name not in casts and not surveys[name].is_numeric], request)


def _plain_at_first(cells: Cells) -> dict[str, bool]:
    """Return the columns that start as plain numbers, and whether each shows that a point is its decimal mark."""
    quick = {}
    for name, sample in cells.samples.items():
        values = set(sample).difference(MISSING, MISSING_NUMBER)
        if values and name not in cells.texts and all(map(SHORT_NUMBER.fullmatch, values)):
            pointed = any(map(CLEAR_POINT.match, values))
            if pointed or not any("." in value for value in values):
                quick[name] = pointed
    return quick


def _store(cells: Cells, quick: Mapping[str, bool], request: Request) -> None:
    trust_points = cells.points in (Points.DECIMAL, Points.LIKELY_DECIMAL) and any(quick.values())
    columns = []
    for name in cells.samples:
        cell = DUCKDB.identifier(name)
        value = f"CASE WHEN {text_sql(cell)} IS NOT NULL THEN {cell} END"  # A category keeps its exact spelling.
        if name in quick:
            # A cast alone would accept 007 and 1_2, and take a late 1.234 for a decimal on no evidence.
            odd = f"{cell} < '-' OR {cell} BETWEEN '00' AND '0:' OR contains({cell}, '_')"
            if not (quick[name] or trust_points):
                odd += f" OR contains({cell}, '.')"
            value = f"""CASE WHEN {odd} THEN 'NaN'::DOUBLE ELSE coalesce(
                CASE WHEN {cell} < ':' THEN TRY_CAST({cell} AS DOUBLE) END,
                CASE WHEN NOT {one_of(cell, (*MISSING, *MISSING_NUMBER))} THEN 'NaN'::DOUBLE END) END"""
        columns.append(f"{value} AS {cell}")
    request.run(f"CREATE OR REPLACE TEMP TABLE {request.table} AS SELECT {', '.join(columns)} FROM ({cells.sql})")


def _measure(names: list[str], request: Request) -> tuple[dict[str, float], list[str]]:
    """Return the greatest size in each DOUBLE column, which is NaN if any is, and the columns of whole numbers."""
    if not names:
        return {}, []
    cells = ", ".join(f"max(abs({cell})), bool_and({cell} = trunc({cell}))" for cell in map(DUCKDB.identifier, names))
    (row,) = request.run(f"SELECT {cells} FROM {request.table}")
    sizes = {name: size or 0 for name, size in zip(names, row[::2], strict=True)}
    return sizes, [name for name, whole in zip(names, row[1::2], strict=True) if whole]


def _stacked(names: list[str], request: Request) -> str:
    """Stack text columns as (name, cell), so that one expression serves them all."""
    cells = ", ".join(f'{DUCKDB.identifier(name)} AS "{place}"' for place, name in enumerate(names))
    return f"(SELECT {cells} FROM {request.table}) UNPIVOT (cell FOR place IN (*))"


def _survey(names: list[str], request: Request) -> dict[str, Survey]:
    surveys = {name: Survey() for name in names}
    if names:
        rows = request.run(f"""
            SELECT
              place,
              {shape_sql("cell")} AS shape,
              sum(cells),
              min(cell),
              sum(cells * contains(cell, '%')::INTEGER),
              bool_and(regexp_full_match(cell, '{PLAIN}')),
              bool_and(strlen(cell) = length(cell)),
              bool_and(cell = spelled)
            FROM (
              SELECT place, spelled, {text_sql("spelled")} AS cell, cells
              FROM (SELECT place, cell AS spelled, count(*) AS cells FROM {_stacked(names, request)} GROUP BY ALL)
            )
            GROUP BY ALL""")
        for place, shape, count, example, percents, plain, ascii_only, bare in rows:
            survey = surveys[names[int(place)]]
            survey.counts[Shape(shape)], survey.examples[Shape(shape)] = count, example
            survey.bare &= bare
            survey.plain &= plain or shape == Shape.WORD
            if shape in NUMBERS:
                survey.percents += percents
                survey.ascii_only &= ascii_only
    return surveys


def _comma_shapes(name: str, survey: Survey, marks: set[str], points: Points, request: Request) -> list[Shape] | None:
    """Return the shapes whose decimal mark is a comma, or None for an unused column that nothing settles.

    The column's other values decide, then the option, then the file's other columns, which showed `marks`.
    """
    commas = [Shape.COMMA]
    for shape in (Shape.EITHER_POINT, Shape.EITHER_COMMA):
        if shape not in survey.counts:
            continue
        evidence = survey.marks or marks
        if request.decimal and len(survey.marks) != 1:
            evidence = {request.decimal}
        if shape is Shape.EITHER_POINT and "," not in survey.marks:
            if points is Points.DECIMAL and "," not in marks:
                evidence = {"."}
            elif points in (Points.DECIMAL, Points.LIKELY_DECIMAL) and not request.decimal:
                evidence = evidence | {"."}
        if len(evidence) != 1:
            if not request.wanted(name):
                return None
            raise DataError(
                f"Column {name!r} of {request.path} holds {survey.examples[shape]!r}, and nothing in the file says "
                "whether that mark separates decimals or thousands. Pass --decimal . or --decimal , to name the "
                "decimal mark."
            )
        if evidence == {","}:
            commas.append(shape)
    return commas


def _remark(name: str, survey: Survey, request: Request) -> None:
    if not request.wanted(name):
        return
    if survey.words and survey.numbers >= NEARLY_ALL * (survey.numbers + survey.words):
        example = survey.examples.get(Shape.WORD) or survey.examples[Shape.BOOLEAN]
        request.warnings.append(
            f"Column {name!r} of {request.path} holds numbers, except for {survey.words:,} such as {example!r}."
        )
    if 0 < survey.percents < survey.numbers:
        request.warnings.append(
            f"Only some values in column {name!r} of {request.path} have a % sign. "
            "13.5% is read as 13.5, so check that the others are on that scale."
        )


def _remark_on_twins(names: list[str], request: Request) -> None:
    """Categories are compared exactly, so say where two differ only as a slip of the hand would make them."""
    if not (names := list(filter(request.wanted, names))):
        return
    seen: dict[tuple[str, str], str] = {}
    twins: dict[str, str] = {}
    for place, cell in request.run(f"""
            SELECT place, cell FROM {_stacked(names, request)}
            GROUP BY ALL ORDER BY count(*) DESC, place, cell LIMIT {MOST_COMPARED}"""):
        plain = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
        if (first := seen.setdefault((place, plain), cell)) != cell:
            twins.setdefault(names[int(place)], f"{first!r} and {cell!r}")
    request.warnings.extend(
        f"Column {name!r} of {request.path} holds both {pair}, which count as different categories."
        for name, pair in twins.items()
    )


def _number_types(names: list[str], request: Request) -> dict[str, str]:
    """Choose types for text columns of plain numbers. Integers too long for BIGINT are identifiers, and stay text."""
    if not names:
        return {}
    rows = request.run(f"""
        SELECT
          place,
          bool_and(regexp_full_match(cell, '[-+]?[0-9]+(?:[.]0*)?')),
          bool_and(TRY_CAST(cell AS BIGINT) IS NOT NULL),
          bool_and(abs(number) < {EXACT_BELOW} AND number = trunc(number))
        FROM (SELECT *, cell::DOUBLE AS number FROM {_stacked(names, request)}) GROUP BY ALL""")
    return {
        names[int(place)]: "BIGINT" if digits or whole else "DOUBLE"
        for place, digits, fits, whole in rows
        if fits or not digits
    }


def _rewrite(values: Mapping[str, str], request: Request) -> None:
    if values:
        changes = ", ".join(f"{value} AS {DUCKDB.identifier(name)}" for name, value in values.items())
        request.run(
            f"CREATE OR REPLACE TEMP TABLE {request.table} AS SELECT * REPLACE ({changes}) FROM {request.table}"
        )


def _cast(types: Mapping[str, str], request: Request) -> None:
    casts = {name: f"TRY_CAST({DUCKDB.identifier(name)} AS {kind})" for name, kind in types.items()}
    if len(casts) > MOST_ALTERED:
        _rewrite(casts, request)
        return
    for name, cast in casts.items():
        request.run(f"ALTER TABLE {request.table} ALTER {DUCKDB.identifier(name)} TYPE {types[name]} USING {cast}")
