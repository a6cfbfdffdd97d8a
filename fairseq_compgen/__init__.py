"""Compositional data augmentation for fairseq. Importing this package loads neither torch nor fairseq."""

__version__ = "0.1.0"
