"""Imports fairseq into a program that did not ask for its log."""

from __future__ import annotations

import logging


def import_fairseq() -> None:
    """As it is imported, fairseq sends all of the program's log to the terminal, unless that already has a handler."""
    logging.root.addHandler(placeholder := logging.NullHandler())
    try:
        import fairseq  # noqa: F401
    finally:
        logging.root.removeHandler(placeholder)
