"""What differs between engines: quoting, the constructs that sqlglot gets wrong, and the fastest query shape."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from psi_sql.errors import SpecError, suggest

Literal = str | float | bool | None

_NAME_PART = re.compile(r'`((?:[^`]|``)+)`|"((?:[^"]|"")+)"|([^.]+)')
# Clients split statements at ";" and substitute "${x}", and schedulers render "{{ x }}", even inside quotes.
_HIVE_UNSAFE = re.compile(r"[\x00-\x1f'\";\\`]|[$](?!\Z)|[{](?=[{%#])")


@dataclass(frozen=True)
class Dialect:
    """The one layer through which every name and value reaches SQL."""

    name: str
    native: Mapping[str, str]
    """Constructs written in the engine's own words, as format strings."""
    branch_tests: int | None
    """The comparisons that one UNION ALL branch should hold. None means that one scan reads every feature."""
    chain: int
    """The most cuts that a tuned query tries in turn. It halves any longer list first."""
    pack: int
    """The most features whose bins are worth packing into one number."""
    copies_steps: bool = False
    """Whether the planner keeps, for each step of a WITH, a copy of the plan of all the steps that it reads."""

    def identifier(self, name: str) -> str:
        """Quote a column's name, or one part of a table's."""
        if self.name == "duckdb":
            return '"' + name.replace('"', '""') + '"'
        quoted = "`" + name.replace("`", "``") + "`"
        if self.name == "spark" and "${" in name:  # Spark drops an unknown variable, and only a literal can hide it.
            return f"IDENTIFIER({self.literal(quoted)})"
        return quoted

    def table(self, name: str, *, ending: str = "") -> str:
        """Quote a dotted table name. A part that holds a dot is given in backticks or double quotes.

        >>> HIVE.table('risk."loans.old"')
        '`risk`.`loans.old`'
        """
        *place, last = table_parts(name)
        return ".".join(map(self.identifier, [*place, last + ending]))

    def literal(self, value: Literal) -> str:
        r"""Write a value so that the engine reads back exactly that value.

        >>> print(HIVE.literal("it's"), DUCKDB.literal("it's"), HIVE.literal(0.1), HIVE.literal(1e-6))
        'it\047s' 'it''s' 0.1E0 1E-06
        """
        if value is None:
            return "NULL"
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, int):
            return str(value)
        if isinstance(value, float):
            if math.isinf(value):
                return f"CAST('{'-' if value < 0 else ''}Infinity' AS DOUBLE)"
            text = repr(value).upper().removesuffix(".0")
            return text if "E" in text else text + "E0"  # Without an exponent it would be a DECIMAL.
        if self.name == "duckdb":
            quoted = "'" + value.replace("'", "''") + "'"
            return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else quoted
        return "'" + _HIVE_UNSAFE.sub(lambda match: f"\\{ord(match[0]):03o}", value) + "'"


def table_parts(name: str) -> list[str]:
    """Split a dotted table name into its unquoted parts."""
    parts = [a.replace("``", "`") or b.replace('""', '"') or bare for a, b, bare in _NAME_PART.findall(name)]
    if not parts:
        raise SpecError(f"{name!r} is not a table name. Give one such as risk.loans.")
    return parts


