"""Writes a finished run as a package that needs no torch."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_compgen.core.files import damaged, is_free, new_folder
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.result import RESULT, read_result
from fairseq_compgen.export.package import OWN_FILES, check_name, write_package
from fairseq_compgen.pipeline.loading import import_fairseq
from fairseq_compgen.pipeline.predict import load_parser, prepared_in, weights_of
from fairseq_compgen.stored.export import MODEL, model_folder

DEFAULT_NAME = "compgen_parser"

COVERED = ("encoder", "lstm")


def export(run: Path, out: Path, name: str = DEFAULT_NAME) -> list[str]:
    """Returns the lines to print. An earlier export in `out` is replaced, once the new one is complete."""
    check_name(name)
    _check_out(out)
    prepared = prepared_in(weights_of(run))
    with damaged(run / RESULT):
        model = read_result(run)["signature"]["model"]
    if model not in COVERED:
        raise _not_covered(f"{run} is a run of --model {model}")
    if prepared.subwords and prepared.subwords.get("bpe") == "gpt2":
        raise _not_covered(f"{run} reads BART's subwords")
    import_fairseq()  # it takes seconds
    from fairseq_compgen.export.graphs import TRACEABLE
    from fairseq_compgen.export.writing import write_model

    parser = load_parser(run)
    if not isinstance(getattr(parser.backend, "model", None), TRACEABLE):
        raise _not_covered(f"{run} was trained with another --arch")
    with _replacing(out) as draft:
        (folder := draft / name / MODEL).mkdir(parents=True)
        lines = write_model(parser, folder)
        write_package(draft, name, parser.form)
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    where = str(out) if out.is_absolute() else f"./{out}"  # pip would look a bare name up in its index
    return [*lines, f"wrote the package {name}, {size / 1e6:.1f} MB. To install it: pip install {shlex.quote(where)}"]


def _not_covered(what: str) -> CompgenError:
    return CompgenError(f"{what}, and export covers only the encoder and the LSTM; predict and serve take any run")


def _check_out(out: Path) -> None:
    if is_free(out):
        return
    if not (model := model_folder(out)) or model.parents[1] != out:
        raise CompgenError(f"{out} exists and is not an export; name a new folder with --out")
    if others := {entry.name for entry in out.iterdir()} - {*OWN_FILES, model.parent.name}:
        raise CompgenError(f"{out} holds {min(others)}, which is no part of an export; move it, or change --out")


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """Yields a draft. What `out` holds is moved aside only when that is complete, and comes back on any failure."""
    out = out.resolve()
    old = out.with_name(f".{out.name}.{os.getpid()}.old")
    try:
        with new_folder(out) as draft:
            yield draft
            _check_out(out)
            _move(out, old)
    except BaseException:
        _move(old, out)
        shutil.rmtree(old, ignore_errors=True)
        raise
    shutil.rmtree(old, ignore_errors=True)


def _move(source: Path, target: Path) -> None:
    for entry in list(source.glob("*")):
        target.mkdir(exist_ok=True)
        entry.replace(target / entry.name)
