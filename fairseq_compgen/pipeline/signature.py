"""Lists a run's settings, so that resuming can refuse a changed one and its result can name them."""

from __future__ import annotations

import hashlib
import shlex
from importlib.metadata import version
from pathlib import Path

from fairseq_compgen.pipeline.augment import sampler_of
from fairseq_compgen.pipeline.checking import reads_back
from fairseq_compgen.pipeline.flags import MAY_CHANGE, parse_flags
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.settings import METHODS, Run
from fairseq_compgen.pipeline.source import Source
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER, fetch_encoder, weights_fingerprint
from fairseq_compgen.read_back import needing_encoder


def fixed_settings(run: Run, source: Source) -> dict[str, str]:
    """The settings that may not change between two starts of a run, under the names that a message gives them."""
    settings = {f"the {split} data": mark for split, mark in source.fingerprints.items()}
    settings |= {f"--{name}": str(value) for name, value in _chosen(run, source).items()}
    settings |= {f"the {name}": value for name, value in _pretraining(run, source).items()}
    settings["the reader"] = _reader(run, source)
    if run.data.holdout:
        settings["--holdout"] = run.data.holdout
    if run.data.now:
        settings["--now"] = run.data.now.isoformat()
    if run.data.schema:
        given = repr((source.guide.tools, source.guide.tables))
        settings["--schema"] = hashlib.sha256(given.encode()).hexdigest()[:12]
    if METHODS[run.method].offline:
        settings |= {"-n": str(run.draws.count), "--depth": str(run.draws.depth)}
    fixed = {flag: values for flag, values in parse_flags(run.fairseq_flags).items() if flag not in MAY_CHANGE}
    return settings | {f"fairseq-train {flag}": " ".join(values) or "set" for flag, values in fixed.items()}


def signature(run: Run, source: Source) -> dict[str, object]:
    return {
        "data": source.name,
        "splits": source.fingerprints,
        "notation": source.notation.title,
        **_chosen(run, source),
        **_pretraining(run, source),
        "reader": _reader(run, source),
        "flags": shlex.join(run.fairseq_flags),
        "versions": {name: version(name) for name in ("fairseq-compgen", "fairseq", "torch")},
        **({"n": run.draws.count, "depth": run.draws.depth} if METHODS[run.method].offline else {}),
    }


def _chosen(run: Run, source: Source) -> dict[str, object]:
    spans = {"aligner": source.aligner, "classes": source.classes, "form": source.forms.model.name}
    training = {"method": run.method, "model": run.model, "size": run.size, "seed": run.draws.seed}
    training |= {"as-published": True} if run.as_published else {}
    return {**spans, "sampler": sampler_of(source, run.draws), **training}


def _pretraining(run: Run, source: Source) -> dict[str, str]:
    """The subwords and the pre-trained weights. A new model on whole words has neither."""
    if MODELS[run.model].has_encoder:
        return {"weights": _weights(run)}
    bart = source.subwords.bart
    weights = {"weights": f"{bart.name} {bart.fingerprint}"} if bart and MODELS[run.model].pretrained else {}
    return ({"subwords": source.subwords.name} if source.subwords.name else {}) | weights


def _reader(run: Run, source: Source) -> str:
    """The encoder that reads new pairs back, if any does."""
    if run.method == "none" or not reads_back(source, run.draws):
        return "none"
    with needing_encoder():
        return _weights(run)


def _weights(run: Run) -> str:
    name = run.draws.encoder or DEFAULT_ENCODER
    return f"{Path(name).name} {weights_fingerprint(fetch_encoder(name))}"
