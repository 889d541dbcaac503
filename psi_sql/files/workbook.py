"""Read the largest visible sheet of a workbook."""

from datetime import datetime, time
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from psi_sql.errors import DataError, listing
from psi_sql.files.columns import Points
from psi_sql.files.part import Part, tidy
from psi_sql.files.request import Request


def read_workbook(path: Path, source: str, request: Request) -> Part | None:
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            ]
            loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            sheets = [sheet for sheet in loaded if sheet.start is not None]
            if not sheets:
                return None
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
            if others := [other.name for other in sheets if other is not sheet]:
                request.warnings.append(
                    f"Read sheet {sheet.name!r} of {source}, and left out {listing(map(repr, others))}."
                )
    except CalamineError as error:
        raise DataError(f"Cannot open {source} as a workbook: {error}. Save it again as xlsx or CSV.") from error
    rows = ([_text(cell) for cell in row] for row in sheet.iter_rows())
    return tidy(enumerate(rows, start=1), source, Points.TYPED, request)


def _text(cell: object) -> str:
    """Spell a cell's value, whatever its display format.

    >>> [_text(cell) for cell in (202401.0, 0.135, True, datetime(2024, 1, 31))]
    ['202401', '0.135', 'True', '2024-01-31']
    """
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    if isinstance(cell, float) and 1 < abs(cell) < 1000 and len(str(cell).partition(".")[2]) == 3:
        return f"{cell}0"  # Only a text cell such as 1.234 could mean thousands.
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
