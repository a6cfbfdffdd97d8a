import itertools
import random
import re

import pytest
from languages import pair
from mail import NOTATIONS, is_right, mail
from unread import quick_spansub, spansub

from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.terms import parse_terms as parse
from fairseq_compgen.core.tokens import split_target
from fairseq_compgen.domains import analyse
from fairseq_compgen.domains.programs.copies import with_copies
from fairseq_compgen.domains.programs.projection import project
from fairseq_compgen.domains.programs.repeats import untangled
from fairseq_compgen.domains.programs.triggers import learn_triggers
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.notations.spaced import Tokens
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.context_classes import learn_context_classes
from fairseq_compgen.spans.derivation import Rule, with_roles


def texts(pairs):
    return [(" ".join(source), " ".join(target)) for source, target in pairs]


def analysed(pairs):
    return analyse(encode_all(Tokens.learn(pairs), pairs))


@pytest.mark.parametrize("notation", NOTATIONS)
def test_new_pairs_are_right_and_in_the_inputs_notation(notation):
    train = [row for row in texts(mail(300, notation)) if "whoever wrote flagged" not in row[0]]
    new = quick_spansub(train, 1000)
    assert len(new) == 1000
    assert sum(is_right(*row, notation) for row in new) >= 990
    assert any("whoever wrote flagged" in source for source, _ in new)


def test_a_new_pair_is_taken_apart_again_and_a_mismatched_one_is_not():
    bank = analysed(mail(300)).bank
    new = substitute_spans(bank, 200, depth=2, seed=1)
    trees = [bank.derive(row) for row in new]
    assert [tree.pair for tree in trees] == new
    assert sum(tree.explained for tree in trees) >= 190
    short, long = min(new, key=lambda row: len(row.target)), max(new, key=lambda row: len(row.target))
    assert not bank.derive(Pair(short.source, long.target)).explained


def test_unlinked_words_join_the_phrase_that_they_always_stand_beside():
    rules = {str(node.rule) for tree in analysed(mail(300)).derivations for node in tree.walk()}
    assert {
        "messages to $1 → sent_to ( $1 )",
        "replies to $1 → replies ( $1 )",
        "the last $1 $2 → newest ( $2 , $1 )",
        "send $1 a copy of $2 → forward ( $2 , $1 )",
        "Mary Ann → Mary Ann",
        "please $1 → $1",
    } <= rules


@pytest.mark.parametrize("wording", ["{} the {}", "please {} all of my {} now", "{1} wo {0}"])
@pytest.mark.parametrize("things", [("lamp", "fan", "oven"), ("lamp", "fan", "oven", "pump")])
def test_a_word_that_every_row_has_belongs_to_no_symbol(wording, things):
    rows = [(wording.format(verb, one), f"{verb}({one})") for verb in ("start", "halt", "test") for one in things]
    assert spansub(rows[:-1]) == rows[-1:]


def test_a_few_wrongly_labelled_rows_spoil_little():
    pairs, rng = mail(300), random.Random(0)
    wrong = {row: Pair(pairs[row].source, rng.choice(pairs).target) for row in range(0, 300, 30)}
    new = quick_spansub(texts(wrong.get(row, right) for row, right in enumerate(pairs)), 1000)
    assert sum(is_right(*row) for row in new) >= 970


def test_brackets_tell_which_of_two_equal_words_a_token_has():
    row = pair("a cat saw a dog → saw ( a dog , a cat )")
    in_order = {(2, 0), (0, 2), (4, 3), (3, 5), (1, 6)}
    assert untangled(row, parse(row.target), in_order) == {(2, 0), (3, 2), (4, 3), (0, 5), (1, 6)}


def test_a_name_that_stands_only_in_a_row_of_its_own_is_put_where_names_go():
    rows = [(f"{verb} {name}", f"{verb}({name})") for verb in ("greet", "thank") for name in ("Ada", "Ivo", "Sam")]
    assert set(spansub([*rows, ("Zoe", "Zoe")])) >= {("greet Zoe", "greet(Zoe)"), ("thank Zoe", "thank(Zoe)")}


def test_a_name_keeps_the_call_that_only_it_implies():
    kinds = {"herb": ("dill", "sage", "mint"), "fish": ("cod", "eel", "pike")}
    items = [(name, f'{kind}("{name}")') for kind, names in kinds.items() for name in names]
    right = {(f"{verb} {name}", f"{verb}({item})") for verb in ("buy", "sell", "weigh", "wash") for name, item in items}
    missing = {("buy dill", 'buy(herb("dill"))'), ("sell cod", 'sell(fish("cod"))')}
    assert set(spansub(sorted(right - missing))) == missing
    rules = {
        str(node.rule) for tree in analysed([pair(f"{s} → {t}") for s, t in right]).derivations for node in tree.walk()
    }
    assert 'dill → herb ( " dill " )' in rules


def test_numbered_variants_of_a_symbol_share_their_word():
    rows = [
        pair(f"{asked} {verb} via {place} → {symbol} {place}")
        for symbol, verbs in {"route_1": ("goes", "runs"), "route_2": ("drives", "walks")}.items()
        for verb in verbs
        for asked in ("who", "what")
        for place in ("north", "south", "west")
    ]
    rows += [
        pair(f"{asked} is {place} → at {place}") for asked in ("who", "what") for place in ("north", "south", "west")
    ]
    triggers = learn_triggers(rows)
    assert triggers["via"]["route_1"].of_word == triggers["via"]["route_2"].of_word == 1
    assert min(triggers["via"][symbol].chance for symbol in ("route_1", "route_2")) > 0.9
    assert "route_2" not in triggers["goes"]


