"""Packaging. Tool settings are in pyproject.toml."""

import re
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HERE = Path(__file__).parent


class BuildWithHook(build_py):
    """Adds the .pth file that loads fairseq's fixes, which must precede `import fairseq`."""

    def run(self) -> None:
        super().run()
        # An editable wheel leaves build_lib out, but packs whatever is in install_lib.
        editable = getattr(self, "editable_mode", False)
        folder = Path(self.get_finalized_command("install").install_lib if editable else self.build_lib)
        folder.mkdir(parents=True, exist_ok=True)
        hook = "import fairseq_compgen_compat; fairseq_compgen_compat.install()\n"
        (folder / "fairseq_compgen_compat.pth").write_text(hook)


setup(
    name="fairseq-compgen",
    version=re.findall(r'__version__ = "(.+)"', (HERE / "fairseq_compgen/__init__.py").read_text("utf-8"))[0],
    description="Compositional data augmentation for fairseq: SpanSub and L2S2, and the parser LASP",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10,<3.13",
    packages=find_packages(include=["fairseq_compgen", "fairseq_compgen.*"]),
    py_modules=["fairseq_compgen_compat"],
    package_data={"fairseq_compgen": ["py.typed", "**/*.yaml", "**/*.html", "**/*.txt"]},
    install_requires=[
        "fairseq>=0.12.2,<=0.12.3",  # only conda-forge has 0.12.3
        "torch>=2.6",
        "babel>=2.14",
        "defusedxml>=0.7.1",  # openpyxl then refuses XML bombs
        "huggingface-hub>=0.23.2",
        "inflect>=7",
        "jinja2>=3.0",
        "jsonschema>=4.18",
        "matplotlib>=3.10",
        "numpy>=1.26",
        "omegaconf>=2.0.6",
        "onnx>=1.16",
        "onnxruntime>=1.23",
        "openpyxl>=3.1",
        "portalocker>=2.10",
        "pyarrow>=16",
        "referencing>=0.28.4",
        "regex>=2023.10.3",
        "ruamel.yaml>=0.18",
        "sacremoses>=0.1.1",  # for fairseq's Moses tokenizer
        "safetensors>=0.4.1",
        "sentencepiece>=0.2",
        "sqlglot>=26.16.4",
        "tenacity>=8.2",
        "text2num>=3.0",
        "tokenizers>=0.20,<1",
        "tqdm>=4.66",
        "transformers>=4.45",
        "unicode-rbnf>=2.3",
    ],
    extras_require={
        "pos": ["textblob>=0.18"],
        "serve": ["starlette>=0.40", "uvicorn>=0.30"],
        "dev": [
            "hypothesis",
            "import-linter",
            "mypy",
            "openai>=1.99.2",
            "pandas",
            "playwright",
            "pytest",
            "pytest-xdist>=3.8",
            "ruff",
            "seqeval",
            "starlette>=0.40",
            "textblob",
            "types-jsonschema",
            "types-regex",
            "uvicorn>=0.30",
        ],
    },
    # bash has a builtin named compgen, which hides ours unless it is called by its path.
    entry_points={"console_scripts": [f"{n} = fairseq_compgen.cli.main:main" for n in ("compgen", "fairseq-compgen")]},
    cmdclass={"build_py": BuildWithHook},
)