HIVE = Dialect(
    name="hive",
    branch_tests=None,
    chain=2,
    pack=1,
    native={
        "explode": "{0}\nLATERAL VIEW explode({1}) exploded AS {2}",
        "posexplode": "{0}\nLATERAL VIEW posexplode({1}) exploded AS {2}, {3}",
        "count_up": "{0}\nLATERAL VIEW posexplode(split(space({1} - 1), ' ')) counted AS {2}, blank",
        "record": "named_struct('psi', {0}, 'share', {1}, 'bin', {2}, 'rate', {3}, 'reference_rate', {4})",
        "item": "{0}[{1}]",
        "split": "split({0}, {1})",
        "quotient": "({0} DIV {1})",
        "hash_bucket": "pmod(hash({0}), 64)",
        # FLOAT arithmetic cannot tell these two integers apart, and Hive has no typeof.
        "is_float": "{0} * 0 + 16777217 = 16777216",
        "casts_exactly": "CAST({0} AS STRING) RLIKE '^(TRUE|FALSE|-?[0-9]+[.][0-9]+(E-?[0-9]+)?)$'",
        "decimal_to_double": "CAST({0} AS DOUBLE)",
        "utc_date": "CAST({0} AS DATE)",
        "add_days": "date_add({0}, {1})",
        "format_date": "date_format({0}, {1})",
        "day": "{0}",
        "week": "date_sub(next_day({0}, 'MO'), 7)",
        "month": "trunc({0}, 'MM')",
        "quarter": "add_months(trunc({0}, 'MM'), -((month({0}) - 1) % 3))",
        "year": "trunc({0}, 'YY')",
        # One reducer sorts, as for ORDER BY, which strict mode would refuse without a LIMIT.
        # The keys go in a struct, since Hive 2.3 returns wrong values for any sort key that follows a constant one.
        "sorted": "DISTRIBUTE BY 'all'\nSORT BY struct({0})",
        "create": "CREATE TABLE {0} ({1}) COMMENT {2} STORED AS PARQUET",
        "overwrite": "INSERT OVERWRITE TABLE {0} SELECT * FROM {1}",
        "rename": "ALTER TABLE {0} RENAME TO {1}",
    },
)

SPARK = replace(
    HIVE,
    name="spark",
    branch_tests=136,  # The JVM will not compile a method of over 8,000 bytes, and then runs ten times slower.
    chain=10,  # Compiled code pays for the branches that it guesses wrong, and a chain has only one.
    pack=3,
    copies_steps=True,
    native={
        **HIVE.native,
        "spread": "explode({0})",
        "is_float": "typeof({0}) = 'float'",
        "casts_exactly": "typeof({0}) <> 'string'",
        "refresh": "REFRESH TABLE {0}",  # A session remembers a table's files, which another may have replaced.
        "sorted": "ORDER BY {0}",
    },
)

DUCKDB = Dialect(
    name="duckdb",
    branch_tests=0,
    chain=2,
    pack=3,
    native={
        "explode": "(SELECT *, unnest({1}) AS {2} FROM {0}) AS exploded",
        "posexplode": "(SELECT *, unnest(range({4})) AS {2}, unnest({1}) AS {3} FROM {0}) AS exploded",
        "count_up": "(SELECT *, unnest(range({1})) AS {2} FROM {0}) AS counted",
        "record": "struct_pack(psi := {0}, share := {1}, bin := {2}, rate := {3}, reference_rate := {4})",
        "spread": "unnest({0})",
        "look_up": "{2}[list_position([{1}], {0})]",
        "item": "({0})[{1} + 1]",
        "split": "string_split({0}, {1})",
        "quotient": "({0} // {1})",
        "hash_bucket": "hash({0}) % 64",
        "is_float": "typeof({0}) = 'FLOAT'",
        "casts_exactly": "typeof({0}) IN ('DOUBLE', 'FLOAT', 'BIGINT', 'INTEGER', 'BOOLEAN')",
        # A direct cast of a wide DECIMAL can miss the nearest DOUBLE, and so cross a cut.
        "decimal_to_double": "CAST(CAST({0} AS TEXT) AS DOUBLE)",
        "utc_date": "CAST(make_timestamp(epoch_us({0})) AS DATE)",
        "add_days": "({0} + {1})",
        "format_date": "strftime({0}, {1})",
        "day": "{0}",
        **{grain: f"CAST(date_trunc('{grain}', {{0}}) AS DATE)" for grain in ("week", "month", "quarter", "year")},
        "sorted": "ORDER BY {0}",
        "create": "BEGIN; CREATE TABLE {0} ({1}); COMMENT ON TABLE {0} IS {2}; COMMIT",
        "overwrite": "BEGIN; DELETE FROM {0}; INSERT INTO {0} SELECT * FROM {1}; COMMIT",
        "rename": "ALTER TABLE {0} RENAME TO {2}",
    },
)

DIALECTS = {dialect.name: dialect for dialect in (HIVE, SPARK, DUCKDB)}


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise SpecError(f"Unknown dialect {name!r}. {suggest(name, DIALECTS)}")
    return DIALECTS[name]
