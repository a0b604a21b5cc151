"""Excel and OpenDocument workbooks. calamine reads a sheet, which then takes the path of a CSV file."""

import csv
import zipfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from cperceptron._support.extras import require
from cperceptron.table.messages import listing, quoted
from cperceptron.table.read import delimited
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import Table

MAX_BYTES = 500 * 2**20  # unpacked; calamine holds a whole sheet in memory


def read(path: Path, folder: Path, options: ReadOptions, hints: Hints, notes: list[str]) -> Table:
    calamine = require("python_calamine", "cli")
    options = replace(options, separator=",", quotes=True)
    try:
        if (size := _unpacked_size(path)) > MAX_BYTES:
            raise ValueError(
                f"this unpacks to {size / 2**20:,.0f} MB, and the limit for a workbook is "
                f"{MAX_BYTES // 2**20} MB; save the table as CSV"
            )
        with path.open("rb") as file:  # given a path, calamine would go by its suffix
            sheet = _sheet(calamine.CalamineWorkbook.from_filelike(file), calamine, options.sheet, notes)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"this is not a readable workbook ({error}); if it is an archive, unpack it"
        ) from None
    with (folder / "sheet").open("w", encoding="utf-8", newline="") as copy:
        writer, pointed = csv.writer(copy), set[int]()
        for row in sheet.iter_rows(preserve_errors=True):
            pointed.update(at for at, cell in enumerate(row) if isinstance(cell, float) and cell % 1)
            writer.writerow([_text(cell, options.decimal or ".") for cell in row])
    return delimited.read(folder / "sheet", folder / "spaced", options, hints, notes, pointed)


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):  # as .xls is not
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(part.file_size for part in archive.infolist())


def _sheet(book: Any, calamine: Any, name: str | None, notes: list[str]) -> Any:
    """The sheet of that name, or else the first that is visible and not empty."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if name is not None and name not in (sheet.name for sheet in sheets):
        raise ValueError(f"`sheet`: there is no sheet {quoted(name)}; the workbook has {listing(visible)}")
    for candidate in visible if name is None else [name]:
        sheet = book.get_sheet_by_name(candidate, load_merged_cells=False)
        if sheet.height:
            if name is None and len(visible) > 1:
                notes.append(f"of the sheets {listing(visible)}, {quoted(candidate)} was read; see `sheet`")
            return sheet
    raise ValueError("the workbook is empty" if name is None else f"the sheet {quoted(name)} is empty")


def _text(cell: Any, decimal: str) -> str:
    """A cell as a spreadsheet exports it, but with a number's every digit and dates in ISO form."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours}{str(rest)[1:]}"  # such as 30:05:00
    return str(getattr(cell, "value", cell))  # an error's value is its text, such as #DIV/0!
