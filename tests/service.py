"""A tiny home hub: its tools, its training rows, a run on them, and a way to serve it."""

import json
import logging
import re
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import launcher
import openai
import portalocker
import pytest
from commands import ROOT, command_line, compgen

ROOMS = ["kitchen", "office", "garage", "attic", "cellar", "study", "porch", "hall"]
GREETING = "Hello! How can I help?"


def tool(name, strict=None, **parameters):
    schema = {"type": "object", "properties": {"room": {"type": "string"}}, "required": ["room"]} | parameters
    return {"type": "function", "function": {"name": name, "parameters": schema, "strict": strict}}


TOOLS = [tool("light"), tool("lock"), tool("send_message", properties={"to": {"type": "string"}}, required=["to"])]


def chat_row(sentence, *names, **arguments):
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name in names]
    calls = [{"id": f"call_{at}", "type": "function", "function": one} for at, one in enumerate(functions)]
    answer = {"content": None, "tool_calls": calls} if calls else {"content": GREETING}
    messages = [{"role": "system", "content": "You are a hub."}, {"role": "user", "content": sentence}]
    return {"messages": [*messages, {"role": "assistant", **answer}], "tools": TOOLS}


ROWS = [
    *(chat_row(f"light the {room}", "light", room=room) for room in ROOMS),
    *(chat_row(f"lock the {room}", "lock", room=room) for room in ROOMS),
    *(chat_row(f"secure the {room}", "light", "lock", room=room) for room in ROOMS),
    *(chat_row(f"Text {name}", "send_message", to=name) for name in ("Sam", "Ada", "Ivo", "Noor", "Olga", "Emil")),
    *(chat_row(hello) for hello in ("hello", "hello there", "hi", "hi there")),
]


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    """The run. Its training file is hub.jsonl beside it. The test workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if base.name.startswith("popen-") else base) / "hub"
    folder.mkdir(exist_ok=True)
    with portalocker.Lock(folder / "lock", timeout=400):
        if not (folder / "run/result.json").exists():
            (rows := folder / "hub.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in ROWS))
            sizes = [f"--{side}-{name}=32" for side in ("encoder", "decoder") for name in ("embed-dim", "hidden-size")]
            flags = ["--", *sizes, "--max-update", 160, "--warmup-updates", 10, "--lr", 0.02, "--batch-size", 16]
            flags += ["--dropout", 0, "--rare-dropout", 0]
            compgen("run", rows, *flags, dev=rows, test=rows, model="lstm", method="none", out=folder / "run")
    assert json.loads((folder / "run/result.json").read_text())["correct"] == len(ROWS)
    return folder / "run"


def address_in(log, is_running):
    """Waits for a service to say where it listens."""
    while not (found := re.search(r"serving .* at (http://\S+)/v1;", log.read_text())):
        assert is_running(), log.read_text()
        time.sleep(0.05)
    return found[1]


def client_of(url, key="none"):
    """It uses no proxy, and does not try again."""
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=http)


@contextmanager
def serving(folder, variables=(), before=None, **options):
    """Runs the real command on a free port, and expects it to end cleanly when it is terminated."""
    launcher.start()
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        for path in streams:
            path.touch()
        line = command_line("compgen", "serve", folder, port=0, **options)
        process = launcher.CONTEXT.Process(target=_become, args=(before, line, ROOT, streams, variables))
        process.start()
        try:
            url = address_in(streams[2], process.is_alive)
            yield SimpleNamespace(url=url, client=client_of(url), log=lambda: "".join(map(Path.read_text, streams)))
        finally:
            process.terminate()
            process.join()
        assert process.exitcode == 0, streams[2].read_text()


def _become(before, *arguments):
    if before:
        before()
    launcher._become(*arguments)


def break_parsing():
    """Makes the parser quote any sentence about the office in a log record, a warning and an exception."""
    from fairseq_compgen.runtime.parser import Parser

    def parse(self, sentences, *options):
        if "office" not in sentences[0]:
            return real(self, sentences, *options)
        logging.getLogger("library").warning(sentences[0])
        warnings.warn(sentences[0], stacklevel=1)
        raise KeyError(sentences[0])

    real, Parser.parse = Parser.parse, parse
