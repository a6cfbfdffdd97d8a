"""Writes the unlabelled sentences that are most worth labelling, as rows of a run's training file."""

from __future__ import annotations

import logging
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import extension
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.progress import progress
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.picking import by_worth, plain_words
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.corpus import Corpus, Writer
from fairseq_compgen.formats.output import writer_for
from fairseq_compgen.formats.readers import open_corpus, read_sentences
from fairseq_compgen.formats.tables import TABS
from fairseq_compgen.pipeline.outputs import refuse_inputs
from fairseq_compgen.pipeline.predict import load_parser, prepared_in, weights_of
from fairseq_compgen.pipeline.run_folder import read_record
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.runtime.parser import Parser, error_in, moment

logger = logging.getLogger(__name__)

ROWS = 256
"""How many sentences are parsed at a time."""

_NOT_TEXT = {".xlsx", ".xlsm", ".parquet"}


def suggest(
    run: Path, unlabelled: Path, layout: Layout, count: int, out: Path | None, like: Path | None, now: str | None
) -> None:
    """Without `out` the rows go to standard output."""
    refuse_inputs(Data(str(unlabelled), layout=layout), {"--out": out})
    if out and (out.is_dir() or (out.is_file() and out.stat().st_size)):
        raise CompgenError(f"--out {out} exists, and may hold labels; name a new file")
    when = moment(now)
    trained = prepared_in(weights_of(run)).pairs("train")
    training = open_corpus(like, layout) if like else _training_file(run, trained)
    writer = _writer(out, training)
    sentences = _new_sentences(unlabelled, layout, [*trained, *(training.pairs if training else ())])
    parser = load_parser(run)
    targets, confidences = _guesses(parser, sentences, when)

    entries, left_out = [], []
    for at in by_worth(sentences, confidences):
        entry = writer.entry(sentences[at], targets[at]) if targets[at] else None
        if entry is None:
            left_out.append(sentences[at])
        else:
            entries.append(entry)
        if len(entries) == count:
            break
    if not entries:
        raise CompgenError("the training file's format can hold none of the guesses; pass --out with a .tsv file")
    if left_out:
        logger.warning(
            "warning: the format cannot hold the guess for %d sentences, such as %.200r; label those too",
            len(left_out),
            left_out[0],
        )
    _save(writer, out, entries)
    logger.info(
        "picked %d of %d new sentences. Their targets are the model's guesses, unmarked, and many will be wrong:"
        " correct every row before you add it to the training file",
        len(entries),
        len(sentences),
    )


def _training_file(run: Path, trained: Sequence[Pair]) -> Corpus | None:
    """The file that the run was trained on: where it was then, or else in the current folder."""
    source = read_record(run).source or {"path": prepared_in(run).name, "layout": {}}
    path = Path(source["path"])
    for place in (path, Path(path.name)):
        with suppress(CompgenError):
            corpus = open_corpus(place, Layout(**source["layout"]))
            if not set(trained).isdisjoint(corpus.pairs):
                return corpus
    logger.warning(
        "warning: cannot find the training file %s, so the rows are plain pairs. Pass --like FILE for its format", path
    )
    return None


def _writer(out: Path | None, training: Corpus | None) -> Writer:
    """The training file's form, unless the extension of `out` names another format. Parallel text gives a TSV."""
    if training is None or not training.endings:
        return writer_for(out or Path())
    if out is None and not _NOT_TEXT.isdisjoint(training.endings):
        raise CompgenError(f"the training file is not text, so pass --out FILE{min(training.endings)}")
    return writer_for(out or Path(), training, None if out and extension(out) in TABS else "input")


def _new_sentences(path: Path, layout: Layout, labelled: Iterable[Pair]) -> list[str]:
    """Each sentence that has words and no label yet, once."""
    known = {(), *(plain_words(" ".join(pair.source)) for pair in labelled)}
    new, errors = [], []
    for where, sentence, unread in read_sentences(path, layout):
        if error := unread or error_in(sentence):
            errors.append(f"{where}: {error}")
        elif (words := plain_words(sentence)) not in known:
            known.add(words)
            new.append(sentence.strip())
    if errors:
        logger.warning("warning: left out %d rows that cannot be read, such as %s", len(errors), errors[0])
    if not new:
        raise CompgenError(f"{path} has no sentence that training lacks")
    return new


def _guesses(parser: Parser, sentences: list[str], now: datetime) -> tuple[list[str], list[float]]:
    targets, confidences, rows = [], [], iter(progress(sentences, "predicting"))
    while batch := list(islice(rows, ROWS)):
        for answer in parser.parse(batch, now):
            targets.append(answer.target)
            confidences.append(answer.confidence)
    return targets, confidences


def _save(writer: Writer, out: Path | None, entries: list[Any]) -> None:
    if out:
        writer.save(out, entries)
        return
    with tempfile.TemporaryDirectory() as folder:
        writer.save(draft := Path(folder, "rows"), entries)
        sys.stdout.buffer.write(draft.read_bytes())
        sys.stdout.flush()
