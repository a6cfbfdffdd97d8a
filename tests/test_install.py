"""What an install declares and packs, and that it works in an interpreter that was already running."""

import ast
import os
import subprocess
import sys
from importlib.metadata import packages_distributions

from commands import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

PACKAGE = ROOT / "fairseq_compgen"
CONDA_NAMES = {"pytorch": "torch", "matplotlib-base": "matplotlib"}

NOTEBOOK = """
import site, sys
site.sethelper()  # -S also leaves out the builtin `help`, which fairseq uses
assert "fairseq_compgen_compat" not in sys.modules
try:
    import fairseq  # Python 3.11 and later fail here, and keep some of its modules
except ValueError:
    pass
import fairseq_compgen

pairs = [(f"{verb} {thing}", f"{verb.upper()} {thing.upper()}") for verb in ("get", "put") for thing in "abc"]
flags = ["--max-update", 150, "--lr", 0.01]
run = fairseq_compgen.train(pairs, "run", dev=pairs, method="none", model="lstm", fairseq_flags=flags)
assert run.predict(["put c"]) == ["PUT C"]

import fairseq, torch
assert fairseq.version.__version__  # not a leftover of the first import, which the new package would lack
assert torch.load(next(run.folder.rglob("checkpoint_best.pt")), weights_only=True)["model"]
"""


def setup_argument(name):
    keywords = (node for node in ast.walk(ast.parse((ROOT / "setup.py").read_text())) if isinstance(node, ast.keyword))
    return ast.literal_eval(next(keyword.value for keyword in keywords if keyword.arg == name))


def versions(requirements):
    return {canonicalize_name(one.name): one.specifier for one in map(Requirement, requirements)}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            yield from (name.partition(".")[0] for name in names)


def test_every_imported_library_is_declared_with_its_oldest_version():
    extras = [one for name, extra in setup_argument("extras_require").items() if name != "dev" for one in extra]
    declared, providers = versions([*setup_argument("install_requires"), *extras]), packages_distributions()
    imported = {name for file in [*PACKAGE.rglob("*.py"), *ROOT.glob("*_compat.py")] for name in imported_by(file)}
    libraries = imported - sys.stdlib_module_names - {"fairseq_compgen", "fairseq_compgen_compat"}
    assert {"referencing", "tokenizers"} <= libraries
    assert not {name for name in libraries if declared.keys().isdisjoint(map(canonicalize_name, providers[name]))}
    assert not {name for name, specifier in declared.items() if ">=" not in str(specifier)}


def test_conda_asks_for_the_same_versions():
    *from_conda, from_pip = YAML().load(ROOT / "environment.yml")["dependencies"]
    listed = versions([*from_conda, *from_pip["pip"]])
    assert listed.pop("python") == setup_argument("python_requires")
    del listed["pip"]
    renamed = {CONDA_NAMES.get(name, name): specifier for name, specifier in listed.items()}
    assert renamed == versions(setup_argument("install_requires"))


def test_a_build_has_every_file_of_the_package_and_the_hook(tmp_path):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}

    subprocess.run([sys.executable, "setup.py", "--quiet", "build_py", "--build-lib", tmp_path], cwd=ROOT, check=True)
    assert files(tmp_path / PACKAGE.name) == files(PACKAGE)
    assert {path.name for path in tmp_path.glob("*.*")} == {"fairseq_compgen_compat.py", "fairseq_compgen_compat.pth"}


def test_a_running_notebook_trains_and_predicts_after_installing(tmp_path):
    """With -S, Python finds the libraries through PYTHONPATH but reads no .pth file, as after `%pip install`."""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, sys.path)])}
    done = subprocess.run([sys.executable, "-S", "-c", NOTEBOOK], cwd=tmp_path, env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
