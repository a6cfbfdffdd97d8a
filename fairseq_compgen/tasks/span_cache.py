"""Spans for a folder that fairseq-preprocess made: induced on first use, and kept."""

from __future__ import annotations

import contextlib
import logging
from pathlib import Path

from fairseq_compgen.aligners import analyse
from fairseq_compgen.data.files import cache_folder
from fairseq_compgen.errors import CompgenError, NewerFormatError
from fairseq_compgen.pairs import Pair, fingerprint
from fairseq_compgen.spans.analysis import Analysis

logger = logging.getLogger(__name__)


def cached_analysis(folder: Path, pairs: list[Pair]) -> Analysis:
    """The file is named after the pairs. It goes in the folder, or in the user's cache if the folder is read-only."""
    paths = [place / f"compgen-spans.{fingerprint(pairs)}.json" for place in (folder, cache_folder())]
    for path in paths:
        try:
            analysis = Analysis.load(path)
        except NewerFormatError:
            raise
        except CompgenError:  # missing or damaged
            continue
        logger.info("read the spans from %s", path)
        return analysis
    logger.info("inducing spans from %d training pairs", len(pairs))
    analysis = analyse(pairs)
    for path in paths:
        with contextlib.suppress(OSError):
            analysis.save(path)
            logger.info("saved the spans in %s", path)
            return analysis
    logger.warning("neither %s nor %s can be written, so each start will induce the spans again", folder, path.parent)
    return analysis
