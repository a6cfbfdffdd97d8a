"""Writes the package around an export's data: its entry points, a copy of the runtime, and what pip reads."""

from __future__ import annotations

import keyword
import re
import shutil
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.export.modules import copy_modules, needs_of, relocated
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.stored.export import ABOUT, MODEL, TOKENIZER, Manifest

RUNTIME = "_runtime"
BACKEND, PROJECT = "_build_backend.py", "pyproject.toml"

OWN_FILES = (ABOUT, BACKEND, PROJECT, "__pycache__")
"""What an export's folder holds beside its package."""

REQUIREMENTS = {
    "babel": "babel>=2.14",
    "jsonschema": "jsonschema>=4.18",
    "numpy": "numpy>=1.26",
    "onnxruntime": "onnxruntime>=1.23",
    "referencing": "referencing>=0.28.4",
    "regex": "regex>=2023.10.3",
    "sacremoses": "sacremoses>=0.1.1",
    "sentencepiece": "sentencepiece>=0.2",
    "sqlglot": "sqlglot>=26.16.4",
    "starlette": "starlette>=0.40",
    "text_to_num": "text2num>=3",
    "tokenizers": "tokenizers>=0.20",
    "tqdm": "tqdm>=4.66",
    "uvicorn": "uvicorn>=0.30",
}
"""What to install for a module. One that is not listed is a distribution of its own name."""

FIRST_YEAR = 2000
"""A version that starts with a larger number is a date."""

TAKEN = ("fairseq", "fairseq_compgen", "huggingface_hub", "packaging", "pip", "setuptools", "torch", "transformers")
"""Names that are in use, beside those of Python's modules and of what an export imports."""

_INIT = '''"""A parser that fairseq-compgen exported. `parse(["a sentence"])` answers each sentence."""

import functools
import threading
from pathlib import Path

from fairseq_compgen.errors import CompgenError
from {form.__module__} import {form.__name__} as _Form
from fairseq_compgen.runtime.exported import open_export
from fairseq_compgen.runtime.parser import MIN_CONFIDENCE

__all__ = ["CompgenError", "load", "parse"]

_LOADING = threading.Lock()
_open = functools.cache(lambda: open_export(Path(__file__).with_name("{model}"), [_Form]))


def load():
    """Returns the parser, which is read the first time that it is needed."""
    with _LOADING:
        return _open()


def parse(sentences, now=None, n_best=1, min_confidence=MIN_CONFIDENCE):
    """Returns for each sentence its `source`, `target`, `confidence`, `sure`, `unused` and `alternatives`.

    `now` is what `tomorrow` is counted from, by default the clock. Several threads may call this at once.
    """
    return load().parse(sentences, now, n_best, min_confidence)
'''

_COMMAND = """from fairseq_compgen.{module} import main
from . import load

if __name__ == "__main__":
    main(load, __package__)
"""

_PROJECT = f"""[build-system]
requires = []
build-backend = "{Path(BACKEND).stem}"
backend-path = ["."]
"""


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name) or keyword.iskeyword(name) or len(name) > 100:
        raise CompgenError(f"--name must be a Python package's name, such as my_parser, not {name!r:.80}")
    needed = needs_of(_entry_points(Form).values()).libraries
    installed = (re.split("[<>=]", _requirement(library))[0].replace("-", "_") for library in needed)
    if name.lower() in {*map(str.lower, sys.stdlib_module_names), *needed, *installed, *TAKEN}:
        raise CompgenError(f"--name {name} is taken by Python, or by a package that an export is used with")


def write_package(folder: Path, name: str, form: Form) -> None:
    """`folder / name` already holds the data."""
    package, sources = folder / name, _entry_points(type(form))
    for file, source in sources.items():
        (package / file).write_text(relocated(source, f".{RUNTIME}."), "utf-8")
    needs = needs_of(sources.values())
    copy_modules(needs.modules, package / RUNTIME)
    to_parse = needs_of(source for file, source in sources.items() if file != "serve.py").libraries
    to_parse -= _idle(package / MODEL)
    to_serve = needs.libraries - to_parse - (_idle(package / MODEL) - {"jsonschema", "referencing"})
    about = [
        "Metadata-Version: 2.1",
        f"Name: {name}",
        f"Version: {metadata.version('fairseq-compgen')}",
        "Summary: A semantic parser that fairseq-compgen exported",
        "Requires-Python: >=3.10",
        "Provides-Extra: serve",
        *_requires(to_parse),
        *(f'{line}; extra == "serve"' for line in _requires(to_serve)),
    ]
    (folder / ABOUT).write_text("".join(f"{line}\n" for line in about), "utf-8")
    (folder / PROJECT).write_text(_PROJECT, "utf-8")
    shutil.copyfile(Path(__file__).with_name("wheel.py"), folder / BACKEND)


def _entry_points(form: type[Form]) -> dict[str, str]:
    return {
        "__init__.py": _INIT.format(form=form, model=MODEL),
        "__main__.py": _COMMAND.format(module="runtime.command"),
        "serve.py": _COMMAND.format(module="service.command"),
    }


def _idle(model: Path) -> set[str]:
    """The libraries that are imported only when they are used, and that this model never uses to parse."""
    manifest = Manifest.read(model)
    has_schema, subwords = manifest.form["learned"].get("tools"), manifest.subwords or {}
    is_used = {
        "jsonschema": has_schema,
        "referencing": has_schema,
        "sacremoses": subwords.get("moses"),
        "sentencepiece": subwords.get("bpe"),
        "sqlglot": manifest.form["name"] == "sql",
        "tokenizers": (model / TOKENIZER).exists(),
    }
    return {library for library, used in is_used.items() if not used}


def _requires(libraries: Iterable[str]) -> list[str]:
    return sorted(f"Requires-Dist: {_requirement(library)}" for library in libraries)


def _requirement(library: str) -> str:
    """An export's code is never updated, so it allows no later major version than the one that it was checked with."""
    name, _, least = REQUIREMENTS.get(library, library).partition(">=")
    try:
        version = metadata.version(name)
    except metadata.PackageNotFoundError:  # the server is an extra here too
        return REQUIREMENTS.get(library, library)
    major = int(version.partition(".")[0])
    return f"{name}>={least or version}" + (f",<{major + 1}" if major < FIRST_YEAR else "")
