"""Settles how a user's targets are read, and tells the user of the rows that cannot be."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains import CLASSES
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.corpus import Corpus
from fairseq_compgen.formats.schemas import read_schema
from fairseq_compgen.formats.values import read_values
from fairseq_compgen.notations import AUTO, detect
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.own import OwnForm
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.notations.sql.lexemes import too_deep
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.stored.classes import notation_of_classes

logger = logging.getLogger(__name__)

NAMED = 10
"""Rows that do not parse are named one by one up to this many."""


def choose_notation(data: Data, train: Sequence[Pair]) -> str:
    """Returns the notation's title. A stored class file may be in the tokens of one notation, and then decides."""
    if data.notation != AUTO:
        return data.notation
    has_class_file = data.classes and data.classes not in CLASSES
    title = (has_class_file and notation_of_classes(Path(str(data.classes)), train)) or detect(train)
    logger.info("the targets are read as --notation %s", title)
    return title


def guide_for(data: Data, corpus: Corpus | None) -> Guide:
    """Joins the training file's own tools and values with those of --schema, which win, and of --values."""
    own, given = corpus.guide() if corpus else Guide(), read_schema(data.schema) if data.schema else Guide()
    values = own.values + (read_values(data.values) if data.values else ())
    return Guide(own.tools | given.tools, given.tables, values, own.databases, data.now)


def check_targets(data: Data, corpus: Corpus | None, train: Sequence[Pair], notation: Notation, guide: Guide) -> None:
    """Warns of each row that the notation cannot parse. Raises if the schema or --notation does not fit at all."""
    if data.schema and notation.title not in (("sql",) if guide.tables else ("json", "python")):
        kind = "tables, which go with sql" if guide.tables else "a JSON Schema, which goes with json or python"
        raise CompgenError(f"--schema {data.schema} holds {kind}, and the notation is {notation.title}")
    if replies := sum(map(notation.is_reply, train)) if isinstance(notation, OwnForm) else 0:
        logger.info("%d of %d targets are plain replies", replies, len(train))
    if isinstance(notation, OwnForm) and notation.read_roles.drifts:
        logger.warning(
            "warning: no one day explains the rows' relative dates, such as `tomorrow`. The model learns them all the"
            " same, but they will count as errors in its score. If the rows are of one day, pass it as --now"
        )
    unparsed = {pair for pair in set(train) if not notation.well_formed(pair)}
    if not unparsed:
        return
    rows = corpus.rows if corpus else [(f"pair {number}", pair) for number, pair in enumerate(train, 1)]
    places = [(where, pair) for where, pair in rows if pair in unparsed]
    if len(places) == len(rows) and data.notation != AUTO:
        where, pair = places[0]
        raise CompgenError(
            f"{where}: this target is not {notation.title}{_cause(pair, notation)}, nor is any other;"
            " leave out --notation"
        )
    for where, pair in places[:NAMED]:
        logger.warning(
            "warning: %s: the target does not parse as %s%s. It is trained on, and never recombined",
            *(where, notation.title, _cause(pair, notation)),
        )
    if len(places) > NAMED:
        rest = ", ".join(where.rpartition(", line ")[2] for where, _ in places[NAMED : 20 * NAMED])
        logger.warning("warning: nor do %d more, from these on: %s", len(places) - NAMED, rest)


def _cause(pair: Pair, notation: Notation) -> str:
    cause = too_deep(" ".join(pair.target)) if notation.title == "sql" else None
    return f" ({cause})" if cause else ""
