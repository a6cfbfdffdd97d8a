"""Each of our JSON formats, with its version and the migrations that bring an older file up to it."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import check_version, damaged, read_bytes, write_lines
from fairseq_compgen.core.terms import outline, parse_terms
from fairseq_compgen.core.tokens import BRACKETS

Content = dict[str, Any]


@dataclass(frozen=True)
class Format:
    version: int = 1
    upgrades: dict[int, Callable[[Content], None]] = field(default_factory=dict)
    """By version, the function that changes a file's content into that of the next version, where the two differ."""
    indent: int | None = None

    def read(self, path: Path) -> Content:
        with damaged(path):
            content: Content = json.loads(read_bytes(path))
            check_version(str(path), found := content.pop("format_version"), self.version)
            for version in sorted(self.upgrades):
                if version >= found:
                    self.upgrades[version](content)
        return content

    def write(self, path: Path, content: Content) -> None:
        stored = {"format_version": self.version, **content}
        write_lines(path, [json.dumps(stored, indent=self.indent, ensure_ascii=False)])


def _add_roles(spans: Content) -> None:
    """Gives each rule its `roles`, `head` and `calls`. Version 1 read every target as calls."""
    for rule in spans["rules"]:
        target = rule["target"]
        tokens = tuple("slot" if isinstance(symbol, int) else symbol for symbol in target)
        rule.update(roles=[], head=0, calls=[])
        if (rule["sorts"] or not BRACKETS.keys().isdisjoint(target)) and (top := parse_terms(tokens)):
            found = outline(top, tokens, [((at, at + 1), n) for at, n in enumerate(target) if isinstance(n, int)])
            roles = [found.roles.get(n, "") for n in sorted({n for n in rule["source"] if isinstance(n, int)})]
            rule.update(roles=roles, head=0 if found.head is None else target.index(found.head), calls=found.calls)


def _add_recipe(run: Content) -> None:
    """Version 1 has no recipe and no --holdout, and its digests of given files are of other objects than today's.

    A setting of None is unknown, and agrees with any value.
    """
    settings = run["settings"]
    digests = [name for name, value in settings.items() if name == "--schema" or "with the values" in value]
    run.update(recipe=None, settings=settings | dict.fromkeys(["--holdout", *digests]))


def _add_reader(run: Content) -> None:
    """No run before version 3 read its pairs back, and one that is resumed goes on so.

    Its digest of the values of a Rasa file lacks those that are now listed again for each intent.
    """
    settings = run["settings"]
    digests = [name for name, value in settings.items() if "with the values" in (value or "")]
    settings.update(dict.fromkeys(digests) | {"the reader": "none"})


def _add_plan(run: Content) -> None:
    """A run before version 4 trains a second model only with --refit, and keeps every checkpoint."""
    run.update(plan={"rows": "training", "scores_the_final": False, "is_small": False}, source=None)


def _add_tree_match(result: Content) -> None:
    """Release 0.2.0 has only notations in which a tree match is an exact match, and does not store it."""
    plain = [result["comparison"]["none"]] if "comparison" in result else []
    for scores in (result, *result.get("by_case", {}).values(), *plain):
        scores.setdefault("tree_match", scores["exact_match"])


MANIFEST_FORMAT = Format(7, {3: lambda manifest: manifest.update(respelled=True)})
"""compgen.json. Version 2 adds subwords, 3 the parsed notations, 4 rows that keep their text (`rows.py`), 5 the
types of programs and the databases of SQL, 6 the readers of values, plain replies and `held_out`, and 7 the lexicon
of programs."""

SPANS_FORMAT = Format(3, {1: _add_roles})
"""spans.json. Version 3 adds the classes `ends`."""

RUN_FORMAT = Format(5, {1: _add_recipe, 2: _add_reader, 3: _add_plan}, indent=2)
"""run.json. Version 5 adds fields to the recipe, which an older one does without."""

RESULT_FORMAT = Format(2, {1: _add_tree_match}, indent=2)
CONFIDENCE_FORMAT = Format(2, {1: lambda stored: stored.update(doubt=None)})
"""confidence.json. Version 2 adds what the doubt has learned from training. An older run learns that as it loads."""

SPLITS_FORMAT = Format()
CHECKS_FORMAT = Format()
