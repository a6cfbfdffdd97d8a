import hashlib
import subprocess

import pytest
from commands import ROOT

from fairseq_compgen import CompgenError
from fairseq_compgen.aligners import analyse
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.benchmarks.download import PinnedFile
from fairseq_compgen.benchmarks.scan import grammar as scan_grammar
from fairseq_compgen.data.prepared import Prepared
from fairseq_compgen.data.readers import read_pairs
from fairseq_compgen.offline.spansub import substitute_spans

SIZES = {
    "simple": (16728, 0, 4182),
    "length": (16990, 0, 3920),
    "jump": (14670, 0, 7706),
    "turn_left": (21890, 0, 1208),
    "around_right": (15225, 0, 4476),
    **dict.fromkeys(["mcd1", "mcd2", "mcd3"], (8365, 1046, 1045)),
}


@pytest.mark.parametrize("split", SIZES)
def test_scan_has_its_published_sizes(benchmarks, split):
    splits = BENCHMARKS[f"scan/{split}"].read(benchmarks)
    assert (len(splits.train), len(splits.dev), len(splits.test)) == SIZES[split]


def test_the_grammar_builds_the_published_jump_split(benchmarks):
    built, published = scan_grammar.jump_split(), BENCHMARKS["scan/jump"].read(benchmarks)
    assert sorted(built.train) == sorted(published.train)
    assert sorted(built.test) == sorted(published.test)


@pytest.mark.parametrize("split", ["mcd1", "mcd2", "mcd3"])
def test_both_aligners_generate_right_pairs_on_the_mcd_splits(benchmarks, split):
    train = BENCHMARKS[f"scan/{split}"].read(benchmarks).train
    for aligner in ("induced", "simple-align"):
        generated = substitute_spans(analyse(train, aligner).bank, 3000, depth=2, seed=1)
        assert len(generated) == 3000
        assert set(generated) <= set(scan_grammar.language())


def test_the_preprocess_script(benchmarks, tmp_path):
    subprocess.run([ROOT / "preprocess/scan.sh", "mcd1", "bin", "--from", benchmarks], cwd=tmp_path, check=True)
    assert Prepared.find(tmp_path / "bin").pairs("test") == read_pairs(
        benchmarks / "scan/mcd_split/tasks_test_mcd1.txt"
    )


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "origin").write_bytes(b"a\tA\n")
    return PinnedFile("toy/pairs.tsv", (tmp_path / "origin").as_uri(), hashlib.sha256(b"a\tA\n").hexdigest())


def test_a_file_is_downloaded_once(pinned, tmp_path):
    cached = pinned.locate(None)
    (tmp_path / "origin").unlink()
    assert pinned.locate(None) == cached and cached.read_bytes() == b"a\tA\n"


def test_a_bad_or_failed_download_says_what_to_do_and_leaves_nothing(pinned, tmp_path):
    (tmp_path / "origin").write_bytes(b"other")
    with pytest.raises(CompgenError, match=r"toy/pairs\.tsv has the wrong checksum.*--from ROOT"):
        pinned.locate(None)
    (tmp_path / "origin").unlink()
    with pytest.raises(CompgenError, match=r"could not download toy/pairs\.tsv.*--from ROOT"):
        pinned.locate(None)
    assert not (tmp_path / "cache").exists()
