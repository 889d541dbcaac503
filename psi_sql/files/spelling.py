"""How numbers and missing values are spelled, as patterns that Python and DuckDB read alike."""

from enum import StrEnum

from psi_sql.sql.dialects import DUCKDB

PADDING = " \t\r\n\u00a0\u202f\u3000\ufeff"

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


def one_of(value: str, texts: tuple[str, ...]) -> str:
    # DuckDB would plan a long IN list as a join, one for each column.
    return f"list_contains([{', '.join(map(DUCKDB.literal, texts))}], {value})"


def text_sql(cell: str) -> str:
    """Return SQL for a cell without padding, with accents in one form, and NULL if it is missing in any column."""
    # Most cells need none of this, and `trim` is slow. Printable ASCII at both ends rules padding out.
    bare = f"CASE WHEN regexp_full_match({cell}, '[!-~](?:[ -~]*[!-~])?') THEN {cell} ELSE "
    bare += f"nfc_normalize(trim({cell}, {DUCKDB.literal(PADDING)} || chr(0))) END"
    return f"CASE WHEN NOT {one_of(bare, MISSING)} THEN {bare} END"


def shape_sql(value: str) -> str:
    """Return SQL for the `Shape` of a value that `text_sql` gave."""
    patterns = " ".join(
        f"WHEN regexp_full_match({_narrow(value)}, {DUCKDB.literal(pattern)}) THEN '{shape}'"
        for shape, pattern in PATTERNS.items()
    )
    return f"""CASE
        WHEN regexp_full_match({value}, '0|-?[1-9][0-9]*') THEN '{Shape.WHOLE}'
        WHEN {one_of(value, MISSING_NUMBER)} THEN '{Shape.MISSING}'
        WHEN lower({value}) IN ('true', 'false') THEN '{Shape.BOOLEAN}'
        WHEN NOT regexp_matches({value}, '[0-9０-９]|^[-+]?(?i:inf)') THEN '{Shape.WORD}'
        {patterns} ELSE '{Shape.WORD}' END"""


def plain_sql(value: str, *, commas: list[Shape]) -> str:
    """Return SQL that respells a number as `-1234.5` and leaves a word alone. `commas` have a decimal comma."""
    narrow = _narrow(value)
    digits = f"regexp_replace({narrow}, '^[^0-9.,]+|[^0-9.,eE+-]|-[^0-9]*$', '', 'g')"
    sign = f"CASE WHEN regexp_matches({narrow}, '^[^0-9]*[-−(]|-[^0-9]*$') THEN '-' ELSE '' END"
    by_comma = " ".join(
        f"WHEN '{shape}' THEN {sign} || replace(replace({digits}, '.', ''), ',', '.')" for shape in commas
    )
    plain = "-?[0-9]+" if Shape.EITHER_POINT in commas else "-?[0-9]+(?:[.][0-9]+)?"
    return f"""CASE WHEN regexp_full_match({value}, '{plain}') THEN {value} ELSE
        list_transform([{shape_sql(value)}], lambda shape: CASE shape
          WHEN '{Shape.MISSING}' THEN NULL
          WHEN '{Shape.WORD}' THEN {value} WHEN '{Shape.BOOLEAN}' THEN {value} WHEN '{Shape.NEUTRAL}' THEN {narrow}
          {by_comma} ELSE {sign} || replace({digits}, ',', '') END)[1] END"""


def _narrow(value: str) -> str:
    return (
        f"CASE WHEN strlen({value}) = length({value}) THEN {value} ELSE translate({value}, '{_WIDE}', '{_NARROW}') END"
    )
