"""The reminder domain of TOPv2 (Chen et al., 2020), at 25 or 500 samples for each intent and slot."""

from __future__ import annotations

from functools import partial

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import RAW, PinnedFile, read_splits

URL = f"{RAW}/quocdat32461997/prompt-semantic-parsing/63d6463e4ec505e52ef8f4c1e55b54228080f4f0/datasets/TOPv2_Dataset"

SHA256 = {
    "reminder_test.tsv": "e6bc68ac371e7755753f455dcef5e42d4bf960c08f72beb094e4bc0940b7f925",
    "reminder_train_25spis.tsv": "0cac0a260b2ee8209df73a9541449334651d193deac589c9cf96c877bd86b794",
    "reminder_train_500spis.tsv": "aa41e676577732779748a428f86036d9e64caa14aeb796b60baf087d543479e5",
    "reminder_valid_25spis.tsv": "fc133b8ba0eaa2077c9f9df9d21ce54f0bd06867847119f80d1487f3301a150b",
    "reminder_valid_500spis.tsv": "b9e350c3c18633a59408ea5eebbb9f5d28e7c6376efa3d068569697b4663c662",
}


def files(samples: int) -> list[PinnedFile]:
    paths = [f"low_resource_splits/reminder_{part}_{samples}spis.tsv" for part in ("train", "valid")]
    names = {path.rpartition("/")[2]: path for path in (*paths, "reminder_test.tsv")}
    return [PinnedFile(f"topv2/{name}", f"{URL}/{path}", SHA256[name]) for name, path in names.items()]


BENCHMARKS = {f"topv2/reminder-{samples}": Benchmark(partial(read_splits, files(samples))) for samples in (25, 500)}
