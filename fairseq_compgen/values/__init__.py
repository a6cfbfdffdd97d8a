"""Reads and writes the numbers, durations, clock times and dates of a sentence."""

from fairseq_compgen.values.languages import languages_of
from fairseq_compgen.values.mention import DATE, DURATION, KINDS, MOMENT, NUMBER, TIME, Mention, Reading, Value
from fairseq_compgen.values.reader import find
from fairseq_compgen.values.writer import say

__all__ = [
    "DATE",
    "DURATION",
    "KINDS",
    "MOMENT",
    "NUMBER",
    "TIME",
    "Mention",
    "Reading",
    "Value",
    "find",
    "languages_of",
    "say",
]
