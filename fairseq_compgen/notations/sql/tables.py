"""Reads the tables of a `--schema` file."""

from __future__ import annotations

import contextlib
import re
import sqlite3
from pathlib import Path

from fairseq_compgen.core.files import decoded_lines
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations.sql.syntax import DIALECTS

Tables = dict[str, dict[str, str]]

_SQLITE = b"SQLite format 3\0"
_CREATE = re.compile(r"\bCREATE\s+(?:\w+\s+){0,2}?TABLE\b", re.I)
_COMMENT_OR_STRING = re.compile(r"('(?:[^'\\]|\\.)*')|--[^\n]*|/\*.*?\*/", re.S)


def read_tables(path: Path) -> Tables:
    """Reads each table's columns with their types, from a SQLite file or from CREATE TABLE statements."""
    try:
        with path.open("rb") as file:
            is_database = file.read(len(_SQLITE)) == _SQLITE
        tables = _of_database(path) if is_database else _of_statements(path)
    except OSError as error:
        raise CompgenError(f"{path}: cannot read the schema: {error.strerror}") from None
    except sqlite3.Error as error:
        raise CompgenError(f"{path}: cannot read the SQLite database: {error}") from None
    if not tables:
        raise CompgenError(f"{path}: found no tables; a schema for SQL is a SQLite file or CREATE TABLE statements")
    return tables


def _of_database(path: Path) -> Tables:
    with contextlib.closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").fetchall()
        return {
            name: dict(database.execute("SELECT name, type FROM pragma_table_info(?)", (name,)))
            for (name,) in names
            if not name.startswith("sqlite_")
        }


def _of_statements(path: Path) -> Tables:
    """Reads the CREATE TABLE statements of a dump, and skips all others."""
    text = "\n".join(decoded_lines(path.read_bytes(), str(path)))
    text = _COMMENT_OR_STRING.sub(lambda found: ("''" if found[1] else " ") + "\n" * found[0].count("\n"), text)
    tables = {}
    for found in _CREATE.finditer(text):
        table = _table(_up_to_closing_bracket(text, found.start()))
        if table is None:
            line = text.count("\n", 0, found.start()) + 1
            raise CompgenError(f"{path}, line {line}: cannot read this CREATE TABLE statement")
        tables[table[0]] = table[1]
    return tables


def _up_to_closing_bracket(text: str, start: int) -> str:
    depth = 0
    for mark in re.compile(r"[();]").finditer(text, start):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not depth or mark[0] == ";":
            return text[start : mark.end()]
    return text[start:]


def _table(statement: str) -> tuple[str, dict[str, str]] | None:
    import sqlglot
    from sqlglot import exp

    # MySQL goes first, since the others take its `KEY name (column)` for a column.
    for dialect in sorted(DIALECTS, key=lambda name: name != "mysql"):
        try:
            schema = sqlglot.parse_one(statement, read=dialect).this
        except sqlglot.errors.SqlglotError:
            continue
        if isinstance(schema, exp.Table):  # CREATE TABLE … AS SELECT
            return schema.name, {}
        if isinstance(schema, exp.Schema):
            columns = (one for one in schema.expressions if isinstance(one, (exp.ColumnDef, exp.Identifier)))
            return schema.this.name, {one.name: kind.sql() if (kind := one.args.get("kind")) else "" for one in columns}
    return None
