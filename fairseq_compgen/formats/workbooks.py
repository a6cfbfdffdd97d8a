"""Reads and writes Excel workbooks, with openpyxl. Every cell is text."""

from __future__ import annotations

import datetime
import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import MAX_BYTES, too_large, write_bytes
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.cells import Table
from fairseq_compgen.formats.corpus import File, Record, Records
from fairseq_compgen.formats.tables import Header, named_header, table_records, wanted_names

logger = logging.getLogger(__name__)

ENDINGS = (".xlsx", ".xlsm")
UNREAD = (".xls", ".ods", ".numbers")

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_workbook(file: File) -> Records | None:
    """Reads the first sheet whose header names the columns, or else the first that has any cells."""
    if file.ending in UNREAD:
        raise CompgenError(f"{file.path} is a workbook that cannot be read; save it as .xlsx, or as CSV in UTF-8")
    if file.ending not in ENDINGS and not file.content.startswith(b"PK\3\4"):
        return None
    sheets = sheets_of(file)
    headed = [title for title, table in sheets.items() if named_header(file.path, table, wanted_names(file), True)]
    title, *others = headed or sheets
    if others:
        logger.warning("warning: %s: only the sheet %r is read, and not %r", file.path, title, others[0])
    return table_records(
        file, sheets[title], lambda header: lambda path, rows: save_workbook(path, rows, header, title)
    )


def sheets_of(file: File) -> dict[str, Table]:
    """Returns the visible sheets that have any cells, by title. Without any, it returns one that is empty."""
    from openpyxl import load_workbook

    content, tables = io.BytesIO(file.content), {}
    try:
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > MAX_BYTES:
            raise too_large(str(file.path))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            books = (load_workbook(content, read_only=True, data_only=stored) for stored in (True, False))
            for sheets in zip(*(book.worksheets for book in books), strict=True):
                for sheet in sheets:
                    sheet.reset_dimensions()  # some programs state a wrong size
                rows = zip(*(sheet.rows for sheet in sheets), strict=True) if sheet.sheet_state == "visible" else ()
                cells = {number: list(map(_text, *row)) or ["", ""] for number, row in enumerate(rows, 1)}
                tables[sheet.title] = Table.of(cells, "")
    except CompgenError:
        raise
    except Exception as error:  # zipfile, zlib, the XML parser and openpyxl each raise their own kinds
        raise CompgenError(f"{file.path}: this is not an Excel workbook, or it has a password ({error})") from None
    return {title: table for title, table in tables.items() if table.rows} or {"": Table({}, "")}


def _text(stored: Any, typed: Any) -> str:
    """A formula gives its stored value. One that was never computed has none, and gives its own text."""
    from openpyxl.utils.escape import unescape

    cell = typed.value if stored.value is None and stored.data_type == "n" else stored.value
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return "" if cell is None else unescape(str(cell))


def save_workbook(path: Path, records: Iterable[Record], header: Header | None = None, title: str = "pairs") -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    rows, book = list(records), Workbook(write_only=True)
    sheet = book.create_sheet(title)
    for texts in (header or Header.of(rows)).grid(rows):
        cells = [WriteOnlyCell(sheet, _NOT_XML.sub(lambda m: f"_x{ord(m[0]):04X}_", text)) for text in texts]
        for cell in cells:
            cell.data_type = "s"  # or else a text that starts with = would be a formula
        sheet.append(cells)
    book.save(content := io.BytesIO())
    write_bytes(path, content.getvalue(), may_zip=True)
