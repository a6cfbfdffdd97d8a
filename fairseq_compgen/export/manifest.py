"""Describes a run's model for its export, and leaves out the training sentences and the words that only they have."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from fairseq_compgen.models.encoder.model import EncoderModel
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.stored.export import Manifest, Search, digest
from fairseq_compgen.stored.known import KNOWN
from fairseq_compgen.tasks.predictor import Predictor

_NAME = re.compile(r"\w+")


def manifest_of(predictor: Predictor, form: Form) -> Manifest:
    model, task, generator = predictor.model, predictor.task, predictor.generator()
    search = Search(
        predictor.decoding.beam,
        predictor.decoding.unnormalized,
        not task.cfg.no_grammar,
        task.cfg.beam_margin,
        generator.max_len_a,
        generator.max_len_b,
    )
    words = task.tgt_dict.symbols
    written = {*range(task.tgt_dict.nspecial), *_written(model), *_named(words, form)}
    own: dict[str, Any]
    if isinstance(model, EncoderModel):
        own = {"symbols": model.decoder.symbols.learned}
    else:
        blank = {word: index for index, word in enumerate(words) if index not in written}
        own = {"digests": {name: _digested(ids) for name, ids in ({"targets": blank} | _sources(predictor)).items()}}
    return Manifest(
        task.prepared.name if task.prepared.name in KNOWN else None,
        {"name": form.name, "learned": asdict(form)},
        task.types and asdict(task.types),
        task.prepared.subwords and task.prepared.subwords | {"words": sorted(task._target_words)},
        search,
        [word if index in written else "" for index, word in enumerate(words)],
        **own,
    )


def _written(model: Any) -> Iterable[int]:
    """The target ids that a model can write although its sentence lacks the word."""
    generated = model.decoder.generated_ids()
    if generated is None or getattr(model.encoder, "copy_stems", False):
        return range(model.decoder.width)
    return [*generated.tolist(), *getattr(model.decoder, "tokens", generated).tolist()]


def _named(words: Sequence[str], form: Form) -> list[int]:
    """The ids of the words that the form holds anyway. Its grammar may demand one, such as a function's name."""
    held = set(_NAME.findall(json.dumps(asdict(form), ensure_ascii=False)))
    return [index for index, word in enumerate(words) if held.issuperset(_NAME.findall(word))]


def _sources(predictor: Predictor) -> dict[str, Mapping[str, int]]:
    """The tables in which the LSTM looks up a source word."""
    model, source = predictor.model, predictor.task.src_dict
    tables = {"folded": model.encoder.shapes.by_lower_case} if model.word_shapes else {"sources": source.indices}
    return tables | ({"stems": source.commonest_by_stem} if model.stem_backoff else {})


def _digested(ids: Mapping[str, int]) -> dict[str, int]:
    return {digest(word): index for word, index in ids.items()}


def without_rows(form: Form, sentences: Iterable[str]) -> Form:
    """Drops what a form keeps of single training rows, which changes its answer only to those very sentences.

    An example of SQL's layout goes too if it quotes a sentence, as a comment may.
    """
    learned = asdict(form)
    emptied: dict[str, Any] = {name: type(learned[name])() for name in ("kept", "unread") if name in learned}
    if examples := learned.get("examples"):
        said = set(map(_plain, sentences))
        emptied["examples"] = {
            shape: query for shape, query in examples.items() if not any(map(_plain(query).__contains__, said))
        }
    return replace(form, **emptied)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
