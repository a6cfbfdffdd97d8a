"""ATIS (Dahl et al., 1994), with the FunQL and lambda forms of Guo et al. (2020)."""

from __future__ import annotations

from functools import partial

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import PARTS, RAW, PinnedFile, read_splits

URL = f"{RAW}/JasperGuo/Unimer/b61e8ed68fdbd934c195fa968445540bfa897f2f/data/atis"

SHA256 = {
    "atis_funql_dev.tsv": "ce93b464c0598ef90bf16153b82b0f3f97209a769de8689239f3b43ce670777e",
    "atis_funql_test.tsv": "d79864a8c7d63b2718a3d0565ee370393364e3b4ef3239467839b72ce03846b7",
    "atis_funql_train.tsv": "be83d75927ba17eaeddd0025c4f3f1ce0eb3ead3fd20fad2bf51af272df10dff",
    "atis_lambda_dev.tsv": "c44ff0bb2479d338db291d8207be1878e43b619b8ff53c807e071079c84a10c7",
    "atis_lambda_test.tsv": "02ade84b7196b6c3941c7285025537fa8665bc1bb88e4fca356af169ecbb0065",
    "atis_lambda_train.tsv": "5858bfd5592cd217db2d315322ada3cc42251adee6dc505b0446f6b27de2c722",
}


def files(form: str) -> list[PinnedFile]:
    names = (f"atis_{form}_{part}.tsv" for part in PARTS)
    return [PinnedFile(f"atis/{name}", f"{URL}/{name}", SHA256[name]) for name in names]


BENCHMARKS = {f"atis/{form}": Benchmark(partial(read_splits, files(form))) for form in ("funql", "lambda")}
