"""Pins what is public. public.txt follows the docs. Changing a line needs an upgrade step in the changelog."""

import argparse
import inspect
import itertools
import re
from dataclasses import fields

from commands import ROOT
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.models import ARCH_MODEL_REGISTRY, MODEL_REGISTRY
from fairseq.optim import OPTIMIZER_REGISTRY
from fairseq.scoring import SCORER_REGISTRY
from fairseq.tasks import TASK_DATACLASS_REGISTRY, TASK_REGISTRY
from fairseq.tasks.translation import TranslationConfig

import fairseq_compgen
import fairseq_compgen.plugin
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.cli.main import COMMANDS, build_parser
from fairseq_compgen.domains import ALIGNERS, CLASSES
from fairseq_compgen.stored.known import OWN_ALIGNERS

PINNED = ROOT / "tests/public.txt"


def ours(registry):
    return [name for name, kind in registry.items() if kind.__module__.startswith("fairseq_compgen")]


def flags(parser):
    for action in parser._actions:
        for flag in set(action.option_strings) - {"-h", "--help"}:
            yield from [f"{flag} {choice}" for choice in action.choices or ()] or [flag]


def flags_of_model(kind):
    parser = argparse.ArgumentParser()
    if kind.__module__.startswith("fairseq_compgen") or kind.__name__ == "BARTModel":
        kind.add_args(parser)
    return set(flags(parser))


def surface():
    for name in fairseq_compgen.__all__:
        value = getattr(fairseq_compgen, name)
        parameters = inspect.signature(value).parameters.values() if inspect.isfunction(value) else ()
        yield f"python {name}"
        for place, one in enumerate(parameters):
            yield f"python {name} {'*' if one.kind is one.KEYWORD_ONLY else place} {one.replace(annotation=one.empty)}"
    for command in COMMANDS:
        parser = build_parser(command)._subparsers._group_actions[0].choices[command]
        yield from (f"compgen {command} {flag}" for flag in flags(parser))
        for action in parser._actions:
            if action.default not in (None, False, argparse.SUPPRESS):
                yield f"compgen {command} {action.option_strings[0]} defaults to {action.default}"
    yield from (f"SOURCE {name}" for name in BENCHMARKS)
    yield from (f"--aligner {name}" for name in (*ALIGNERS, *OWN_ALIGNERS))
    own_classes = [name for one in BENCHMARKS.values() if one.gold for name in one.gold.own_classes]
    yield from (f"--classes {name}" for name in (*CLASSES, *own_classes))
    for task in ours(TASK_REGISTRY):
        for field in fields(TASK_DATACLASS_REGISTRY[task]):
            if field.metadata and field.name not in TranslationConfig.__dataclass_fields__:
                flag = f"--task {task} --{field.name.replace('_', '-')}"
                yield from [f"{flag} {choice}" for choice in getattr(field.type, "__members__", ())] or [flag]
    for model in ours(MODEL_REGISTRY):
        kind = MODEL_REGISTRY[model]
        yield from (f"--arch {model} {flag}" for flag in flags_of_model(kind) - flags_of_model(kind.__base__))
    yield from (
        f"--arch {name}" for name in (*ours(ARCH_MODEL_REGISTRY), "transformer_3x3") if ARCH_MODEL_REGISTRY[name]
    )
    yield from (f"--optimizer {name}" for name in ours(OPTIMIZER_REGISTRY))
    yield from (f"--criterion {name}" for name in ours(CRITERION_REGISTRY))
    yield from (f"--scoring {name}" for name in ours(SCORER_REGISTRY))


def test_the_public_names_and_flags_are_the_pinned_ones():
    assert set(surface()) == set(PINNED.read_text().splitlines())


def expanded(written):
    """`--{a,b}-c` is `--a-c` and `--b-c`."""
    parts = [part.split(",") for part in re.split("[{}]", written)]
    return map("".join, itertools.product(*parts))


def test_the_manual_names_every_flag():
    """A flag must stand whole, as code, on a reference page for its owner, and each choice in a passage with it."""
    pages_of = {
        "compgen": ("commands", "input-files", "own-data", "predict", "shipping"),
        "--task lasp": ("lasp",),
        "--arch lasp": ("lasp",),
        "--arch bart": ("models",),
        "--arch encoder": ("models",),
        "--optimizer": ("models",),
        "--task": ("fairseq",),
        "--arch": ("models",),
        "--criterion": ("fairseq", "lasp"),
        "--scoring": ("fairseq",),
        "--": ("commands",),
    }

    def passages(page):
        """The words in code of each paragraph or table. A row that starts with a flag starts a new passage."""
        for passage in re.split(r"\n\n|\n(?=\| `-)", (ROOT / f"docs/{page}.md").read_text("utf-8")):
            code = passage if "```" in passage else " ".join(re.findall(r"`([^`]+)`", passage))
            yield {word for written in re.findall(r"(?:[\w+-]|\{[\w,-]+\})+", code) for word in expanded(written)}

    missing = []
    for line in PINNED.read_text().splitlines():
        if (pinned := re.search(r"(?<!\S)(--?[\w-]+)(?: ([^-\s]\S*))?$", line)) and " defaults to " not in line:
            pages = next(pages for owner, pages in pages_of.items() if line.startswith(owner))
            flag, choice = pinned.groups()
            wanted = {choice} if flag in ("--arch", "--criterion") else {flag, choice or flag}
            if not any(wanted <= words for page in pages for words in passages(page)):
                missing.append(line)
    assert missing == []
