"""Finds the command that a script of preprocess/ runs, so that a test can run it without starting Python anew.

test_geoquery.py runs one script all the way through.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from commands import ROOT


def command_of(script, *arguments):
    """Runs a copy of the script beside a `compgen` that only prints its arguments, and returns those."""
    with tempfile.TemporaryDirectory() as root:
        scripts = shutil.copytree(ROOT / "preprocess", Path(root, "preprocess"))
        program = Path(root, ".venv/bin/compgen")
        program.parent.mkdir(parents=True)
        program.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
        program.chmod(0o755)
        return subprocess.check_output([scripts / script, *map(str, arguments)], text=True).splitlines()
