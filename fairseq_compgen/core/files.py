"""Reads files with clear errors, and writes them atomically."""

from __future__ import annotations

import gzip
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from fairseq_compgen.errors import CompgenError, NewerFormatError

MAX_BYTES = 2**30
"""The most that a file may hold, once it is unpacked."""

WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def plain_or_gzipped(path: Path) -> Path:
    """`path`, or `path.gz` if only that exists."""
    gzipped = path.with_name(f"{path.name}.gz")
    return gzipped if gzipped.exists() and not path.exists() else path


def read_bytes(path: Path, limited: bool = True) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    try:
        if limited and path.stat().st_size > MAX_BYTES:
            raise too_large(str(path))
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            parts = []
            while part := file.read(2**22):
                parts.append(part)
                if limited and sum(map(len, parts)) > MAX_BYTES:
                    raise too_large(str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise CompgenError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    return b"".join(parts)


def too_large(name: str) -> CompgenError:
    return CompgenError(f"{name} holds more than {MAX_BYTES // 2**20} MiB, which is the limit; use a part of it")


def extension(path: Path) -> str:
    """`.jsonl` for both `a.jsonl` and `a.JSONL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_lines(path: Path) -> list[str]:
    if path.suffix.lower() in WORKBOOKS:
        raise CompgenError(f"{path} is a workbook; export the sheet as CSV in UTF-8")
    return decoded_lines(read_bytes(path), str(path))


def decoded_lines(content: bytes, name: str) -> list[str]:
    lines = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            lines.append(line.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise CompgenError(
                f"{name}, line {number}: this is not UTF-8 text; save the file as UTF-8 (in Excel, CSV UTF-8)"
            ) from None
    return lines


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    """Yields a temporary file, the draft, and then renames it to `path`, which is thus never half-written."""
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout, is written in place
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(path)
    try:
        with writing(path):
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes an OSError name `path` where it would name the draft or, as on a full disk, no file at all."""
    try:
        yield
    except OSError as error:
        if error.filename and ".draft" not in str(error.filename):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write_bytes(path: Path, content: bytes, may_zip: bool = False) -> None:
    """With `may_zip`, the content is gzipped if the name ends in .gz."""
    with _new_file(path) as draft:
        draft.write_bytes(gzip.compress(content, mtime=0) if may_zip and path.suffix.lower() == ".gz" else content)


def write_lines(path: Path, lines: Iterable[object], newline: str = "\n") -> int:
    """Streams the lines to a file, gzipped if its name ends in .gz. Returns their number.

    Half of a surrogate pair, which JSON may spell as `\\ud83d` and UTF-8 cannot hold, is written in that spelling.
    """
    count = 0
    with _new_file(path) as draft, draft.open("wb") as raw:
        zipped = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", fileobj=raw, mtime=0) if zipped else nullcontext(raw) as file:
            for count, line in enumerate(lines, 1):  # noqa: B007
                file.write(f"{line}{newline}".encode(errors="backslashreplace"))
    return count


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a draft folder that becomes `path` once it is complete. `path` must be missing or empty."""
    path = path.resolve()
    draft = _draft_of(path)
    draft.mkdir(parents=True)
    try:
        with writing(path):
            yield draft
            if path == Path.cwd():  # replacing it would leave the user's shell in a folder that is gone
                for entry in list(draft.iterdir()):
                    entry.replace(path / entry.name)
            else:
                if path.is_dir():
                    path.rmdir()  # Windows replaces no folder, not even an empty one
                draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fairseq-compgen"


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.draft")


def check_version(name: str, found: int, known: int) -> None:
    if found > known:
        raise NewerFormatError(
            f"{name} has format version {found}, and this fairseq-compgen reads up to {known}; upgrade it"
        )


@contextmanager
def damaged(path: Path) -> Iterator[None]:
    """Reports an error in parsing one of our own files as damage to that file."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration) as error:
        raise CompgenError(f"{path} is damaged or was not written by fairseq-compgen ({error!r})") from None
