import test_spans

from fairseq_compgen.notations.calls import Calls
from fairseq_compgen.spans.context_classes import learn_context_classes
from fairseq_compgen.spans.derivation import Node, with_roles


def node(text, *children):
    return Node(with_roles(test_spans.node(text, *children).rule, Calls()), children)


OAK, ELM, CAT, DOG = (node(f"{word} → {word} ( all )") for word in ("oak", "elm", "cat", "dog"))
TALL, OLD, FEED, WALK = (node(f"{word} $1 → {word} ( $1 )", OAK).rule for word in ("tall", "old", "feed", "walk"))
BIG_AS_TALL, BIG_AS_OLD = (node(f"big $1 → {symbol} ( $1 )", OAK).rule for symbol in ("tall", "old"))
USES = [(TALL, OAK), (TALL, ELM), (OLD, OAK), (FEED, CAT), (FEED, DOG), (WALK, DOG)]
USES += [(node(f"{verb} $1 → {verb} ( $1 )", CAT).rule, pet) for verb in ("pat", "wash", "call") for pet in (CAT, DOG)]


def takes(uses, rule, **filters):
    classes = learn_context_classes([Node(parent, (child,)) for parent, child in uses], **filters)
    return [child.source[0] for child in (OAK, ELM, CAT, DOG) if classes.allows((rule, 0), child.rule)]


def test_a_slot_takes_what_like_contexts_take():
    assert takes(USES, OLD) == ["oak", "elm"]
    assert takes(USES, WALK) == ["cat", "dog"]


def test_the_sense_filter_keeps_a_word_from_a_head_before_which_it_meant_something_else():
    uses = [*USES, (BIG_AS_TALL, ELM), (BIG_AS_OLD, OAK)]
    assert takes(uses, BIG_AS_TALL) == ["oak", "elm"]
    assert takes(uses, BIG_AS_TALL, sense=True) == ["elm"]


def test_the_wording_filter_keeps_a_symbols_heads_to_the_words_seen_with_them():
    uses = [*USES, (BIG_AS_TALL, ELM), (BIG_AS_OLD, OAK)]
    assert takes(uses, BIG_AS_TALL) == ["oak", "elm"]
    assert takes(uses, BIG_AS_TALL, wording=True) == ["elm"]
    assert takes(uses, OLD, wording=True) == ["oak", "elm"]
