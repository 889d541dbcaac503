"""Rows that are written into a query."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any


class GivenRows:
    """Rows as one string, with marks that none of their text contains. `columns` maps names to SQL types."""

    def __init__(self, columns: dict[str, str], rows: Sequence[Sequence[Any]]) -> None:
        self.columns = columns
        texts = {row[n] or "" for n, kind in enumerate(columns.values()) if kind == "STRING" for row in rows}
        used = set("".join(texts))
        candidates: Iterable[str] = chain(",/~#@=", map(chr, range(0x4E00, 0x9FFF)))  # None is special in a regex.
        free = (mark for mark in candidates if mark not in used)
        self.field_mark, self.row_mark, self.null_mark = next(free), next(free), next(free)
        null, line = self.null_mark, self.field_mark.join(["%s"] * len(columns))
        self.text = self.row_mark.join(
            [line % tuple([null if cell is None else cell for cell in row] if None in row else row) for row in rows]
        )
