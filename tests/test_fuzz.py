"""Any input gives a result or a CompgenError. For minutes of it: pytest tests/test_fuzz.py --hypothesis-profile fuzz"""

import copy
import functools
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from languages import beads
from mail import mail
from unread import spansub

from fairseq_compgen import CompgenError
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.benchmarks.cogs import forms as cogs_forms
from fairseq_compgen.benchmarks.geoquery import forms as geoquery_forms
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.terms import parse_terms as parse
from fairseq_compgen.core.tokens import split_target
from fairseq_compgen.domains import analyse
from fairseq_compgen.models.lasp.composition import Concatenation, Placeholders
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.notations.spaced import Tokens
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.class_file import ClassFile, class_file_lines

MARKS = [*"()[]{}'\",;=:.*$\\", "$0", "$1", "AND", "agent", "xcomp", "answer", "cityid", "_", "é", "語"]
WORDS = st.sampled_from("abcdef")
TOKENS = st.lists(WORDS | st.sampled_from(MARKS), min_size=1, max_size=12).map(tuple)
TERMS = st.recursive(
    WORDS | st.sampled_from(["$0", "$1", '""', "'a b'", "()"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["{} ( {} )", "( {} {} )", "[{} {} ]", "{} , {}", "{} = {}", "{} {}"]), inner, inner
    ),
    max_leaves=5,
)
SOURCES = st.lists(WORDS | st.sampled_from("'?$"), min_size=1, max_size=5).map(" ".join)


def analysed(pairs, aligner="induced"):
    return analyse(encode_all(Tokens.learn(pairs), pairs), aligner, None)


@functools.cache
def analyses():
    return [analysed(mail(12)), analysed(beads()[::9]), analysed(beads()[::9], "simple-align")]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file"


def is_usable(analysis):
    """Whether its new pairs, if it makes any, are words."""
    with suppress(CompgenError):
        analysis.classes.members()
        analysis.to_json()
        made = substitute_spans(analysis.bank, 3, depth=1, seed=1)
        return all(isinstance(word, str) for pair in made for side in pair for word in side)
    return True


@given(TOKENS | TERMS.map(lambda text: split_target((text,))))
def test_terms_lie_in_order_within_their_parents(tokens):
    for term in top.walk() if (top := parse(tokens)) else ():
        edges = [term.start, *(edge for part in term.parts for edge in (part.start, part.stop)), term.stop]
        assert edges == sorted(edges) and term.start >= 0 and term.stop <= len(tokens)


@given(TOKENS, TOKENS)
def test_whatever_a_model_writes_is_converted_or_ill_formed(source, target):
    known = [Pair.from_text("a b", "answer ( a ( cityid ( 'b', _ ) ) )")]
    for form in (cogs_forms.Bracketed({}), geoquery_forms.Compact.learn(known), geoquery_forms.Official.learn(known)):
        pair = form.decode(Pair(source, target))
        assert pair is None or form.penalty(pair) >= 0
        for composition in (Placeholders(form), Concatenation(".")):
            assert all(set(part) <= set(target) for part in composition.parts(target))


@given(
    st.lists(st.tuples(SOURCES, TERMS | TOKENS.map(" ".join)), min_size=2, max_size=6),
    st.sampled_from(["induced", "simple-align"]),
)
def test_any_pairs_give_new_ones_or_a_message(pairs, aligner):
    with suppress(CompgenError):
        made = spansub(pairs, 2, depth=1, aligner=aligner)
        assert all(map(all, made)) and not set(made) & set(pairs)


@given(st.data())
def test_any_edit_of_a_class_file_is_applied_or_refused(file, data):
    analysis = analyses()[data.draw(st.integers(0, 1))]
    lines = "\n".join(class_file_lines(analysis.derivations, analysis.classes, "calls")).splitlines()
    typed = st.lists(st.sampled_from(["class", "replaces", "1", "2", "→", "->", "$1", "#", ":", "\\"])).map(" ".join)
    odd = st.sampled_from(["# format_version 0", "# format_version " + "9" * 5000])
    for line in data.draw(st.lists(typed | odd | st.text(max_size=5) | st.none(), max_size=8)):
        taken = lines.pop(data.draw(st.integers(0, len(lines) - 1)))
        lines.insert(data.draw(st.integers(0, len(lines))), taken if line is None else line)
    file.write_text("\n".join(lines), encoding="utf-8")
    with suppress(CompgenError):
        classes = ClassFile.read(file).applied(analysis.derivations, analysis.classes)
        assert is_usable(Analysis("", analysis.derivations, classes))


def test_word_classes_that_lack_a_word_are_refused(file):
    analyses()[2].save(file)
    file.write_text(file.read_text("utf-8").replace('"ru": 0, ', ""), encoding="utf-8")
    with pytest.raises(CompgenError, match="do not fit each other"):
        Analysis.load(file)


@given(st.data())
def test_any_damage_to_stored_derivations_is_harmless_or_refused(file, data):
    analyses()[data.draw(st.integers(0, 2))].save(file)
    stored = json.loads(file.read_text("utf-8"))
    parent, key = {"": stored}, ""
    for _ in range(data.draw(st.integers(1, 5))):
        if parent[key] and isinstance(parent[key], dict | list):
            parent = parent[key]
            key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    parent[key] = copy.deepcopy(data.draw(st.sampled_from([None, -1, 0, 1, 7, 0.5, True, "", "a", [], [0], [[]], {}])))
    file.write_text(json.dumps(stored))
    with suppress(CompgenError):
        assert is_usable(Analysis.load(file))
