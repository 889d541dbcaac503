"""Write the `read_parquet` call for a set of files, having checked that their columns agree."""

import os
import re
from pathlib import Path

from psi_sql.errors import DataError, listing
from psi_sql.files.locate import DataFile, is_whole, literal_pattern, partition_of
from psi_sql.files.request import Request
from psi_sql.sql.dialects import DUCKDB

# Types that DuckDB merges without moving a value. FLOAT is absent: 0.1 widened to DOUBLE is no longer 0.1.
MERGEABLE = (
    re.compile(r"U?(TINY|SMALL|BIG)INT|U?INTEGER|DOUBLE|DECIMAL\(\d+,\d+\)"),
    re.compile(r"U?(TINY|SMALL)INT|FLOAT"),
    re.compile(r"DATE|TIMESTAMP(_[MN]?S)?"),
)


def parquet_call(files: list[DataFile], request: Request) -> str:
    paths = _paths(files, request)
    schemas = _schemas(files, paths, request)
    arguments = [paths, *_partitioning(files, schemas, request)]
    if len(schemas) > 1:  # Otherwise DuckDB casts every file to the first one's types, and rounds to do it.
        _check_agreement(schemas, request)
        arguments.append("union_by_name = true")
    return f"read_parquet({', '.join(arguments)})"


def _paths(files: list[DataFile], request: Request) -> str:
    """Name the files by one pattern if there is one that matches just them, and else one by one."""
    paths = [file.path for file in files]
    if len(paths) == 1:
        return DUCKDB.literal(literal_pattern(paths[0]))
    root = Path(os.path.commonpath(paths))
    folders = "*/" * (len(paths[0].relative_to(root).parts) - 1)
    for name in (f"*{paths[0].suffix}", "[!._]*"):
        pattern = DUCKDB.literal(f"{literal_pattern(root)}/{folders}{name}")
        if {Path(match) for (match,) in request.run(f"FROM glob({pattern})")} == set(paths):
            return pattern
    return f"[{', '.join(DUCKDB.literal(literal_pattern(path)) for path in paths)}]"


def _schemas(files: list[DataFile], paths: str, request: Request) -> dict[str, dict[str, str]]:
    """Return the column types of one file for each different schema."""
    examples = [str(files[0].path)]
    if len(files) > 1:
        rows = request.run(f"""
            SELECT min(file_name) FROM (
              SELECT
                file_name,
                bit_xor(hash(column_id, name, type, converted_type, logical_type, scale, precision)) AS shape
              FROM parquet_schema({paths}) WHERE column_id > 0 GROUP BY file_name
            ) GROUP BY shape ORDER BY 1""")
        examples = [example for (example,) in rows]
    schemas = {}
    spellings: dict[str, str] = {}  # DuckDB matches names in any letter case.
    for example in examples:
        call = f"read_parquet({DUCKDB.literal(literal_pattern(Path(example)))}, hive_partitioning = false)"
        rows = request.run(f"DESCRIBE FROM {call}")
        schemas[example] = {spellings.setdefault(name.lower(), name): kind for name, kind, *_ in rows}
    return schemas


def _partitioning(files: list[DataFile], schemas: dict[str, dict[str, str]], request: Request) -> list[str]:
    keys = files[0].partition
    stored = [{column.lower() for column in schema} for schema in schemas.values()]
    if all(key.lower() in columns for key in keys for columns in stored):
        return ["hive_partitioning = false"]
    partitions = [partition_of(file.path.parent.parts) for file in files]  # DuckDB reads the whole path.
    types = []
    for key in partitions[0]:
        if key not in keys and any(key.lower() in columns for columns in stored) and request.wanted(key):
            raise DataError(f"A folder '{key}=…' above {request.path} would replace the column {key!r}. Rename it.")
        number = is_whole(partition[key] for partition in partitions) and not request.keeps_text(key)
        types.append(f"{DUCKDB.literal(key)}: '{'BIGINT' if number else 'VARCHAR'}'")
    return ["hive_partitioning = true", f"hive_types = {{{', '.join(types)}}}"]


def _check_agreement(schemas: dict[str, dict[str, str]], request: Request) -> None:
    columns = list(filter(request.wanted, dict.fromkeys(column for schema in schemas.values() for column in schema)))
    for column in columns:
        types = {schema[column]: path for path, schema in schemas.items() if schema.get(column, '"NULL"') != '"NULL"'}
        if len(types) > 1 and not any(all(map(family.fullmatch, types)) for family in MERGEABLE):
            found = " but ".join(f"{kind} in {path}" for kind, path in types.items())
            raise DataError(f"Column {column!r} is {found}. Write the files with one type, or --exclude the column.")
    for path, schema in schemas.items():
        if absent := [column for column in columns if column not in schema]:
            request.warnings.append(f"Files such as {path} lack {listing(absent)}, which count as missing there.")
