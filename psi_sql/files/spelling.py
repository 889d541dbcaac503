"""How numbers and missing values are spelled, as patterns that Python and DuckDB read alike."""

import re
from collections.abc import Collection
from enum import StrEnum

from psi_sql.sql.dialects import DUCKDB

PADDING = " \t\r\n\u00a0\u202f\u3000\ufeff\0"

MISSING = ("", "\\N", "NULL", "null", "Null", "NaN", "nan", "NAN", "NaT", "<NA>", "#N/A")
# Any of these may be a real category, so it is missing only among numbers or booleans.
MISSING_NUMBER = (
    *("NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "None", "none", "NONE", ".", "-", "--", "–", "—", "?"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)


class Shape(StrEnum):
    """What one value says about its column."""

    WHOLE = "whole"  # 12, $12 or 1 234
    POINT = "point"  # 12.5 or 1,234,567: the decimal mark is a point
    COMMA = "comma"  # 12,5 or 1.234.567: the decimal mark is a comma
    EITHER_POINT = "either point"  # 1.234
    EITHER_COMMA = "either comma"  # 1,234
    NEUTRAL = "neutral"  # 1e5 or inf
    CODE = "code"  # 007
    BOOLEAN = "boolean"
    MISSING = "missing"
    WORD = "word"


_SPACE = "[ \u00a0\u202f\u2009]"
_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥￥₹₩₽₺₪₫฿₱元])"
_EXPONENT = "(?:[eE][-+]?[0-9]+)"
_LEAD = "[1-9][0-9]{0,2}"
_DIGITS = f"(?:[0-9]+|{_LEAD}(?:(?:{_SPACE}|['’])[0-9]{{3}})+)"


def _signed(digits: str) -> str:
    """Allow a sign, a currency, a percent sign or an accountant's brackets around `digits`."""
    amount = f"(?:{_CURRENCY}{_SPACE}*[-−]?)?(?:{digits})(?:{_SPACE}?(?:[%％]|{_CURRENCY}))?"
    return f"[-+−]?{amount}|(?:{_CURRENCY}{_SPACE}*)?[(]{amount}[)]"


# The first match decides.
PATTERNS = {
    Shape.CODE: "0[0-9]+(?:[.][0-9]+)?",
    Shape.WHOLE: _signed(_DIGITS),
    Shape.EITHER_POINT: _signed(f"{_LEAD}[.][0-9]{{3}}-?"),
    Shape.EITHER_COMMA: _signed(f"{_LEAD},[0-9]{{3}}-?"),
    Shape.POINT: _signed(
        f"{_DIGITS}?[.][0-9]+(?:{_EXPONENT}|-)?|{_LEAD}(?:,[0-9]{{2,3}})*,[0-9]{{3}}(?:[.][0-9]+-?)?",
    ),
    Shape.COMMA: _signed(f"{_DIGITS}?,[0-9]+(?:{_EXPONENT}|-)?|{_LEAD}(?:[.][0-9]{{3}})+(?:,[0-9]+-?)?"),
    Shape.NEUTRAL: f"[-+]?(?:[0-9]+[.]?{_EXPONENT}?|[Ii]nf(?:inity)?|INF)",
}
_WIDE, _NARROW = "０１２３４５６７８９．，－＋", "0123456789.,-+"
PLAIN = "-?[0-9]+(?:[.][0-9]+)?"


def one_of(value: str, texts: tuple[str, ...]) -> str:
    """Return SQL for `value IN texts`, in a form that DuckDB plans quickly for each of a thousand columns."""
    return f"regexp_full_match({value}, {DUCKDB.literal('|'.join(map(_escaped, texts)))})"


def text_sql(cell: str) -> str:
    """Return SQL for a cell without padding, with one form of accent and space, and NULL if it is missing."""
    spaced = f"regexp_replace({cell}, '{_SPACE}', ' ', 'g')"
    bare = f"nfc_normalize(trim({spaced}, {DUCKDB.literal(PADDING)}))"
    # Most cells are bare ASCII that starts unlike any missing value, and they skip the slow functions.
    starts = "".join(sorted({_escaped(text[0]) for text in MISSING if text}))
    usual = DUCKDB.literal(f"[^[:^graph:]{starts}](?:[ -~]*[!-~])?")
    return f"CASE WHEN regexp_full_match({cell}, {usual}) THEN {cell} WHEN NOT {one_of(bare, MISSING)} THEN {bare} END"


def shape_sql(value: str) -> str:
    """Return SQL for the `Shape` of a value that `text_sql` gave."""
    narrow = f"CASE WHEN strlen({value}) = length({value}) THEN {value} ELSE {_narrow(value)} END"
    patterns = " ".join(f"WHEN {_has_shape(narrow, shape)} THEN '{shape}'" for shape in PATTERNS)
    return f"""CASE
        WHEN regexp_full_match({value}, '0|-?[1-9][0-9]*') THEN '{Shape.WHOLE}'
        WHEN regexp_full_match({value}, '-?(?:0|[1-9][0-9]*)[.](?:[0-9]{{1,2}}|[0-9]{{4,}})') THEN '{Shape.POINT}'
        WHEN {one_of(value, MISSING_NUMBER)} THEN '{Shape.MISSING}'
        WHEN lower({value}) IN ('true', 'false') THEN '{Shape.BOOLEAN}'
        WHEN NOT regexp_matches({value}, '[0-9０-９]|^[-+]?(?i:inf)') THEN '{Shape.WORD}'
        {patterns} ELSE '{Shape.WORD}' END"""


def plain_sql(value: str, shapes: Collection[Shape], *, commas: Collection[Shape], wide: bool) -> str:
    """Return SQL that respells a number as `-1234.5` and leaves a word alone.

    The column holds only `shapes`, of which `commas` have a decimal comma. `wide` allows for full-width digits.
    """
    number = _narrow(value) if wide else value
    sign = f"CASE WHEN regexp_matches({number}, '^[^0-9]*[-−(]|-[^0-9]*$') THEN '-' ELSE '' END"
    digits = f"regexp_replace({number}, '^[^0-9.,]+|[^0-9.,eE+-]|-[^0-9]*$', '', 'g')"
    branches = [f"WHEN {one_of(value, MISSING_NUMBER)} THEN NULL"]
    for shape in filter(shapes.__contains__, PATTERNS):
        marked = f"translate({digits}, ',.', '.')" if shape in commas else f"replace({digits}, ',', '')"
        plain = number if shape is Shape.NEUTRAL else f"{sign} || {marked}"
        branches.append(f"WHEN {_has_shape(number, shape)} THEN {plain}")
    return f"CASE {' '.join(branches)} ELSE {value} END"


def _has_shape(value: str, shape: Shape) -> str:
    return f"regexp_full_match({value}, {DUCKDB.literal(PATTERNS[shape])})"


def _narrow(value: str) -> str:
    return f"translate({value}, '{_WIDE}', '{_NARROW}')"


def _escaped(text: str) -> str:
    return re.sub(r"[\\.?]", r"\\\g<0>", text)
