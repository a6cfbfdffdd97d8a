"""Sentence in, answer out. A run and an export both answer through this, so it imports neither torch nor fairseq."""
