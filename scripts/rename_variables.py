"""Numbers the $variables of each column in order of appearance, so that their names do not decide a score.

Usage: .venv/bin/python scripts/rename_variables.py RUN/predictions.tsv >renamed.tsv
Then:  compgen score renamed.tsv
"""

import re
import sys
from pathlib import Path

from fairseq_compgen.data.files import read_lines


def renamed(text: str) -> str:
    numbers: dict[str, int] = {}
    return re.sub(r"\$\w+", lambda name: f"${numbers.setdefault(name[0], len(numbers))}", text)


if __name__ == "__main__":
    for line in read_lines(Path(sys.argv[1])):
        print(*map(renamed, line.split("\t")), sep="\t")
