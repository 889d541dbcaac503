"""Render the Jinja templates, and transpile them with sqlglot.

Templates are written in a portable subset of Spark SQL. Users' names and values never reach the SQL parser: a
filter quotes each for the target engine and seals it. `transpile` lifts the sealed pieces out, translates the
skeleton that is left, and puts them back. A thousand features share a few skeletons, which are translated once.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import sqlglot
from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined

from psi_sql import periods, values
from psi_sql.errors import SpecError
from psi_sql.sql.dialects import DIALECTS, Dialect, Literal

# Lone surrogates cannot occur in valid text, so no data can be mistaken for these marks.
SEAL = "\ud800"
KEPT_NEWLINE = "\ud801"  # A line break inside a user's text, which must not be indented.
_SLOT = re.compile(r"\bslot_(\d+)\b")
_TIDYING = [  # Layout only, and only of skeletons, which hold no text of a user's.
    (re.compile(r"\(\n +([^\n]{1,100})\n *\)"), r"(\1)"),
    (re.compile(r"\n +THEN "), " THEN "),
    (re.compile(r"\bNOT (\w+) IS NULL"), r"\1 IS NOT NULL"),
    (re.compile(r"WHERE\n +"), "WHERE "),
]
_NESTING_NOTE = (
    "-- The steps are nested, with the first innermost. Under WITH, each would copy the plan of every branch.\n"
)


def seal(sql: str) -> str:
    """Mark SQL that is already in the target's dialect."""
    return SEAL + sql + SEAL


def verbatim(sql: str) -> str:
    """Seal SQL that holds a user's text."""
    return seal(sql.replace("\n", KEPT_NEWLINE))


@lru_cache(maxsize=2048)
def _translate(skeleton: str, dialect: str) -> list[str]:
    """Return the translation as text and slot numbers in turn."""
    tree = sqlglot.parse_one(skeleton, read="spark")
    sql = tree.sql(dialect, pretty=True, copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE, max_text_width=100)
    for pattern, tidier in _TIDYING * 2:  # Twice, for brackets within brackets.
        sql = pattern.sub(tidier, sql)
    return _SLOT.split(sql)


def transpile(sql: str, dialect: Dialect) -> str:
    """Translate one query or expression, and restore its sealed pieces."""
    pieces = sql.strip().split(SEAL)
    sealed = pieces[1::2]
    if len(pieces) == 3 and not pieces[0] and not pieces[2]:
        return sealed[0]
    pieces[1::2] = [f"slot_{number}" for number in range(len(sealed))]
    parts = list(_translate("".join(pieces), dialect.name))
    margin = ""
    for index in range(1, len(parts), 2):
        if "\n" in parts[index - 1]:
            line = parts[index - 1].rpartition("\n")[2]
            margin = line[: len(line) - len(line.lstrip())]
        parts[index] = sealed[int(parts[index])].replace("\n", "\n" + margin)
    return "".join(parts)


def _indent(sql: str) -> str:
    return "  " + sql.replace("\n", "\n  ")


def _comment(text: str) -> str:
    return "".join(f"-- {line.strip()}\n" for line in text.splitlines() if line.strip())


class Statement:
    """Collects a template's named steps, and ends them with the final SELECT."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.steps: dict[str, tuple[str, str]] = {}
        self._is_nested = False

    def step(self, name: str, comment: str = "", *, caller: Callable[[], str]) -> str:
        self.steps[name] = _comment(comment), transpile(caller(), self.dialect)
        return ""

    def nest(self) -> None:
        """Write each step as a subquery where it is read, instead of under WITH."""
        self._is_nested = True

    def result(self, order: Sequence[str] = (), *, into: str | None = None, caller: Callable[[], str]) -> str:
        sql = transpile(caller(), self.dialect)
        if order and not into:
            nulls = " NULLS FIRST" if self.dialect.name == "duckdb" else ""
            sql += "\n" + self.dialect.native["sorted"].format(", ".join(key + nulls for key in order))
        if into:
            sql = f"INSERT INTO {into}\n{sql}"
        if self._is_nested:
            return _NESTING_NOTE + self._nested(sql)
        steps = (f"{comment}{name} AS (\n{_indent(body)}\n)" for name, (comment, body) in self.steps.items())
        return "WITH\n" + ",\n\n".join(steps) + "\n\n" + sql if self.steps else sql

    def _nested(self, sql: str) -> str:
        """A user's text cannot start a line here, since its line breaks are still hidden."""

        def subquery(found: re.Match[str]) -> str:
            comment, body = self.steps[found[1]]
            return f"FROM (\n{comment}{self._nested(body)}\n) AS {found[1]}"

        return re.sub(rf"^ *FROM ({'|'.join(self.steps)})$", subquery, sql, flags=re.MULTILINE)