def linked_by_spelling(*rows):
    pairs = list(map(pair, rows))
    links = [{(i, j) for i, word in enumerate(s) for j, token in enumerate(t) if word == token} for s, t in pairs]
    return project(pairs, Calls(), links)


def made_of(trees):
    return set(substitute_spans(SpanBank(trees, learn_context_classes(trees)), 200, 1, seed=1, sampler="uniform"))


def test_a_rule_has_the_roles_of_its_slots():
    (tree,) = linked_by_spelling("send Ada notes today → send ( notes , to = person ( Ada ) , today )")
    assert str(tree.rule) == "send $1 $2 $3 → send ( $2 , to = person ( $1 ) , $3 )"
    assert tree.rule.roles == ("argument 1 of person", "argument 1 of send", "argument 3 of send")
    assert tree.rule.calls == (("send", 3, 1),)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_rule_stored_without_roles_gets_those_that_its_tree_gave(notation):
    rules = {node.rule for tree in analysed(mail(60, notation)).derivations if tree.explained for node in tree.walk()}
    assert any(any(rule.roles) for rule in rules)
    assert {with_roles(Rule(*rule[:5]), Calls()) for rule in rules} == rules


def test_the_function_of_a_call_can_go_where_only_a_function_is_exchanged():
    trees = linked_by_spelling(
        "count newest unread mail → count ( unread ( newest ( mail ) ) )",
        "count oldest mail → count ( oldest ( mail ) )",
    )
    assert pair("count oldest unread mail → count ( unread ( oldest ( mail ) ) )") in made_of(trees)


def test_a_list_with_an_order_of_its_own_keeps_it():
    rows = ["fly from Oslo to Rome by day → fly ( and ( from ( Oslo ) , to ( Rome ) , by ( day ) ) )"]
    for start, end in itertools.permutations(("Oslo", "Rome", "Lima"), 2):
        target = f"fly ( and ( from ( {start} ) , to ( {end} ) ) )"
        rows += [f"fly from {start} to {end} → {target}", f"fly to {end} from {start} → {target}"]
    rows += ["fly to Lima by day → fly ( and ( to ( Lima ) , by ( day ) ) )"]
    orders = {tuple(t for t in new.target if t in ("from", "to", "by")) for new in made_of(linked_by_spelling(*rows))}
    assert orders and orders <= {("from", "to"), ("from", "to", "by"), ("to", "by")}


def test_a_copied_name_keeps_its_letters_in_order():
    row = pair("call o l o now → dial ( o l o )")
    crossed = {(0, 0), (1, 4), (2, 3), (3, 2)}
    assert with_copies(row, parse(row.target), crossed) == {(0, 0), (1, 2), (2, 3), (3, 4)}


def test_words_of_a_script_without_spaces_stay_whole():
    right = {}
    for name in ("ココア", "モモ", "レオ", "タマ"):
        for depth in range(4):
            pet = "[IN:MOTHER " * depth + f"[SL:PET {name} ]" + " ]" * depth
            for words, intent in {"を見せて": "SHOW", "を予約して": "BOOK", "を洗って": "WASH"}.items():
                right[name + "の母親" * depth + words] = f"[IN:{intent} {pet} ]"
    train = random.Random(0).sample(sorted(right.items()), 36)
    new = dict(quick_spansub(train, 100))
    assert len(new.keys() & right.keys()) >= 10
    assert all(right[source] == new[source] for source in new.keys() & right.keys())
    assert all(re.fullmatch("(ココア|モモ|レオ|タマ)(の母親)*を(見せ|予約し|洗っ)て*", source) for source in new)


def test_a_long_row_is_trained_on_and_left_alone():
    long = pair("count " + "unread " * 900 + "mail → count(" + "unread(" * 90 + "x" + ")" * 91)
    trees = analysed([*mail(100), long]).derivations
    assert not trees[-1].explained and sum(tree.explained for tree in trees) > 90


def free_variables(target):
    """Of a lambda form, in which a binder's first argument is its variable."""
    scopes, free = [], set()
    for before, token in zip(("", *target), target, strict=False):
        if token == "(":
            scopes.append(None)
        elif token == ")":
            scopes.pop()
        elif re.fullmatch(r"_(lambda|exists|count|sum|the|(arg)?(min|max))", before) and token.startswith("$"):
            scopes[-1] = token
        elif token.startswith("$") and token not in scopes:
            free.add(token)
    return free


def test_brackets_stay_balanced_and_variables_bound(benchmarks):
    rows = read_pairs(benchmarks / "atis/atis_lambda_train.tsv")[:400]
    new = quick_spansub(texts(row for row in rows if not free_variables(row.target)), 600)
    targets = [split_target(tuple(target.split())) for _, target in new]
    assert len(targets) > 588 and all(map(parse, targets))
    assert [target for target in targets if free_variables(target)] == []


def test_both_ends_of_a_split_verb_stay_with_its_symbol():
    rows = [pair(f'ring N{n} up → call(person("N{n}"))') for n in range(14)]
    rows += [pair(f'ring boss of B{n} up → call(boss(person("B{n}")))') for n in range(4)]
    rows += [pair(f'greet G{n} → greet(person("G{n}"))') for n in range(6)]
    rows += [pair(f'greet boss of H{n} → greet(boss(person("H{n}")))') for n in range(2)]
    rows += [pair(f"{verb} door {n} → {verb}(door({n}))") for verb in ("open", "shut") for n in range(12)]
    rules = {node.rule for tree in analysed(rows).derivations for node in tree.walk()}
    assert {rule.target[0] for rule in rules if "up" in rule.words} == {"call"}
