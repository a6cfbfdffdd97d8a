"""Runs docs/shipping.md from a run to a service, outside the checkout, where torch and fairseq cannot be imported."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from commands import ROOT, call
from service import TOOLS, address_in, hub, serving  # noqa: F401

SAM = {"name": "send_message", "arguments": {"to": "Sam"}}


def steps():
    """Each line of a shell block, and each Python block whole."""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/shipping.md").read_text(), re.DOTALL):
        yield from (
            (["bash", "-ec", line] for line in code.splitlines()) if language == "sh" else [["python", "-c", code]]
        )


def test_the_page_leads_from_a_run_to_a_service(hub, tmp_path):  # noqa: F811
    shutil.copytree(hub, tmp_path / "runs/assistant")
    (site := tmp_path / "site").mkdir()
    for name in ("torch", "transformers", "fairseq", "fairseq_compgen"):
        (site / f"{name}.py").write_text("raise ImportError(__name__)")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = os.environ | {"PATH": path, "PYTHONPATH": str(site), "no_proxy": "*", "COMPGEN_API_KEY": ""}
    where, log, url, printed = {"cwd": tmp_path, "env": variables}, tmp_path / "log", "", []

    with ExitStack() as stack:
        for *program, code in steps():
            if code.startswith("fairseq-compgen"):
                call(*shlex.split(code), cwd=tmp_path)
            elif "--port 8000" in code:
                line = shlex.split(code.replace("8000", "0"))
                process = stack.enter_context(
                    subprocess.Popen(line, stderr=stack.enter_context(log.open("w")), **where)
                )
                stack.callback(process.terminate)
                url = address_in(log, lambda: process.poll() is None)  # noqa: B023
            else:
                code = code.replace("pip install", f"python -m pip install -q --no-deps --no-index --target {site}")
                line = [*program, code.replace("http://127.0.0.1:8000", url)]
                done = subprocess.run(line, capture_output=True, text=True, **where)
                assert done.returncode == 0, done.stderr
                printed += done.stdout.splitlines()

    from_stdin, from_service = printed
    assert from_stdin == from_service and json.loads(json.loads(from_service)["target"]) == SAM
    assert process.returncode == 0 and "Sam" not in log.read_text()

    with serving(tmp_path / "parser") as service:
        messages = [{"role": "user", "content": "Text Sam"}]
        (choice,) = service.client.chat.completions.create(model="any", messages=messages, tools=TOOLS).choices
        assert choice.message.tool_calls[0].function.name == "send_message"
