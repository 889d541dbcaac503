"""Find the data files that a path names, with the format and the Hive partition of each."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from psi_sql.errors import DataError


class Format(Enum):
    PARQUET = "Parquet"
    DELIMITED = "delimited text"
    JSON = "JSON"
    WORKBOOK = "a workbook"


ENDINGS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), Format.PARQUET),
    **dict.fromkeys((".csv", ".tsv", ".psv", ".tab", ".txt", ".dat"), Format.DELIMITED),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Format.JSON),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), Format.WORKBOOK),
}
UNREAD = {
    b"ORC": "an ORC file. Query its table with --engine, or export it as Parquet",
    b"Obj\x01": "an Avro file. Query its table with --engine, or export it as Parquet",
    b"ARROW1": "an Arrow file. Save it as Parquet",
    b"PK\x03\x04": "a zip archive. Unpack it, or name it .xlsx if it is a workbook",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"BZh9": "compressed with bzip2. Unpack it, or use gzip",
}
WILDCARD = re.compile(r"[*?[]")


@dataclass(frozen=True)
class DataFile:
    path: Path
    format: Format
    gzipped: bool
    partition: dict[str, str | None]


def is_data_path(text: str) -> bool:
    """Tell a file, folder or glob from a table's name.

    >>> [is_data_path(text) for text in ("loans.CSV.gz", "loans/*", "risk.loans")]
    [True, True, False]
    """
    # A table may well be called `risk.tab` or `risk.dat`.
    if _ending(Path(text)) in ENDINGS.keys() - {".tab", ".dat"} or WILDCARD.search(text):
        return True
    return bool(text) and os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (these never raise)


def find(text: str) -> list[DataFile]:
    """Return at least one file. All have the same format and the same partition keys."""
    path = Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111 (links keep their own names)
    if path.is_file():
        root, paths = path.parent, [path]
    elif path.is_dir():
        root, paths = path, list(_walk(path))
    elif path.exists():
        raise DataError(f"{text} is a pipe or a device, which can be read only once. Save it to a file.")
    else:
        root, paths = _expand(path)
        if not paths:
            raise DataError(f"No file matches {text}. Check the path; the current folder is {Path.cwd()}.")
    files = [_inspect(each, root) for each in sorted(set(paths)) if each.stat().st_size]
    if not files:
        raise DataError(f"{text} is empty. Export the data again.")
    first = files[0]
    for file in files:
        if file.format is not first.format:
            raise DataError(
                f"{first.path} is {first.format.value} but {file.path} is {file.format.value}. "
                "Name one kind with a glob, such as 'folder/**/*.parquet'."
            )
        if list(file.partition) != list(first.partition):
            raise DataError(
                f"{first.path} and {file.path} are not partitioned by the same keys. Name one layout with a glob."
            )
    return files


def partition_of(folders: Iterable[str]) -> dict[str, str | None]:
    """Read the `key=value` folders of a path.

    >>> partition_of(["loans", "city=S%C3%A3o Paulo", "dt=__HIVE_DEFAULT_PARTITION__"])
    {'city': 'São Paulo', 'dt': None}
    """
    pairs = (folder.split("=") for folder in folders if folder.count("=") == 1)
    return {
        unquote(key): None if value in ("__HIVE_DEFAULT_PARTITION__", "NULL") else unquote(value)
        for key, value in pairs
        if key
    }


def is_whole(values: Iterable[str | None]) -> bool:
    """Tell whether partition values are clearly numbers: `07` and `2024.10` are not."""
    return all(value is None or re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) for value in values)


def literal_pattern(path: Path) -> str:
    """Return the pattern that matches only `path`, since DuckDB takes every file name for a glob."""
    return glob.escape(path.as_posix())


def _expand(pattern: Path) -> tuple[Path, list[Path]]:
    root = Path(*takewhile(lambda part: not WILDCARD.search(part), pattern.parts))
    for parent in pattern.parents:  # A folder may have brackets in its own name.
        if len(parent.parts) > len(root.parts) and parent.is_dir():
            root = parent
    paths: list[Path] = []
    for match in glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True):  # noqa: PTH207
        if not any(map(_is_bookkeeping, Path(match).parts)):
            paths += _walk(root / match) if (root / match).is_dir() else [root / match]
    return root, paths


def _walk(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not _is_bookkeeping(entry.name):
            if entry.name.endswith(".metadata.json"):
                raise DataError(
                    f"{folder.parent} is an Iceberg table, which keeps deleted rows. Query it with --engine."
                )
            yield from _walk(entry) if entry.is_dir() else [entry]
        elif entry.name in ("_delta_log", ".hoodie"):
            raise DataError(f"{folder} is a Delta or Hudi table, which keeps deleted rows. Query it with --engine.")


def _is_bookkeeping(name: str) -> bool:
    if name.startswith("_"):
        return "=" not in name
    return name.startswith((".", "~$")) or name.lower().endswith(
        (".crc", ".md", "$folder$", "thumbs.db", "desktop.ini")
    )


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _inspect(path: Path, root: Path) -> DataFile:
    with path.open("rb") as stream:
        start = stream.read(16)
    found = ENDINGS.get(_ending(path))
    if found is None:
        for magic, advice in UNREAD.items():
            if start.startswith(magic):
                raise DataError(f"{path} is {advice}.")
        if start.startswith(b"PAR1"):
            found = Format.PARQUET
    if start.startswith(b'{"') and found in (None, Format.DELIMITED):
        found = Format.JSON
    partition = partition_of(path.parent.relative_to(root).parts)
    return DataFile(path, found or Format.DELIMITED, start.startswith(b"\x1f\x8b"), partition)
