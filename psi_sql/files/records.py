"""Read JSON Lines, or one JSON array of objects."""

import re
from pathlib import Path

import duckdb

from psi_sql.errors import DataError
from psi_sql.files.columns import Points
from psi_sql.files.locate import literal_pattern
from psi_sql.files.part import HEAD_ROWS, Part
from psi_sql.files.request import Request
from psi_sql.sql.dialects import DUCKDB


def read_records(path: Path, source: str, request: Request) -> Part | None:
    """Read the UTF-8 file `path`. Keys come from every object, since writers leave out those whose value is null."""
    with path.open(encoding="utf-8") as stream:
        layout = "array" if stream.read(4096).lstrip().startswith("[") else "newline_delimited"
    arguments = f"{DUCKDB.literal(literal_pattern(path))}, format = '{layout}', compression = 'uncompressed'"
    objects = f"read_json_objects({arguments}, hive_partitioning = false)"
    try:
        found = request.run(f"""
            SELECT keys, any_value(kind) FROM (
              SELECT json_keys(json) AS keys, starts_with(json, '{{') AS kind, row_number() OVER () AS place
              FROM {objects}
            ) GROUP BY keys, kind ORDER BY min(place)""")
    except duckdb.InvalidInputException as error:
        if "UTF-8" in str(error):
            raise UnicodeError(str(error)) from error
        line = re.search(r"in line (\d+)", str(error))
        where = f" near line {line[1]}" if line else ""
        raise DataError(f"{source} is not valid JSON{where}. Write one whole object on each line.") from error
    if not all(is_object for _, is_object in found):
        raise DataError(f"{source} holds values that are not objects. Write one object for each row.")
    header = list(dict.fromkeys(key for keys, _ in found for key in keys))
    if not header:
        return None
    pointers = ", ".join(DUCKDB.literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in header)
    cells = ", ".join(f"cells[{place + 1}] AS c{place}" for place in range(len(header)))
    sql = f"SELECT {cells} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells FROM {objects})"
    sample = [[cell or "" for cell in row] for row in request.run(f"{sql} LIMIT {HEAD_ROWS}")]
    if len(sample) == 1 and all(cell.startswith(("{", "[")) for cell in sample[0]):
        raise DataError(f"{source} is one nested JSON object. Write one object for each row, as orient='records' does.")
    return Part(sql, header, sample, Points.DECIMAL)
