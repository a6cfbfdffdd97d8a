"""The geography and advising questions of Finegan-Dollak et al. (2018), each with its first query."""

from __future__ import annotations

import functools
import json
import re
from typing import Any

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import PARTS, RAW, DerivedFile, fetch, read_splits

URL = f"{RAW}/jkkummerfeld/text2sql-data/5050bad2309a93636ea4788d3660c9202bf11e0e/data"

SHA256 = {
    "advising/query.dev.tsv": "d4e198c66ba15ce41158fb16ba06d12722deba99c7f5654a1c2354dbc7ac9b57",
    "advising/query.test.tsv": "b2f9e25e81b81527c9dd5d4390cf93fa2a3eae917f695fb188911041036a4cf9",
    "advising/query.train.tsv": "99c72e87ce622cd4fc34471420ca9ac29d7593d4422447b6f9bdd787aa915687",
    "advising/question.dev.tsv": "12a23e3b4d51e254c5c9a7f1b58ab037d04ddc0518d22aca4d39ce94488f5c8a",
    "advising/question.test.tsv": "3d683254c4d1a106120104d4df191cb7067526d6eb1cf68fe608078c43ea78ea",
    "advising/question.train.tsv": "afd8be4d27b4e1ea8acdfa72cda42255adf0dad07e77b0a5ba5793666307b1a4",
    "geography/query.dev.tsv": "d857ea699600079aaaeb509e1bb07c2f847f7ac26e06ed72d3f4da92a9b727dd",
    "geography/query.test.tsv": "015b59bdbe83058f53eae1ee1ae2e5312d2e1cd00697a8a119b38a768a2b2e44",
    "geography/query.train.tsv": "122a22d221e040e753417e803f276faf656f9757e9468d46dc44423010bcc57d",
    "geography/question.dev.tsv": "dd799785cf444c2aa64bd35bfd7ffa9a22be246859274b0652a7e465aaf8f750",
    "geography/question.test.tsv": "a1db4ca840ac66d9712849ef245f50833f06d6ca3245ed05086d27f941bb278b",
    "geography/question.train.tsv": "e1c75a1f9e47d8fc8b698f2011685b9df39b956c385bfa4a7f31473b89cf328d",
}


def as_tsv(split: str, part: str, url: str) -> str:
    """The query split assigns all the questions of a query to one part. The question split assigns each on its own."""
    return "".join(
        _row(query, sentence)
        for query in _queries(url)
        for sentence in query["sentences"]
        if (query if split == "query" else sentence)[f"{split}-split"] == part
    )


@functools.lru_cache(1)
def _queries(url: str) -> Any:
    return json.loads(fetch(url))


def _row(query: dict[str, Any], sentence: dict[str, Any]) -> str:
    """A variable that the question gives no value, such as an unspoken department, takes the query's example."""
    values = {variable["name"]: variable["example"] for variable in query["variables"]}
    values |= {name: value for name, value in sentence["variables"].items() if value}
    sides = [sentence["text"], query["sql"][0]]
    if values:
        names = re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))))
        sides = [names.sub(lambda name: values[name[0]], side) for side in sides]
    return "\t".join(" ".join(side.split()) for side in sides) + "\n"


def files(corpus: str, split: str) -> list[DerivedFile]:
    names = {part: f"{corpus}/{split}.{part}.tsv" for part in PARTS}
    return [
        DerivedFile(f"sql/{name}", f"{URL}/{corpus}.json", SHA256[name], functools.partial(as_tsv, split, part))
        for part, name in names.items()
    ]


BENCHMARKS = {
    f"sql/{corpus}/{split}": Benchmark(functools.partial(read_splits, files(corpus, split)))
    for corpus in ("geography", "advising")
    for split in ("query", "question")
}
