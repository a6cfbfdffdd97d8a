"""What users can put right or supply: classes, alignments and aligners, and the record of each pair's origin."""

import json
import re

import pytest
from commands import compgen, write_pairs
from languages import pair
from mail import is_right, mail

from fairseq_compgen.formats.readers import read_pairs

TINY = [pair(text) for text in ["fetch tea → get(drink(T))", "pour rum → fill(drink(R))", "pour gin → fill(drink(G))"]]
SWAPPED = {pair("fetch rum → get(drink(R))"), pair("fetch gin → get(drink(G))"), pair("pour tea → fill(drink(T))")}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("mail") / "mail.tsv", mail(300))


@pytest.fixture(scope="module")
def classes(file):
    compgen("spans", file, out=file.with_name("classes.txt"))
    return file.with_name("classes.txt").read_text()


def made(file, tmp_path, text=None, **options):
    if text is not None:
        (tmp_path / "classes.txt").write_bytes(text.encode())
        options["classes"] = tmp_path / "classes.txt"
    compgen("augment", file, "-n", 300, out=tmp_path / "new.tsv", cwd=tmp_path, **options)
    return [tuple(map(" ".join, row)) for row in read_pairs(tmp_path / "new.tsv")]


@pytest.fixture(scope="module")
def unedited(file, classes, tmp_path_factory):
    return made(file, tmp_path_factory.mktemp("unedited"), classes)


def test_an_unedited_class_file_makes_right_pairs_however_it_is_saved(file, classes, unedited, tmp_path):
    assert len(unedited) == 300 and sum(is_right(*row) for row in unedited) >= 297
    typed = "\ufeff" + classes.replace("→", "->").replace("( ", "(").replace("\nclass", "\nClass").replace("\n", "\r\n")
    assert made(file, tmp_path, typed) == unedited


def test_a_moved_rule_goes_where_its_new_class_does(file, classes, unedited, tmp_path):
    moved = classes.replace("    Ada → Ada\n", "").replace("lunch → lunch", "lunch → lunch\nAda → Ada")
    assert not any("about Ada" in source for source, _ in unedited)
    assert any("about Ada" in source for source, _ in made(file, tmp_path, moved))


def test_a_deleted_rule_is_put_nowhere_new(file, classes, tmp_path):
    lines = [line for line in classes.splitlines() if "starred" not in line]

    def callers(targets):
        return {caller for target in targets for caller in re.findall(r"(\w+)\(starred", target)}

    few = write_pairs(tmp_path / "few.tsv", [row for row in mail(300) if "count(starred" not in row.target[0]])
    assert "count" in callers(target for _, target in made(few, tmp_path, classes))
    new = callers(target for _, target in made(few, tmp_path, "\n".join(lines)))
    assert new and "count" not in new


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ada → Ada\n", "line 1: expected 'class NAME'"),
        ("class a\nAda → Ada\nclass b\nAda->Ada\n", "line 4: this rule is also in line 2"),
        ("class a\nAda\n", "line 2: expected 'class NAME' or a rule"),
        ("class a\nx → y\n", "the training pairs have none of these rules"),
        ("# classes, format_version 3\n", "has format version 3"),
    ],
)
def test_a_faulty_class_file_is_named(file, tmp_path, text, message):
    (tmp_path / "classes.txt").write_text(text)
    assert message in compgen("spans", file, classes=tmp_path / "classes.txt", fails=True)


def test_an_edited_class_file_is_not_written_over(file, classes):
    assert "may hold your edits" in compgen("spans", file, out=file.with_name("classes.txt"), fails=True)


def test_pharaoh_alignments_count_words_or_tokens(tmp_path):
    spaced = [pair(str(row).replace("\t", "→").replace("(", " (", 1)) for row in TINY]
    for rows, links in ((TINY, "0-0 1-2 1-4\n"), (spaced, "0-0 1-1\n")):
        (tmp_path / "links").write_text(links * 3)
        new = made(write_pairs(tmp_path / "tiny.tsv", rows), tmp_path, alignments="links")
        assert {pair(f"{source} → {target.replace(' ', '')}") for source, target in new} >= {min(SWAPPED)}
    compgen("spans", tmp_path / "tiny.tsv", tokens=tmp_path / "tokens")
    assert (tmp_path / "tokens").read_text().startswith("fetch tea ||| get ( drink ( T ) )\n")


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("0-0\n", "has 1 lines, and needs one for each of 3"),
        ("0-0\n0:1\n\n", "line 2: expected links such as 0-1"),
        ("0-0\n\n2-0\n", "line 3: the link 2-0 lies outside the pair"),
    ],
)
def test_faulty_alignments_are_named(tmp_path, links, message):
    (tmp_path / "links").write_text(links)
    assert message in compgen("spans", write_pairs(tmp_path / "a.tsv", TINY), alignments=tmp_path / "links", fails=True)


def test_an_aligner_of_ones_own(tmp_path):
    (tmp_path / "mine.py").write_text("def align(pairs):\n    return [[(0, 0), (1, 2), (1, 4)] for _ in pairs]\n")
    file = write_pairs(tmp_path / "tiny.tsv", TINY)
    assert {pair("→".join(row)) for row in made(file, tmp_path, aligner="mine:align")} == SWAPPED
    assert "mine:other failed: AttributeError" in compgen("spans", file, aligner="mine:other", cwd=tmp_path, fails=True)
    compgen("prepare", file, aligner="mine:align", out=tmp_path / "data", cwd=tmp_path)
    (tmp_path / "mine.py").unlink()
    assert "aligner mine:align" in compgen("spans", tmp_path / "data")


def test_origins_lead_back_to_training_and_change_nothing(file, tmp_path):
    new = made(file, tmp_path, origins=tmp_path / "origins.jsonl")
    assert new == made(file, tmp_path)
    records = [json.loads(line) for line in (tmp_path / "origins.jsonl").read_text().splitlines()]
    assert [(record["source"], record["target"]) for record in records] == new
    train = {tuple(map(" ".join, row)) for row in mail(300)}
    assert all(tuple(record["from"].values()) in train for record in records)
    assert {step["kind"] for record in records for step in record["steps"]} == {"swap", "nesting"}
    single = [record for record in records if len(record["steps"]) == 1]
    assert len(single) > 50
    for record in single[:50]:
        (step,) = record["steps"]
        out, put_in = (step[key].split(" → ")[0].split("$")[0].strip() for key in ("out", "in"))
        assert out in record["from"]["source"] and put_in in record["source"]
        assert step["donor"] is None or put_in in step["donor"]["source"]
