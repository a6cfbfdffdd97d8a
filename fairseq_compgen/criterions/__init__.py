"""Criterions for fairseq's registry."""
