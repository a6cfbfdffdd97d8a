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
