"""The public Python functions. Each is a thin call into the pipeline that the commands use."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from fairseq_compgen.augment.spansub import DEFAULT_DEPTH
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains import DEFAULT_ALIGNER
from fairseq_compgen.errors import CompgenError, explaining_os_errors
from fairseq_compgen.evaluation.lines import UNSURE
from fairseq_compgen.evaluation.result import read_result
from fairseq_compgen.formats import readers
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.objects import corpus_in
from fairseq_compgen.formats.output import entries_of, save_entries, writer_for
from fairseq_compgen.notations import AUTO
from fairseq_compgen.pipeline import settings
from fairseq_compgen.pipeline.augment import draw, written_out
from fairseq_compgen.pipeline.checking import warn_if_unread, with_count
from fairseq_compgen.pipeline.predict import load_parser
from fairseq_compgen.pipeline.settings import USUAL_COUNT, Data, Draws, Pieces
from fairseq_compgen.pipeline.source import read_source
from fairseq_compgen.runtime.parser import Parser, error_in, listed
from fairseq_compgen.spans.loops import SAMPLERS

logger = logging.getLogger(__name__)

File = str | os.PathLike[str]

_FILES = ("root", "alignments", "schema", "values")


def read_pairs(path: File, **layout: Any) -> list[tuple[str, str]]:
    """Returns the (source, target) pairs of any file that the commands read.

    The keywords are `source_column`, `target_column`, `header`, `source_lang` and `target_lang`.
    """
    return _texts(readers.read_pairs(path, _layout(layout, "read_pairs")))


def write_pairs(path: File, pairs: Iterable[Any], *, like: Iterable[Any] | File | None = None) -> int:
    """Writes the format that the extension of `path` names, or else a TSV. Returns how many pairs the file has.

    `like` is a file, or rows held in Python, whose form the new rows take. A file called `path` is replaced at once.
    """
    if _is_file(pairs) and not _is_file(path):  # as json.dump and torch.save take them
        return write_pairs(pairs, path, like=like)  # type: ignore[arg-type]
    rows, model = corpus_in(pairs, Layout(), may_be_empty=True).pairs, None
    if isinstance(like, str | os.PathLike):
        model = readers.open_corpus(like)
        if Path(path).resolve() == Path(like).resolve() and not set(model.pairs) <= set(rows):
            logger.warning("warning: %s is replaced, and loses those of its rows that are not among the pairs", path)
    elif like is not None:
        model = corpus_in(like, Layout())
    writer = writer_for(Path(path), model, "input" if model else None)
    with explaining_os_errors():
        return save_entries(writer, Path(path), entries_of(writer, _texts(rows)))


def spansub(
    pairs: Iterable[Any],
    n: int = USUAL_COUNT,
    *,
    depth: int = DEFAULT_DEPTH,
    seed: int = 1,
    aligner: str = DEFAULT_ALIGNER,
    classes: str | None = None,
    sampler: str = SAMPLERS[0],
    notation: str = AUTO,
    schema: File | None = None,
    values: File | None = None,
    read_back: bool = True,
    encoder: File | None = None,
) -> list[tuple[str, str]]:
    """Returns up to `n` distinct new (source, target) pairs, made by exchanging spans of the given ones.

    The arguments are those of `fairseq-compgen augment`. Raises NothingToSubstituteError if no spans can be exchanged,
    and CompgenError for other bad input.
    """
    draws = Draws(n, depth, sampler, seed, read_back, None if encoder is None else os.fspath(encoder))
    given = corpus_in(pairs, Layout())
    tools, more = (None if file is None else Path(file) for file in (schema, values))
    source = read_source(Data(given, aligner=aligner, classes=classes, notation=notation, schema=tools, values=more))
    warn_if_unread(source, draws)
    return _texts(written_out(source, "spansub", draw(source, "spansub", with_count(source, draws)).pairs))


@dataclass(frozen=True)
class Run:
    """A finished run, in its folder."""

    folder: Path

    @property
    def result(self) -> dict[str, Any]:
        """Its result.json."""
        return read_result(self.folder)

    def predict(self, sentences: Iterable[str]) -> list[str]:
        return predict(self.folder, sentences)


def train(
    pairs: Iterable[Any] | File,
    out: File,
    *,
    dev: Iterable[Any] | File | None = None,
    test: Iterable[Any] | File | None = None,
    fairseq_flags: Sequence[object] = (),
    **flags: Any,
) -> Run:
    """Does what `fairseq-compgen run` does, and resumes as it does. The keywords are its flags, with `root` for --from.

    `pairs`, `dev` and `test` may each be pairs or a file, and `pairs` also a prepared folder or a benchmark's name.
    """
    from fairseq_compgen.pipeline.run import run  # it imports torch

    if isinstance(fairseq_flags, str):
        raise CompgenError(f"fairseq_flags must be a list, such as {fairseq_flags.split()!r:.80}")
    flags = {"count" if name == "n" else name: value for name, value in flags.items() if value is not None}
    flags = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in flags.items()}
    flags |= {name: Path(flags[name]) for name in _FILES if name in flags}
    draws, pieces, data, own = (_taken(flags, kind) for kind in (Draws, Pieces, Data, settings.Run))
    layout = _layout(flags, "train")

    def split(given: Any, name: str) -> Any:
        if given is None or _is_file(given):
            return given and Path(given)
        return tuple(corpus_in(given, layout, name).pairs)

    source = os.fspath(pairs) if isinstance(pairs, str | os.PathLike) else corpus_in(pairs, layout)
    where = Data(source, dev=split(dev, "dev pair"), test=split(test, "test pair"), layout=layout, **data)
    own |= {"draws": Draws(**draws), "pieces": Pieces(**pieces), "fairseq_flags": tuple(map(str, fairseq_flags))}
    with explaining_os_errors():
        for line in run(settings.Run(Path(out), where, **own)):
            logger.info("%s", line)
    return Run(Path(out).resolve())


def load(folder: File) -> Parser:
    """Returns the parser of a finished run or of an export. Its `parse` gives targets with their confidence."""
    with explaining_os_errors():
        return load_parser(Path(folder))


def predict(run: File, sentences: Iterable[str]) -> list[str]:
    """Returns the target that a finished run gives each raw sentence, in the notation of its training pairs.

    An empty sentence gets an empty target, and a target with a fault, such as a value outside its schema, starts with
    `<unsure> `. The model stays loaded for the next call. Raises CompgenError for bad input.
    """
    texts = listed(sentences)
    for number, text in enumerate(texts, 1):
        if error := error_in(text):
            raise CompgenError(f"sentence {number}: {error}")
    return [UNSURE * bool(answer.faults) + answer.target for answer in load(run).parse(texts)]


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _texts(pairs: Iterable[Pair]) -> list[tuple[str, str]]:
    return [(" ".join(pair.source), " ".join(pair.target)) for pair in pairs]


def _taken(keywords: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Removes the keywords that are fields of these settings, and returns them."""
    names = {field.name for field in fields(kind)} - {"source", "layout", "data", "draws"}
    return {name: keywords.pop(name) for name in names & keywords.keys()}


def _layout(keywords: dict[str, Any], function: str) -> Layout:
    """Makes a layout from the keywords that are left, and refuses any other. A column may be a number from 1."""
    given = _taken(keywords, Layout)
    if keywords:
        raise TypeError(f"{function}() got an unexpected keyword argument {min(keywords)!r}")
    given |= {name: str(value) for name, value in given.items() if "column" in name and value is not None}
    return Layout(**given)
