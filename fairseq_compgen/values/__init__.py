"""Reads the numbers, durations, clock times and dates of a sentence. `writer.py` says them."""

from fairseq_compgen.values.languages import languages_of
from fairseq_compgen.values.mention import DATE, DURATION, KINDS, MOMENT, NUMBER, TIME, Mention
from fairseq_compgen.values.reader import find

__all__ = ["DATE", "DURATION", "KINDS", "MOMENT", "NUMBER", "TIME", "Mention", "find", "languages_of"]
