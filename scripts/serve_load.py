"""Asks `serve` from several clients at once, compares each answer with a lone call's, and follows its memory (Linux).

Usage: .venv/bin/python scripts/serve_load.py RUN_OR_EXPORT TOOLS.json FILE... [--clients 8] [--requests 5000]

Each sentence of the files is asked twice, or more often if they are too few. The lone calls go to a second service,
one by one, once the first has ended.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from fairseq_compgen import read_pairs

STEPS = 10


@contextmanager
def serving(folder: Path, tools: Any) -> Iterator[tuple[int, Callable[[str], Any]]]:
    """Yields the service's process id, and a function that asks it over the calling thread's own connection."""
    line = [str(Path(sys.executable).with_name("fairseq-compgen")), "serve", str(folder), "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | {"COMPGEN_API_KEY": ""}) as process:
        said, own = "", threading.local()
        while not (address := re.search(r"http://(\S+)/v1", said)):
            if not (more := process.stderr and process.stderr.readline()):
                sys.exit(said)
            said += more

        def ask(sentence: str) -> Any:
            own.connection = getattr(own, "connection", None) or HTTPConnection(address[1])
            body = {"model": "any", "messages": [{"role": "user", "content": sentence}], "tools": tools}
            own.connection.request("POST", "/v1/chat/completions", json.dumps(body))
            whole = json.load(own.connection.getresponse())
            message = whole["choices"][0]["message"]
            return [call["function"] for call in message.get("tool_calls", ())], message["content"], whole["compgen"]

        try:
            yield process.pid, ask
        finally:
            process.terminate()


def megabytes(process: int) -> int:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 10**6


def cpu_seconds(process: int) -> float:
    return sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tools", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--requests", type=int, default=5000)
    args = parser.parse_args()
    tools = json.loads(args.tools.read_text("utf-8"))
    sentences = [*dict.fromkeys(said for file in args.files for said, _ in read_pairs(file))][: args.requests // 2]
    asked = [sentences[at % len(sentences)] for at in range(args.requests)]
    random.Random(0).shuffle(asked)

    answers, memory = [], []
    with serving(args.folder, tools) as (process, ask), ThreadPoolExecutor(args.clients) as clients:
        start, used = time.perf_counter(), cpu_seconds(process)
        for answer in clients.map(ask, asked):
            answers.append(answer)
            if len(answers) % max(len(asked) // STEPS, 1) == 0:
                memory.append(megabytes(process))
        seconds, used = time.perf_counter() - start, cpu_seconds(process) - used
        has_torch = "libtorch" in Path(f"/proc/{process}/maps").read_text()
    with serving(args.folder, tools) as (_, ask):
        alone = {sentence: ask(sentence) for sentence in sentences}

    equal = sum(answer == alone[sentence] for sentence, answer in zip(asked, answers, strict=True))
    with_calls = sum(bool(calls) for calls, *_ in answers)
    print(f"{len(asked)} requests for {len(sentences)} sentences from {args.clients} clients; {with_calls} got calls")
    print(f"equal to a lone call's, confidence included: {equal}")
    print(f"resident MB after each tenth: {' '.join(map(str, memory))}; torch is {'' if has_torch else 'not '}loaded")
    print(f"{len(asked) / seconds:.0f} requests a second; {1000 * used / len(asked):.1f} ms of the service's CPU each")
    sys.exit(equal != len(asked))


if __name__ == "__main__":
    main()
