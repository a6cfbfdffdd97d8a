"""Opens a file of pairs, whichever format it has. The two tables here are the only places that detect one."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.sentences import Sentence, sentence_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.chat import read_chat
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.conll import read_conll
from fairseq_compgen.formats.corpus import Corpus, File, Records
from fairseq_compgen.formats.inline import read_inline, read_marked_sentences
from fairseq_compgen.formats.json_files import read_json
from fairseq_compgen.formats.keyed import read_keyed
from fairseq_compgen.formats.lenient import LenientFile, each_row, sentences_of
from fairseq_compgen.formats.marked import read_marked
from fairseq_compgen.formats.parallel import parallel_files, read_parallel
from fairseq_compgen.formats.parquet import read_parquet
from fairseq_compgen.formats.rasa import folder_files, read_folder, read_rasa
from fairseq_compgen.formats.rasa_json import read_offsets
from fairseq_compgen.formats.snips import read_snips
from fairseq_compgen.formats.tables import read_delimited
from fairseq_compgen.formats.tagged import read_tagged
from fairseq_compgen.formats.workbooks import read_workbook

UNSAID = Layout()

FORMATS: tuple[Callable[[File], Corpus | Records | None], ...] = (
    read_folder,
    read_parallel,
    read_workbook,
    read_parquet,
    read_snips,
    read_json,
    read_rasa,
    read_marked,
    read_conll,
    read_marked_sentences,
    read_delimited,
)
"""Each returns None for a file that is not of its format. The first that does not is the file's reader."""

KINDS_OF_ROW: tuple[Callable[[Records], Corpus | None], ...] = (read_chat, read_tagged, read_offsets, read_inline)
"""The same for records. Those of no such kind have a source and a target under two keys."""


def open_corpus(path: str | os.PathLike[str], layout: Layout = UNSAID) -> Corpus:
    """Reads a file, gzipped or not, or a Rasa folder. Raises CompgenError with the file and line of the first fault."""
    corpus = _corpus(_found(File(Path(path), layout)))
    if not (corpus and corpus.rows):
        raise CompgenError(f"{path}: there are no pairs in this file")
    return corpus


def read_pairs(path: str | os.PathLike[str], layout: Layout = UNSAID) -> list[Pair]:
    return open_corpus(path, layout).pairs


def read_sentences(path: Path, layout: Layout = UNSAID) -> list[Sentence]:
    """Returns a sentence for every row, even an empty or unreadable one. In plain text, every line is a row."""
    file = LenientFile(path, layout, needs_targets=False)
    found = _found(file)
    if found is None:
        return [sentence_of(f"{path}, line {number}", line) for number, line in enumerate(file.lines, 1)]
    return file.with_refused(each_row(found, pairs_among) if isinstance(found, Records) else sentences_of(found))


def files_of(path: Path, layout: Layout = UNSAID) -> tuple[Path, ...]:
    """Returns the files that `open_corpus` may read."""
    return folder_files(path) if path.is_dir() else parallel_files(path, layout) or (path,)


def pairs_among(records: Records) -> Corpus:
    return next(filter(None, (read(records) for read in KINDS_OF_ROW)), None) or read_keyed(records)


def _found(file: File) -> Corpus | Records | None:
    return next(filter(None, (read(file) for read in FORMATS)), None)


def _corpus(found: Corpus | Records | None) -> Corpus | None:
    if isinstance(found, Records):
        return pairs_among(found) if found.rows else None
    return found
