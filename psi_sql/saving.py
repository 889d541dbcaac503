"""Write a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path

from psi_sql.errors import DataError


def save(path: str | os.PathLike[str], content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    given = Path(path)
    target = given.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if given.exists() and not given.is_file():  # A pipe or a device, which must not be replaced.
            given.write_bytes(data)
            return
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}. Check the folder and its permissions.") from error
    finally:
        if draft.exists():
            draft.unlink()
