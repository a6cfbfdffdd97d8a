"""Reads a finished run for the report."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.core.files import damaged, read_bytes
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import text_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.comparison import Difference
from fairseq_compgen.evaluation.confidence import CONFIDENCE, Confidence
from fairseq_compgen.evaluation.exact_match import Score
from fairseq_compgen.evaluation.predictions import read_predictions
from fairseq_compgen.evaluation.result import AUGMENTED, CHECKPOINT, PLAIN, PREDICTIONS, REFIT, RESULT, read_result
from fairseq_compgen.evaluation.scores import FURTHER, tree_score
from fairseq_compgen.evaluation.splits import SPLITS, Shown, read_splits
from fairseq_compgen.evaluation.training_log import Point, read_points
from fairseq_compgen.evaluation.tree_match import is_same
from fairseq_compgen.report.user_text import UserText
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.stored.prepared import MANIFEST, SPANS, Prepared
from fairseq_compgen.stored.rows import read_rows


class Run:
    def __init__(self, folder: Path, name: str, prepared: Prepared, analysis: Analysis) -> None:
        self.folder, self.name, self.analysis = folder, name, analysis
        self.result = read_result(folder)
        with damaged(folder / RESULT):
            self.score, self.exact = tree_score(self.result), Score(self.result["correct"], self.result["total"])
            self.further = {name: float(self.result[name]) for name in FURTHER if name in self.result}
            self.signature: dict[str, Any] = dict(self.result["signature"])
            cases = self.result.get("by_case", {})
            self.cases = {name: tree_score(case) for name, case in cases.items()}
            compared = self.result.get("comparison")
            self.difference = compared and Difference(*map(float, [compared["difference"], *compared["interval"]]))
        self.rows = read_predictions(folder / PREDICTIONS, is_ours=True)
        self.train, self.notation, self._forms = prepared.pairs("train"), prepared.notation(), prepared.read_forms()
        self.trains_on_dev = set(prepared.pairs("valid")) <= set(self.train)
        self.text = UserText(self._forms.trees, self.train)
        self.right = [is_same(row, self.notation) for row in self.rows]
        self.tally = Tally.find(folder)
        self.confidence = Confidence.find(folder)
        if self.confidence and len(self.confidence.test) != len(self.rows):
            raise CompgenError(f"{folder / CONFIDENCE} and {PREDICTIONS} have different numbers of rows")

    @functools.cached_property
    def points(self) -> list[Point]:
        return read_points(self.folder / "train.log")

    @functools.cached_property
    def splits(self) -> list[list[Shown]]:
        """The spans into which LASP split each test question. Empty for other models."""
        path = self.folder / SPLITS
        splits = read_splits(path) if path.exists() else []
        if splits and len(splits) != len(self.rows):
            raise CompgenError(f"{path} has {len(splits)} questions, and {PREDICTIONS} {len(self.rows)}")
        return splits

    def sub_form(self, span: Shown) -> str:
        """Writes a span's logical form, which is stored in the model's tokens, as the user's text."""
        tokens = Pair.from_text(span.words, span.sub_form)
        return self.text.of(self._forms.to_trees(tokens) or tokens).target

    @functools.cached_property
    def generated(self) -> list[list[str]]:
        """The first few offline pairs."""
        path = self.folder / AUGMENTED
        return read_rows(path)[:5] if path.exists() else []

    @functools.cached_property
    def watched(self) -> dict[str, Any] | None:
        """φ's probabilities over training, if the run had an augmenter and it or its refit has a checkpoint."""
        paths = (self.folder / name for name in ("checkpoints/checkpoint_last.pt", CHECKPOINT, f"{REFIT}/{CHECKPOINT}"))
        path = next(filter(Path.exists, paths), None)
        if "l2s2" not in self.signature.get("method", "") or not path:
            return None
        import fairseq  # noqa: F401 (it takes seconds, and lets torch read fairseq's settings)
        import torch

        try:
            watched = torch.load(path, map_location="cpu", weights_only=True)["task_state"]["l2s2_augment"]["watched"]
        except Exception as error:  # torch raises many kinds for a broken file
            raise CompgenError(f"{path} is damaged ({type(error).__name__})") from None
        spans = {key: list(map(_words_of, watched[key])) for key in ("spans_out", "spans_in")}
        return dict(watched, source=text_of(watched["source"].split()), **spans)


def _words_of(span: str) -> str:
    """Gives the text of a span's words. A checkpoint has the span as `source tokens → target tokens`."""
    return text_of(span.partition(" → ")[0].split())


def read_runs(folders: Sequence[Path]) -> list[Run]:
    """Runs with the same spans share one analysis. A single `--compare` run is followed by its baseline run."""
    if len(folders) == 1 and (folders[0] / PLAIN / RESULT).is_file():
        folders = [*folders, folders[0] / PLAIN]
    analyses: dict[bytes, Analysis] = {}
    names = [folder.resolve().name for folder in folders]
    runs = []
    for folder, name in zip(folders, names, strict=True):
        if not (folder / RESULT).is_file():
            raise CompgenError(f"{folder} is not a finished run of fairseq-compgen run: it has no {RESULT}")
        if not (prepared := Prepared.find(folder / "data")):
            raise CompgenError(f"{folder} is not a whole run: it has no data/{MANIFEST}")
        spans = prepared.folder / SPANS
        if (content := read_bytes(spans)) not in analyses:
            analyses[content] = Analysis.load(spans, prepared.read_forms().trees)
        runs.append(Run(folder, name if names.count(name) == 1 else str(folder), prepared, analyses[content]))
    return runs
