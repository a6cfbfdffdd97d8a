"""Writes the folder that fairseq takes as its data argument."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from fairseq_compgen.augment.online.stand_ins import STAND_INS
from fairseq_compgen.core.files import is_free, new_folder
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.domains.given_values import added_spans
from fairseq_compgen.domains.programs.ranking import learn_types
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.pipeline.loading import import_fairseq
from fairseq_compgen.pipeline.resuming import as_begun
from fairseq_compgen.pipeline.settings import Data, Pieces
from fairseq_compgen.pipeline.source import Source, read_source
from fairseq_compgen.pretrained.cache import fetch_bart
from fairseq_compgen.pretrained.folder import DEFAULT_BART, DICTIONARY
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.stored.prepared import SPANS, Prepared, as_stored, by_fairseq_name
from fairseq_compgen.subwords.codec import Subwords
from fairseq_compgen.subwords.plan import DEFAULT_PIECES, Plan, stored_subwords

logger = logging.getLogger(__name__)

POSITIONS = 1024
"""fairseq's default for the longest source and target."""


def prepare(data: Data, pieces: Pieces, out: Path) -> None:
    source = replace(read_source(data).with_dev(), subwords=plan_subwords(pieces, data))
    if not is_free(out):
        if not _holds(out, source, data):
            raise CompgenError(f"{out} exists and holds something else; remove it, or choose another --out")
        logger.info("%s is already prepared", out)
        return
    write_prepared(source, out)
    try:
        source.analysis.bank.require_substitutions()
    except NothingToSubstituteError as error:
        logger.warning("warning: %s. The folder will only train with --augmenter none", error)


def plan_subwords(wanted: Pieces, data: Data, for_bart: bool = False) -> Plan:
    """Checks the flags about subwords. Without any, a prepared SOURCE keeps its own, unless those are a BART's."""
    bpe = wanted.bpe or ("gpt2" if for_bart or wanted.bart else None)
    for flag, value, needs, met in [
        ("--model bart", for_bart, "--bpe gpt2", bpe == "gpt2"),
        ("--bart", wanted.bart, "--bpe gpt2", bpe == "gpt2"),
        ("--pieces", wanted.pieces, "--bpe sentencepiece", bpe == "sentencepiece"),
        ("--moses-lang", wanted.moses_lang, "--tokenizer moses", wanted.tokenizer),
    ]:
        if value and not met:
            raise CompgenError(f"{flag} goes with {needs}")
    if bpe or wanted.tokenizer:
        import_fairseq()
    prepared = Prepared.find(Path(data.source)) if isinstance(data.source, str) else None
    if not (bpe or wanted.tokenizer):
        return Plan.stored(prepared) if prepared else Plan()
    made_for = ((prepared and prepared.subwords) or {}).get("bart", DEFAULT_BART)
    if bpe == "gpt2" and not wanted.bart and made_for != DEFAULT_BART:
        raise CompgenError(f"{data.source} was prepared for the BART {made_for}, and holds no weights; pass --bart")
    pieces = (wanted.pieces or DEFAULT_PIECES) if bpe == "sentencepiece" else None
    bart = fetch_bart(wanted.bart or DEFAULT_BART) if bpe == "gpt2" else None
    return Plan(bpe, pieces, (wanted.moses_lang or "en") if wanted.tokenizer else None, bart)


def _holds(folder: Path, source: Source, data: Data) -> bool:
    prepared = Prepared.find(folder)
    if not (data.schema or data.now):  # both are part of the forms, so those must be compared as they are learned now
        source = as_begun(source, data, prepared, ["test", "dev"] if data.dev else ["test"])
    if prepared is None or prepared.fingerprints != source.fingerprints:
        return False
    prepared.splits()  # raises if one was edited
    stored, subwords = Analysis.load(folder / SPANS), (prepared.subwords or {}).get("name", "")
    settings = (stored.aligner, stored.classes.name, as_stored(prepared.read_forms()), subwords)
    return settings == (source.aligner, source.classes, as_stored(source.forms), source.subwords.name)


def write_prepared(source: Source, folder: Path) -> None:
    import_fairseq()  # it takes seconds
    from fairseq_compgen.tasks.data_bin import write_data_bin

    analysis, splits = source.analysis, source.splits
    with new_folder(folder) as draft:
        form, bart = source.forms.model, source.subwords.bart
        encoded = {split: encode_all(form, pairs) for split, pairs in by_fairseq_name(splits).items()}
        record = source.subwords.write(draft, encoded["train"])
        types = learn_types(form, encoded["train"], source.has_real_sentences)
        prepared = Prepared.write(draft, source.name, splits, source.forms, record, types, source.held_out)
        subwords = stored_subwords(prepared)
        analysis.save(draft / SPANS)
        pieces = {split: list(map(subwords.split, pairs)) for split, pairs in encoded.items()}
        if subwords:
            _check_pieces(subwords, encoded, pieces, bart.positions if bart else POSITIONS)
        spans, said = added_spans(analysis)
        given = [subwords.split(source.forms.to_model(pair) or pair) for pair in spans]
        known = {word for pair in encoded["train"] for word in pair.source}  # --rare-dropout reads their counts
        new = tuple(word for word in said if word not in known)
        given += [subwords.split(Pair(new, said if subwords else ()))] if said else []
        words, symbols = ([word for pair in given for word in pair[side]] for side in (0, 1))
        more = Pair(tuple(words), (*symbols, *subwords.target.split(form.symbols)))
        stand_ins = STAND_INS if domain_of(form).is_intent_with_values else ()
        unseen = () if subwords else (*stand_ins, *said)
        write_data_bin(draft, pieces, more, bart.folder / DICTIONARY if bart else None, unseen)
    logger.info(
        "prepared %s: %d training, %d dev and %d test pairs; %s explains %d of %d distinct training pairs",
        folder,
        len(splits.train),
        len(splits.dev),
        len(splits.test),
        analysis.aligner,
        sum(tree.explained for tree in analysis.derivations),
        len(analysis.derivations),
    )
    if not splits.dev:
        logger.warning("warning: training can spare no pair for a dev set, so validation will use the training pairs")
    _warn_of_new_symbols(encoded, form.symbols)


def _check_pieces(
    subwords: Subwords, words: dict[str, list[Pair]], pieces: dict[str, list[Pair]], positions: int
) -> None:
    for split, pairs in pieces.items():
        for row, pair in enumerate(pairs):
            if (length := max(map(len, pair))) >= positions:
                raise CompgenError(
                    f"the {split} pair that starts {' '.join(words[split][row].source[:8])!r} has {length} subwords,"
                    f" and the model takes at most {positions - 1}"
                )
    lost = [pair for pair, cut in zip(words["train"], pieces["train"], strict=True) if subwords.merge(cut) != pair]
    if lost:
        logger.warning(
            "warning: %d training pairs do not come back from their subwords, such as %s", len(lost), lost[0]
        )


def _warn_of_new_symbols(splits: dict[str, list[Pair]], declared: Words) -> None:
    """Warns of a test set that seems to be in another notation, on which any model would score near zero."""
    known = {token for pair in splits["train"] for token in pair.target}.union(declared)
    test = splits.get("test", [])
    rows = [new for pair in test if (new := sorted(set(pair.target) - known - set(pair.source)))]
    if 2 * len(rows) > len(test):
        [(commonest, _)] = Counter(token for new in rows for token in new).most_common(1)
        logger.warning(
            "warning: %d of %d test targets have a token that is in neither their source nor any training target,"
            " most often %r. The model cannot write it: check that both sets use one notation",
            *(len(rows), len(test), commonest),
        )
