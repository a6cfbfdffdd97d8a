"""First turns of the Schema-Guided Dialogue corpus (Rastogi et al., 2020), as tool calls in chat JSON Lines.

The package lists a short hash of each row. The corpus's training files, of about 3 MB each, are downloaded in order
until every row is found.
"""

from __future__ import annotations

import functools
import hashlib
import json
from importlib import resources
from typing import Any

from fairseq_compgen.benchmarks.benchmark import Benchmark
from fairseq_compgen.benchmarks.download import PARTS, RAW, DerivedFile, fetch, read_splits

URL = f"{RAW}/google-research-datasets/dstc8-schema-guided-dialogue/e852981ae34990f4358979625854259302feaa78/train"

FILES = 127

SHA256 = {
    "dev.jsonl": "2a8ead7b14d850f62588e1661ef459fd6b44bcc6e1244795cf3b0ed3a97c9555",
    "test.jsonl": "95aa767be91a0e7b55e787f1b4cb9bb1f7c212ce6ef1d852b3fa969dd62eee6d",
    "train.jsonl": "8e8fe9c87a4cb351eb69984f3a1aa712c5734b2f563994c03ecc20217c3c47e7",
}


def as_chat(part: str, url: str) -> str:
    """Gives the rows of a part. They were drawn and split at random, so the package lists them by their keys."""
    keys = resources.files(__package__).joinpath(f"{part}.txt").read_text("utf-8").split()
    rows: dict[str, str] = {}
    for number in range(1, FILES + 1):
        rows |= _rows(f"{url}/dialogues_{number:03}.json")
        if rows.keys() >= set(keys):
            break
    return "".join(rows[key] for key in keys)


@functools.cache
def _rows(url: str) -> dict[str, str]:
    turns = (dialogue["turns"][0] for dialogue in json.loads(fetch(url)))
    rows = (_row(turn["utterance"], frame) for turn in turns for frame in turn["frames"])
    return {hashlib.sha256(row.encode()).hexdigest()[:10]: row for row in rows}


def _row(utterance: str, frame: dict[str, Any]) -> str:
    """The active intent is the function, and the slots that the user informs are its arguments."""
    arguments = {action["slot"]: action["values"][0] for action in frame["actions"] if action["act"] == "INFORM"}
    function = {"name": frame["state"]["active_intent"], "arguments": json.dumps(arguments)}
    reply = {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "call_1", "type": "function", "function": function}],
    }
    return json.dumps({"messages": [{"role": "user", "content": utterance}, reply]}) + "\n"


def files() -> list[DerivedFile]:
    names = {f"{part}.jsonl": functools.partial(as_chat, part) for part in PARTS}
    return [DerivedFile(f"sgd/{name}", URL, SHA256[name], derive) for name, derive in names.items()]


BENCHMARKS = {"sgd": Benchmark(functools.partial(read_splits, files()))}
