"""Opens an export with this installation's runtime. It runs none of the code in the export's folder."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from fairseq_compgen.runtime.exported import open_export
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.stored.export import Manifest
from fairseq_compgen.stored.known import KNOWN, DataSet


def load_export(model: Path) -> Parser:
    """`model` is the folder that `model_folder` found."""
    if benchmark := Manifest.read(model).benchmark:
        import_module("fairseq_compgen.benchmarks")  # which lists their forms in KNOWN
    return open_export(model, KNOWN.get(str(benchmark), DataSet()).forms)