@cache
def _environment(name: str) -> Environment:
    dialect = DIALECTS[name]

    def native(construct: str, *arguments: object) -> str:
        return seal(dialect.native[construct].format(*(transpile(str(part), dialect) for part in arguments)))

    def array(items: str) -> str:
        return f"[{items}]" if name == "duckdb" else f"array({items})"

    def literals(values: Iterable[Literal]) -> str:
        typed = ("CAST(NULL AS DOUBLE)" if value is None else dialect.literal(value) for value in values)
        return verbatim(", ".join(typed))

    def lookup(values: list[Literal], index: str = "feature_index") -> str:
        """The value for each feature."""
        if len(set(values)) == 1:
            return literal(values[0])
        return native("item", seal(array(literals(values).strip(SEAL))), index)

    def per_bin(rows: list[list[Literal]], index: str = "bin") -> str:
        """The value for each feature's bins, one feature a line."""
        lines = ",\n".join("  " + array(literals(row).strip(SEAL)) for row in rows)
        return native("item", native("item", seal(array(f"\n{lines}\n")), "feature_index"), index)

    def literal(value: Literal) -> str:
        return verbatim(dialect.literal(value))

    def union_all(queries: Iterable[str]) -> str:
        return seal("\nUNION ALL\n".join(transpile(query, dialect) for query in queries))

    environment = Environment(
        loader=PackageLoader("psi_sql.templates", ""),
        bytecode_cache=FileSystemBytecodeCache(pattern=f"psi_sql_{name}_%s.cache"),  # Compiling takes 0.1 s.
        undefined=StrictUndefined,
        auto_reload=False,
        optimized=False,
        extensions=["jinja2.ext.do"],
    )
    environment.globals.update(
        native=native,
        infinity=float("inf"),
        NUMBER=values.NUMBER,
        ZERO_PADDED=values.ZERO_PADDED,
        BLANKS=values.BLANKS,
        LONGEST_DAYS=periods.LONGEST_DAYS,
        MONTH_NAMES=periods.MONTH_NAMES,
        TIME_OF_DAY=periods.TIME_OF_DAY,
        ZONED_TIME=periods.ZONED_TIME,
    )
    environment.filters.update(
        identifier=lambda text: verbatim(dialect.identifier(text)),
        literal=literal,
        literals=literals,
        per_bin=per_bin,
        verbatim=verbatim,
        lookup=lookup,
        expression=lambda sql: seal(transpile(sql, dialect)),
        union_all=union_all,
        subquery=lambda sealed: seal(f"(\n{_indent(sealed.strip(SEAL))}\n)"),
    )
    return environment


def statement(template: str, macro: str, dialect: Dialect, *, reads: str = "", title: str = "", **inputs: Any) -> str:
    """Render a macro that builds a whole statement. `reads` is the table that no step may hide."""
    query = Statement(dialect)
    sql = _macro(template, macro, dialect)(query, **inputs).strip()
    if hidden := [name for name in query.steps if dialect.identifier(name) == reads.lower()]:
        raise SpecError(f"The table {hidden[0]} shares its name with a step of the query. Name its database too.")
    return (_comment(title) + sql).replace(KEPT_NEWLINE, "\n")


def expression(template: str, macro: str, dialect: Dialect, **inputs: Any) -> str:
    """Render a macro that builds one expression."""
    return transpile(_macro(template, macro, dialect)(**inputs), dialect).replace(KEPT_NEWLINE, "\n")


def _macro(template: str, name: str, dialect: Dialect) -> Callable[..., str]:
    macro: Callable[..., str] = getattr(_environment(dialect.name).get_template(f"{template}.sql.j2").module, name)
    return macro
