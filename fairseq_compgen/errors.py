"""The errors that a user can put right. Commands print them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class CompgenError(Exception):
    """Bad input or settings. The message names the cause, with file and line where there is one."""


class NothingToSubstituteError(CompgenError):
    """No two spans of the training data can be exchanged."""


class NewerFormatError(CompgenError):
    """A later release wrote the file."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Around code that a command calls: ends the program with the message alone."""
    try:
        yield
    except CompgenError as error:
        raise SystemExit(f"error: {error}") from None


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """A full disk or a missing permission is the user's to put right, like any other bad input."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CompgenError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
