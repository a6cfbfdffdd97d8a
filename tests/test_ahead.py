"""The second process of compgen augment."""

import marshal
import os
import resource
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from cafe import cafe, tool_call
from commands import ROOT, command_line, compgen, write_pairs
from hypothesis import given, settings
from hypothesis import strategies as st
from unread import new_pairs

from fairseq_compgen.augment.new_pairs import NewPair
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.pipeline.ahead import texts_ahead
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.pipeline.source import read_source

PAIRS = [NewPair.of((f"é{number}", "a\nb"), ("X",) * number, Pair((f"row {number}",), ("Y",))) for number in range(20)]
FIRST = os.getpid()


def signed(pair):
    return f"{pair} from {pair.origin}", "first" if os.getpid() == FIRST else "second"


def makers(lines, pairs):
    both = list(lines.of(pairs))
    assert [text for text, _ in both] == [signed(pair)[0] for pair in pairs]
    return [maker for _, maker in both]


@settings(max_examples=10)
@given(st.sets(st.integers(0, 19)), st.integers(0, 20))
def test_each_pair_that_is_left_gets_its_line_from_the_second_process(left, cut):
    with texts_ahead(signed) as lines:
        lines.expect(PAIRS[:cut])
        lines.expect(PAIRS[cut:])
        assert makers(lines, [PAIRS[at] for at in sorted(left)]) == ["second"] * len(left)


def test_the_first_process_takes_over_where_the_second_was_killed():
    def fatal(pair):
        if pair == PAIRS[7] and os.getpid() != FIRST:
            os.kill(os.getpid(), signal.SIGKILL)
        return signed(pair)

    with texts_ahead(fatal) as lines:
        lines.expect(PAIRS[:5])
        lines.expect(PAIRS[5:10])
        lines.worker.join()
        lines.expect(PAIRS[10:])
        assert makers(lines, PAIRS) == ["second"] * 5 + ["first"] * 15


def test_a_line_that_a_full_disk_cut_short_is_made_again():
    def cramped(pair):
        if os.getpid() != FIRST:
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(marshal.dumps(signed(PAIRS[0]))) + 5,) * 2)
        return signed(pair)

    with texts_ahead(cramped) as lines:
        lines.expect(PAIRS[:3])
        assert makers(lines, PAIRS[:3]) == ["second", "first", "first"]


def test_an_error_is_raised_once_and_by_the_first_process(capfd):
    with pytest.raises(ZeroDivisionError), texts_ahead(lambda pair: str(1 / len(pair.target))) as lines:
        lines.expect(PAIRS)
        list(lines.of(PAIRS))
    assert capfd.readouterr().err == ""


def test_one_process_does_it_all_without_a_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with texts_ahead(signed) as lines:
        lines.expect(PAIRS)
        assert makers(lines, PAIRS) == ["first"] * 20


def test_the_command_writes_the_pairs_that_one_process_makes(tmp_path):
    file = write_pairs(tmp_path / "cafe.tsv", cafe(60, tool_call))
    compgen("augment", file, "-n", 300, format="tsv", out=tmp_path / "new.tsv")
    alone = new_pairs(read_source(Data(str(file))), 300)
    assert (tmp_path / "new.tsv").read_text().splitlines() == list(map(str, alone))


def test_the_second_process_does_not_outlive_a_kill(tmp_path):
    line = command_line("compgen", "augment", ROOT / "examples/mail.csv", out=tmp_path / "new.tsv")
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        if not children.exists():
            process.kill()
            pytest.skip("this system does not list a process's children")
        while not children.read_text():
            time.sleep(0.01)
        process.kill()
        assert "Traceback" not in process.communicate(timeout=30)[1]  # which waits for all that share its stderr
