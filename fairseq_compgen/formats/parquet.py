"""Reads and writes Parquet files, with pyarrow."""

from __future__ import annotations

from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import MAX_BYTES, too_large, write_bytes
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.corpus import File, Record, Records
from fairseq_compgen.formats.json_text import as_json, as_python
from fairseq_compgen.formats.tables import Header
from fairseq_compgen.formats.tools import name_of, required_arguments


def read_parquet(file: File) -> Records | None:
    if file.ending != ".parquet" and not (file.content.startswith(b"PAR1") and file.content.endswith(b"PAR1")):
        return None
    import pyarrow as pa
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pa.BufferReader(file.content))
        if sum(stored.metadata.row_group(at).total_byte_size for at in range(stored.num_row_groups)) > MAX_BYTES:
            raise too_large(str(file.path))
        table = stored.read(use_threads=False)
        placed = [(f"{file.path}, row {number}", row) for number, row in enumerate(table.to_pylist(), 1)]
    except (pa.ArrowException, OSError, ValueError) as error:
        raise CompgenError(f"{file.path}: this is not a Parquet file ({error})") from None
    schema = pa.schema([field.with_nullable(True) for field in table.schema], table.schema.metadata)
    rows = [(where, unpadded(as_json(row, where))) for where, row in placed]
    return Records(file, rows, lambda: lambda path, new: save_parquet(path, new, schema))


def unpadded(row: Record) -> Record:
    """Drops the nulls inside a row's objects, because Arrow gives every object the keys of all the others.

    An argument that its tool requires was there before, so its null stays.
    """
    required = required_arguments(row)

    def bare(value: Any, kept: Container[str] = ()) -> Any:
        if not isinstance(value, dict):
            return list(map(bare, value)) if isinstance(value, list) else value
        own = required.get(name_of(value), ())
        return {key: bare(inner, own) for key, inner in value.items() if inner is not None or key in kept}

    return bare(row, row)


def save_parquet(path: Path, records: Iterable[Record], schema: Any = None) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    rows = list(map(as_python, records))
    keys = schema.names if schema else Header.of(rows).keys
    try:
        table = pa.table({key: [row.get(key) for row in rows] for key in keys}, schema=schema)
        parquet.write_table(table, content := pa.BufferOutputStream())
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise CompgenError(f"{path}: Parquet cannot hold these rows ({error}); name the file .jsonl") from None
    write_bytes(path, content.getvalue().to_pybytes(), may_zip=True)
