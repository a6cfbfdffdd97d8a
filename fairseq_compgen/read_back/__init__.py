"""The checks that are trained on the user's rows, on a pre-trained encoder: the reader, and the judge of fluency."""

from collections.abc import Iterator
from contextlib import contextmanager

from fairseq_compgen.errors import CompgenError


@contextmanager
def needing_encoder() -> Iterator[None]:
    """Adds to an error about the encoder why it is needed, and how to do without it."""
    try:
        yield
    except (CompgenError, SystemExit) as error:  # a model reports bad input by exiting, for fairseq's commands
        cause = str(error).removeprefix("error: ")
        raise CompgenError(f"{cause}. An encoder reads the new pairs back; --no-read-back does without") from None
