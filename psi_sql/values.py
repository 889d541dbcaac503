"""How single values are read and written. The patterns mean the same in Python, Java and RE2."""

import math
import re
import struct
from decimal import Decimal

Number = int | float
Value = bool | int | float | str

NUMBER = r"^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)? *$"
ZERO_PADDED = r"^ *0[0-9]+ *$"
BLANKS = ("", "nan", "null", "\\n")  # Text that means missing in a column of numbers, once trimmed and in lower case.
EXACT_INTEGERS = 2**53  # From here on a DOUBLE merges neighbouring integers.


def tidy(number: Number) -> Number:
    """Prefer 520 to 520.0."""
    return int(number) if abs(number) < EXACT_INTEGERS and number == int(number) else number


def as_number(value: Value) -> Number | None:
    """Return the number that a value stands for, keeping long integers exact.

    >>> as_number(" 1.50"), as_number("9007199254740993"), as_number("n/a")
    (1.5, 9007199254740993, None)
    """
    if not isinstance(value, str):
        return tidy(value)
    if not re.match(NUMBER, value):
        return None
    exact = Decimal(value)
    return int(exact) if exact.adjusted() < 38 and exact == exact.to_integral_value() else tidy(float(value))


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else value if isinstance(value, str) else repr(tidy(value))


def to_float32(number: Number) -> float:
    """Return what a FLOAT column would hold for this number."""
    if abs(number) > 3.4028235e38:
        return float(number)
    return float(struct.unpack("f", struct.pack("f", number))[0])


def from_float32(number: float) -> float:
    """Return the shortest decimal that a FLOAT column holds as this number.

    >>> from_float32(to_float32(0.1))
    0.1
    """
    if not math.isfinite(number):
        return number
    return next(short for digits in range(1, 18) if to_float32(short := float(f"{number:.{digits}g}")) == number)
