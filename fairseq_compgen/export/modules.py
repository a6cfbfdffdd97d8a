"""Copies the modules of this package that some code imports, so that they work under another package's name."""

from __future__ import annotations

import ast
import functools
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PACKAGE = __name__.partition(".")[0]

_OUR_IMPORT = re.compile(rf"^(\s*from ){PACKAGE}\.", re.MULTILINE)


class Needs(NamedTuple):
    modules: set[str]
    """Ours. A package is among them only if something is imported from its `__init__.py`."""
    libraries: set[str]
    """The top-level modules of other distributions."""


def needs_of(sources: Iterable[str]) -> Needs:
    """Follows the imports of some Python sources, those inside functions too."""
    needs, waiting = Needs(set(), set()), [name for source in sources for name in _imports(source)]
    while waiting:
        name = waiting.pop()
        if (top := name.partition(".")[0]) != PACKAGE:
            needs.libraries.update({top} - sys.stdlib_module_names)
        elif name not in needs.modules:
            needs.modules.add(name)
            waiting += _imports(_file_of(name).read_text("utf-8"))
    return needs


def copy_modules(modules: Iterable[str], folder: Path) -> None:
    """Makes `folder` a package with these modules. Any `__init__.py` that is not among them is empty."""
    for file in map(_file_of, modules):
        path = file.relative_to(ROOT)
        (folder / path.parent).mkdir(parents=True, exist_ok=True)
        for parent in path.parents:
            (folder / parent / "__init__.py").touch()
        (folder / path).write_text(relocated(file.read_text("utf-8"), "." * len(path.parts)), "utf-8")


def relocated(source: str, prefix: str) -> str:
    """With the prefix `..`, `from fairseq_compgen.core import text` becomes `from ..core import text`."""
    return _OUR_IMPORT.sub(rf"\g<1>{prefix}", source)


@functools.cache
def _imports(source: str) -> list[str]:
    return list(_imported(ast.parse(source)))


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (one.name for one in names)
        case ast.ImportFrom(str(module), names):
            for one in names:
                is_module = module.startswith(PACKAGE) and _file_of(f"{module}.{one.name}").is_file()
                yield f"{module}.{one.name}" if is_module and one.name.islower() else module
        case ast.If(ast.Name("TYPE_CHECKING")) | ast.expr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imported(child)


def _file_of(module: str) -> Path:
    path = ROOT.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
