import gc
import os
import tempfile
from pathlib import Path

import huggingface_hub.constants
import pytest
import torch
from commands import compgen, write_pairs
from hypothesis import settings
from languages import beads, split_off
from tiny_bart import write_hugging_face
from tiny_encoder import write_encoder

LONGEST = """
    tutorial docs values lasp_runs dependence cli read_back training export encoder_runs slot_runs default_runs slots
    serve subwords projection predict export_graphs workers
""".split()  # noqa: SIM905

os.environ["OMP_NUM_THREADS"] = "1"
os.environ["HF_HOME"] = huggingface_hub.constants.HF_HOME  # the models stay where they are, and our cache moves
os.environ.setdefault("MPLCONFIGDIR", str(Path.home() / ".cache/matplotlib"))  # or each worker lists the fonts anew
os.environ["XDG_CACHE_HOME"] = (CACHE := tempfile.TemporaryDirectory()).name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=5000, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As the commands do, so that the garbage collector does not search old objects again and again."""
    gc.freeze()
    gc.set_threshold(10_000, 1_000)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left to finish one alone."""
    for item in items:
        if item.get_closest_marker("cuda") and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="torch sees no GPU"))
    ranks = {f"test_{name}": rank for rank, name in enumerate(LONGEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


@pytest.fixture(scope="session")
def benchmarks():
    root = Path(__file__).parents[2] / "shared" / "data"
    if not root.is_dir():
        pytest.skip("the benchmarks are not in ../shared/data")
    return root


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """(train, test) of a small language in which training has the word `ni` only on its own."""
    folder = tmp_path_factory.mktemp("files")
    train, test = split_off(beads(), "ni")
    return write_pairs(folder / "train.tsv", train), write_pairs(folder / "test.tsv", test)


@pytest.fixture(scope="session")
def data(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared") / "data"
    compgen("prepare", files[0], test=files[1], out=folder)
    return folder


@pytest.fixture(scope="session")
def hugging_face(tmp_path_factory):
    return write_hugging_face(tmp_path_factory.mktemp("hugging_face"))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def bart(hugging_face, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted") / "bart"
    compgen("convert-bart", hugging_face, out=folder)
    return folder


@pytest.fixture(scope="session")
def bart_data(files, bart, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared") / "data"
    compgen("prepare", files[0], test=files[1], bart=bart, out=folder)
    return folder
