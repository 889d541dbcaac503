"""Counts that were stored by `update`, or exported from the counts stage."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from psi_sql.errors import DataError, listing
from psi_sql.periods import Scheme
from psi_sql.runners.base import Row
from psi_sql.session import Source
from psi_sql.spec import Spec
from psi_sql.sql.dialects import DIALECTS
from psi_sql.sql.layout import Layout
from psi_sql.timeline import Segment, Timeline

VERSION = 1
COMMITTED = "_ready"  # The ending of a table that holds the newest counts while they are copied into place.


def mark(role: str) -> str:
    """Return the comment by which we know a table as ours."""
    return f"psi_sql {role}, format {VERSION}"


def is_ours(comment: str, role: str, table: str) -> bool:
    found = re.fullmatch(r"psi_sql (\w+), format (\d+)", comment)
    if found and int(found[2]) > VERSION:
        raise DataError(f"{table} has format {found[2]}, and this psi_sql reads up to {VERSION}. Upgrade psi_sql.")
    return found is not None and found[1] == role


def refresh(table: Source) -> None:
    if statement := DIALECTS[table.runner.dialect].native.get("refresh"):
        table.runner.query(statement.format(table.table))


class StoredCounts:
    """Refuses counts that were made with other bins, or that are incomplete."""

    def __init__(self, source: Source, spec: Spec) -> None:
        self.source, self.spec, self.layout = source, spec, Layout(spec)
        self._dialect = DIALECTS[source.runner.dialect]
        self._keys = ["period", *(f"segment_{n}" for n in range(len(spec.segment)))]
        kinds = self.layout.columns({"bin": "INT", "row_count": "BIGINT", "bins_id": "STRING"})
        aliases = ["feature", *self._keys, "bin", "row_count", "bins_id"]
        self._rows = f"({source.select(kinds, stage='counts', aliases=aliases)}) AS stored_counts"

    @cached_property
    def ids(self) -> dict[str, set[str]]:
        """The bins ids of every stored feature."""
        found = defaultdict(set)
        for feature, bins_id in self.source.runner.query(f"SELECT DISTINCT feature, bins_id FROM {self._rows}"):
            found[feature].add(bins_id)
        return found

    def check_bins(self, remedy: str) -> None:
        layout = self.layout
        if differing := [
            name for name, wanted in zip(layout.names, layout.ids, strict=True) if self.ids.get(name) != {wanted}
        ]:
            fault = (
                "were made with other bins, periods, segments or --where" if differing[0] in self.ids else "are absent"
            )
            raise DataError(f"The counts of {listing(differing)} in {self.source.title} {fault}. {remedy}")

    @cached_property
    def sizes(self) -> dict[str, Counter[Segment]]:
        """Rows per period and segment. Every feature counts every row, so each must give the same total."""
        keys, names = ", ".join(self._keys), ", ".join(map(self._dialect.literal, self.layout.names))
        rows = self.source.runner.query(
            f"SELECT {keys}, MIN(total), MAX(total), COUNT(*), MAX(repeats) FROM ("
            f"SELECT {keys}, CAST(SUM(row_count) AS BIGINT) AS total, COUNT(*) - COUNT(DISTINCT bin) AS repeats "
            f"FROM {self._rows} WHERE feature IN ({names}) GROUP BY feature, {keys}) AS totals GROUP BY {keys}"
        )
        sizes: dict[str, Counter[Segment]] = defaultdict(Counter)
        for period, *segment, least, most, features, repeats in rows:
            if least != most or features != len(self.layout.names) or repeats or period is None:
                raise self._incomplete(period)
            sizes[period][tuple(segment)] = most
        if self.source.names.get("period_rows"):
            totals = self.source.select({"period": "STRING", "period_rows": "BIGINT"}, stage="counts")
            for period, total in self.source.runner.query(f"SELECT DISTINCT * FROM ({totals}) AS stated"):
                if sizes[period].total() != total:
                    raise self._incomplete(period)
        return sizes

    @cached_property
    def timeline(self) -> Timeline:
        scheme = self.spec.scheme
        if scheme.format and (odd := [label for label in self.sizes if not _is_label(label, scheme)]):
            raise DataError(
                f"{self.source.title} has the period {odd[0]!r}, which is not as the counts stage wrote it. "
                "Export the counts again, without saving them from a spreadsheet."
            )
        return Timeline.of_sizes(scheme, self.sizes, title=self.source.title)

    def _incomplete(self, period: str | None) -> DataError:
        return DataError(
            f"The counts for {period} in {self.source.title} are incomplete or repeated. "
            "Export every row of the counts stage, once."
        )

    def fetch(self, labels: list[str]) -> list[Row]:
        """Return these periods as rows of the step `counts_by_period`."""
        places = {name: index for index, name in enumerate(self.layout.names)}
        sql = f"SELECT feature, {', '.join(self._keys)}, bin, row_count FROM {self._rows}"
        if len(labels) < len(self.sizes):
            sql += f" WHERE period IN ({', '.join(map(self._dialect.literal, labels))})"
        return [(*row[1:-2], places[row[0]], *row[-2:]) for row in self.source.runner.query(sql) if row[0] in places]


def _is_label(text: str, scheme: Scheme) -> bool:
    shapes = {"month": r"\d{4}-\d\d", "quarter": r"\d{4}-Q\d", "year": r"\d{4}", None: r"\d{4}-\d\d(-\d\d)?"}
    return re.fullmatch(shapes.get(scheme.grain, r"\d{4}-\d\d-\d\d"), text) is not None
