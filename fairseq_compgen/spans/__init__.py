"""Derivations, eligible spans, their classes, and substitution."""
